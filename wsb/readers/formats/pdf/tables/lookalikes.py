"""Tell a table from other text with gaps in it: a list, a form's labels, the labels of a chart."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

from wsb.readers.formats.pdf.tables.cells import (
    Cell,
    TableLine,
    has_amounts,
    is_amount,
    is_figure,
    is_list_mark,
)


def is_table(rows: list[list[str]], header: list[TableLine], body: list[TableLine]) -> bool:
    width = len(rows[0])
    full = [row for row in rows if width - row.count("") > 1]
    filled = sum(width - row.count("") for row in full)
    if len(full) < 2 or filled < 0.4 * width * len(full):
        return False
    if len(full) < 4:
        figures = sum(is_figure(cell) for row in full for cell in row[1:])
        if len(full) == 2 and (figures < 2 if width < 4 else filled < 2 * width - 1):
            return False
    return not (_is_prose(body) or _is_list(full) or _are_fields(full) or _has_axis(rows)) and _lines_up(
        header, body
    )


def _has_axis(rows: list[list[str]]) -> bool:
    """Whether a column counts down in even steps, beside little else than the same again."""
    is_sparse = sum(row.count("") for row in rows) >= 0.2 * len(rows) * len(rows[0])
    is_repeated = 2 * sum(row[0] in row[1:] for row in rows) > len(rows)
    if not (is_sparse or is_repeated) or all(row[0][:1].isalpha() for row in rows[1:]):
        return False
    for column in zip(*rows, strict=True):
        digits = ("".join(filter(str.isdecimal, cell)) for cell in column if is_amount(cell))
        steps = Counter(above - below for above, below in pairwise(int(each) for each in digits if each))
        if any(step > 1 and count > 2 and 2 * count > steps.total() for step, count in steps.items()):
            return True
    return False


def _is_prose(lines: list[TableLine]) -> bool:
    """Whether there are few figures, and text keeps running through the gaps."""
    parted = [line for line in lines if len(line.cells) > 1]
    if 2 * sum(map(has_amounts, parted)) > len(parted):
        return False
    running = sum(
        any(cell.first < cell.last and cell.phrase.is_wordy for cell in line.cells) for line in lines
    )
    return 3 * running >= len(parted)


def _is_list(rows: list[list[str]]) -> bool:
    if len(rows[0]) > 2:
        return False
    is_marked = all(is_list_mark(mark) or (mark[0].isdigit() and is_figure(mark)) for mark, _ in rows)
    return is_marked and 2 * sum(is_figure(text) for _, text in rows) <= len(rows)


def _are_fields(rows: list[list[str]]) -> bool:
    """ "Weight: 840" is clearer as a line."""
    labels = sum(cell.endswith(":") for row in rows for cell in row[:-1])
    return len(rows[0]) <= 4 and 2 * labels > len(rows[0]) // 2 * len(rows)


def _lines_up(header: list[TableLine], lines: list[TableLine]) -> bool:
    """Whether most cells are alone in their column, and share an edge or a centre with those above."""
    rows = [line for line in lines if len(line.cells) > 1]
    columns: dict[int, list[Cell]] = defaultdict(list)
    for line in rows:
        for cell in line.cells[1:]:
            columns[cell.first].append(cell)
    count = sum(map(len, columns.values()))
    crowded = sum(a.last >= b.first for line in rows for a, b in pairwise(line.cells))
    labels = {cell.first: [cell] for line in header for cell in line.cells}
    aligned = sum(
        _aligned(cells) if len(cells) > 1 or len(rows) < 3 else _aligned(cells + labels.get(at, [])) == 2
        for at, cells in columns.items()
    )
    return 5 * crowded < count and aligned >= 0.6 * count


def _aligned(cells: list[Cell]) -> int:
    reach = cells[0].phrase.height * (2.0 if cells[-1].is_figure else 0.3)
    most = 0
    for left, right in ((0, 1), (1, 0), (0.5, 0.5)):
        edges = [left * cell.left + right * cell.right for cell in cells]
        usual = median(edges)
        most = max(most, sum(abs(edge - usual) < reach for edge in edges))
        if most == len(cells):
            break
    return most
