"""Gather words into phrases, which no wide gap parts, and phrases into the lines that a person sees."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from wsb.readers.formats.pdf.blocks import PageTable
from wsb.readers.formats.pdf.words import Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
WIDEST_SPACE = 0.6  # Like most distances in the layout, in heights of the text.
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{8}")
_LEFT, _MIDDLE, _ORDER = attrgetter("left"), attrgetter("middle"), attrgetter("order")


class Phrase:
    """Words on one line. A finished table is one too, while it waits for its place in the reading order."""

    __slots__ = ("bottom", "height", "left", "middle", "order", "right", "table", "text", "top", "words")

    def __init__(self, words: list[Word], order: int, left: float, right: float) -> None:
        self.words, self.left, self.right = words, left, right
        self.order = order
        """Its place in the order of drawing."""
        self.text = " ".join([word.text for word in words])
        typical = words[len(words) // 2 if len(words) > 2 else -(len(words[0].text) < len(words[-1].text))]
        self.top, self.bottom = typical.top, typical.bottom
        self.middle, self.height = (self.top + self.bottom) / 2, max(self.bottom - self.top, 1.0)
        self.table: PageTable | None = None

    @classmethod
    def of(cls, words: list[Word], order: int) -> "Phrase":
        return cls(words, order, min([word.left for word in words]), max([word.right for word in words]))

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def is_wordy(self) -> bool:
        """Whether it is long enough to be a line of a paragraph."""
        return len(self.words) > 3 or len(self.text) > 24 or bool(_UNSPACED_SCRIPT.search(self.text))

    def plus(self, other: "Phrase") -> "Phrase":
        left, right = min(self.left, other.left), max(self.right, other.right)
        return Phrase(self.words + other.words, min(self.order, other.order), left, right)


def phrases_of(words: Sequence[Word]) -> list[Phrase]:
    phrases: list[Phrase] = []
    start, left, right, top, bottom, was_sideways = 0, 0.0, 0.0, 0.0, 0.0, False
    space = 0.0
    for at, word in enumerate(words):
        if word.bottom == bottom and 0 < word.left - right < space and word.top == top:
            right = word.right  # As for nine words in ten, so it is tried first.
            continue
        if word.sideways or was_sideways:
            gap = max(word.top - bottom, top - word.bottom)
            goes_on = abs(word.left - left) < 1 and abs(word.right - right) < 1 and gap < right - left
            was_sideways = word.sideways or goes_on
        else:
            goes_on = (
                -space < word.left - right < space
                or (word.left < right and word.right > left - space and bool(RIGHT_TO_LEFT.search(word.text)))
            ) and (top < (word.top + word.bottom) / 2 < bottom or word.top < (top + bottom) / 2 < word.bottom)
        if not goes_on:
            if at:
                phrases.append(Phrase(list(words[start:at]), len(phrases), left, right))
            start, left, right = at, word.left, word.right
        elif word.right > right:
            right = word.right
        elif word.left < left:
            left = word.left
        top, bottom = word.top, word.bottom
        space = 0.0 if was_sideways else WIDEST_SPACE * (bottom - top)
    if words:
        phrases.append(Phrase(list(words[start:]), len(phrases), left, right))
    return phrases


def lines_of(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """From the top, each from the left, whatever the order in which they were drawn."""
    lines: list[list[Phrase]] = []
    first = None
    for phrase in sorted(phrases, key=_MIDDLE):
        if first and phrase.middle - first.middle < 0.2 * (first.height + phrase.height):
            lines[-1].append(phrase)
        else:
            lines.append([first := phrase])
    return [sorted(line, key=_LEFT) if len(line) > 1 else line for line in lines]


def words_in_order(line: list[Phrase]) -> list[Word]:
    """The words of a line, as they are read. A value may have been drawn over a blank in a sentence."""
    if len(line) == 1:
        return line[0].words
    if any(RIGHT_TO_LEFT.search(phrase.text) for phrase in line):
        return [word for phrase in line for word in phrase.words]
    return sorted([word for phrase in line for word in phrase.words], key=_LEFT)


def runs_on(before: str, after: str) -> bool:
    """Whether a sentence seems to go on from one line to the next."""
    start = after[0]
    return start.islower() or (start.isalpha() and not start.isupper() and before[-1] not in ".:。：")
