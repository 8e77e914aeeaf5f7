"""Find raised and lowered text, by its size and its baseline."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from wsb.readers.formats.pdf.fonts import is_level
from wsb.readers.formats.pdf.text_layer import Character, TextLayer
from wsb.readers.formats.pdf.words import is_beside

# All are shares of the size of the ordinary text.
_SMALLER = 0.88
_SMALLEST = 0.42  # Beside a drop capital, the ordinary text is smaller still.
_SMALL_RAISED, _SMALL_LOWERED = 0.14, 0.06
_FULL_SIZE_SHIFT = 0.16
_FURTHEST_SHIFT = 0.75
_GAP = 0.45
_TOUCHING = 0.12

_MOST_DRAWN_APART = 100
_MARK = re.compile(
    r"(?:[(\[]?(?:[-−+]?\d{1,3}|[a-zA-Z]|[ivx]{2,4}|[*†‡])[)\]]|\d{1,3}(?!\d)|[a-z]\b|[*†‡,–-]){1,12}"
)


def mark_raised_and_lowered(layer: TextLayer) -> None:
    for numbers in chain(_neighbours(layer, _uneven_words(layer)), _marks_drawn_apart(layer)):
        if all(is_level(layer.handle, layer.words[number].start, layer.turns) for number in numbers):
            _mark(layer, numbers)


def _uneven_words(layer: TextLayer) -> list[int]:
    """Words whose boxes differ within them, or from a neighbour's. This is the cheap sign."""
    first, last = layer.first_boxes, layer.last_boxes
    uneven = _differ(first, last)
    inner = _inner_indexes(layer.codes)
    owners = np.searchsorted(layer.starts, inner, "right") - 1
    uneven[owners[_differ(first[owners], layer.boxes_at(inner.tolist()))]] = True
    before, after = last[:-1], first[1:]
    height = np.maximum(before[:, 3] - before[:, 1], after[:, 3] - after[:, 1])
    is_next = (np.abs(after[:, 0] - before[:, 2]) < _GAP * height) & (after[:, 1] < before[:, 3])
    is_step = is_next & _differ(before, after)
    uneven[:-1] |= is_step
    uneven[1:] |= is_step
    return list(np.flatnonzero(uneven).tolist())


def _marks_drawn_apart(layer: TextLayer) -> Iterator[list[int]]:
    """Pair a word with a small one at its upper right that is drawn at another time, as browsers do."""
    left, top, right, bottom = layer.boxes.T
    height = bottom - top
    is_alone = np.abs(left - np.roll(right, 1)) > _GAP * height
    small = np.flatnonzero(is_alone & (height * len(height) < _SMALLER * height.sum())).tolist()
    marks = [number for number in small if _MARK.fullmatch(layer.words[number].text)][:_MOST_DRAWN_APART]
    if not marks:
        return
    gap, foot = left[marks, None] - right, bottom[marks, None]
    is_next = (gap > -_TOUCHING * height) & (gap < _GAP * height) & (top < foot) & (bottom > foot + 0.5)
    for at, base in np.argwhere(is_next).tolist():
        yield [base, *next(_neighbours(layer, [marks[at]]))]


def _inner_indexes(codes: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Where a mark may be inside a word: any digit, as in H2O, and a letter before a sign or a digit."""
    is_letter, is_digit = ((codes | 32) - 97 < 26) | (codes > 0xBF), codes - 48 < 10
    is_inner = (codes[:-2] > 0xA0) | (codes[:-2] - 33 < 94)
    is_inner &= codes[2:] > 32
    is_likely = is_digit[1:-1] | ((codes[1:-1] | 32) - 97 < 26) & ~is_letter[2:]
    return np.flatnonzero(is_inner & is_likely) + 1


def _differ(one: NDArray[np.float32], other: NDArray[np.float32]) -> NDArray[np.bool_]:
    height, other_height = one[:, 3] - one[:, 1], other[:, 3] - other[:, 1]
    change = np.maximum(np.abs(one[:, 3] - other[:, 3]), np.abs(height - other_height))
    return np.asarray(change > 0.11 * np.maximum(height, other_height))


def _neighbours(layer: TextLayer, numbers: list[int]) -> Iterator[list[int]]:
    """Group the words that stand side by side, with the marks that follow them, as in "note 1, 2, 3"."""
    words, wanted, end = layer.words, set(numbers), 0
    for start in numbers:
        if start < end:
            continue
        end = start + 1
        while end < len(words) and is_beside(words[end - 1], words[end], _GAP):
            if end not in wanted and not _MARK.fullmatch(words[end].text):
                break
            end += 1
        yield list(range(start, end))


def _mark(layer: TextLayer, numbers: list[int]) -> None:
    words = [layer.characters(number) for number in numbers]
    ordinary: list[Character] = []
    for before, word, after in zip([[], *words], words, [*words[1:], []], strict=False):
        size, baseline = _ordinary_text(word, ordinary or after)
        touches = bool(before) and abs(word[0].left - before[-1].right) < _TOUCHING * size
        for position, alike in groupby(word, partial(_position, size=size, baseline=baseline)):
            shifted = list(alike)
            text = "".join(each.run.text for each in shifted)
            # A word on its own may be part of a cell or a label that is merely out of line.
            is_lone_mark = (
                position == "raised" and shifted[0].size <= _SMALLER * size and _MARK.fullmatch(text)
            )
            is_mark = len(shifted) < len(word) or touches or is_lone_mark
            if position and is_mark and (position == "raised" or any(map(str.isalnum, text))):
                for each in shifted:
                    each.restyle(position=position)
        ordinary = [each for each in word if not each.run.position and each.run.text.isalnum()] or ordinary


def _ordinary_text(word: list[Character], neighbour: list[Character]) -> tuple[float, float]:
    """The size and the baseline to measure a word against: its own if it has two, or else its neighbour's."""
    own = [each for each in word if each.run.text.isalnum()]
    is_mixed = len({round(each.baseline, 1) for each in own}) > 1
    letters = own if is_mixed else neighbour + own or word
    size = max(each.size for each in letters)
    baselines = [round(each.baseline, 1) for each in letters if each.size >= _SMALLER * size] or [0]
    return size or 1, Counter(baselines[:1] * 2 + baselines).most_common(1)[0][0]


def _position(character: Character, size: float, baseline: float) -> str:
    rise = (baseline - character.baseline) / size
    if abs(rise) > _FURTHEST_SHIFT or character.size < _SMALLEST * size:
        return ""
    if character.size <= _SMALLER * size:
        return "raised" if rise >= _SMALL_RAISED else "lowered" if rise <= -_SMALL_LOWERED else ""
    # Joined scripts and their vowel signs leave the baseline as a matter of course.
    if abs(rise) < _FULL_SIZE_SHIFT or "\u0590" <= character.run.text < "\u2000":
        return ""
    return "raised" if rise > 0 else "lowered"
