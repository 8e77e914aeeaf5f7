"""A page's words, with a closer look at the characters of those few that need it."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.calls import ADDRESS, address, call_for_each, quick
from wsb.readers.formats.pdf.fonts import are_bold, render_mode, size_at, text_object
from wsb.readers.formats.pdf.words import LINE_END_HYPHEN, Box, Word, upright
from wsb.readers.runs import Run

_WORD = re.compile(rf"([^\s{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?|{LINE_END_HYPHEN})")

_loose_box = quick("FPDFText_GetLooseCharBox", ctypes.c_int, ADDRESS, ctypes.c_int, ADDRESS)
_origin = quick("FPDFText_GetCharOrigin", ctypes.c_int, ADDRESS, ctypes.c_int, ADDRESS, ADDRESS)
is_generated = quick("FPDFText_IsGenerated", ctypes.c_int, ADDRESS, ctypes.c_int)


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
        self.handle, self.text, self.turns = address(text_page), text, turns
        pieces = _WORD.split(text)
        edges = np.fromiter(map(len, pieces), int, len(pieces)).cumsum()
        self.starts, self.ends = edges[:-1:2], edges[1::2]
        starts = self.starts.tolist()
        self.first_boxes, self.last_boxes = self.boxes_at(starts), self.boxes_at((self.ends - 1).tolist())
        first, last = self.first_boxes, self.last_boxes
        self.boxes = np.hstack([np.minimum(first, last)[:, :2], np.maximum(first, last)[:, 2:]])
        across, down = np.abs(first - last)[:, :2].T
        sideways = (down > 2 * across) & (down > 0.3 * (first[:, 2] - first[:, 0]))
        objects = list(map(text_object, repeat(self.handle), starts))
        self.render_modes: list[int] = list(map(render_mode, objects))
        bold = are_bold(objects, self.render_modes)
        fields = zip(pieces[1::2], *self.boxes.T.tolist(), starts, sideways.tolist(), bold, strict=True)
        self.words: list[Word] = list(map(tuple.__new__, repeat(Word), fields))  # Thrice as fast as `Word`.
        self.looked_at: dict[int, list[Character]] = {}
        self.asides: dict[int, list[str]] = defaultdict(list)
        """What to write after each word."""

    def boxes_at(self, indexes: list[int]) -> NDArray[np.float32]:
        boxes = np.zeros((len(indexes), 4), np.float32)
        start = boxes.ctypes.data
        call_for_each(_loose_box, repeat(self.handle), indexes, range(start, start + boxes.nbytes, 16))
        return upright(boxes[:, [0, 3, 2, 1]], self.turns)  # An FS_RECTF is left, top, right, bottom.

    def characters(self, number: int) -> list[Character]:
        if number not in self.looked_at:
            self.looked_at[number] = list(map(self.character, range(self.starts[number], self.ends[number])))
        return self.looked_at[number]

    def character(self, index: int) -> Character:
        box, point = (ctypes.c_float * 4)(), (ctypes.c_double * 2)()
        _loose_box(self.handle, index, box)
        _origin(self.handle, index, point, ctypes.addressof(point) + 8)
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
