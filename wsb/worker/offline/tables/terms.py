"""Link each word of a question to a table: as a column, a cell's value, the table's name or an operator."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from wsb.worker.offline.request import Request
from wsb.worker.offline.tables.schema import SqlColumn, SqlTable, quoted_titles
from wsb.worker.offline.vocabulary import (
    COLUMN_SUFFIXES,
    COMPARISONS,
    FILLERS,
    FUNCTION_WORDS,
    OPERATORS,
    SHEET,
)
from wsb.worker.offline.words import Word, stems_of, words_of

# The values that occur in the question, and the columns that hold each.
CellValues = Mapping[str, Sequence[SqlColumn]]

MAX_TITLE_WORDS = 4  # a longer name lists what is in the table, so one of its words may mean only a part

_IN_BRACKETS = re.compile(r"\(.*?\)|\[.*?\]")


@dataclass(frozen=True)
class LinkedTerm:
    """Some words of the question, and what they stand for."""

    kind: str  # column, value, number, comparison, title, unknown, or a key of `OPERATORS`
    words: Sequence[Word]
    columns: Sequence[SqlColumn] = ()  # the one that is named, or those that hold the value
    text: str = ""  # a value as its cells spell it, or a comparison's sign
    is_negated: bool = False

    @property
    def column(self) -> SqlColumn:
        return self.columns[0]

    @property
    def number(self) -> float | None:
        return self.words[0].number if len(self.words) == 1 else None


def link(request: Request, table: SqlTable, cells: CellValues) -> list[LinkedTerm]:
    """The question as terms, without its fillers. The longest reading of each word wins."""
    titles = quoted_titles(request)
    places = {request.words[request.words.index(title) - 1] for title in titles} | set(titles)
    words = [word for word in request.words if word not in places]
    quotes_columns = any(word.is_quoted and _columns_called(word, table) for word in words)
    terms: list[LinkedTerm] = []
    while words:
        if words[0].is_quoted:
            term = _quotation(words[0], table, cells, terms[-1] if terms else None)
        else:
            readings = _readings(words, table, cells, operators_first=quotes_columns)
            term = max(readings, key=lambda reading: len(reading.words))
        if term.kind != "filler":
            terms.append(term)
        words = words[len(term.words) :]
    # A column's unit may be said apart from it: `a weight over 20 kg`.
    said = {stem for term in terms if term.kind == "column" for stem in stems_of(term.column.name)}
    return [term for term in terms if term.kind != "unknown" or term.words[0].stem not in said]


def names_of(table: SqlTable) -> list[str]:
    """What people call a table. Its description is no name: `July to September` does not mean July."""
    file = PurePosixPath(table.files[0]).stem if len(table.files) == 1 else table.name
    return [file, table.sheet]


def _quotation(word: Word, table: SqlTable, cells: CellValues, previous: LinkedTerm | None) -> LinkedTerm:
    spellings = [word.text] if word.text in cells else [cell for cell in cells if cell.lower() == word.lower]
    value = LinkedTerm("value", [word], cells[spellings[0]], spellings[0]) if len(spellings) == 1 else None
    if value and previous and previous.kind == "column" and previous.column in value.columns:
        return value
    if len(columns := _columns_called(word, table)) == 1:
        return LinkedTerm("column", [word], columns)
    return value or LinkedTerm("filler" if word.text == table.sheet else "unknown", [word])


def _columns_called(word: Word, table: SqlTable) -> list[SqlColumn]:
    return [column for column in table.columns if column.name.strip().lower() == word.lower.strip()]


def _readings(
    words: Sequence[Word], table: SqlTable, cells: CellValues, *, operators_first: bool
) -> Iterator[LinkedTerm]:
    """What the first words may stand for, the likeliest first. The last reading is `unknown`."""
    first = words[0]
    if operators_first or first.plain in FUNCTION_WORDS:
        yield from _operators(words)
        if first.plain in FILLERS:
            yield LinkedTerm("filler", [first])
    yield from _columns(words, {column: column.name for column in table.columns})
    yield from _operators(words)
    yield from _columns(words, {column: _short_name(column.name) for column in table.columns})
    yield from _values(words, cells)
    yield from _sheet(words, table)
    if first.plain in FILLERS:
        yield LinkedTerm("filler", [first])
    if any(first.stem in name and len(name) <= MAX_TITLE_WORDS for name in map(stems_of, names_of(table))):
        yield LinkedTerm("title", [first])
    yield LinkedTerm("unknown" if first.number is None else "number", [first])


def _operators(words: Sequence[Word]) -> Iterator[LinkedTerm]:
    following = words[1] if len(words) > 1 else None
    for length in range(1, min(3, len(words)) + 1):
        phrase = " ".join(word.plain for word in words[:length])
        yield from (
            LinkedTerm(kind, words[:length]) for kind, phrases in OPERATORS.items() if phrase in phrases
        )
        # `over` compares in `over 20`, but not in `over all rows`.
        if phrase not in FUNCTION_WORDS or (following and following.number is not None):
            signs = (sign for sign, phrases in COMPARISONS.items() if phrase in phrases)
            yield from (LinkedTerm("comparison", words[:length], text=sign) for sign in signs)
    if words[0].plain == "what" and following and following.plain not in FUNCTION_WORDS:
        yield LinkedTerm("which", words[:1])


def _columns(words: Sequence[Word], names: Mapping[SqlColumn, str]) -> Iterator[LinkedTerm]:
    """Columns whose name starts here. A name that fits two columns means neither."""
    by_length = defaultdict(list)
    for column, name in names.items():
        by_length[_length_of(name, words)].append(column)
    for length, columns in by_length.items():
        if length and len(columns) == 1:
            yield LinkedTerm("column", words[:length], columns)


def _length_of(name: str, words: Sequence[Word]) -> int:
    """How many of the first words spell a name, with any fillers between its parts; 0 if they do not."""
    parts = words_of(name)
    wanted = [part.stem for part in [part for part in parts if part.lower not in FUNCTION_WORDS] or parts]
    for index, word in enumerate(words if wanted else ()):
        if word.stem == wanted[0] and not word.is_quoted:
            wanted.pop(0)
            if not wanted:
                return index + 1
        elif index == 0 or word.plain not in FILLERS:
            break
    return 0


def _short_name(name: str) -> str:
    """Without the unit or suffix: `Weight (kg)`, `weight_kg` and `site_id` are `weight` and `site`."""
    parts = [word.lower for word in words_of(_IN_BRACKETS.sub(" ", name))]
    while parts[1:] and (parts[-1] in COLUMN_SUFFIXES or re.fullmatch("[a-z]{1,2}|%", parts[-1])):
        parts.pop()
    return " ".join(parts)


def _values(words: Sequence[Word], cells: CellValues) -> Iterator[LinkedTerm]:
    """Values that start here. One that the table spells in two ways is left unknown."""
    spellings = defaultdict(list)
    for cell in cells:
        parts = [part.lower for part in words_of(cell)]
        if parts and parts == [word.lower for word in words[: len(parts)]]:
            spellings[len(parts)].append(cell)
    for length, (cell, *others) in spellings.items():
        term = LinkedTerm("value", words[:length], cells[cell], cell)
        yield replace(term, kind="unknown") if others else term


def _sheet(words: Sequence[Word], table: SqlTable) -> Iterator[LinkedTerm]:
    """`the Orders sheet`, or `sheet Orders`."""
    name = [word.lower for word in words_of(table.sheet)]
    said = [word.lower for word in words[: len(name) + 1]]
    if name and any(said in ([*name, noun], [noun, *name]) for noun in SHEET):
        yield LinkedTerm("filler", words[: len(said)])
