"""What a workbook says about its cells besides their values, in the same terms for every format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from wsb.readers.asides import aside
from wsb.readers.formats.workbooks.number_formats import NumberFormat
from wsb.readers.records import Part, Problem
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_symbol_font
from wsb.readers.tables.cells import Merge

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384

_NOBODY = ("", "None", "Author", "Unknown Author")


class Font(NamedTuple):
    struck: bool = False
    position: Literal["", "raised", "lowered"] = ""
    symbols: str = ""
    """The name of a symbol font; empty for an ordinary one."""


PLAIN_FONT = Font()


def written(pieces: Iterable[tuple[str, Font]]) -> str:
    """Write a text in several fonts, with what the fonts mean."""
    return joined(
        Run(from_symbol_font(text, font.symbols), font.position, font.struck) for text, font in pieces
    )


class Style(NamedTuple):
    number_format: NumberFormat | None = None
    """None unless the format changes what a number means."""
    font: Font = PLAIN_FONT


PLAIN_STYLE = Style()


class Cell(NamedTuple):
    column: int
    style: Style = PLAIN_STYLE
    runs: Sequence[tuple[str, Font | None]] = ()
    """The pieces of a text in several fonts. None stands for the cell's own font."""
    value: object = None
    """Replaces a value that calamine loses, such as an error."""
    unsaved_formula: str | None = None


class Row(NamedTuple):
    number: int
    hidden: bool
    cells: Sequence[Cell]
    """Only those that have a detail."""


@dataclass
class SheetDetails:
    """Rows and columns are counted from 0."""

    hidden_columns: set[int] = field(default_factory=set)
    asides: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    """Comments and links by their row, each with its column."""
    remarks: list[str] = field(default_factory=list)
    """Asides that belong to no cell: text boxes, and what is printed on each page."""
    chart_titles: list[str] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    """Those that calamine does not give."""
    has_pictures: bool = False
    """Charts count as pictures."""
    other_parts: Iterable[Part] = ()
    """Problems, and the parts of embedded files, which are read only when asked for."""

    def add_comment(self, row: int, column: int, text: str, author: str, resolved: bool = False) -> None:
        author = author.strip()
        # Excel starts a note with its author's name.
        text = text.removeprefix(f"{author}:") if author else text
        detail = ("" if author in _NOBODY else f"by {author}") + (" (resolved)" if resolved else "")
        if comment := aside("comment", text, detail):
            self.asides[row].append((column, comment))

    def add_link(self, row: int, column: int, address: str, anchor: str = "") -> None:
        if address and not address.startswith("#"):
            self.asides[row].append((column, aside("link", f"{address}#{anchor}" if anchor else address)))

    def add_text_box(self, text: str, detail: str = "") -> None:
        self.remarks += filter(None, [aside("text box", text, detail)])


class Book(Protocol):
    def read_details(self, sheet: str, details: SheetDetails) -> Iterator[Row]:
        """Yield the rows that have a detail, in order, and fill in `details` no later than they apply."""

    def close(self) -> None: ...


@dataclass
class NoDetails:
    """Stands for an xlsb file, whose details no permissively licensed library gives."""

    has_comments_or_drawings: bool = False

    def read_details(self, sheet: str, details: SheetDetails) -> Iterator[Row]:
        if self.has_comments_or_drawings:
            details.other_parts = [Problem("cut", "its comments and drawings were not read; save it as xlsx")]
        return iter(())

    def close(self) -> None:
        pass
