"""The records that reading a raw file produces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from wsb.readers.places import place_of

if TYPE_CHECKING:
    import pyarrow as pa

ONLY_TEXT_WAS_CUT = "query the table for the rest"  # ends the reason of a cut that loses no data


class TableSource(NamedTuple):
    """Says how to read a stored table from its first row, in terms that can be sent to a child as JSON."""

    function: str
    """A function among the formats, as "module:name". It yields one batch of rows or more."""
    path: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Passage:
    """A natural block of text: a page, a slide, a section, or a run of a sheet's rows."""

    text: str
    page: int | None = None
    """The page or slide, counted from 1."""
    sheet: str | None = None
    """In a file inside another, it names that file too, as do those of grids and tables: see `places`."""
    heading: str = ""
    """The headings above the text, outermost first, joined by " > "."""


@dataclass(frozen=True)
class Grid:
    """A sheet or a CSV file as saved, from cell A1 to its last filled row."""

    sheet: str | None
    """None for a CSV file."""
    data: pa.Table
    """Text columns named by their letters (A, B, ...). A blank cell is null; a blank column is left out."""

    @property
    def rows_below_first(self) -> int:
        """The row count when the first row is taken for the header and all others for data."""
        return max(0, int(self.data.num_rows) - 1)


@dataclass(frozen=True)
class Table:
    """A cleaned, typed table, its columns named as in its real header."""

    sheet: str | None
    """The sheet, the table's name in a database, or its key in a JSON file."""
    page: int | None
    title: str
    notes: tuple[str, ...]
    """Total rows, footnotes, units, and why a column was left as text."""
    data: pa.Table
    grid: int | None = None
    """The index in `Document.grids` of the grid that it was found in."""
    source: TableSource | None = None
    """Set if `data` holds only the first rows of a large table. `pool.read_batches` then gives all."""
    printed: bool = False
    """Its rows and columns were worked out from where words stand on a page."""
    hidden: bool = False
    """It is on a sheet that the workbook hides."""


@dataclass(frozen=True)
class Problem:
    kind: Literal["unread", "empty", "cut", "guessed"]
    reason: str


@dataclass(frozen=True)
class Document:
    path: str
    """Relative to the workspace."""
    passages: tuple[Passage, ...] = ()
    tables: tuple[Table, ...] = ()
    grids: tuple[Grid, ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def prose(self) -> tuple[Passage, ...]:
        """The passages, but for those of workbooks and CSV files, be they inner files or the file itself."""
        with_grids = {place_of(grid.sheet).inner for grid in self.grids}
        return tuple(each for each in self.passages if place_of(each.sheet).inner not in with_grids)

    @property
    def is_whole(self) -> bool:
        return all(problem.kind == "guessed" for problem in self.problems)


Part = Passage | Grid | Table | Problem
"""What a format's reader yields. A grid comes before the tables that were found in it."""
