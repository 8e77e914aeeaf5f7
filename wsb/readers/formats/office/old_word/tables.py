"""Rebuild the tables of an old Word file, which only marks where each cell and row ends."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from struct import unpack_from

from wsb.readers.formats.office.old_word.file import number_at
from wsb.readers.formats.office.old_word.settings import Code, Settings, tags, value

_MAX_DEPTH = 50
_CELL_BYTES = 20
_MERGE_FLAGS, _CONTINUES_ABOVE = 0x60, 0x20
_USUAL_WIDTH = 1000


@dataclass
class _Level:
    """The story, or a table that is still open."""

    blocks: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    rows: list[tuple[list[str], bytes]] = field(default_factory=list)


def with_tables(paragraphs: Iterable[tuple[str, str, Settings]]) -> str:
    """Take the XML of each paragraph, the character that ends it, and its settings."""
    levels = [_Level()]
    for xml, mark, settings in paragraphs:
        depth = value(settings, Code.TABLE_DEPTH) or value(settings, Code.IN_TABLE) or int(mark == "\a")
        level = _level(levels, min(max(depth, 0), _MAX_DEPTH))
        if depth > 0 and value(settings, Code.ENDS_ROW if depth == 1 else Code.ENDS_INNER_ROW):
            level.rows.append((level.cells, settings.get(Code.ROW_LAYOUT, b"")))
            level.cells = []
            continue
        level.blocks.append(xml)
        if depth > 0 and (mark == "\a" or (depth > 1 and value(settings, Code.ENDS_INNER_CELL))):
            level.cells.append("".join(level.blocks))
            level.blocks = []
    return "".join(_level(levels, 0).blocks)


def _level(levels: list[_Level], depth: int) -> _Level:
    """Close the tables that are deeper, and open those that are missing."""
    while len(levels) > depth + 1:
        inner = levels.pop()
        rows = [row for row in (*inner.rows, (inner.cells, b"")) if row[0]]
        levels[-1].blocks += [_table(rows), *inner.blocks] if rows else inner.blocks
    levels += [_Level() for _ in range(depth + 1 - len(levels))]
    return levels[-1]


def _table(rows: list[tuple[list[str], bytes]]) -> str:
    all_edges = [_edges(layout, len(cells)) for cells, layout in rows]
    lines = {edge: at for at, edge in enumerate(sorted({edge for edges in all_edges for edge in edges}))}
    grid = "".join(f'<w:gridCol w:w="{right - left}"/>' for left, right in pairwise(lines))
    xml = [f"<w:tbl><w:tblGrid>{grid}</w:tblGrid>"]
    for (cells, layout), edges in zip(rows, all_edges, strict=True):
        xml.append(f"<w:tr><w:trPr>{tags(gridBefore=lines[edges[0]])}</w:trPr>")
        for at, cell in enumerate(cells):
            flags = number_at(layout, 3 + 2 * number_at(layout, 0, 1) + at * _CELL_BYTES)
            merge = "<w:vMerge/>" if flags & _MERGE_FLAGS == _CONTINUES_ABOVE else ""
            span = tags(gridSpan=lines[edges[at + 1]] - lines[edges[at]])
            xml.append(f"<w:tc><w:tcPr>{span}{merge}</w:tcPr>{cell}</w:tc>")
        xml.append("</w:tr>")
    return "".join([*xml, "</w:tbl>"])


def _edges(layout: bytes, cells: int) -> list[int]:
    """Give the left edge of a row, and then the right edge of each cell (TDefTableOperand)."""
    edges = list(unpack_from(f"<{min(layout[0], cells) + 1}h", layout, 1)) if layout else [0]
    for at in range(1, cells + 1):
        edges[at : at + 1] = [
            max(edges[at], edges[at - 1] + 1) if at < len(edges) else edges[-1] + _USUAL_WIDTH
        ]
    return edges
