"""Find the lines at which an unruled table starts and ends."""

import re
from itertools import pairwise

from wsb.readers.formats.pdf.phrases import Phrase, runs_on
from wsb.readers.formats.pdf.ruling import Ruling, crosses
from wsb.readers.formats.pdf.tables.cells import (
    TableLine,
    are_years,
    cells_of,
    has_amounts,
    is_list_mark,
    is_typed_rule,
)
from wsb.readers.formats.pdf.tables.columns import Columns

_MOST_LABELS_BETWEEN_ROWS = 7
_MOST_LINES_IN_A_ROW = 25
MOST_COLUMNS = 100
_NUMBERED = re.compile(r"[^\W\d]+\.? \S{0,4}\d\S{0,3}")  # "Table 3.", before its caption


def _starts_another(
    line: TableLine, rows: list[TableLine], columns: Columns, gap: float, is_next: bool
) -> bool:
    """Whether this parted line is the top of a new table, right under the `rows` of another."""
    if gap <= 0.8 and has_amounts(line):
        return False
    spans = [columns.under(cell.left, cell.right) for cell in line.cells]
    misfits = sum(first != last for first, last in spans) + len(spans) - len(set(spans))
    more_cells = len(line.cells) - len(columns)
    if has_amounts(line):
        return 2 * misfits >= len(spans) and has_amounts(rows[-1])
    margin = line.cells[0].left + line.height
    if more_cells > 1 and len(rows) > 1 and all(row.cells[0].left < margin for row in rows[-2:]):
        return line.cells[0].text[0].isalpha() and line.cells[0].left < rows[-1].cells[0].right
    if not any(map(has_amounts, rows[-_MOST_LINES_IN_A_ROW:])):
        return gap > 1.2 and (misfits > 0 or more_cells > 1)
    values = [cell for cell in line.cells if cell.left > columns.rights[0]]
    amounts = Columns([(cell.left, cell.right) for cell in rows[-1].cells if cell.is_amount])
    under_amounts = sum(
        first <= last for first, last in (amounts.under(cell.left, cell.right) for cell in values)
    )
    is_header = are_years(values) or ((gap > 0.8 or not is_next) and under_amounts + misfits > 1)
    return (under_amounts > 0 and is_header) or (gap > 0.8 and 2 * misfits >= len(spans))


class TableFinder:
    """Looks at the lines of a page by their index. Gaps are measured in heights of the text."""

    def __init__(self, lines: list[list[Phrase]], ruling: Ruling) -> None:
        self._phrases, self._ruling = lines, ruling
        self._lines: dict[int, TableLine | None] = {}

    def line(self, at: int) -> TableLine | None:
        """None for a rule that is typed with dashes."""
        if at not in self._lines:
            phrases = self._phrases[at]
            self._lines[at] = None if is_typed_rule(phrases) else TableLine(cells_of(phrases))
        return self._lines[at]

    def is_row(self, at: int) -> bool:
        """Whether gaps part the line, other than after a list's mark or between justified words."""
        phrases = self._phrases[at]
        may_be_parted = len(phrases) > 1 or ".." in phrases[0].text or ". ." in phrases[0].text
        if not may_be_parted or self._is_taken(at):
            return False
        line = self.line(at)
        if line is None or not 1 < len(line.cells) <= MOST_COLUMNS:
            return False
        cells = line.cells
        if len(cells) == 2 and not cells[1].is_figure:
            is_caption = len(cells[1].phrase.words) > 6 and _NUMBERED.fullmatch(cells[0].text)
            if is_caption or is_list_mark(cells[0].text):
                return False
        return any(
            b.left - a.right > 1.2 * line.height or b.is_figure or not b.text[0].islower()
            for a, b in pairwise(cells)
        )

    def extent(self, start: int, floor: int) -> range:
        """The lines of the table whose first parted line is `start`. None above `floor` is free."""
        columns = Columns()
        rows: list[TableLine] = []
        last, in_body = start, False
        before = None
        for at in range(start, len(self._phrases)):
            if self._is_taken(at) or (rows and self._is_too_far(at, last, columns)):
                break
            if (line := self.line(at)) is None:
                continue
            gap = (line.top - before.bottom) / line.height if before else 0
            if gap > (3.5 if len(rows) > 1 or self._fills(at, last, columns) else 2):
                break
            if self.is_row(at):
                if rows and _starts_another(line, rows, columns, gap, is_next=at - last == 1):
                    break
                if not in_body and has_amounts(line):
                    columns, in_body = Columns(), True
                if len(line.cells) > len(columns):
                    columns = Columns()
                columns.add(line.cells)
                rows.append(line)
                last = at
            elif self._is_prose(line, columns) and not (in_body and self._is_long_label(at, last)):
                break
            before = line
        return range(self._top(start, floor, columns), self._bottom(last, columns) + 1)

    def _fills(self, start: int, last: int, columns: Columns) -> bool:
        """Whether the row after `last` starts here, with cells in three of the columns and none astride."""
        wrapped = range(last + 1, start)
        if len(wrapped) > 1 and any(
            self._phrases[at][0].is_wordy or self._gap_above(at) > 0.7 for at in wrapped
        ):
            return False
        for at in range(start, min(start + 3, len(self._phrases))):
            if not (line := self.line(at)) or (at > start and self._gap_above(at) > 0.7):
                return False
            spans = [columns.under(cell.left, cell.right) for cell in line.cells]
            if any(first < end for first, end in spans):
                return False
            if len({columns.nearest(cell.left, cell.right) for cell in line.cells}) > 2:
                return True
        return False

    def _gap_above(self, at: int) -> float:
        above, below = self._phrases[at - 1][-1], self._phrases[at][-1]
        return (below.top - above.bottom) / above.height

    def _is_taken(self, at: int) -> bool:
        return any(phrase.table for phrase in self._phrases[at])

    def _is_too_far(self, at: int, last: int, columns: Columns) -> bool:
        """A cell may wrap over many lines, but only a few labels stand between two rows."""
        are_labels = all(line[0].left < columns.rights[0] for line in self._phrases[at - 1 : at + 1])
        return at - last > (_MOST_LABELS_BETWEEN_ROWS if are_labels else _MOST_LINES_IN_A_ROW)

    def _is_prose(self, line: TableLine, columns: Columns) -> bool:
        first, last = columns.under(line.cells[0].left, line.cells[-1].right)
        return (
            first == 0
            and last > 0
            and line.cells[0].left < columns.lefts[0] + 4 * line.height
            and (last > 1 or line.cells[-1].right > (columns.lefts[1] + columns.rights[1]) / 2)
        )

    def _is_long_label(self, at: int, last: int) -> bool:
        """A section's label may run into the columns, if rows stand right above and below it."""
        if at - last > 1 or at + 1 == len(self._phrases) or self._phrases[at][-1].text[-1] == ".":
            return False
        below = self.line(at + 1)
        if below is None or self._phrases[at][-1].right > below.cells[-1].left:
            return False
        return has_amounts(below) and below.top - self._phrases[at][-1].bottom < below.height

    def _top(self, start: int, floor: int, columns: Columns) -> int:
        """Take in the labels that stand over the columns of values."""
        top = start
        for at in range(start - 1, max(floor, start - 5) - 1, -1):
            if self._is_taken(at):
                break
            if (line := self.line(at)) is None:
                continue
            cell, below = line.cells[0], self._phrases[at + 1][-1]
            gap = (below.top - line.bottom) / line.height
            is_spaced_alike = len(line.cells) > 1 and start + 1 < len(self._phrases)
            widest = max(1.1, min(self._gap_above(start + 1) + 0.2, 3.5)) if is_spaced_alike else 1.1
            if gap > widest or line.height > 1.3 * below.height or self._is_prose(line, columns):
                break
            if crosses(self._ruling.across, line.middle, below.middle, columns.lefts[0] + 3):
                break
            is_title = abs(cell.phrase.centre - (columns.lefts[0] + columns.rights[-1]) / 2) < line.height
            is_over_values = (
                columns.rights[0] < cell.left and cell.right < columns.rights[-1] + 3 * line.height
            )
            if gap < -0.3 or (is_over_values and not is_title):
                top = at
            elif gap > 0.3 or cell.right > columns.lefts[min(1, len(columns) - 1)] or top - at > 1:
                break
        return top

    def _bottom(self, last: int, columns: Columns) -> int:
        """Take in the wrapped ends of the last row."""
        while last + 1 < len(self._phrases) and not self._is_taken(last + 1) and not self.is_row(last + 1):
            line, above = self.line(last + 1), self.line(last)
            if not line or not above or line.top - above.bottom > 0.7 * line.height:
                break
            cell = line.cells[0]
            first, end = columns.under(cell.left, cell.right)
            if first < end or crosses(self._ruling.across, above.middle, line.middle, cell.phrase.centre):
                break
            is_level = line.top < above.bottom - 0.3 * line.height
            is_unfinished = (
                cell.phrase.order < max(each.phrase.order for each in above.cells) < cell.phrase.order + 20
            )
            is_under_words = first and any(
                not each.is_figure and each.left < cell.right and cell.left < each.right
                for each in above.cells
            )
            if not (is_level or is_unfinished or is_under_words or runs_on(above.cells[0].text, cell.text)):
                break
            last += 1
        return last
