"""Find where the header of an unruled table ends."""

from wsb.readers.formats.pdf.ruling import Ruling, crosses
from wsb.readers.formats.pdf.tables.cells import (
    TableLine,
    are_years,
    has_amounts,
)
from wsb.readers.formats.pdf.tables.first_row import has_money, is_header_with_figures

_MOST_LINES = 9
_LONGEST_LABEL = 100


def header_size(lines: list[TableLine], ruling: Ruling) -> int:
    """How many of the lines are the header."""
    first = lines[0].cells
    is_numbered_item = first[0].is_amount and len(first) < 4 and not has_amounts(lines[0])
    if is_numbered_item or any(len(cell.text) > _LONGEST_LABEL for cell in first):
        return 0
    texts, *below = ([cell.text for cell in line.cells] for line in lines[:_MOST_LINES])
    if has_amounts(lines[0]) and has_amounts(lines[1]) and is_header_with_figures(texts, below):
        return 1
    if has_money(texts) or _starts_wrapped_cell(*lines[:2]):
        return 0
    top = _TableTop(lines, ruling)
    size, width, has_corner = 0, 0, False
    for at, line in enumerate(lines[:_MOST_LINES]):
        if top.is_of_amounts(at) and (has_corner or not top.is_last_of_header(at)):
            return size
        is_too_narrow = 2 * width <= len(line.cells) and not any(cell.is_figure for cell in line.cells)
        if (
            width > 1
            and not is_too_narrow
            and (top.follows_whole_header(at) if has_corner else top.follows_blank_corner(at))
        ):
            return size
        if len(line.cells) > 1 or not top.is_labelled(at):
            size = at + 1
            has_corner |= top.is_labelled(at)
            width = max(width, len(line.cells))
    return next((at + 1 for at, line in enumerate(lines[:-1]) if len(line.cells) > 1), 0)


def _starts_wrapped_cell(line: TableLine, below: TableLine) -> bool:
    """Whether the line stands alone over the words of a row of money, as where a table runs on."""
    if len(line.cells) > 1 or not has_money([cell.text for cell in below.cells]):
        return False
    under = [
        cell for cell in below.cells if cell.left < line.cells[0].right and line.cells[0].left < cell.right
    ]
    return len(under) == 1 and not under[0].is_figure


class _TableTop:
    """What can be told of a table's first lines before its columns are known."""

    def __init__(self, lines: list[TableLine], ruling: Ruling) -> None:
        self._lines, self._ruling = lines, ruling
        self._left = min(line.cells[0].left for line in lines)
        self._margin = (self._left + min(line.cells[1].left for line in lines if len(line.cells) > 1)) / 2

    def is_labelled(self, at: int) -> bool:
        """Whether the line has text in the first column."""
        return self._lines[at].cells[0].left < self._margin

    def is_of_amounts(self, at: int) -> bool:
        cells = self._lines[at].cells
        if self.is_labelled(at):
            return has_amounts(self._lines[at])
        are_marks = all(cell.text[0] == "(" for cell in cells)  # (1), (2) and so on number the columns.
        return 2 * sum(cell.is_amount for cell in cells) > len(cells) and not are_marks

    def is_last_of_header(self, at: int) -> bool:
        """Whether a line is drawn under this one, or one of the next two, with amounts below it."""
        for last, line in enumerate(self._lines[at : min(at + 3, len(self._lines) - 1)], at):
            is_data = has_amounts(line) and (not last or all(cell.is_figure for cell in line.cells[1:]))
            if is_data and self.is_labelled(last):
                return False
            if self._has_rule_above(last + 1):
                return self._has_amounts_below(last)
        return False

    def follows_whole_header(self, at: int) -> bool:
        """Whether the line starts the body, given that the first column has its label already."""
        start, *values = cells = self._lines[at].cells
        if (
            self._has_rule_above(at)
            or self._is_nearer_to_first_row(at)
            or len(cells[-1].text) > _LONGEST_LABEL
        ):
            return True
        if any(cell.is_amount and cell.text[0] != "(" for cell in values):
            return True
        if not self.is_labelled(at) or start.text[0].islower() or start.text[0] == "(":
            return False
        if not values:
            return start.text.endswith(":")
        return not (are_years(values) or self.is_last_of_header(at))

    def follows_blank_corner(self, at: int) -> bool:
        """Whether the line starts the body, under a header that is blank over the first column."""
        above, line = self._lines[at - 1 : at + 1]
        if len(line.cells) < 2 or not self.is_labelled(at):
            return False
        is_underlined = at + 1 < len(self._lines) and self._has_rule_above(at + 1)
        if not self._has_amounts_below(at):
            return self._has_rule_above(at) or not is_underlined
        values = line.cells[1:]
        is_own_row = len(values) == len(above.cells) and line.middle - above.middle > 1.25 * line.height
        are_names = len({cell.text for cell in values if cell.text[0].isupper()}) == len(values)
        are_amounts = len(values) > 1 and all(cell.is_figure for cell in values) and not are_years(values)
        is_data = are_names or (are_amounts and values[0].text != values[-1].text)
        return is_own_row and is_data and not is_underlined and line.cells[0].text[0].isupper()

    def _has_rule_above(self, at: int) -> bool:
        above, line = self._lines[at - 1 : at + 1]
        return crosses(self._ruling.across, above.middle, line.middle, self._left + 3)

    def _has_amounts_below(self, at: int) -> bool:
        return any(map(has_amounts, self._lines[at + 1 : at + 6]))

    def _is_nearer_to_first_row(self, at: int) -> bool:
        """A cell of several lines may start above the rest of its row."""
        if at + 1 == len(self._lines):
            return False
        above, line, below = self._lines[at - 1 : at + 2]
        step_below, step_above = below.middle - line.middle, line.middle - above.middle
        is_alone = len(line.cells) == 1 and len(above.cells) >= len(below.cells)
        is_over_amounts = any(map(has_amounts, self._lines[at + 1 : at + 3]))
        return is_alone and step_below < (0.85 if is_over_amounts else 0.5) * step_above
