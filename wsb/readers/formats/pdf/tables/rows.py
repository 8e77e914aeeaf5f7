"""Join the lines of a table into rows: a label or a cell may wrap over several."""

import re
from functools import cached_property
from itertools import accumulate, compress, pairwise
from operator import gt
from statistics import median

from wsb.readers.formats.pdf.ruling import Ruling, between
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine, cell_text
from wsb.readers.formats.pdf.tables.columns import Columns

_MOST_PIECES_IN_A_ROW = 300
_MONEY = re.compile(r"\d[.,]\d\d$")  # Other figures in the first column are labels.
_UNFINISHED = re.compile(r"(?:[,&/\ufffe]|\w-|\b(?:and|or|of|for|to|in|on|from|by|with|the|at))$")


def rows_of(lines: list[TableLine], columns: Columns, ruling: Ruling) -> list[list[str]]:
    if not lines:
        return []
    wrapping = _Wrapping(lines, columns, ruling)
    rows = [list(lines[0].cells)]
    for at, line in enumerate(lines[1:], 1):
        if len(rows[-1]) < _MOST_PIECES_IN_A_ROW and wrapping.goes_on(rows[-1], at):
            rows[-1] += line.cells
        else:
            rows.append(list(line.cells))
    return [_texts(row, len(columns)) for row in rows]


def _texts(cells: list[Cell], width: int) -> list[str]:
    texts: list[list[str]] = [[] for _ in range(width)]
    for cell in cells:
        texts[cell.last if cell.is_figure and cell.first else cell.first].append(cell.text)
    return [cell_text(parts) if parts else "" for parts in texts]


def _has_figures(cells: list[Cell]) -> bool:
    return any(cell.is_figure and (cell.first or _MONEY.search(cell.text)) for cell in cells)


def _is_labelled(line: TableLine) -> bool:
    return len(line.cells) > 1 and not line.cells[0].first


def _carries_on(row: list[Cell], line: TableLine, is_close: bool) -> bool:
    """Whether the first cell of the line, or any if it is close under the row, goes on with a sentence."""
    above = {cell.first: cell.text for cell in row}
    return any(
        cell.text[0].islower() > row[0].text[0].islower() or _UNFINISHED.search(above.get(cell.first, ""))
        for cell in (line.cells if is_close else line.cells[:1])
    )


def _is_outdented(label: Cell, above: Cell) -> bool:
    is_centred = abs(label.phrase.centre - above.phrase.centre) < 1
    return (
        not (label.first or above.first or is_centred or label.text[0].islower())
        and label.left < above.left - 1
    )


def _tied_by_drawing(lines: list[TableLine], figured: list[bool]) -> list[bool]:
    """Most programs draw a cell at a time. A line is then in the row above if that was not yet finished."""
    orders = [[cell.phrase.order for cell in line.cells] for line in lines]
    latest_above = accumulate(map(max, orders), max)
    earliest_below = list(accumulate(map(min, reversed(orders[1:])), min))[::-1]
    tied = [False, *map(gt, latest_above, earliest_below)]
    row_numbers = list(accumulate(int(not each) for each in tied))
    rows = list(compress(row_numbers, figured))
    is_drawn_otherwise = (
        all(tied[1:]) or len(set(rows)) < 0.9 * len(rows) or (any(tied) and _goes_back(lines, row_numbers))
    )
    return [False] * (len(lines) + 1) if is_drawn_otherwise else [*tied, False]


def _goes_back(lines: list[TableLine], row_numbers: list[int]) -> bool:
    """Whether drawing keeps going back to the first column in one row. Calc draws its wrapped cells last."""
    drawn = sorted(
        (cell.phrase.order, cell.first, row)
        for line, row in zip(lines, row_numbers, strict=True)
        for cell in line.cells
    )
    returns = sum(a[1] > b[1] == 0 and a[2] == b[2] for a, b in pairwise(drawn))
    return returns > max(1, 0.1 * len(lines))


class _Wrapping:
    """How this table sets its rows apart: by lines, by space, or by the order of drawing."""

    def __init__(self, lines: list[TableLine], columns: Columns, ruling: Ruling) -> None:
        self._lines, self._columns, self._ruling = lines, columns, ruling
        self._figured = [_has_figures(line.cells) for line in lines]
        labelled = [at for at, line in enumerate(lines) if _is_labelled(line)]
        figured = [at for at, has in enumerate(self._figured) if has]
        self._is_numeric = 2 * len(figured) > len(labelled)
        self._figures_come_last = self._is_numeric and 2 * sum(self._figured[at] for at in labelled) < len(
            labelled
        )
        if len(labelled) < 2:  # A label in the middle of a row of two lines is on neither.
            labelled = [at for at, line in enumerate(lines) if not line.cells[0].first]
        self._row_pairs = list(pairwise(figured if self._is_numeric else labelled))

    def goes_on(self, row: list[Cell], at: int) -> bool:
        """Whether line `at` belongs to the row above it."""
        before, line, step = self._lines[at - 1], self._lines[at], self._step(at)
        had_figures = _has_figures(row)
        if had_figures and self._figured[at] and self._is_numeric:
            taken = (cell.first for cell in row)
            return step < 0.7 * line.height and {cell.first for cell in line.cells}.isdisjoint(taken)
        if self._is_parted(before, line):
            return False
        if self._tied[at] or step < 0.75 * min(line.height, before.height):
            return True
        is_label = all(not cell.first for cell in row)
        if is_label and row[-1].text.endswith(":"):
            return False
        if _is_labelled(line) and not (self._is_numeric or is_label):
            is_close = step < 0.85 * self._row_step or self._is_banded
            return step < 1.7 * line.height and _carries_on(row, line, is_close)
        if self._is_banded and (not is_label or step < 1.3 * line.height):
            return True
        if step > 1.7 * line.height:
            return False
        if had_figures and (self._leads_next(at) or _is_outdented(line.cells[0], before.cells[0])):
            return False
        return step < 0.85 * self._row_step or self._reads_on(row, at, is_label)

    def _reads_on(self, row: list[Cell], at: int, is_label: bool) -> bool:
        """Where the spacing says nothing, go by which cells are filled, and by their words."""
        start, had_figures = self._lines[at].cells[0], _has_figures(row)
        if not start.first:
            label = next((cell for cell in reversed(row) if not cell.first), None)
            is_alone = is_label and not self._opens_list(at)
            return label is not None and self._wraps(row[0], label, start, is_alone)
        if self._is_spaced and self._step(at) > 0.95 * self._row_step:
            return False
        if self._figured[at]:
            return not had_figures
        return not is_label and not (had_figures and self._figures_come_last)

    @cached_property
    def _tied(self) -> list[bool]:
        return _tied_by_drawing(self._lines, self._figured)

    @cached_property
    def _is_banded(self) -> bool:
        """Whether lines or shades part most rows, so that what they do not part is one row."""
        parted = sum(self._is_parted(self._lines[a], self._lines[b]) for a, b in self._row_pairs)
        return parted >= max(2, (0.8 if self._is_numeric else 0.4) * len(self._row_pairs))

    @cached_property
    def _row_step(self) -> float:
        """The usual distance from the last line of a row to the first of the next."""
        return median([max(map(self._step, range(a + 1, b + 1))) for a, b in self._row_pairs] or [0.0])

    @cached_property
    def _is_spaced(self) -> bool:
        """Whether rows stand further apart than the lines of one row."""
        return any(self._step(at) < 0.85 * self._row_step for at in range(1, len(self._lines)))

    def _step(self, at: int) -> float:
        return self._lines[at].middle - self._lines[at - 1].middle

    def _is_parted(self, above: TableLine, below: TableLine) -> bool:
        point, ruling = below.cells[0].phrase.centre, self._ruling
        underlined = [(cell.left - 2, cell.right + 2) for cell in above.cells]
        return any(
            rule.start <= point <= rule.end
            and rule.end - rule.start > below.height
            and not any(left < rule.start and rule.end < right for left, right in underlined)
            for rules in (ruling.across, ruling.shade_edges)
            for rule in between(rules, above.middle, below.middle)
        )

    def _leads_next(self, at: int) -> bool:
        """Whether this line goes with the one below, more than with the one above."""
        return at + 1 < len(self._lines) and (self._tied[at + 1] or self._step(at + 1) < 0.8 * self._step(at))

    def _opens_list(self, at: int) -> bool:
        """Whether this line and the next are indented alike under the one above."""
        lefts = [line.cells[0].left for line in self._lines[at - 1 : at + 2]]
        return (lefts[1] > lefts[0] + 1 and abs(lefts[-1] - lefts[1]) < 1) or lefts[-1] > lefts[1] + 1

    def _wraps(self, start: Cell, before: Cell, after: Cell, is_alone: bool) -> bool:
        if after.left < before.left - 1 and before is start:
            return False
        if _UNFINISHED.search(before.text) or before.text.count("(") > before.text.count(")"):
            return True
        if after.text.lstrip("(")[:1].islower() and not start.text[0].islower():
            return True
        word, height = after.phrase.words[0], after.phrase.height
        is_full = before.right + word.right - word.left > self._columns.lefts[1] - height
        return is_alone and is_full and before.phrase.is_wordy and not before.text.isupper()
