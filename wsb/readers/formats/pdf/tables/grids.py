"""Find where drawn lines cross to make a grid, and which of its boxes make up one cell."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from wsb.readers.formats.pdf.phrases import Phrase
from wsb.readers.formats.pdf.ruling import Rule, Ruling, between, crosses
from wsb.readers.formats.pdf.words import Word

Span = tuple[int, int, int, int]
"""The (top, left, bottom, right) of a cell, in rows and columns, all inclusive."""

_REACH = 3.0
_NARROWEST = 5.0  # Lines that are closer make a double rule, with no cell between them.
_MOST_RULES = 500


class Grid:
    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        self._across, self._down = sorted(across), sorted(down)
        left, right = min(rule.start for rule in across), max(rule.end for rule in across)
        top, bottom = min(rule.start for rule in down), max(rule.end for rule in down)
        self.xs = _distinct([left, right, *(rule.at for rule in down)])
        self.ys = _distinct([top, bottom, *(rule.at for rule in across)])
        self._spans: dict[tuple[int, int], Span] = {}

    def among(self, phrases: list[Phrase]) -> list[Phrase]:
        """Those that stand inside, but for the tables that were found there before."""
        left, top, right, bottom = self.xs[0], self.ys[0], self.xs[-1], self.ys[-1]
        return [
            each
            for each in phrases
            if top < each.middle < bottom and left < each.centre < right and not each.table
        ]

    def column_at(self, x: float) -> int:
        return bisect_right(self.xs, x, 1, len(self.xs) - 1) - 1

    def is_walled(self, column: int, y: float) -> bool:
        """Whether a line runs down the left of this column at this height."""
        return crosses(self._down, self.xs[column] - 0.1, self.xs[column] + _NARROWEST, y)

    def span_of(self, word: Word) -> Span:
        return self.span_at((word.left + word.right) / 2, (word.top + word.bottom) / 2)

    def span_at(self, x: float, y: float) -> Span:
        row = bisect_right(self.ys, y, 1, len(self.ys) - 1) - 1
        column = self.column_at(x)
        if (row, column) not in self._spans:
            x, y = sum(self.xs[column : column + 2]) / 2, sum(self.ys[row : row + 2]) / 2
            top, left, bottom, right = row, column, row, column
            while left and not self.is_walled(left, y):
                left -= 1
            while right + 2 < len(self.xs) and not self.is_walled(right + 1, y):
                right += 1
            while top and self._is_open_above(top, left, right, x):
                top -= 1
            while bottom + 2 < len(self.ys) and self._is_open_above(bottom + 1, left, right, x):
                bottom += 1
            self._spans[row, column] = top, left, bottom, right
        return self._spans[row, column]

    def _is_open_above(self, row: int, left: int, right: int, x: float) -> bool:
        if crosses(self._across, self.ys[row] - 0.1, self.ys[row] + _NARROWEST, x):
            return False
        above, below = (sum(pair) / 2 for pair in pairwise(self.ys[row - 1 : row + 2]))
        inner = range(max(left, 1), min(right + 2, len(self.xs) - 1))
        return all(self.is_walled(at, above) == self.is_walled(at, below) for at in inner)


def grids_of(ruling: Ruling) -> Iterator[Grid]:
    """The smallest first, since a frame may stand around a table."""
    down = [rule for rule in ruling.down if rule.end - rule.start > 2 * _REACH]
    if not down or len(down) > _MOST_RULES:
        return
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for upright in down:
        near = between(ruling.across, upright.start - _REACH, upright.end + _REACH)
        across = {rule for rule in near if rule.start - _REACH <= upright.at <= rule.end + _REACH}
        touched = [group for group in groups if not across.isdisjoint(group[0])]
        if across:
            groups = [group for group in groups if across.isdisjoint(group[0])]
            uprights = [upright, *(rule for group in touched for rule in group[1])]
            groups.append((across.union(*(group[0] for group in touched)), uprights))
    grids = [Grid(list(across), uprights) for across, uprights in groups if len(across) <= _MOST_RULES]
    grids = [grid for grid in grids if len(grid.xs) > 2 and len(grid.ys) > 1]
    yield from sorted(grids, key=lambda grid: (grid.xs[-1] - grid.xs[0]) * (grid.ys[-1] - grid.ys[0]))


def _distinct(places: list[float]) -> list[float]:
    distinct: list[float] = []
    for place in sorted(places):
        if not distinct or place - distinct[-1] > _NARROWEST:
            distinct.append(place)
    return distinct
