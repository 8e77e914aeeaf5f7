"""Find the tables whose columns are parted by drawn lines."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import groupby, pairwise

from wsb.readers.formats.pdf.blocks import PageTable
from wsb.readers.formats.pdf.phrases import Phrase, lines_of, words_in_order
from wsb.readers.formats.pdf.ruling import Ruling
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine, cell_text, cells_of, is_amount, is_list_mark
from wsb.readers.formats.pdf.tables.columns import Columns
from wsb.readers.formats.pdf.tables.grids import Grid, Span, grids_of
from wsb.readers.formats.pdf.tables.rows import rows_of

_MOST_LINES_IN_A_CELL = 30


def with_ruled_tables(phrases: list[Phrase], ruling: Ruling) -> list[Phrase]:
    """Put one phrase in the place of all those of each table."""
    grids = list(grids_of(ruling))
    loose = set(phrases).difference(*(grid.among(phrases) for grid in grids))
    for grid in grids:
        inside = grid.among(phrases)
        if len(inside) < 3 or _has_rows_outside(inside, loose, grid):
            continue
        cells = _by_cell(inside, grid)
        if not _is_table(cells, grid):
            continue
        captions = [phrase for span in _captions(cells, grid) for phrase in cells.pop(span)]
        if table := _table(cells, grid, ruling):
            taken = set(inside)
            holder = _holder(table, [phrase for each in cells.values() for phrase in each], grid)
            phrases = [phrase for phrase in phrases if phrase not in taken] + [holder, *captions]
    return phrases


def _holder(table: PageTable, held: list[Phrase], grid: Grid) -> Phrase:
    first = min(held, key=lambda phrase: phrase.middle)
    holder = Phrase(first.words, min(phrase.order for phrase in held), grid.xs[0], grid.xs[-1])
    holder.table, holder.bottom = table, max(phrase.bottom for phrase in held)
    return holder


def _has_rows_outside(inside: list[Phrase], loose: set[Phrase], grid: Grid) -> bool:
    """Lines may box in only the header, or only some columns, which are then drawn in turn with the rest."""
    top, bottom = grid.ys[0], grid.ys[-1]
    first, last = min(phrase.order for phrase in inside), max(phrase.order for phrase in inside)
    under = [
        each
        for each in loose
        if 0 < each.middle - bottom < 3 * each.height and grid.xs[1] < each.centre < grid.xs[-1]
    ]
    figures = sum(not phrase.text[0].isalpha() for phrase in inside)
    if sum(is_amount(phrase.text) for phrase in under) > max(1, figures):
        return True
    if figures == len(inside) and any(top < each.middle < bottom for each in loose):
        return True
    beside = {each for each in loose if first - 2 < each.order < last + 2 and top < each.middle < bottom}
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
    return {part: held for span, each in cells.items() for part, held in _unmerged(span, each, grid).items()}


def _unmerged(span: Span, phrases: list[Phrase], grid: Grid) -> dict[Span, list[Phrase]]:
    """A row may lack the lines between its cells."""
    top, left, bottom, right = span
    if left == right or len(phrases) < 2:
        return {span: phrases}
    lines = [cells_of(line) for line in lines_of(phrases)]
    if not any(_stand_apart(cells, grid) for cells in lines):
        return {span: phrases}
    by_start = defaultdict(list)
    for cell in (cell for cells in lines for cell in cells):
        by_start[min(max(grid.column_at(cell.left + 2), left), right)].append(cell.phrase)
    starts = sorted(by_start)
    ends = [start - 1 for start in starts[1:]] + [right]
    return {(top, start, bottom, end): by_start[start] for start, end in zip(starts, ends, strict=True)}


def _stand_apart(cells: list[Cell], grid: Grid) -> bool:
    is_list = len(cells) < 2 or is_list_mark(cells[0].text)
    return not is_list and all(
        b.left - a.right > a.phrase.height and grid.column_at(a.right - 2) < grid.column_at(b.left + 2)
        for a, b in pairwise(cells)
    )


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
    first, last = min(rows, default=0), max(rows, default=-1)
    return [span for span in cells if not first <= span[0] <= last]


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
    size = 0
    while size < min(len(rows) - 1, 4) and not (rows[size][0] and any(map(is_amount, rows[size][1:]))):
        size += 1
        if not any(
            top < size and (bottom >= size or (bottom == size - 1 and right > left > 0))
            for top, left, bottom, right in merges
        ):
            break
    return size
