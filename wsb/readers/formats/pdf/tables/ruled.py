"""Find the tables whose columns are parted by drawn lines."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise

from wsb.readers.formats.pdf.blocks import PageTable
from wsb.readers.formats.pdf.phrases import Phrase, lines_of
from wsb.readers.formats.pdf.ruling import Ruling
from wsb.readers.formats.pdf.tables.cells import Cell, cells_of, is_amount, is_list_mark
from wsb.readers.formats.pdf.tables.grids import Grid, Span, grids_of
from wsb.readers.formats.pdf.tables.ruled_rows import table_in


def with_ruled_tables(phrases: list[Phrase], ruling: Ruling) -> list[Phrase]:
    """Put one phrase in the place of all those of each table."""
    grids = list(grids_of(ruling))
    loose = set(phrases).difference(*(grid.among(phrases) for grid in grids))
    for grid in grids:
        inside = grid.among(phrases)
        if len(inside) < 3 or _is_cut_off(inside, loose, grid):
            continue
        cells = _by_cell(inside, grid)
        if not _is_table(cells, grid):
            continue
        captions = [phrase for span in _captions(cells, grid) for phrase in cells.pop(span)]
        if table := table_in(cells, grid, ruling):
            taken = set(inside)
            holder = _holder(table, [phrase for each in cells.values() for phrase in each], grid)
            phrases = [phrase for phrase in phrases if phrase not in taken] + [holder, *captions]
    return phrases


def _holder(table: PageTable, held: list[Phrase], grid: Grid) -> Phrase:
    first = min(held, key=lambda phrase: phrase.middle)
    holder = Phrase(first.words, min(phrase.order for phrase in held), grid.xs[0], grid.xs[-1])
    holder.table, holder.bottom = table, max(phrase.bottom for phrase in held)
    return holder


def _is_cut_off(inside: list[Phrase], loose: set[Phrase], grid: Grid) -> bool:
    """Whether the lines box in only a part of a table: its header, its body, or some of its columns."""
    top, bottom = grid.ys[0], grid.ys[-1]
    over_values = [each for each in loose if grid.xs[1] < each.centre < grid.xs[-1]]
    figures = [phrase for phrase in inside if not phrase.text[0].isalpha()]
    under = [each for each in over_values if 0 < each.middle - bottom < 3 * each.height]
    if sum(is_amount(phrase.text) for phrase in under) > max(1, len(figures)):
        return True
    headed = {
        grid.column_at(each.centre) for each in over_values if 0 < top - each.middle < 1.5 * each.height
    }
    first_row = min(phrase.bottom for phrase in inside)
    amounts = {
        grid.column_at(each.centre) for each in figures if each.middle < first_row and is_amount(each.text)
    }
    if len(amounts & headed) > 1:
        return True
    level = [each for each in loose if top < each.middle < bottom]
    return bool(level) and (len(figures) == len(inside) or _are_drawn_in_turn(inside, level))


def _are_drawn_in_turn(inside: list[Phrase], level: list[Phrase]) -> bool:
    first, last = min(phrase.order for phrase in inside), max(phrase.order for phrase in inside)
    beside = {phrase for phrase in level if first - 2 < phrase.order < last + 2}
    lines = [line for line in lines_of([*inside, *beside]) if not beside.issuperset(line)]
    return len(beside) > 1 and 2 * sum(not beside.isdisjoint(line) for line in lines) > len(lines)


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
    held = [by_start[start] for start in starts]
    places = _even_groups([each[0] for each in held], left, right, grid) or zip(starts, ends, strict=True)
    return {(top, start, bottom, end): each for (start, end), each in zip(places, held, strict=True)}


def _even_groups(labels: list[Phrase], left: int, right: int, grid: Grid) -> list[tuple[int, int]]:
    """The first and last column of each label, if they are centred over equally many."""
    width = (right + 1 - left) // len(labels)
    groups = [
        (start, start + width - 1) for start in range(right + 1 - width * len(labels), right + 1, width)
    ]
    are_centred = all(
        abs(label.centre - (grid.xs[first] + grid.xs[last + 1]) / 2) < label.height
        and not is_amount(label.text)
        for label, (first, last) in zip(labels, groups, strict=True)
    )
    return groups if width > 1 and are_centred else []


def _stand_apart(cells: list[Cell], grid: Grid) -> bool:
    is_list = len(cells) < 2 or (len(cells) == 2 and is_list_mark(cells[0].text))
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
