"""Read the rows of an OpenDocument table, in which a row or a cell may stand for many like it."""

from collections.abc import Callable, Iterator

from lxml import etree

from wsb.protocol.errors import InputError
from wsb.readers.formats.flow import Block, FlowCell, FlowTable, Paragraph, one_line
from wsb.readers.formats.opendocument.names import attribute, name_of, number, qualified

MAX_REPEATED_CHARACTERS = 2_000_000

_MAX_BLANK_ROWS = 50


class Tables:
    def __init__(self, read_cell: Callable[[etree._Element, bool], list[Block]]) -> None:
        """`read_cell` takes a cell, and whether its row is hidden."""
        self._read_cell = read_cell
        self._room = MAX_REPEATED_CHARACTERS

    def read(self, table: etree._Element, hidden: bool) -> FlowTable:
        rows: list[list[FlowCell]] = []
        for row in _rows(table):
            cells, times = self._cells(row), number(row, "table:number-rows-repeated")
            rows += [cells] * (self._allowed(times, cells) if cells else min(times, _MAX_BLANK_ROWS))
        return FlowTable(rows, hidden=hidden)

    def _cells(self, row: etree._Element) -> list[FlowCell]:
        is_hidden = attribute(row, "table:visibility", "visible") != "visible"
        written = []
        for cell in row.iterchildren(qualified("table:table-cell")):
            stored = attribute(cell, "office:value")
            blocks = self._read_cell(cell, is_hidden) or (
                [Paragraph(stored)] if stored and not is_hidden else []
            )
            spans = number(cell, "table:number-columns-spanned"), number(cell, "table:number-rows-spanned")
            written.append((FlowCell(blocks, *spans), number(cell, "table:number-columns-repeated")))
        while written and written[-1][0] == FlowCell([]):
            written.pop()
        return [cell for cell, times in written for _ in range(self._allowed(times, [cell]))]

    def _allowed(self, times: int, cells: list[FlowCell]) -> int:
        if times > 1:
            self._room -= (times - 1) * sum(cell.across + 3 + len(one_line(cell.blocks)) for cell in cells)
        if self._room < 0:
            raise InputError(
                f"its repeated cells exceed {MAX_REPEATED_CHARACTERS:,} characters; save them as CSV"
            )
        return times


def _rows(group: etree._Element) -> Iterator[etree._Element]:
    for child in group:
        if name_of(child) == "table:table-row":
            yield child
        else:
            yield from _rows(child)
