"""Join the pieces of a page's drawn lines, and say which lie between two pieces of text."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from wsb.readers.formats.pdf.rules import THICKEST_RULE, Boxes

_SAME_PLACE = 2.0
_NARROWEST_SPACER = 1.15
_TALLEST_SHADED_ROW = 100
_MOST_SHADES = 2000
_AT = attrgetter("at")


class Rule(NamedTuple):
    at: float
    start: float
    end: float


class Ruling:
    def __init__(self, drawn: Boxes) -> None:
        self._drawn = drawn = drawn[np.isfinite(drawn).all(axis=1)]
        self._width, self._height = (drawn[:, 2:] - drawn[:, :2]).T

    @cached_property
    def across(self) -> list[Rule]:
        """Horizontal lines, from the top."""
        return _joined(self._drawn[(self._height <= THICKEST_RULE) & (self._width > self._height)])

    @cached_property
    def down(self) -> list[Rule]:
        """Vertical lines, from the left. The narrow cells that space out shaded rows are none."""
        is_narrow, is_tall = self._width <= THICKEST_RULE, self._height > THICKEST_RULE
        boxes, shades = self._drawn[is_narrow & is_tall], self._drawn[~is_narrow & is_tall]
        if not len(boxes):
            return []
        shaded = {(top, bottom) for _, top, _, bottom in shades.round(1).tolist()}
        lined = {
            round(left)
            for left, top, right, bottom in boxes.round(1).tolist()
            if right - left < _NARROWEST_SPACER or (top, bottom) not in shaded
        }
        is_line = [round(left) in lined for left in boxes[:, 0].round(1).tolist()]
        return _joined(boxes[is_line][:, [1, 0, 3, 2]], bridged=3.0)

    @cached_property
    def shade_edges(self) -> list[Rule]:
        """The tops and bottoms of shaded rows. Word shades each line inside a shaded cell again."""
        is_row = (self._height > THICKEST_RULE) & (self._height < _TALLEST_SHADED_ROW)
        shades = self._drawn[is_row & (self._width > 4 * THICKEST_RULE)][:_MOST_SHADES]
        left, top, right, bottom = shades.T
        is_inside = (left[:, None] > left - 1) & (right[:, None] < right + 1)
        is_inside &= (top[:, None] > top - 1) & (bottom[:, None] < bottom + 1)
        shades = shades[~(is_inside & ~is_inside.T).any(axis=1)]
        return _joined(np.vstack([shades[:, [0, 1, 2, 1]], shades[:, [0, 3, 2, 3]]]))


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect_left(rules, low, key=_AT) : bisect_right(rules, high, key=_AT)]


def crosses(rules: list[Rule], low: float, high: float, point: float) -> bool:
    """Whether one of the rules from `low` to `high` passes this point of its length."""
    return any(rule.start <= point <= rule.end for rule in between(rules, low, high))


def _joined(boxes: Boxes, bridged: float = 1.0) -> list[Rule]:
    if not len(boxes):
        return []
    places = (boxes[:, 1] + boxes[:, 3]) / 2
    by_place = np.argsort(places)
    places, boxes = places[by_place], boxes[by_place]
    is_new = np.concatenate([[True], np.diff(places) > _SAME_PLACE])
    places = places[is_new][is_new.cumsum() - 1]
    pieces = np.column_stack([places, boxes[:, 0], boxes[:, 2]])[np.lexsort((boxes[:, 0], places))]
    rules: list[list[float]] = []
    for piece in pieces.tolist():
        if not rules or piece[0] != rules[-1][0] or piece[1] > rules[-1][2] + bridged:
            rules.append(piece)
        elif piece[2] > rules[-1][2]:
            rules[-1][2] = piece[2]
    return list(map(Rule._make, rules))
