"""Estimate how many more questions would settle an unclear verdict, if the gap that was seen is real."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist, fmean, pvariance
from typing import NamedTuple

from wsb.scoring.file_groups import CORRELATION
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT

POWER = 0.8
MOST_ON_A_NEW_FILE = 3  # further questions on one file add little
ROUND_NUMBERS = (
    5,
    *(step * scale for scale in (1, 10) for step in (10, 15, 20, 30, 40, 50, 60, 80)),
    *(1000, 1500, 2000, 3000, 4000, 5000),
)
MOST_QUESTIONS = ROUND_NUMBERS[-1]


class More(NamedTuple):
    questions: int | None = None  # None if even MOST_QUESTIONS would not do
    files: int | None = None  # None if the files are not the limit


def groups_needed(alpha: float) -> int:
    """How many groups must differ before a p-value can fall under `alpha`."""
    return math.floor(math.log2(2 / alpha)) + 1


def more_needed(groups: Sequence[Sequence[float]], files_left: int, alpha: float) -> More:
    """`groups` holds each group's differences. `files_left` is how many files have no question yet."""
    outlook = _Outlook(groups, alpha)
    on_same, on_new = _fewest(outlook.settles_on_the_same_files), _fewest(outlook.settles_on_new_files)
    if on_new is None:
        return More(on_same)
    files = math.ceil(on_new / outlook.per_new_file)
    if on_same and (on_same <= 2 * on_new or files > files_left):
        return More(on_same)
    return More(on_new, files)


def _fewest(settles: Callable[[int], bool]) -> int | None:
    return next(filter(settles, ROUND_NUMBERS), None)


def _correlation(groups: Sequence[Sequence[float]]) -> float:
    """How alike the questions on one file are. The estimate is noisy, so it meets the usual value halfway."""
    differences = [each for group in groups for each in group]
    mean, variance = fmean(differences), pvariance(differences)
    pairs = sum(len(group) * (len(group) - 1) for group in groups)
    if len(groups) < MIN_GROUPS_FOR_VERDICT or not pairs * variance:
        return CORRELATION
    products = sum((sum(group) - mean * len(group)) ** 2 for group in groups) - len(differences) * variance
    return min(1, max(0, (products / pairs / variance + CORRELATION) / 2))


class _Outlook:
    """The normal approximation of the test, on the questions so far together with more."""

    def __init__(self, groups: Sequence[Sequence[float]], alpha: float) -> None:
        differences = [each for group in groups for each in group]
        self._groups, self._alpha, self._questions = groups, alpha, len(differences)
        self._gap, variance = abs(fmean(differences)), pvariance(differences)
        self._between_files = _correlation(groups) * variance
        self._within_files = variance - self._between_files
        self._share_tied = differences.count(0) / len(differences)
        self.per_new_file = min(MOST_ON_A_NEW_FILE, round(len(differences) / len(groups)))

    def settles_on_the_same_files(self, more: int) -> bool:
        total = self._questions + more
        squared_sizes = sum((len(group) * total / self._questions) ** 2 for group in self._groups)
        squares = squared_sizes * (self._gap**2 + self._between_files) + total * self._within_files
        return self._settles(more, more * self._within_files, squares, len(self._groups))

    def settles_on_new_files(self, more: int) -> bool:
        size, totals = self.per_new_file, [sum(group) for group in self._groups]
        variance = more * (size * self._between_files + self._within_files)
        squares = sum(total**2 for total in totals) + variance + more * size * self._gap**2
        differing = sum(map(bool, totals)) + more / size * (1 - self._share_tied**size)
        return self._settles(more, variance, squares, differing)

    def _settles(self, more: int, variance: float, squares: float, groups: float) -> bool:
        """`variance` is that of the new questions' total, and `squares` sums each group's squared total."""
        z = NormalDist().inv_cdf
        likely_total = (self._questions + more) * self._gap - z(POWER) * math.sqrt(variance)
        is_clear = likely_total > z(1 - self._alpha / 2) * math.sqrt(squares)
        return is_clear and groups >= groups_needed(self._alpha)
