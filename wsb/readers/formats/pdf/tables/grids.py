"""Find where drawn lines cross to make a grid, and which of its boxes make up one cell."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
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

    def span_of(self, word: Word) -> Span:
        return self.span_at((word.left + word.right) / 2, (word.top + word.bottom) / 2)

    def span_at(self, x: float, y: float) -> Span:
        row, column = bisect_right(self.ys, y, 1, len(self.ys) - 1) - 1, self.column_at(x)
        if (row, column) not in self._spans:
            top = bottom = row
            while top and self._is_open_above(top, column):
                top -= 1
            while bottom + 2 < len(self.ys) and self._is_open_above(bottom + 1, column):
                bottom += 1
            left, right = self._stretches[row][column]
            self._spans |= {(each, column): (top, left, bottom, right) for each in range(top, bottom + 1)}
        return self._spans[row, column]

    @cached_property
    def _stretches(self) -> list[list[tuple[int, int]]]:
        """For each box of each row, the first and last column that no line parts it from."""
        rows = []
        for top, bottom in pairwise(self.ys):
            inner = enumerate(self.xs[1:-1], 1)
            walls = [
                at for at, x in inner if crosses(self._down, x - 0.1, x + _NARROWEST, (top + bottom) / 2)
            ]
            ends = pairwise([0, *walls, len(self.xs) - 1])
            rows.append([(start, stop - 1) for start, stop in ends for _ in range(start, stop)])
        return rows

    def _is_open_above(self, row: int, column: int) -> bool:
        x, y = (self.xs[column] + self.xs[column + 1]) / 2, self.ys[row]
        is_as_wide = self._stretches[row - 1][column] == self._stretches[row][column]
        return is_as_wide and not crosses(self._across, y - 0.1, y + _NARROWEST, x)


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
