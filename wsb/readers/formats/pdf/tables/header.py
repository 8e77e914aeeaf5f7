"""Find where a table's header ends, and put each of its labels over the columns that it heads."""

from dataclasses import dataclass
from itertools import pairwise

from wsb.readers.formats.pdf.ruling import Ruling, between, crosses
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine, cell_text
from wsb.readers.formats.pdf.tables.columns import Columns

Merge = tuple[int, int, int, int]
_MOST_LINES = 9
_LONGEST_LABEL = 100


@dataclass
class _Label:
    texts: list[str]
    first: int
    last: int
    row: int
    is_lowest: bool = True


def has_amounts(line: TableLine) -> bool:
    values = line.cells[1:]
    return any(cell.is_amount for cell in values)


def header_size(lines: list[TableLine], ruling: Ruling) -> int:
    """How many of the lines are the header."""
    if lines[0].cells[0].is_amount and not has_amounts(lines[0]) and len(lines[0].cells) < 4:
        return 0
    if any(len(cell.text) > _LONGEST_LABEL for cell in lines[0].cells):
        return 0
    left = min(line.cells[0].left for line in lines)
    second = min((line.cells[1].left for line in lines if len(line.cells) > 1), default=left)
    margin = (left + second) / 2
    size, has_stub, is_split = 0, False, False
    for at, line in enumerate(lines[:_MOST_LINES]):
        is_labelled = line.cells[0].left < margin
        if has_stub and is_split:
            before = lines[at - 1]
            is_closed = crosses(ruling.across, before.middle, line.middle, left + 3)
            is_full = is_labelled and len(line.cells) > 1 and not _goes_on_header(line)
            is_data = any(cell.is_amount and cell.text[0] != "(" for cell in line.cells[1:])
            if (
                is_closed
                or is_data
                or _starts_below(lines, at)
                or (is_full and not _is_last_of_header(lines, at, ruling, left))
            ):
                return size
        amounts = sum(cell.is_amount for cell in line.cells[is_labelled:])
        if amounts and (is_labelled or 2 * amounts > len(line.cells)):
            is_underlined = not has_stub and _is_last_of_header(lines, at, ruling, left)
            if not is_underlined and (is_labelled or not all(cell.text[0] == "(" for cell in line.cells)):
                return size
        if len(line.cells) > 1 or not is_labelled:
            size = at + 1
            has_stub |= is_labelled
            is_split |= len(line.cells) > 1
    return next((at + 1 for at, line in enumerate(lines[:-1]) if len(line.cells) > 1), 0)


def _starts_below(lines: list[TableLine], at: int) -> bool:
    """Whether the line is nearer to the next than to the header, and so starts the first row."""
    above, line, below = (lines[min(each, len(lines) - 1)] for each in (at - 1, at, at + 1))
    return (
        len(line.cells) == 1
        and 0 < below.middle - line.middle < 0.85 * (line.middle - above.middle)
        and any(len(each.cells) > 1 and has_amounts(each) for each in lines[at + 1 : at + 3])
        and len(above.cells) >= len(below.cells)
    )


def _goes_on_header(line: TableLine) -> bool:
    start, *values = line.cells
    are_years = len(values) > 1 and all(cell.is_figure and not cell.is_amount for cell in values)
    return start.text[0].islower() or start.text[0] == "(" or are_years


def _is_last_of_header(lines: list[TableLine], at: int, ruling: Ruling, left: float) -> bool:
    """Whether a line is drawn under this one, or the next, with figures below it."""
    for last in range(at, min(at + 3, len(lines) - 1)):
        label, *values = lines[last].cells
        is_data = has_amounts(lines[last]) and (not last or all(cell.is_figure for cell in values))
        if is_data and label.left < left + 3 * label.phrase.height:
            return False
        if crosses(ruling.across, lines[last].middle, lines[last + 1].middle, left + 3):
            return any(map(has_amounts, lines[last + 1 : last + 4]))
    return False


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
            are_years = len(below[0]) > 1 and all(cell.is_figure for cell in lowest.cells if cell.first)
            is_wide = are_years or any(_is_astride(cell, columns) for cell in cells)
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
