"""Prepare a grid for table detection: tidy its text, and classify each cell."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wsb.readers.tables import dates, numbers
from wsb.readers.tables.columns import matches, typed_table
from wsb.readers.tables.missing import ANY_MARK, MISSING

BLANK, TEXT, PLACEHOLDER, NUMBER, YEAR, DATE = range(6)
"""The kinds of cell. Those from NUMBER on are values."""
_MARK_OR_TEXT = -1

Indexes = NDArray[np.intp]
Kinds = NDArray[np.int8]

_PATTERNS = {
    BLANK: "",
    YEAR: r"(?:19|20)\d\d",
    DATE: rf"{dates.PATTERN}|\d{{4}}[-/]\d\d",
    NUMBER: rf"(?:{numbers.CURRENCY})?[(−]?{numbers.PATTERN}\)?%?",
    PLACEHOLDER: MISSING,
    _MARK_OR_TEXT: ANY_MARK,
}


class Merge(NamedTuple):
    """Merged cells, counted from 0, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Cells:
    columns: list[pa.Array]
    positions: list[int]
    """Where each column is on the sheet, since blank ones are left out."""
    kinds: Kinds
    spans: dict[int, dict[int, int]]
    """Horizontal merges, as {row: {first position: last position}}."""

    def texts(self, row: int, columns: Iterable[int]) -> list[str]:
        return [self.columns[column][row].as_py() or "" for column in columns]

    def line(self, row: int, columns: Iterable[int]) -> str:
        return " | ".join(" ".join(text.split()) for text in self.texts(row, columns) if text)


@dataclass(frozen=True)
class Block:
    """Part of a grid. None of its rows or columns is blank."""

    cells: Cells
    rows: Indexes
    columns: Indexes
    kinds: Kinds

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | Indexes | NDArray[np.bool_]) -> "Block":
        """Select rows. All columns are kept, so that the rows can be compared with others."""
        return Block(self.cells, self.rows[chosen], self.columns, self.kinds[chosen])

    def trimmed(self, columns: slice = slice(None)) -> "Block":
        kinds = self.kinds[:, columns]
        used_rows, used_columns = kinds.any(axis=1), kinds.any(axis=0)
        kept = kinds[used_rows][:, used_columns]
        return Block(self.cells, self.rows[used_rows], self.columns[columns][used_columns], kept)

    def counts(self) -> Indexes:
        """The number of filled cells in each row."""
        return np.asarray(np.count_nonzero(self.kinds, axis=1))

    def texts(self, at: int) -> list[str]:
        return self.cells.texts(self.rows[at], self.columns)

    def line(self, at: int) -> str:
        return self.cells.line(self.rows[at], self.columns[self.kinds[at] != BLANK])

    def column(self, at: int) -> pa.Array:
        return self.cells.columns[self.columns[at]].take(self.rows)

    def numbers(self, columns: Indexes) -> list[NDArray[np.float64]]:
        """Read those of the columns that hold numbers. A blank is NaN."""
        typed, _ = typed_table([""] * len(columns), [self.column(at) for at in columns.tolist()])
        return [
            column.to_numpy().astype(float)
            for column in typed.columns
            if pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        ]

    def spans(self, at: int) -> dict[int, int]:
        return self.cells.spans.get(int(self.rows[at]), {})

    def value_columns(self) -> NDArray[np.bool_]:
        """Mark the columns that hold more numbers and dates than text."""
        return np.asarray((self.kinds >= NUMBER).sum(axis=0) > (self.kinds == TEXT).sum(axis=0))


def whole_block(saved: dict[int, pa.Array], merges: Iterable[Merge]) -> Block:
    """Build the block of a whole grid. `saved` maps positions to columns of text, all of one length."""
    positions = sorted(saved)
    columns = [tidy(saved[position]) for position in positions]
    kinds = _kinds(columns)
    merges = [merge for merge in merges if merge.left in saved and merge.top < len(kinds)]
    cells = Cells(columns, positions, kinds, _spans(merges))
    _repeat_merged_labels(cells, merges)
    return Block(cells, np.arange(len(kinds)), np.arange(len(columns)), kinds).trimmed()


def tidy(column: pa.Array) -> pa.Array:
    """Normalise Unicode and white space, so that texts that look alike are equal. Blanks become null."""
    if pc.any(pc.match_substring_regex(column, r"[^ -~]")).as_py():
        column = pc.utf8_normalize(column, "NFC")
        column = pc.replace_substring_regex(column, r"[\x00\x{200b}\x{feff}]", "")
        column = pc.replace_substring_regex(column, r"[\x{a0}\x{202f}\x{2009}]", " ")
        column = pc.replace_substring_regex(column, r"\r\n?", "\n")
    column = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(column, ""), None, column)


def _kinds(columns: list[pa.Array]) -> Kinds:
    """Classify every cell. All distinct texts are matched in one go, as compiling a pattern is slow."""
    encoded = [column.fill_null("").dictionary_encode() for column in columns]
    distinct = pa.chunked_array([each.dictionary for each in encoded])
    found = [matches(distinct, pattern).to_numpy() for pattern in _PATTERNS.values()]
    kinds = np.select(found, [np.int8(kind) for kind in _PATTERNS], np.int8(TEXT))
    by_column = np.split(kinds, np.cumsum([len(each.dictionary) for each in encoded[:-1]], dtype=int))
    grid = np.stack(
        [own[each.indices.to_numpy()] for own, each in zip(by_column, encoded, strict=True)], axis=1
    )
    # "M" marks a missing value beside a number and below one. Elsewhere it may be a heading.
    is_number, in_doubt = grid == NUMBER, grid == _MARK_OR_TEXT
    among_numbers = np.logical_or.accumulate(is_number) & is_number.any(axis=1, keepdims=True)
    grid[in_doubt] = np.where(among_numbers[in_doubt], PLACEHOLDER, TEXT)
    return grid


def _spans(merges: list[Merge]) -> dict[int, dict[int, int]]:
    spans: dict[int, dict[int, int]] = {}
    for merge in merges:
        if merge.right > merge.left:
            spans.setdefault(merge.top, {})[merge.left] = merge.right
    return spans


def _repeat_merged_labels(cells: Cells, merges: list[Merge]) -> None:
    """Copy a vertically merged label into each of its rows. Amounts are not copied: they would sum twice."""
    column_at = {position: column for column, position in enumerate(cells.positions)}
    filled = np.count_nonzero(cells.kinds, axis=1) > 0
    sources: dict[int, Indexes] = {}
    for merge in merges:
        column = column_at[merge.left]
        if merge.bottom > merge.top and cells.kinds[merge.top, column] in (TEXT, YEAR, DATE):
            if column not in sources:
                sources[column] = np.arange(len(filled))
            rows = slice(merge.top, merge.bottom + 1)
            sources[column][rows][filled[rows]] = merge.top
    for column, source in sources.items():
        cells.columns[column] = cells.columns[column].take(source)
        cells.kinds[:, column] = cells.kinds[source, column]
