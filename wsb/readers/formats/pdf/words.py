"""Words with their boxes, on a page that is turned so that its text is upright."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

LINE_END_HYPHEN = "\ufffe"  # PDFium's mark, which takes the place of the line end too.
_ANGLES_SAMPLED = 15
_LINE_HEIGHT = 12.0

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as in a `Word`."""


class Word(NamedTuple):
    """The box is in points, on the page turned so that most of its text is upright. `top` < `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    start: int = -1
    """The index of its first character in PDFium's text page."""
    sideways: bool = False

    @property
    def height(self) -> float:
        return self.bottom - self.top


def quarter_turns(text_page: pdfium.PdfTextPage) -> int:
    """How far most of the text is turned clockwise, whatever the page says of its own rotation."""
    count = text_page.count_chars()
    sampled = range(0, count, count // _ANGLES_SAMPLED + 1)
    turns = Counter(
        round(pdfium.raw.FPDFText_GetCharAngle(text_page, at) / (math.pi / 2)) % 4
        for at in sampled
        if not pdfium.raw.FPDFText_IsGenerated(text_page, at)
    )
    return max(turns, key=turns.__getitem__, default=0)


def upright(boxes: NDArray[np.float32], turns: int) -> NDArray[np.float32]:
    """Turn rows of PDF's (left, bottom, right, top) into the (left, top, right, bottom) of a `Word`."""
    left, bottom, right, top = boxes.T
    turned = (
        (left, -top, right, -bottom),
        (-top, -right, -bottom, -left),
        (-right, bottom, -left, top),
        (bottom, left, top, right),
    )
    return np.array(turned[turns]).T


def upright_box(rectangle: Sequence[float], turns: int) -> Box:
    """Turn one rectangle, whichever two opposite corners give it."""
    corners = np.sort(np.array(rectangle, np.float32).reshape(2, 2), axis=0)
    return tuple(upright(corners.reshape(1, 4), turns)[0].tolist())


def is_beside(one: Word, other: Word, gap: float) -> bool:
    """Whether two words are on one line, at most `gap` times their height apart."""
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    apart = max(other.left - one.right, one.left - other.right)
    return shared > 0.3 * min(one.height, other.height) and apart <= gap * max(one.height, other.height)


def word_in(box: Box, text: str) -> Word:
    """Text that is written into a box. It stands in the middle of a low box, and at the top of a tall one."""
    left, top, right, bottom = box
    top += min(bottom - top, 2 * _LINE_HEIGHT) / 2 - _LINE_HEIGHT / 2
    return Word(
        text, left, top, max(left + 1, min(right, left + len(text) * _LINE_HEIGHT / 2)), top + _LINE_HEIGHT
    )
