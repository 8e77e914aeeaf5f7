"""Write the rows of a ruled table from the text in each of its grid's cells."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from wsb.readers.formats.pdf.blocks import PageTable
from wsb.readers.formats.pdf.phrases import Phrase, lines_of, words_in_order
from wsb.readers.formats.pdf.ruling import Ruling
from wsb.readers.formats.pdf.tables.cells import (
    Cell,
    TableLine,
    cell_text,
    is_amount,
)
from wsb.readers.formats.pdf.tables.columns import Columns
from wsb.readers.formats.pdf.tables.first_row import has_money, is_header_with_figures
from wsb.readers.formats.pdf.tables.grids import Grid, Span
from wsb.readers.formats.pdf.tables.rows import rows_of

_MOST_LINES_IN_A_CELL = 30


def table_in(cells: dict[Span, list[Phrase]], grid: Grid, ruling: Ruling) -> PageTable | None:
    tops, lefts = sorted({span[0] for span in cells}), sorted({span[1] for span in cells})
    bands: list[dict[Span, list[list[Phrase]]]] = [{} for _ in tops]
    for (top, left, bottom, right), phrases in cells.items():
        row, column = bisect_left(tops, top), bisect_left(lefts, left)
        span = row, column, bisect_right(tops, bottom) - 1, bisect_right(lefts, right) - 1
        bands[row].setdefault(span, []).extend(lines_of(phrases) if len(phrases) > 1 else [phrases])
    columns = Columns(list(pairwise([*(grid.xs[left] for left in lefts), grid.xs[-1]])))
    rows: list[list[str]] = []
    starts = []
    for at, band in enumerate(bands):
        starts.append(len(rows))
        if _holds_several_rows(band, is_body=0 < at < 3 and len(bands) < 5):
            rows += rows_of(_lines(band), columns, ruling)
            continue
        rows.append([""] * len(lefts))
        for span, lines in band.items():
            rows[-1][span[1]] = cell_text([rows[-1][span[1]], *(_phrase(line).text for line in lines)])
            if len(lines) > _MOST_LINES_IN_A_CELL and len(bands) < 3:
                return None
    if len(rows) < 2:
        return None
    starts.append(len(rows))
    merges = [
        (starts[top], left, starts[bottom + 1] - 1, right)
        for at, band in enumerate(bands)
        for top, left, bottom, right in band
        if (bottom > top or right > left) and starts[at + 1] - starts[at] == 1
    ]
    edges = tuple((grid.xs[left], grid.xs[left + 1]) for left in lefts)
    return PageTable(rows, _header_size(rows, merges), tuple(sorted(merges)), ruled=True, columns=edges)


def _holds_several_rows(band: dict[Span, list[list[Phrase]]], is_body: bool) -> bool:
    """Many tables have lines between their columns and under their header, but not between their rows."""
    tall = {span: lines for span, lines in band.items() if len(lines) > 1 and span[0] == span[2]}
    if len(tall) < 2:
        return False
    for span, lines in tall.items():
        figures = sum(Cell(_phrase(line)).is_amount for line in lines)
        if span[1] and figures > 1 and 2 * figures > len(lines):
            return True
    if any(not span[1] for span in tall) and any(_starts_row(*pair) for pair in pairwise(_lines(band))):
        return True
    starts = [[line[0].text[0] for line in lines] for lines in tall.values()]
    return (
        is_body
        and len(tall) == len(band)
        and all(len(each) > 3 and not any(map(str.islower, each)) for each in starts)
    )


def _starts_row(above: TableLine, line: TableLine) -> bool:
    """Whether a blank line crosses every cell, and the first cell and another start anew under it."""
    is_anew = (
        len(line.cells) > 1
        and not line.cells[0].first
        and not any(cell.text[0].islower() for cell in line.cells)
    )
    return is_anew and line.top - above.bottom > 0.8 * line.height


def _lines(band: dict[Span, list[list[Phrase]]]) -> list[TableLine]:
    cells = {}
    for span, lines in band.items():
        for line in lines:
            cell = Cell(_phrase(line))
            cell.first = cell.last = span[1]
            cells[cell.phrase] = cell
    return [TableLine([cells[phrase] for phrase in line]) for line in lines_of(cells)]


def _phrase(line: list[Phrase]) -> Phrase:
    return line[0] if len(line) == 1 else Phrase.of(words_in_order(line), line[0].order)


def _header_size(rows: list[list[str]], merges: list[Span]) -> int:
    """The first row, and those under a cell of it that spans columns. A row of amounts is no header."""
    if is_header_with_figures(rows[0], rows[1:]):
        return 1
    if has_money(rows[0]):
        return 0
    size = 0
    while size < min(len(rows) - 1, 4) and not (rows[size][0] and any(map(is_amount, rows[size][1:]))):
        size += 1
        if not any(
            top < size and (bottom >= size or (bottom == size - 1 and right > left > 0))
            for top, left, bottom, right in merges
        ):
            break
    return size
