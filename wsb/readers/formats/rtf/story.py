"""Rebuild tables from RTF, which only marks where each paragraph, cell and row ends."""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise

from wsb.readers.formats.flow import Block, Flow, FlowCell, FlowTable

ROW_WORDS = frozenset(("trowd", "trleft", "cellx", "clmrg", "clvmrg"))

_MAX_DEPTH = 50


@dataclass
class RowLayout:
    edges: list[int] = field(default_factory=lambda: [0])
    """The row's left edge, then the right edge of each cell."""
    joins_left: set[int] = field(default_factory=set)
    joins_above: set[int] = field(default_factory=set)

    def after(self, word: str, value: int) -> "RowLayout":
        match word:
            case "trowd":
                return RowLayout()
            case "trleft":
                self.edges[0] = value
            case "cellx":
                self.edges.append(value)
            case _:
                (self.joins_left if word == "clmrg" else self.joins_above).add(len(self.edges) - 1)
        return self


@dataclass
class _Level:
    """The body, or a table that is still open."""

    blocks: list[Block] = field(default_factory=list)
    cells: list[list[Block]] = field(default_factory=list)
    rows: list[tuple[list[list[Block]], RowLayout]] = field(default_factory=list)


class Story:
    """The body, a note or a text box. `flow` holds the paragraph that has not ended yet."""

    def __init__(self) -> None:
        self.flow = Flow()
        self.heading_level = 0
        self._levels = [_Level()]

    def end_paragraph(self, depth: int) -> None:
        self.flow.end_paragraph(self.heading_level)
        is_in_row = len(self._levels) > 1 and bool(self._levels[1].cells)
        self._level(depth or int(is_in_row)).blocks += self.flow.finish()
        self.flow, self.heading_level = Flow(), 0

    def end_cell(self, depth: int) -> None:
        self.end_paragraph(depth)
        level = self._levels[-1]
        level.cells.append(level.blocks)
        level.blocks = []

    def end_row(self, depth: int, layout: RowLayout) -> None:
        level = self._level(depth)
        level.rows.append((level.cells, layout))
        level.cells = []

    def finish(self) -> list[Block]:
        self.end_paragraph(0)
        return self._level(0).blocks

    def _level(self, depth: int) -> _Level:
        """Close the tables that are deeper, and open those that are missing."""
        depth = min(max(depth, 0), _MAX_DEPTH)
        while len(self._levels) > depth + 1:
            inner = self._levels.pop()
            rows = [row for row in (*inner.rows, (inner.cells, RowLayout())) if row[0]]
            self._levels[-1].blocks += [_table(rows), *inner.blocks] if rows else inner.blocks
        self._levels += [_Level() for _ in range(depth + 1 - len(self._levels))]
        return self._levels[-1]


def _table(rows: list[tuple[list[list[Block]], RowLayout]]) -> FlowTable:
    """Place cells by their edges, against those of the row with most cells."""
    widest, widest_layout = max(rows, key=lambda row: len(row[0]))
    borders = sorted((left + right) / 2 for left, right in pairwise(widest_layout.edges))
    table: list[list[FlowCell]] = []
    above: dict[int, tuple[list[FlowCell], int]] = {}
    for cells, layout in rows:
        columns = list(range(len(cells) + 1))
        if len(cells) < len(widest) and len(layout.edges) > len(cells):
            columns = [bisect_left(borders, edge) for edge in layout.edges]
        row = [FlowCell([])] * columns[0]
        starts = {}
        for at, blocks in enumerate(cells):
            column, across = columns[at], max(1, columns[at + 1] - columns[at])
            if at in layout.joins_above and column in above:
                holder, index = starts[column] = above[column]
                holder[index] = holder[index]._replace(down=holder[index].down + 1)
            elif at in layout.joins_left and at in layout.joins_above:
                continue
            elif at in layout.joins_left and row and not blocks:
                row[-1] = row[-1]._replace(across=row[-1].across + across)
            else:
                starts[column] = row, len(row)
                row.append(FlowCell(blocks, across))
        table.append(row)
        above = starts
    return FlowTable(table)
