"""What a workbook says about its cells besides their values, in the same terms for every format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from wsb.readers.asides import aside
from wsb.readers.formats.workbooks.number_formats import NumberFormat
from wsb.readers.records import Part
from wsb.readers.runs import Run, joined
from wsb.readers.symbol_fonts import from_symbol_font, is_symbol_font
from wsb.readers.tables.cells import Merge

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
"""By their codes in xls and xlsb."""

_NOBODY = ("", "None", "Author", "Unknown Author")


class Font(NamedTuple):
    struck: bool = False
    position: Literal["", "raised", "lowered"] = ""
    symbols: str = ""
    """The name of a symbol font; empty for an ordinary one."""

    @classmethod
    def from_codes(cls, struck: bool, script: int, name: str) -> "Font":
        """Take a font as xls and xlsb describe it."""
        position: Literal["", "raised", "lowered"] = (
            "raised" if script == 1 else "lowered" if script == 2 else ""
        )
        return cls(struck, position, name if is_symbol_font(name) else "")


PLAIN_FONT = Font()


def runs_from(
    text: str, starts: Iterable[tuple[int, int]], fonts: Mapping[int, Font]
) -> list[tuple[str, Font | None]]:
    """Cut a text where its fonts start. xls and xlsb count those places in UTF-16."""
    units = text.encode("utf-16-le")
    edges = [(0, None), *((2 * at, fonts.get(number)) for at, number in starts), (None, None)]
    return [
        (units[start:end].decode("utf-16-le", "replace"), font) for (start, font), (end, _) in pairwise(edges)
    ]


def written(pieces: Iterable[tuple[str, Font]]) -> str:
    """Write a text in several fonts, with what the fonts mean."""
    return joined(
        Run(from_symbol_font(text, font.symbols), font.position, font.struck) for text, font in pieces
    )


class Style(NamedTuple):
    number_format: NumberFormat | None = None
    """None unless the format changes what a number means."""
    font: Font = PLAIN_FONT

    @property
    def misleads_calamine(self) -> bool:
        return self.number_format is not None and self.number_format.misleads_calamine

    def corrected(self, stored: float) -> object:
        """Give what replaces calamine's reading of a number; None if nothing does."""
        return self.number_format.corrected(stored) if self.number_format and self.misleads_calamine else None


PLAIN_STYLE = Style()


class Cell(NamedTuple):
    column: int
    style: Style = PLAIN_STYLE
    runs: Sequence[tuple[str, Font | None]] = ()
    """The pieces of a text in several fonts. None stands for the cell's own font."""
    value: object = None
    """Replaces a value that calamine loses or misreads, such as an error."""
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
