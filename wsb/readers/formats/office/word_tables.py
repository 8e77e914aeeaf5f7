"""Place the cells of a Word table in its columns."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from wsb.readers.formats.flow import Block, FlowCell, FlowTable
from wsb.readers.formats.office.package import Element, W, attribute, whole_number

_MOST_COLUMNS = 1000
_WIDEST_SLIVER = 150  # twentieths of a point
_WRAPPERS = (f"{W}sdt", f"{W}sdtContent", f"{W}customXml", f"{W}ins", f"{W}moveTo")

CellReader = Callable[[Element, bool], list[Block]]
"""Takes a cell, and whether it is tracked as deleted."""


class _Placed(NamedTuple):
    blocks: list[Block]
    left: int
    right: int
    continues_above: bool


def word_table(table: Element, read_cell: CellReader) -> FlowTable:
    placed = [_placed(row, read_cell) for row in _children(table, f"{W}tr")]
    columns = _columns(table, placed)
    rows: list[list[FlowCell]] = []
    above: dict[int, tuple[list[FlowCell], int, list[Block]]] = {}
    for written in placed:
        row: list[FlowCell] = []
        reaching_down = {}
        for blocks, left, right, continues_above in written:
            column, across = columns[left], columns[right] - columns[left]
            if not across:
                continue
            top_row, at, top_blocks = above.get(column, ([], 0, []))
            if continues_above and top_row and top_row[at].across == across:
                top_blocks += blocks
                top_row[at] = FlowCell(top_blocks, across, top_row[at].down + 1)
                reaching_down[column] = above[column]
            else:
                reaching_down[column] = row, len(row), blocks
                row.append(FlowCell(blocks, across))
        rows.append(row)
        above = reaching_down
    return FlowTable(rows)


def _placed(row: Element, read_cell: CellReader) -> list[_Placed]:
    settings = row.find(f"{W}trPr")
    is_deleted = settings is not None and settings.find(f"{W}del") is not None
    left = min(max(whole_number(attribute(settings, f"{W}gridBefore")), 0), _MOST_COLUMNS)
    cells = [_Placed([], 0, left, False)] if left else []
    for cell in _children(row, f"{W}tc"):
        first = next(iter(cell), None)
        own = {each.tag: each for each in first} if first is not None and first.tag == f"{W}tcPr" else {}
        span = whole_number(own[f"{W}gridSpan"].get(f"{W}val")) if f"{W}gridSpan" in own else 1
        right = left + (min(max(span, 1), _MOST_COLUMNS) if left < _MOST_COLUMNS else 1)
        blocks = read_cell(cell, is_deleted or f"{W}cellDel" in own)
        if cells and _continues(own.get(f"{W}hMerge")):
            cells[-1].blocks.extend(blocks)
            cells[-1] = cells[-1]._replace(right=right)
        else:
            cells.append(_Placed(blocks, left, right, _continues(own.get(f"{W}vMerge"))))
        left = right
    return cells


def _continues(merge: Element | None) -> bool:
    return merge is not None and merge.get(f"{W}val", "continue") == "continue"


def _columns(table: Element, rows: list[list[_Placed]]) -> list[int]:
    """Give the column at each line of the grid, leaving out the slivers where rows do not quite line up."""
    widths = [each.get(f"{W}w", "") for each in table.iterfind(f"{W}tblGrid/{W}gridCol")]
    slivers = {
        at for at, width in enumerate(widths) if width.isdecimal() and whole_number(width) <= _WIDEST_SLIVER
    }
    for cell in (cell for row in rows for cell in row if cell.blocks) if slivers else ():
        if slivers.issuperset(range(cell.left, cell.right)):
            slivers.difference_update(range(cell.left, cell.right))
    width = max((row[-1].right for row in rows if row), default=0)
    starts = {cell.left for row in rows for cell in row}
    columns, is_due = [0], False
    for at in range(width):
        is_due = is_due or at in starts  # A line at which no cell starts makes no column.
        columns.append(columns[-1] + (is_due and at not in slivers))
        is_due = is_due and at in slivers
    return columns


def _children(parent: Element, tag: str) -> Iterator[Element]:
    for child in parent:
        if child.tag == tag:
            yield child
        elif child.tag in _WRAPPERS:
            yield from _children(child, tag)
