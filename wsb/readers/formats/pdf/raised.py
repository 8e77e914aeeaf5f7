"""Find raised and lowered text, by its size and its baseline."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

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
    for numbers in _neighbours(layer, _uneven_words(layer)):
        if all(is_level(layer.handle, layer.words[number].start, layer.turns) for number in numbers):
            _mark(layer, numbers)
    for numbers in _marks_drawn_apart(layer):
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
    """Pair a word with a small one at its upper right that the file draws at another time."""
    left, top, right, bottom = layer.boxes.T
    height = bottom - top
    is_alone = np.abs(left - np.roll(right, 1)) > _GAP * height
    is_small = (layer.ends - layer.starts <= 3) & (height * len(height) < _SMALLER * height.sum())
    marks = np.flatnonzero(is_alone & is_small)[:_MOST_DRAWN_APART, None]
    touches = np.abs(right - left[marks]) < _TOUCHING * height
    for at, base in np.argwhere(touches & (top < bottom[marks]) & (bottom > bottom[marks])).tolist():
        yield [base, int(marks[at, 0])]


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
    letters = [each for word in words for each in word if each.run.text.isalnum()]
    size = max((each.size for each in letters), default=0)
    if not size:
        return
    baselines = [round(each.baseline, 1) for each in letters if each.size > _SMALLER * size]
    baseline = Counter(baselines[:1] * 2 + baselines).most_common(1)[0][0]
    for at, word in enumerate(words):
        touches = at > 0 and abs(word[0].left - words[at - 1][-1].right) < _TOUCHING * size
        for position, alike in groupby(word, lambda each: _position(each, size, baseline)):
            shifted = list(alike)
            text = "".join(each.run.text for each in shifted)
            # A word on its own may be part of a cell or a label that is merely out of line.
            is_mark = (
                len(shifted) < len(word) or touches or _is_lone_mark(text, shifted[0].size / size, position)
            )
            if position and is_mark and (position == "raised" or any(map(str.isalnum, text))):
                for each in shifted:
                    each.restyle(position=position)


def _is_lone_mark(text: str, share_of_size: float, position: str) -> bool:
    return position == "raised" and share_of_size <= _SMALLER and bool(_MARK.fullmatch(text))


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
