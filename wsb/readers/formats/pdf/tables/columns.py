"""Find the columns of a table that has no lines between them, and put each cell in its own."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from wsb.readers.formats.pdf.phrases import Phrase
from wsb.readers.formats.pdf.tables.cells import Cell, TableLine
from wsb.readers.formats.pdf.words import Word


class Columns:
    """Stretches of the page's width that do not overlap, from the left."""

    def __init__(self, edges: Sequence[tuple[float, float]] = ()) -> None:
        self.lefts = [left for left, _ in edges]
        self.rights = [right for _, right in edges]

    @property
    def edges(self) -> tuple[tuple[float, float], ...]:
        return tuple(zip(self.lefts, self.rights, strict=True))

    def __len__(self) -> int:
        return len(self.lefts)

    def under(self, left: float, right: float) -> tuple[int, int]:
        """The first and last that overlap this stretch. If none does, the last is less than the first."""
        return bisect_right(self.rights, left), bisect_left(self.lefts, right) - 1

    def holding(self, left: float, right: float) -> int | None:
        """The one column that this stretch stands in, if there is one."""
        first, last = self.under(left + 1, right - 1)
        return first if first == last else None

    def nearest(self, left: float, right: float) -> tuple[int, int]:
        first, last = self.under(left, right)
        if first <= last:
            return first, last
        is_next = last < 0 or (first < len(self) and self.lefts[first] - right < left - self.rights[last])
        return (first, first) if is_next else (last, last)

    def add(self, cells: list[Cell], widen: bool = True) -> None:
        for cell in cells:
            first, last = self.under(cell.left, cell.right)
            if first > last:
                self.lefts.insert(first, cell.left)
                self.rights.insert(first, cell.right)
            elif first == last and widen:
                if cell.left < self.lefts[first]:
                    self.lefts[first] = cell.left
                if cell.right > self.rights[first]:
                    self.rights[first] = cell.right

    def place(self, lines: list[TableLine]) -> None:
        for line in lines:
            for cell in line.cells:
                cell.first, cell.last = self.nearest(cell.left, cell.right)


def columns_of(header: list[TableLine], body: list[TableLine]) -> Columns:
    """The fullest lines decide. The header adds only the columns that are blank all the way down."""
    _part_after_numbers(header[-1:], body)
    columns = Columns()
    for line in sorted(body, key=lambda line: -len(line.cells)):
        if len(line.cells) > 1:
            columns.add(line.cells)
    if fullest := max(reversed(header), key=lambda line: len(line.cells), default=None):
        columns.add(fullest.cells, widen=False)
    lines = header + body
    columns.place(lines)
    for line in lines:
        if any(cell.first < cell.last for cell in line.cells):
            line.cells = [part for cell in line.cells for part in _parted(cell, columns, line, header)]
    while _join_false_columns(columns, lines, body):
        columns.place(lines)
    return columns


def _part_after_numbers(header: list[TableLine], body: list[TableLine]) -> None:
    """A number that is set to the right nearly touches text that is set to the left in the next column."""
    starts = sorted({cell.left for line in header + body for cell in line.cells[1:] if not cell.is_figure})
    for line in body if starts else ():
        for at, cell in reversed(list(enumerate(line.cells))):
            if bisect_right(starts, cell.left + 1) >= bisect_left(starts, cell.right):
                continue
            words = cell.phrase.words
            for cut, (before, word) in enumerate(pairwise(words), 1):
                is_start = bisect_left(starts, word.left - 0.5) < bisect_right(starts, word.left + 0.5)
                if is_start and before.text[-1] in "0123456789%":
                    line.cells[at : at + 1] = [
                        Cell(Phrase.of(part, cell.phrase.order)) for part in (words[:cut], words[cut:])
                    ]
                    break


def _join_false_columns(columns: Columns, lines: list[TableLine], body: list[TableLine]) -> bool:
    """Indents, centred dashes and a stray gap in a label make columns that are seldom filled side by side."""
    apart = Counter(b.first for line in lines for a, b in pairwise(line.cells) if a.last + 1 == b.first)
    rows = [line for line in body if len(line.cells) > 1]
    cells = [cell for line in rows for cell in line.cells]
    together = Counter(
        at for cell in cells if cell.first < cell.last for at in range(cell.first + 1, cell.last + 1)
    )
    for at in range(1, len(columns)):
        if apart[at] > together[at]:
            continue
        numbered = {cell.first for cell in cells if cell.is_figure and any(map(str.isdigit, cell.text))}
        gap = columns.lefts[at] - columns.rights[at - 1]
        filled = Counter(cell.first for cell in cells)
        is_plain = (at in numbered and filled[at - 1] > (at - 1 not in numbered)) and gap > rows[0].height
        if together[at] or not is_plain:
            if not together[at] and at + 1 < len(columns) and not apart[at + 1] and not filled[at]:
                at += columns.lefts[at + 1] - columns.rights[at] < gap
            del columns.lefts[at], columns.rights[at - 1]
            return True
    return False


def _parted(cell: Cell, columns: Columns, line: TableLine, header: list[TableLine]) -> list[Cell]:
    """Cells that are only a space apart were taken for one. Part them if each lines up with a column."""
    if cell.first == cell.last:
        return [cell]

    def column(word: Word) -> tuple[int, int]:
        return columns.nearest(word.left, word.right)

    parts = []
    for (first, last), words in groupby(cell.phrase.words, column):
        parts.append(part := Cell(Phrase.of(list(words), cell.phrase.order)))
        part.first, part.last = first, last
        if first < last:
            return [cell]
    if line in header:
        is_spaced = all(b.left - a.right > 0.33 * a.phrase.height for a, b in pairwise(parts))
        fits = (is_spaced or len(parts) > 2 or line is header[-1]) and all(
            _lines_up(part, columns) for part in parts
        )
        fits = fits or all(part.is_figure for part in parts)
    else:
        fits = all(part.is_figure or _lines_up(part, columns) for part in parts[1:])
        fits = fits and (parts[-1].is_figure or _lines_up(parts[0], columns))
    return parts if fits else [cell]


def _lines_up(cell: Cell, columns: Columns) -> bool:
    left, right = cell.left - columns.lefts[cell.first], cell.right - columns.rights[cell.first]
    return min(abs(left), abs(right), abs(left + right) / 2) < 0.4 * cell.phrase.height
