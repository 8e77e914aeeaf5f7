"""Collect paragraphs and tables as markup gives them, one inside another, and add them to an outline."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wsb.readers.asides import aside, split_asides
from wsb.readers.formats.outline import Cell, Outline, laid_out
from wsb.readers.runs import Run, joined
from wsb.readers.tables.lines import row_line

_APART = "\0"
_APART_BETWEEN_WORDS = re.compile(r"(?<=[\w)\]])\0+(?=[\w(])")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d) *[\n\t]\s*+(?=\d)")
_SPACES = re.compile(r"[^\S\n\t]+")
_MAX_LABEL_CHARACTERS = 80


class Paragraph(NamedTuple):
    text: str
    heading_level: int = 0


class FlowCell(NamedTuple):
    blocks: Sequence["Block"]
    across: int = 1
    down: int = 1


class FlowTable(NamedTuple):
    rows: Sequence[Sequence[FlowCell]]
    caption: str = ""
    hidden: bool = False
    headed: bool = False
    """The first row is known to be the header."""


Block = Paragraph | FlowTable


class Flow:
    """The content of a body, a cell, a note or a text box."""

    def __init__(self) -> None:
        self.marker = ""
        """The list number or bullet that the next paragraph starts with."""
        self._blocks: list[Block] = []
        self._runs: list[Run] = []
        self._boxed: list[Block] = []

    def add(self, run: Run) -> None:
        self._runs.append(run)

    def add_apart(self, run: Run) -> None:
        """Add an equation or a field's value, which must not run into its neighbours: 2 3/8 is not 23/8."""
        self.add(run._replace(text=f"{_APART}{run.text}{_APART}" if run.text else ""))

    def add_aside(self, text: str, style: Run) -> None:
        self.add(style._replace(text=text and f" {text}{_APART}", position="", link=""))

    def add_text_box(self, blocks: Sequence[Block], style: Run) -> None:
        """Add a box at its place. One with tables or headings follows the paragraph instead."""
        if all(isinstance(block, Paragraph) and not block.heading_level for block in blocks):
            self.add_aside(aside("text box", one_line(blocks)), style)
        else:
            self._boxed += map(as_hidden, blocks) if style.hidden else blocks

    def add_blocks(self, blocks: Iterable[Block]) -> None:
        self.end_paragraph()
        self._blocks += blocks

    def end_paragraph(self, heading_level: int = 0, keep_spaces: bool = False) -> None:
        text = _APART_BETWEEN_WORDS.sub(" ", joined(self._runs)).replace(_APART, "") if self._runs else ""
        if text.strip():
            text = text if keep_spaces else _SPACES.sub(" ", text).strip()
            level = heading_level if heading_level and split_asides(text)[0] else 0
            self._blocks.append(Paragraph(f"{self.marker} {text}" if self.marker else text, level))
            self.marker = ""
        self._blocks += self._boxed
        self._runs, self._boxed = [], []

    def finish(self) -> list[Block]:
        self.end_paragraph()
        return self._blocks


def one_line(blocks: Iterable[Block]) -> str:
    texts = (block.text if isinstance(block, Paragraph) else _table_line(block) for block in blocks)
    return " ".join(_BETWEEN_NUMBERS.sub("; ", "\n".join(texts)).split())


def add_blocks(outline: Outline, blocks: Iterable[Block], label: str = "") -> None:
    """Add blocks in their order. A table with no caption is titled by `label`."""
    for block in blocks:
        if isinstance(block, FlowTable):
            _add_table(outline, block, label)
        elif block.heading_level:
            outline.heading(block.heading_level, block.text)
        else:
            outline.text(block.text)


def add_typed_table(outline: Outline, table: FlowTable) -> None:
    """Add a table for SQL alone, when its text is added in another form."""
    caption = f"{table.caption} (hidden)".strip() if table.hidden else table.caption
    outline.typed_table(
        *laid_out(_own_rows(table)), caption=caption, headed=table.headed, hidden=table.hidden
    )


def _own_rows(table: FlowTable) -> list[list[Cell]]:
    return [[Cell(_own_text(cell), cell.across, cell.down) for cell in row] for row in table.rows]


def _add_table(outline: Outline, table: FlowTable, label: str) -> None:
    if _is_layout(table):
        outline.text(table.caption)
        for row in table.rows:
            for cell in row:
                add_blocks(outline, map(as_hidden, cell.blocks) if table.hidden else cell.blocks, label)
        return
    rows = _own_rows(table)
    if table.hidden:
        outline.text(aside("hidden", table.caption))
        lines = (aside("hidden", row_line([cell.text for cell in row])) for row in rows)
        outline.text("\n".join(filter(None, lines)))
        add_typed_table(outline, table)
    else:
        outline.table(rows, caption=table.caption or label, headed=table.headed)
    for written, row in zip(rows, table.rows, strict=True):
        words = next(filter(None, (split_asides(cell.text)[0] for cell in written)), "")
        inner = [block for cell in row for block in cell.blocks if _is_inner_table(block)]
        add_blocks(outline, map(as_hidden, inner) if table.hidden else inner, words[:_MAX_LABEL_CHARACTERS])


def _is_layout(table: FlowTable) -> bool:
    """Whether a table only lays out a page: it frames sections or tables, and has no rows of values."""
    cells = [cell for row in table.rows for cell in row]
    if len(cells) > 1 and not any(map(_holds_structure, cells)):
        return False
    counts = [sum(bool(cell.blocks) and not _holds_structure(cell) for cell in row) for row in table.rows]
    has_header = bool(counts) and counts[0] > 1 and sum(map(bool, counts)) > 1
    has_sections = any(len(cell.blocks) > 2 and any(map(_is_heading, cell.blocks)) for cell in cells)
    return has_sections or not (has_header or sum(count > 1 for count in counts) > 1)


def _holds_structure(cell: FlowCell) -> bool:
    return any(
        isinstance(block, FlowTable) or (_is_heading(block) and len(cell.blocks) > 1) for block in cell.blocks
    )


def _is_heading(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.heading_level > 0


def _is_inner_table(block: Block) -> bool:
    """Whether a block in a cell keeps rows of its own. A table of one row only lines up the cell's words."""
    return isinstance(block, FlowTable) and (
        len(block.rows) > 1
        or any(_is_inner_table(inner) for row in block.rows for cell in row for inner in cell.blocks)
    )


def _own_text(cell: FlowCell) -> str:
    text = "\n".join(
        block.text
        if isinstance(block, Paragraph)
        else _marked(block, " ".join(_own_text(inner) for row in block.rows for inner in row))
        for block in cell.blocks
        if not _is_inner_table(block)
    )
    return _BETWEEN_NUMBERS.sub("; ", text)  # With a space, 12 above 150 would read as 12 150.


def _table_line(table: FlowTable) -> str:
    lines = (row_line([one_line(cell.blocks) for cell in row]) for row in table.rows)
    return _marked(table, " ".join([table.caption, *lines]).strip())


def _marked(table: FlowTable, text: str) -> str:
    return aside("hidden", text) if table.hidden else text


def as_hidden(block: Block) -> Block:
    return (
        block._replace(hidden=True)
        if isinstance(block, FlowTable)
        else Paragraph(aside("hidden", block.text))
    )
