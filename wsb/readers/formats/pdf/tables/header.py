"""Put each label of a table's header over the columns that it heads."""

from dataclasses import dataclass
from itertools import pairwise

from wsb.readers.formats.pdf.ruling import Ruling, between
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine, cell_text
from wsb.readers.formats.pdf.tables.columns import Columns

Merge = tuple[int, int, int, int]


@dataclass
class _Label:
    texts: list[str]
    first: int
    last: int
    row: int
    is_lowest: bool = True


def header_rows(
    lines: list[TableLine], below: TableLine, columns: Columns, ruling: Ruling
) -> tuple[list[list[str]], list[Merge]]:
    """A label of several lines is one cell. Labels over the same columns get a row each."""
    for line, after in pairwise([*lines, below]):
        if not _spread_by_underline(line, after, columns, ruling) and after is not below:
            _spread_evenly(line, lines[-1], columns)
    labels: list[_Label] = []
    lowest: dict[int, _Label] = {}
    for line in lines:
        for cell in line.cells:
            over = [lowest[at] for at in range(cell.first, cell.last + 1) if at in lowest]
            if over and over[0] is over[-1] and cell.first <= over[0].first and over[0].last <= cell.last:
                over[0].texts.append(cell.text)
                over[0].first, over[0].last = cell.first, cell.last
                lowest |= dict.fromkeys(range(cell.first, cell.last + 1), over[0])
                continue
            for label in over:
                label.is_lowest = False
            row = max((label.row + 1 for label in over), default=0)
            labels.append(_Label([cell.text], cell.first, cell.last, row))
            lowest |= dict.fromkeys(range(cell.first, cell.last + 1), labels[-1])
    rows = [[""] * len(columns) for _ in range(max((label.row + 1 for label in labels), default=0))]
    merges = []
    for label in labels:
        rows[label.row][label.first] = cell_text(label.texts)
        bottom = len(rows) - 1 if label.is_lowest else label.row
        if bottom > label.row or label.last > label.first:
            merges.append((label.row, label.first, bottom, label.last))
    return rows, merges


def _spread_by_underline(line: TableLine, below: TableLine, columns: Columns, ruling: Ruling) -> bool:
    is_spread = False
    for rule in between(ruling.across, line.middle, below.middle):
        over = [cell for cell in line.cells if rule.start < cell.phrase.centre < rule.end]
        first, last = columns.under(rule.start + 2, rule.end - 2)
        is_alone = not any(
            first <= cell.last and cell.first <= last for cell in line.cells if cell not in over
        )
        if len(over) == 1 and over[0].first and 0 < first <= last and is_alone:
            over[0].first, over[0].last = first, last
            is_spread = True
    return is_spread


def _spread_evenly(line: TableLine, lowest: TableLine, columns: Columns) -> None:
    """Two years over six columns head three each, though each may stand over only one."""
    cells = [cell for cell in line.cells if cell.last]
    if not cells or (len(cells) > 1 and len({cell.text for cell in cells}) == 1):
        return  # Labels that are alike tell no groups apart: they are the first words of those below.
    width = (len(columns) - 1) // len(cells)
    for each in range(width, max(width - 2, 1), -1):
        starts = range(len(columns) - each * len(cells), len(columns), each)
        groups = [range(start, start + each) for start in starts]
        if all(cell.first in group and cell.last in group for cell, group in zip(cells, groups, strict=True)):
            below = [[cell.text for cell in lowest.cells if cell.first in group] for group in groups]
            repeats = len(cells) > 1 and len(below[0]) > 1 and below.count(below[0]) == len(below)
            over_figures = len(below[0]) > 1 and all(cell.is_figure for cell in lowest.cells if cell.first)
            is_wide = over_figures or any(_is_astride(cell, columns) for cell in cells)
            if repeats or (is_wide and all(map(_is_centred, cells, groups, [columns] * len(cells)))):
                for cell, group in zip(cells, groups, strict=True):
                    cell.first, cell.last = group[0], group[-1]
                return
    for cell in cells:
        first, last = columns.under(cell.left, cell.right)
        if 0 < last < first < len(columns):
            cell.first, cell.last = last, first


def _is_astride(cell: Cell, columns: Columns) -> bool:
    first, last = columns.under(cell.left, cell.right)
    return first != last


def _is_centred(cell: Cell, group: range, columns: Columns) -> bool:
    left, right = columns.lefts[group[0]], columns.rights[group[-1]]
    return abs(cell.phrase.centre - (left + right) / 2) < 0.2 * (right - left)
