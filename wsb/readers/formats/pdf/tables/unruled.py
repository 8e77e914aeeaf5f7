"""Find the tables among a page's lines by the gaps that line up in them."""

from collections.abc import Iterator

from wsb.readers.formats.pdf.blocks import PageTable
from wsb.readers.formats.pdf.phrases import Phrase
from wsb.readers.formats.pdf.ruling import Ruling
from wsb.readers.formats.pdf.tables.cells import (
    TableLine,
)
from wsb.readers.formats.pdf.tables.columns import columns_of
from wsb.readers.formats.pdf.tables.extent import MOST_COLUMNS, TableFinder
from wsb.readers.formats.pdf.tables.header import header_rows
from wsb.readers.formats.pdf.tables.header_end import header_size
from wsb.readers.formats.pdf.tables.lookalikes import is_table
from wsb.readers.formats.pdf.tables.rows import rows_of


def unruled_tables(lines: list[list[Phrase]], ruling: Ruling) -> Iterator[tuple[range, PageTable]]:
    """Each table, with the lines that it takes the place of."""
    finder = TableFinder(lines, ruling)
    at = floor = 0
    while at < len(lines):
        if not finder.is_row(at):
            at += 1
            continue
        taken = finder.extent(at, floor)
        if table := _table([line for line in map(finder.line, taken) if line], ruling):
            yield taken, table
            floor = taken.stop
        at = taken.stop


def _table(lines: list[TableLine], ruling: Ruling) -> PageTable | None:
    split = [line for line in lines if len(line.cells) > 1]
    if len(split) < 2 or max(len(line.cells) for line in split) > MOST_COLUMNS:
        return None
    size = header_size(lines, ruling)
    if all(len(line.cells) < 2 for line in lines[size:]):
        return None
    columns = columns_of(lines[:size], lines[size:])
    if not 1 < len(columns) <= MOST_COLUMNS:
        return None
    body = rows_of(lines[size:], columns, ruling)
    header, merges = header_rows(lines[:size], lines[size], columns, ruling)
    if not is_table(header + body, lines[:size], lines[size:]):
        return None
    return PageTable(header + body, len(header), tuple(merges), columns=columns.edges)
