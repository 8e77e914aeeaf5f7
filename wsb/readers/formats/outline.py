"""Gather a document's text under its headings, and its tables with them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, compress
from typing import NamedTuple

from wsb.protocol.errors import InputError
from wsb.readers.asides import split_asides, without_asides
from wsb.readers.records import Part, Passage, Problem, Table
from wsb.readers.tables.lines import row_line

ONLY_PICTURES = Problem("cut", "it holds only pictures, which were not read; save it as PDF, for OCR")

_MOST_COLUMNS_MERGED = 1000
_MAX_COVERED_CELLS = 1_000_000
_MAX_HEADING_CHARACTERS = 200  # Contracts give whole clauses the style of a heading.
_HIDDEN = "This table is hidden in the file."


class Cell(NamedTuple):
    text: str
    across: int = 1
    down: int = 1


class Outline:
    """Takes headings, text and tables in reading order. `finish` gives a passage for each section."""

    def __init__(self, page: int | None = None) -> None:
        self._page = page
        self._headings: dict[int, str] = {}
        self._blocks: list[str] = []
        self._parts: list[Part] = []

    def heading(self, level: int, title: str, as_written: str = "") -> None:
        title = " ".join(title.split())
        if not title:
            return
        self._close_section()
        self._headings = {above: text for above, text in self._headings.items() if above < level}
        self._headings[level] = split_asides(title)[0][:_MAX_HEADING_CHARACTERS]
        self.text(as_written or title)

    def text(self, text: str) -> None:
        if text.strip():
            self._blocks.append(text.strip("\n"))

    def table(self, cells: Sequence[Sequence[Cell]], caption: str = "", headed: bool = False) -> None:
        """Add a table both as text and as a typed table."""
        rows, merges = laid_out(cells)
        self.text(caption)
        self.text("\n".join(filter(None, map(row_line, rows))))
        self.typed_table(rows, merges, caption, headed)

    def typed_table(
        self,
        rows: Sequence[Sequence[str]],
        merges: Iterable[tuple[int, int, int, int]] = (),
        caption: str = "",
        headed: bool = False,
        hidden: bool = False,
    ) -> None:
        if len(rows) < 2:
            return
        # Imported late, because most documents have no table and Arrow takes a while to load.
        from wsb.readers.tables.cells import Merge
        from wsb.readers.tables.detection import FormatHints
        from wsb.readers.tables.sheets import tables_in

        values, asides = without_asides(rows)
        # A row that is all struck out or hidden goes, since blank rows would end the table.
        is_kept = [any(left) or not any(row) for left, row in zip(values, rows, strict=True)]
        kept_above = [0, *accumulate(map(int, is_kept))]
        moved = [
            Merge(kept_above[top], left, kept_above[min(bottom + 1, len(rows))] - 1, right)
            for top, left, bottom, right in merges
            if is_kept[top]
        ]
        hints = FormatHints(moved, headed=headed, note=asides)
        for part in tables_in(
            compress(values, is_kept), hints, title=split_asides(caption)[0] or self._path()
        ):
            if not isinstance(part, Table):
                self._parts.append(part)
            elif part.data.num_rows:
                notes = (_HIDDEN, *part.notes) if hidden else part.notes
                self._parts.append(replace(part, page=self._page, notes=notes))

    def finish(self) -> list[Part]:
        self._close_section()
        return self._parts

    def _path(self) -> str:
        return " > ".join(self._headings.values())

    def _close_section(self) -> None:
        self._parts.append(Passage("\n\n".join(self._blocks), page=self._page, heading=self._path()))
        self._blocks = []


def laid_out(cells: Sequence[Sequence[Cell]]) -> tuple[list[list[str]], list[tuple[int, int, int, int]]]:
    """Place each cell in its column, allowing for merged cells. Return the rows and the merges."""
    rows, merges = [], []
    taken_until: dict[int, int] = {}
    covered = 0
    for top, written in enumerate(cells):
        row: list[str] = []
        for cell in written:
            while taken_until.get(len(row), -1) >= top:
                row.append("")
            across = min(max(cell.across, 1), _MOST_COLUMNS_MERGED)
            left, bottom = len(row), top + max(cell.down, 1) - 1
            if across > 1 or bottom > top:
                merges.append((top, left, bottom, left + across - 1))
                taken_until |= dict.fromkeys(range(left, left + across), bottom)
            row += [" ".join(cell.text.split()), *[""] * (across - 1)]
        rows.append(row)
        if (covered := covered + len(row) - len(written)) > _MAX_COVERED_CELLS:
            raise InputError(
                f"a table's merged cells cover more than {_MAX_COVERED_CELLS:,} others; unmerge them"
            )
    return rows, merges
