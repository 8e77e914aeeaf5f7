"""A page's words with their boxes, in the order of PDFium's text."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.calls import address, call_for_each, quick
from wsb.readers.formats.pdf.fonts import are_bold, text_object

LINE_END_HYPHEN = "\ufffe"  # PDFium's mark, which takes the place of the line end too.
_WORD = re.compile(rf"([^\s{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?|{LINE_END_HYPHEN})")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPELLINGS = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "\xad": ""}
)
_RESPELLED = re.compile("[ﬀ-ﬆ\xad]")
_ANGLES_SAMPLED = 15

_loose_box = quick("FPDFText_GetLooseCharBox", ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
_unicode = quick("FPDFText_GetUnicode", ctypes.c_uint, ctypes.c_void_p, ctypes.c_int)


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
    bold: bool = False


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


def words_of(text_page: pdfium.PdfTextPage, turns: int) -> list[Word]:
    text = _characters(text_page)
    pieces = _WORD.split(text)
    texts = pieces[1::2]
    if not texts:
        return []
    edges = np.fromiter(map(len, pieces), int, len(pieces)).cumsum()
    starts, ends = edges[:-1:2], edges[1::2] - 1
    first, last = (upright(_boxes(text_page, at.tolist()), turns) for at in (starts, ends))
    corners = np.hstack([np.minimum(first, last)[:, :2], np.maximum(first, last)[:, 2:]])
    across, down = np.abs(first - last)[:, :2].T
    sideways = (down > 2 * across) & (down > 0.3 * (first[:, 2] - first[:, 0]))
    if _SURROGATE.search(text):
        texts = [text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts]
    if _RESPELLED.search(text):
        texts = [text.translate(_SPELLINGS) for text in texts]
    bold = are_bold(list(map(text_object, repeat(address(text_page)), starts.tolist())))
    fields = zip(texts, *corners.T.tolist(), starts.tolist(), sideways.tolist(), bold, strict=True)
    return list(map(tuple.__new__, repeat(Word), fields))  # Thrice as fast as calling `Word`.


def _characters(text_page: pdfium.PdfTextPage) -> str:
    """One character for each index of the text page."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range()
    if len(text) != count:  # PDFium left some out, or two halves of a character were joined.
        codes = map(_unicode, repeat(address(text_page)), range(count))
        text = "".join(chr(code) if 0 < code <= 0x10FFFF else " " for code in codes)
    return text.replace("\x02", LINE_END_HYPHEN)


def _boxes(text_page: pdfium.PdfTextPage, indexes: Iterable[int]) -> NDArray[np.float32]:
    indexes = list(indexes)
    boxes = np.zeros((len(indexes), 4), np.float32)
    rows = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, boxes.strides[0])
    call_for_each(_loose_box, repeat(address(text_page)), indexes, rows)
    return boxes[:, [0, 3, 2, 1]]  # An FS_RECTF is (left, top, right, bottom).
