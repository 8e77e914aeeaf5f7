"""Find the tables whose columns are parted by drawn lines."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import groupby, pairwise

from wsb.readers.formats.pdf.blocks import PageTable
from wsb.readers.formats.pdf.phrases import Phrase, lines_of, words_in_order
from wsb.readers.formats.pdf.ruling import Ruling
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine, cell_text, cells_of, is_amount
from wsb.readers.formats.pdf.tables.columns import Columns
from wsb.readers.formats.pdf.tables.grids import Grid, Span, grids_of
from wsb.readers.formats.pdf.tables.rows import rows_of

_MOST_LINES_IN_A_CELL = 30


def with_ruled_tables(phrases: list[Phrase], ruling: Ruling) -> list[Phrase]:
    """Put one phrase in the place of all those of each table."""
    for grid in grids_of(ruling):
        inside = [phrase for phrase in phrases if grid.holds(phrase) and not phrase.table]
        if len(inside) < 3 or _is_part_of_wider_rows(inside, phrases, grid):
            continue
        cells = _by_cell(inside, grid)
        if not _is_table(cells, grid):
            continue
        captions = _captions(cells, grid)
        loose = [phrase for span in captions for phrase in cells.pop(span)]
        if table := _table(cells, grid, ruling):
            taken = set(inside)
            held = [phrase for each in cells.values() for phrase in each]
            top = min(phrase.top for phrase in held)
            word = held[0].words[0]._replace(top=top, bottom=top + min(phrase.height for phrase in held))
            holder = Phrase([word], min(phrase.order for phrase in held), grid.xs[0], grid.xs[-1])
            holder.table, holder.bottom = table, max(phrase.bottom for phrase in held)
            phrases = [phrase for phrase in phrases if phrase not in taken] + [holder, *loose]
    return sorted(phrases, key=lambda phrase: phrase.order)


def _is_part_of_wider_rows(inside: list[Phrase], phrases: list[Phrase], grid: Grid) -> bool:
    """Lines may box in only some columns. The others are then level with these, and drawn in turn."""
    first, last = min(phrase.order for phrase in inside), max(phrase.order for phrase in inside)
    beside = {
        phrase
        for phrase in phrases
        if first - 2 < phrase.order < last + 2
        and grid.ys[0] < phrase.middle < grid.ys[-1]
        and not grid.holds(phrase)
    }
    if len(beside) < 2:
        return False
    lines = [line for line in lines_of([*inside, *beside]) if not beside.issuperset(line)]
    return 2 * sum(not beside.isdisjoint(line) for line in lines) > len(lines)


def _by_cell(phrases: list[Phrase], grid: Grid) -> dict[Span, list[Phrase]]:
    cells = defaultdict(list)
    for phrase in phrases:
        span = grid.span_at(phrase.centre, phrase.middle)
        if phrase.right < grid.xs[span[3] + 1] + 2 and phrase.left > grid.xs[span[1]] - 2:
            cells[span].append(phrase)
            continue
        for span, words in groupby(phrase.words, grid.span_of):
            cells[span].append(Phrase.of(list(words), phrase.order))
    return dict(cells)


def _is_table(cells: dict[Span, list[Phrase]], grid: Grid) -> bool:
    """Not a chart, which is mostly empty, nor a frame with lines between only some of the columns."""
    rows, columns = Counter(span[0] for span in cells), {span[1] for span in cells}
    if len(columns) < 2 or max(rows.values()) < 2:
        return False
    filled = sum((bottom - top + 1) * (right - left + 1) for top, left, bottom, right in cells)
    if len(cells) < 0.25 * len(rows) * len(columns) or filled < 0.15 * (len(grid.xs) - 1) * (
        len(grid.ys) - 1
    ):
        return False
    lines = [
        line for phrases in cells.values() if len(phrases) > 1 for line in lines_of(phrases) if len(line) > 1
    ]
    parted = sum(sum(cell.is_figure for cell in cells_of(line)[1:]) > 0 for line in lines)
    return parted < max(2, 0.3 * len(rows))


def _captions(cells: dict[Span, list[Phrase]], grid: Grid) -> list[Span]:
    """A title or a note that is framed with the table."""
    rows = [span[0] for span in cells if span[3] - span[1] < len(grid.xs) - 2]
    return [span for span in cells if not min(rows) <= span[0] <= max(rows)]


def _table(cells: dict[Span, list[Phrase]], grid: Grid, ruling: Ruling) -> PageTable | None:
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
            text = cell_text([rows[-1][span[1]], *(_phrase(line).text for line in lines)]).strip()
            rows[-1][span[1]] = text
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
    return PageTable(
        rows, _header_size(rows, merges), tuple(sorted(merges)), ruled=True, columns=columns.edges
    )


def _holds_several_rows(band: dict[Span, list[list[Phrase]]], is_body: bool) -> bool:
    """Many tables have lines between their columns and under their header, but not between their rows."""
    tall = {span: lines for span, lines in band.items() if len(lines) > 1 and span[0] == span[2]}
    if len(tall) < 2:
        return False
    for span, lines in tall.items():
        figures = sum(Cell(_phrase(line)).is_amount for line in lines)
        if span[1] and figures > 1 and 2 * figures > len(lines):
            return True
    starts = [[line[0].text[0] for line in lines] for lines in tall.values()]
    return (
        is_body
        and len(tall) == len(band)
        and all(len(each) > 3 and not any(map(str.islower, each)) for each in starts)
    )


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
    size = 0
    while size < min(len(rows) - 1, 4) and not (rows[size][0] and any(map(is_amount, rows[size][1:]))):
        size += 1
        if not any(
            top < size and (bottom >= size or (bottom == size - 1 and right > left > 0))
            for top, left, bottom, right in merges
        ):
            break
    return size
