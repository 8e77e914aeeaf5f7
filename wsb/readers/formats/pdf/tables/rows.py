"""Join the lines of a table into rows: a label or a cell may wrap over several."""

import re
from itertools import pairwise
from statistics import median

from wsb.readers.formats.pdf.ruling import Ruling, crosses
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine, cell_text
from wsb.readers.formats.pdf.tables.columns import Columns

_UNFINISHED = re.compile(r"(?:[,&/\ufffe]|\w-|\b(?:and|or|of|for|to|in|on|from|by|with|the|at))$")


def rows_of(lines: list[TableLine], columns: Columns, ruling: Ruling) -> list[list[str]]:
    if not lines:
        return []
    wrapping = _Wrapping(lines, columns, ruling)
    rows = [list(lines[0].cells)]
    for at, line in enumerate(lines[1:], 1):
        if wrapping.goes_on(rows[-1], at):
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
    return any(cell.is_figure and cell.first for cell in cells)


class _Wrapping:
    """How this table sets its rows apart."""

    def __init__(self, lines: list[TableLine], columns: Columns, ruling: Ruling) -> None:
        self._lines, self._columns, self._ruling = lines, columns, ruling
        self._figured = [_has_figures(line.cells) for line in lines]
        labelled = [at for at, line in enumerate(lines) if len(line.cells) > 1 and not line.cells[0].first]
        figured = [at for at, has in enumerate(self._figured) if has]
        self._has_figures = 2 * len(figured) > len(labelled)
        self._anchors = figured if self._has_figures else labelled
        self._figures_come_last = self._has_figures and 2 * sum(self._figured[at] for at in labelled) < len(
            labelled
        )
        self._is_banded = False
        self._row_step = 0.0
        if len(self._anchors) < len(lines) or not self._has_figures:
            pairs = list(pairwise(self._anchors))
            parted = sum(self._is_parted(lines[above], lines[below]) for above, below in pairs)
            self._is_banded = parted >= max(2, (0.8 if self._has_figures else 0.4) * len(pairs))
            steps = [max(map(self._step, range(above + 1, below + 1))) for above, below in pairs]
            self._row_step = median(steps) if steps else 0.0

    def goes_on(self, row: list[Cell], at: int) -> bool:
        """Whether line `at` belongs to the row above it."""
        before, line = self._lines[at - 1], self._lines[at]
        has_figures, had_figures = self._figured[at], _has_figures(row)
        step = self._step(at)
        if has_figures and had_figures and self._has_figures:
            return step < 0.7 * line.height and not {cell.first for cell in row} & {
                cell.first for cell in line.cells
            }
        if self._is_parted(before, line):
            return False
        if step < 0.75 * min(line.height, before.height):
            return True
        is_label = all(not cell.first for cell in row)
        if is_label and row[-1].text.endswith(":"):
            return False
        if self._is_banded and (not is_label or step < 1.3 * line.height):
            return True
        if step > 1.7 * line.height:
            return False
        if step < 0.85 * self._row_step and not (had_figures and self._leads_next(at)):
            return True
        if line.cells[0].first:
            if has_figures:
                return not had_figures
            return not is_label and not (had_figures and self._figures_come_last)
        if had_figures and self._leads_next(at):
            return False
        label = next((cell for cell in reversed(row) if not cell.first), None)
        return label is not None and self._wraps(
            row[0], label, line.cells[0], is_label and not self._opens_list(at)
        )

    def _step(self, at: int) -> float:
        return self._lines[at].middle - self._lines[at - 1].middle

    def _is_parted(self, above: TableLine, below: TableLine) -> bool:
        point = below.cells[0].phrase.centre
        return crosses(self._ruling.across, above.middle, below.middle, point) or crosses(
            self._ruling.shade_edges, above.middle, below.middle, point
        )

    def _leads_next(self, at: int) -> bool:
        """Whether this line is much nearer to the one below than to the one above."""
        return at + 1 < len(self._lines) and self._step(at + 1) < 0.8 * self._step(at)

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
