"""Turn a page's words into lines of text and tables, in reading order."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from wsb.readers.formats.pdf.blocks import Block, Line, PageTable
from wsb.readers.formats.pdf.words import Word


def lay_out(words: Sequence[Word], drawn: NDArray[np.float32]) -> list[Block]:
    """`drawn` holds the boxes of the page's lines and rectangles."""
    blocks: list[Block] = []
    for width, alike in groupby(_lines(words), len):
        lines = list(alike)
        if width > 2 and len(lines) > 2:
            above = tuple(block.text for block in blocks[-3:] if isinstance(block, Line))
            blocks.append(PageTable([[Line(cell).text for cell in line] for line in lines], 1, above=above))
        else:
            blocks += [Line([word for cell in line for word in cell]) for line in lines]
    return blocks


def _lines(words: Sequence[Word]) -> list[list[list[Word]]]:
    lines: list[list[list[Word]]] = []
    for word in words:
        before, height = lines[-1][-1][-1] if lines else None, word.bottom - word.top
        if before is None or abs(word.bottom - before.bottom) > 0.6 * height:
            lines.append([[word]])
        elif word.left - before.right > 0.6 * height:
            lines[-1].append([word])
        else:
            lines[-1][-1].append(word)
    return lines
