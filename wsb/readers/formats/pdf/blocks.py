"""What a page is made of, once its words are laid out: lines of text, and tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from wsb.readers.formats.pdf.words import Word
from wsb.readers.tables.lines import row_line


class Line(NamedTuple):
    words: list[Word]

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])


@dataclass(frozen=True)
class PageTable:
    rows: list[list[str]]
    """A rectangle. A merged cell stands in its first place, and the others are blank."""
    header_rows: int
    """How many of the rows are its header; 0 if it has none."""
    merges: tuple[tuple[int, int, int, int], ...] = ()
    """The (top, left, bottom, right) of each merged cell, all inclusive."""
    ruled: bool = False
    """Whether drawn lines part its columns."""
    above: tuple[str, ...] = ()
    """The few lines of text just above it, in reading order."""
    columns: tuple[tuple[float, float], ...] = ()
    """The left and right edge of each."""
    continues: bool = False
    """Whether it is the rest of the last table of the page before. It starts with that table's header."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, map(row_line, self.rows)))


Block = Line | PageTable


def page_text(blocks: Iterable[Block]) -> str:
    texts = (block.text if isinstance(block, Line) else f"\n{block.text}\n" for block in blocks)
    return "\n".join(texts).replace("\n\n\n", "\n\n")
