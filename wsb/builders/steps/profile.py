"""The facts about a unit from which a plan is chosen."""

from collections import Counter
from collections.abc import Sequence

from wsb.builders.steps.survey import Survey
from wsb.builders.steps.unions import union_groups
from wsb.protocol.record import Record

EXAMPLE_FILES = 20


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


def profile_unit(surveys: Sequence[Survey]) -> Profile:
    files = {file: passages for survey in surveys for file, passages in survey.passages.items()}
    passages = [passage for held in files.values() for passage in held]
    tables = [table for survey in surveys for table in survey.tables]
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
        tables_with_a_twin=sum(len(group) for survey in surveys for group in union_groups(survey.tables)),
    )


def _latin_share(text: str) -> float:
    letters = [character for character in text if character.isalpha()]
    return round(sum(letter <= "\u024f" for letter in letters) / len(letters), 2) if letters else 0.0
