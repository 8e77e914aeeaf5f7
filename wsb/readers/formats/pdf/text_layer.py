"""A page's words, with a closer look at the characters of those few that need it."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.calls import by_index, call_for_each, reference
from wsb.readers.formats.pdf.fonts import size_at
from wsb.readers.formats.pdf.words import LINE_END_HYPHEN, Box, Word, upright
from wsb.readers.runs import Run, joined

PLAIN = Run("")[1:]
SPACE = 0.17  # The least gap that is a space, as a share of the text's size.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # No later character is one.
_BOXES_AT_ONCE = 1024

_loose_box = by_index("FPDFText_GetLooseCharBox", ctypes.c_int)
_origin = by_index("FPDFText_GetCharOrigin", ctypes.c_int)
is_generated = by_index("FPDFText_IsGenerated", ctypes.c_int)
# PDFium writes boxes here, as making a pointer for each would take longer than the call.
_boxes = (pdfium.raw.FS_RECTF * _BOXES_AT_ONCE)()
_box_pointers = [ctypes.byref(box) for box in _boxes]


@dataclass(slots=True)
class Character:
    run: Run
    """The character itself, with what has been found of its style."""
    index: int
    left: float
    right: float
    origin: float
    baseline: float
    size: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def restyle(self, **style: str | bool) -> None:
        self.run = self.run._replace(**style)  # type: ignore[arg-type]


class TextLayer:
    """A word is known by its number in `words`. `wording.finished_words` writes what was found of them."""

    def __init__(self, text_page: pdfium.PdfTextPage, text: str, turns: int) -> None:
        self.handle, self.text, self.turns = reference(text_page), text, turns
        self.codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        self.starts, self.ends = _word_edges(self.codes)
        starts = self.starts.tolist()
        self.first_boxes, self.last_boxes = self.boxes_at(starts), self.boxes_at((self.ends - 1).tolist())
        first, last = self.first_boxes, self.last_boxes
        self.boxes = np.hstack([np.minimum(first, last)[:, :2], np.maximum(first, last)[:, 2:]])
        across, down = np.abs(first - last)[:, :2].T
        sideways = (down > 2 * across) & (down > 0.3 * (first[:, 2] - first[:, 0]))
        texts = text.replace(LINE_END_HYPHEN, f"{LINE_END_HYPHEN} ").split()
        fields = zip(texts, *self.boxes.T.tolist(), starts, sideways.tolist(), strict=True)
        self.words: list[Word] = list(map(tuple.__new__, repeat(Word), fields))  # Thrice as fast as `Word`.
        self.looked_at: dict[int, list[Character]] = {}
        self.asides: dict[int, list[str]] = defaultdict(list)
        """What to write after each word."""

    def boxes_at(self, indexes: list[int]) -> NDArray[np.float32]:
        boxes = np.empty((len(indexes), 4), np.float32)
        for start in range(0, len(indexes), _BOXES_AT_ONCE):
            some = indexes[start : start + _BOXES_AT_ONCE]
            call_for_each(_loose_box, repeat(self.handle), some, _box_pointers)
            boxes[start : start + len(some)] = np.frombuffer(_boxes, np.float32).reshape(-1, 4)[: len(some)]
        boxes = np.asarray_chkfinite(boxes)
        return upright(boxes[:, [0, 3, 2, 1]], self.turns)  # An FS_RECTF is left, top, right, bottom.

    def characters(self, number: int) -> list[Character]:
        if number not in self.looked_at:
            self.looked_at[number] = list(map(self.character, range(self.starts[number], self.ends[number])))
        return self.looked_at[number]

    def character(self, index: int) -> Character:
        box, point = (ctypes.c_float * 4)(), (ctypes.c_double * 2)()
        _loose_box(self.handle, index, box)
        _origin(self.handle, index, point, ctypes.byref(point, 8))
        (left, top, right, bottom), (x, y) = box[:], point[:]
        places = ((left, right, x, -y), (-top, -bottom, -y, -x), (-right, -left, -x, y), (bottom, top, y, x))
        return Character(Run(self.text[index]), index, *places[self.turns], size_at(self.handle, index))

    def words_in(self, box: Box) -> list[int]:
        """The words whose middle line passes through the box."""
        left, top, right, bottom = self.boxes.T
        middle = (top + bottom) / 2
        inside = (middle >= box[1]) & (middle <= box[3]) & (right > box[0]) & (left < box[2])
        return list(np.flatnonzero(inside).tolist())

    def characters_in(self, box: Box) -> Iterator[tuple[int, Character]]:
        """Each with the number of its word."""
        for number in self.words_in(box):
            yield from ((number, each) for each in self.characters(number) if box[0] <= each.middle <= box[2])

    def with_asides(self, word: Word, numbers: list[int]) -> Word:
        """Add the asides of the words that `word` was made from."""
        asides = [aside for number in numbers for aside in self.asides.get(number, ())]
        if not asides:
            return word
        text = word.text.rstrip(",.;:") if asides[-1].startswith("[link") else word.text
        return word._replace(text=" ".join([text, *asides]).lstrip() + word.text[len(text) :])


def written(runs: list[Run]) -> str:
    """Join styled characters. A space takes the style that its two neighbours share."""
    for at in range(1, len(runs) - 1):
        if runs[at].text == " ":
            styles = zip(runs[at - 1][1:], runs[at + 1][1:], PLAIN, strict=True)
            runs[at] = Run._make([" ", *(one if one == other else plain for one, other, plain in styles)])
    return " ".join(joined(runs).split())


def _word_edges(codes: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each word starts, and where it ends: at white space, or after the hyphen at a line end."""
    is_space = _IS_SPACE.take(codes, mode="clip")
    follows_break = np.concatenate([[True], is_space | (codes == ord(LINE_END_HYPHEN))])[:-1]
    is_last = np.concatenate([is_space, [True]])[1:] | (codes == ord(LINE_END_HYPHEN))
    return np.flatnonzero(~is_space & follows_break), np.flatnonzero(~is_space & is_last) + 1
