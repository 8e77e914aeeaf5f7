"""Prepare a grid for table detection: tidy its text, and classify each cell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wsb.readers.tables import dates
from wsb.readers.tables.footnote_marks import without_mark
from wsb.readers.tables.missing import ANY_MARK, MISSING
from wsb.readers.tables.numbers import looks_like_number
from wsb.readers.tables.shapes import map_shapes

BLANK, TEXT, PLACEHOLDER, NUMBER, YEAR, DATE = range(6)
"""The kinds of cell. Those from NUMBER on are values."""
_MARK_OR_TEXT = -1

Indexes = NDArray[np.intp]
Kinds = NDArray[np.int8]

_PATTERNS = {
    YEAR: r"(?:19|20)\d\d",
    DATE: rf"(?=.{{0,11}}\d)(?:{dates.PATTERN}|\d{{4}}[-/]\d\d)",
    PLACEHOLDER: MISSING,
    _MARK_OR_TEXT: ANY_MARK,
}
_ANY_KIND = re.compile("|".join(f"({pattern})" for pattern in _PATTERNS.values()))
_KIND_OF_GROUP = dict(enumerate(_PATTERNS, 1))
_LONGEST_VALUE = 60
_CELLS_AT_A_TIME = 10_000
_TOO_WORDY_FOR_A_VALUE = re.compile(r"(?![nN]o)[a-zA-Z ]{11}|[^\d.#–—-]{20}")
_REPLACED = {
    **dict.fromkeys("\0\u200b\ufeff", ""),
    **dict.fromkeys("\xa0\u202f\u2009", " "),
    **dict.fromkeys(["\r\n", "\r"], "\n"),
}
_BLANK_CELL = pa.nulls(1, pa.string())[0]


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
        column = self.cells.columns[self.columns[at]]
        if len(self) and self.rows[-1] - self.rows[0] == len(self) - 1:
            return column.slice(self.rows[0], len(self))
        return column.take(self.rows)

    def spans(self, at: int) -> dict[int, int]:
        return self.cells.spans.get(int(self.rows[at]), {})

    def value_columns(self) -> NDArray[np.bool_]:
        """Mark the columns that hold more numbers and dates than text."""
        return np.asarray((self.kinds >= NUMBER).sum(axis=0) > (self.kinds == TEXT).sum(axis=0))


def whole_block(saved: dict[int, pa.Array], merges: Iterable[Merge]) -> Block:
    """Build the block of a whole grid. `saved` maps positions to columns of text, all of one length."""
    positions = sorted(saved)
    columns, kinds = _tidied_with_kinds([saved[position] for position in positions])
    merges = [merge for merge in merges if merge.left in saved and merge.top < len(kinds)]
    cells = Cells(columns, positions, kinds, _spans(merges))
    _repeat_merged_labels(cells, merges)
    return Block(cells, np.arange(len(kinds)), np.arange(len(columns)), kinds).trimmed()


def tidy(column: pa.Array) -> pa.Array:
    """Normalise Unicode and white space, so that texts that look alike are equal. Blanks become null."""
    written = column.buffers()[2].to_pybytes()
    if not written.isascii():
        column = pc.utf8_normalize(column, "NFC")
    for odd, usual in _REPLACED.items():
        if odd.encode() in written:
            column = pc.replace_substring(column, odd, usual)
    column = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.binary_length(column).cast(pa.bool_()), column, _BLANK_CELL)


@lru_cache(maxsize=4096)
def _kind(text: str) -> int:
    if not text:
        return BLANK
    if len(text) > _LONGEST_VALUE or _TOO_WORDY_FOR_A_VALUE.match(text):
        return TEXT
    if match := _ANY_KIND.fullmatch(without_mark(text)):
        return _KIND_OF_GROUP[match.lastindex or 0]
    return NUMBER if looks_like_number(text) else TEXT


def _tidied_with_kinds(saved: list[pa.Array]) -> tuple[list[pa.Array], Kinds]:
    """Take short columns several at a time, since each call of Arrow costs more than their cells do."""
    height = len(saved[0])
    step = max(1, _CELLS_AT_A_TIME // height)
    groups = [tidy(pa.concat_arrays(saved[at : at + step])) for at in range(0, len(saved), step)]
    columns = [group.slice(at, height) for group in groups for at in range(0, len(group), height)]
    grid = (
        np.concatenate([map_shapes(group, _kind, np.int8) for group in groups]).reshape(-1, height).T.copy()
    )
    # "M" marks a missing value beside a number and below one. Elsewhere it may be a heading.
    is_number, in_doubt = grid == NUMBER, grid == _MARK_OR_TEXT
    among_numbers = np.logical_or.accumulate(is_number) & is_number.any(axis=1, keepdims=True)
    grid[in_doubt] = np.where(among_numbers[in_doubt], PLACEHOLDER, TEXT)
    return columns, grid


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
