"""Read a workspace once, and profile it. Tables go straight to the database, so only text stays in memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.joins import Join
from wsb.builders.steps.like_tables.families import find_families
from wsb.builders.steps.memory import Memory
from wsb.builders.steps.readings import read_unit
from wsb.builders.steps.unions import UnionView
from wsb.protocol.builds import UnitSpec
from wsb.protocol.record import Record
from wsb.readers.places import inner_path
from wsb.readers.records import Passage
from wsb.surface.manifest import FileProblem

EXAMPLE_FILES = 20
FEW_PRINTED_TABLES = 3


@dataclass
class Survey:
    """The text and tables of one source workspace. Unions, joins and links never cross workspaces."""

    folder: str
    passages: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    """By file. Every file has an entry, even one that could not be read."""
    tables: list[StoredTable] = field(default_factory=list)
    report_tables: list[StoredTable] = field(default_factory=list)
    """The many tables of a report's pages. Those pages lead to them, so they get no card, view or join."""
    data_files: set[str] = field(default_factory=set)
    """Files, and inner files by their whole paths, whose text is rows of a table rather than prose."""
    problems: list[FileProblem] = field(default_factory=list)
    unions: list[UnionView] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)

    def short(self, file: str) -> str:
        return file.removeprefix(f"{self.folder}/") if self.folder else file

    def file_types(self) -> Counter[str]:
        return Counter(PurePosixPath(file).suffix.lower().lstrip(".") or "other" for file in self.passages)


class Profile(Record):
    files: int
    file_types: dict[str, int]
    example_files: tuple[str, ...]
    documents: int
    """The number of files of prose, code or slides."""
    characters: int
    latin_share: float
    """The share of Latin letters in a sample of each file."""
    pages: int
    sections: int
    tables: int
    rows: int
    tables_with_a_twin: int
    """The number of tables that have the same columns as another."""


def survey_unit(
    workspace: Path, unit: UnitSpec, database: DatabaseWriter | None, memory: Memory
) -> list[Survey]:
    """Read each source workspace into a survey. With no database, tables are kept as text only."""
    folders = sorted((source.folder for source in unit.workspaces), key=len, reverse=True)
    surveys: dict[str, Survey] = {}
    for file, reading in read_unit(workspace, unit.files, database, memory):
        folder = next((name for name in folders if file.startswith(f"{name}/")), "")
        survey = surveys.setdefault(folder, Survey(folder))
        survey.passages[file] = reading.passages
        is_report = _is_report([table for table in reading.tables if table.printed])
        for table in reading.tables:
            (survey.report_tables if is_report and table.printed else survey.tables).append(table)
        survey.problems += [
            FileProblem(file=file, status=problem.kind, reason=problem.reason) for problem in reading.problems
        ]
        survey.data_files.update(inner_path(file, inner) for inner in reading.data_files)
    return list(surveys.values())


def _is_report(printed: Sequence[StoredTable]) -> bool:
    """Whether a file prints tables on many subjects. An invoice has a few, each of its own shape."""
    shapes = {tuple(column.name for column in table.columns) for table in printed}
    return len(printed) > min(FEW_PRINTED_TABLES, len(shapes))


def profile_unit(surveys: Sequence[Survey]) -> Profile:
    files = {file: passages for survey in surveys for file, passages in survey.passages.items()}
    passages = [passage for held in files.values() for passage in held]
    tables = [table for survey in surveys for table in (*survey.tables, *survey.report_tables)]
    data_files = {file for survey in surveys for file in survey.data_files}
    return Profile(
        files=len(files),
        file_types=dict(sum((survey.file_types() for survey in surveys), Counter[str]()).most_common(12)),
        example_files=tuple(files)[:: -(-len(files) // EXAMPLE_FILES) or 1],
        documents=sum(1 for file, held in files.items() if held and file not in data_files),
        characters=sum(len(passage.text) for passage in passages),
        latin_share=_latin_share("".join(held[0].text[:1000] for held in files.values() if held)),
        pages=len({(file, p.page) for file, held in files.items() for p in held if p.page}),
        sections=sum(1 for passage in passages if passage.heading),
        tables=len(tables),
        rows=sum(table.rows for table in tables),
        tables_with_a_twin=sum(len(family.tables) for s in surveys for family in find_families(s.tables)),
    )


def _latin_share(text: str) -> float:
    letters = [character for character in text if character.isalpha()]
    return round(sum(letter <= "\u024f" for letter in letters) / len(letters), 2) if letters else 0.0
