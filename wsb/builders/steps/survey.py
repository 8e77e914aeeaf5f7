"""Read a workspace once. Tables go straight to the database, so that only text stays in memory."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import duckdb
import pyarrow as pa

from wsb.builders.steps.database import DatabaseWriter, StoredTable
from wsb.builders.steps.joins import Join
from wsb.builders.steps.unions import UnionView
from wsb.protocol.builds import UnitSpec
from wsb.readers.pool import read_files
from wsb.readers.records import Document, Passage
from wsb.surface.manifest import FileProblem
from wsb.util.progress import progress

DATA_FILE_ROWS = 200  # with this many rows in its tables, a file is data whatever its format


@dataclass
class Survey:
    """The text and tables of one source workspace. Unions, joins and links never cross workspaces."""

    folder: str
    passages: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    """By file. Every file has an entry, even one that could not be read."""
    tables: list[StoredTable] = field(default_factory=list)
    data_files: set[str] = field(default_factory=set)
    """Files whose text is rows of a table rather than prose."""
    problems: list[FileProblem] = field(default_factory=list)
    unions: list[UnionView] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)

    def short(self, file: str) -> str:
        return file.removeprefix(f"{self.folder}/") if self.folder else file

    def file_types(self) -> Counter[str]:
        return Counter(PurePosixPath(file).suffix.lower().lstrip(".") or "other" for file in self.passages)


def survey_unit(workspace: Path, unit: UnitSpec, database: DatabaseWriter | None) -> list[Survey]:
    """Read each source workspace into a survey. With no database, tables are kept as text only."""
    folders = sorted((source.folder for source in unit.workspaces), key=len, reverse=True)
    surveys: dict[str, Survey] = {}
    files = sorted(file.path for file in unit.files)
    with progress("Reading", len(files)) as advance:
        for document in read_files(workspace, files):
            folder = next((name for name in folders if document.path.startswith(f"{name}/")), "")
            _add(surveys.setdefault(folder, Survey(folder)), document, database)
            advance()
    return list(surveys.values())


def _add(survey: Survey, document: Document, database: DatabaseWriter | None) -> None:
    file = document.path
    survey.passages[file] = document.passages
    survey.problems += [
        FileProblem(file=file, status=problem.kind, reason=problem.reason) for problem in document.problems
    ]
    paged = any(passage.page for passage in document.passages)
    rows = sum(table.data.num_rows for table in document.tables)
    if document.grids or (rows >= DATA_FILE_ROWS and not paged):
        survey.data_files.add(file)
    if database is None:
        return
    try:
        for table in database.store(document):
            survey.tables.append(table)
            if table.cut:
                survey.problems.append(FileProblem(file=file, status="cut", reason=table.cut))
    except (duckdb.Error, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0]
        survey.problems.append(
            FileProblem(file=file, status="cut", reason=f"A table could not be stored: {cause}")
        )
