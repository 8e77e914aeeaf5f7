"""Means, 95% intervals and permutation tests over groups of workspaces. All are seeded, so they repeat."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Literal, TypeVar

from wsb.protocol.record import Record
from wsb.protocol.results import Score

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

Average = Literal["micro", "macro"]
AVERAGES: tuple[Average, ...] = ("micro", "macro")

Key = TypeVar("Key", str, int)

ALPHA = 0.05
RESAMPLES = 2000
MAX_GROUPS_TO_ENUMERATE = 14
# With n groups no p-value is below 2 / 2**n, which first falls under ALPHA at six.
MIN_GROUPS_FOR_VERDICT = 6
# A smaller difference is only floating-point error from averaging trials.
TIE = 1e-9

# A floor for a resample's standard error. One with no variation would make the interval infinite.
_MIN_SHARE_OF_ERROR = 0.5
_ROUNDING = 1e-12
_DRAWS_AT_ONCE = 2**20


class Interval(Record):
    low: float
    high: float

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Sample:
    """The data behind a mean: one total and one weight for each independent group."""

    totals: tuple[float, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[tuple[str, float]], groups: Mapping[str, str], average: Average) -> "Sample":
        """Gather (workspace, value) pairs. `micro` weighs each value alike, `macro` each workspace."""
        by_workspace = defaultdict(list)
        for workspace, value in values:
            by_workspace[workspace].append(value)
        totals: dict[str, float] = defaultdict(float)
        weights: dict[str, float] = defaultdict(float)
        for workspace, own in sorted(by_workspace.items()):
            group = groups.get(workspace, workspace)
            totals[group] += math.fsum(own) if average == "micro" else math.fsum(own) / len(own)
            weights[group] += len(own) if average == "micro" else 1
        return cls(tuple(totals.values()), tuple(weights.values()))

    @property
    def groups(self) -> int:
        return len(self.totals)

    @property
    def mean(self) -> float | None:
        return math.fsum(self.totals) / math.fsum(self.weights) if self.totals else None

    def interval(self, lowest: float = 0, highest: float = 1) -> Interval | None:
        """The 95% interval of the mean, or None with fewer than two groups.

        It is the wider of a studentised bootstrap interval, which suits skewed marks, and a jackknife
        interval, which suits few or very unequal groups.
        """
        mean = self.mean
        if mean is None or self.groups < 2:
            return None
        residuals = [total - mean * weight for total, weight in zip(self.totals, self.weights, strict=True)]
        margin = max(_bootstrap_margin(residuals, self.weights), _jackknife_margin(residuals, self.weights))
        return Interval(low=max(lowest, mean - margin), high=min(highest, mean + margin))

    def p_value(self) -> float | None:
        """Test a sample of differences: how often flipping the signs of groups gives as large a mean."""
        if self.groups < 2:
            return None
        import numpy as np

        if self.groups <= MAX_GROUPS_TO_ENUMERATE:
            batches = iter([np.arange(2**self.groups)[:, None] >> np.arange(self.groups) & 1])
        else:
            batches = _draws(2, 2**MAX_GROUPS_TO_ENUMERATE, self.groups)
        totals = np.array(self.totals)
        sums = np.concatenate([np.abs((1.0 - 2.0 * swapped) @ totals) for swapped in batches])
        sums[0] = abs(totals.sum())  # What was observed always counts, so that p is never 0.
        return float(np.mean(sums >= sums[0] - _ROUNDING * max(1, np.abs(totals).sum())))


def is_clear(interval: Interval | None, p_value: float | None, alpha: float = ALPHA) -> bool:
    """Whether a difference is more than chance would give. The interval and the p-value must agree."""
    return interval is not None and p_value is not None and p_value < alpha and 0 not in interval


def marks_of(scores: Iterable[Score], metric: str) -> list[tuple[str, float]]:
    """Pair each score's workspace with its mark, where it has one."""
    return [(score.workspace, value) for score in scores if (value := score.mark(metric)) is not None]


def known_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def split(scores: Sequence[Score], key: Callable[[Score], Key]) -> dict[Key, list[Score]]:
    parts = defaultdict(list)
    for score in scores:
        parts[key(score)].append(score)
    return {name: parts[name] for name in sorted(parts)}


def question_means(
    scores: Iterable[Score], value: Callable[[Score], float | None]
) -> dict[tuple[str, str], float]:
    """Average a value over each question's trials. The keys are (workspace, question id)."""
    trials = defaultdict(list)
    for score in scores:
        if (own := value(score)) is not None:
            trials[score.workspace, score.question].append(own)
    return {key: fmean(values) for key, values in trials.items()}


def differences(a: Iterable[Score], b: Iterable[Score], metric: str) -> dict[tuple[str, str], float]:
    """Give A minus B on each question that both have a mark for, with its trials averaged."""
    first, second = (question_means(scores, lambda score: score.mark(metric)) for scores in (a, b))
    deltas = {key: first[key] - second[key] for key in sorted(first.keys() & second.keys())}
    return {key: delta if abs(delta) > TIE else 0.0 for key, delta in deltas.items()}


def _draws(below: int, rows: int, columns: int) -> Iterator["NDArray[int64]"]:
    """Draw a table of whole numbers a few rows at a time, so that many samples take little memory."""
    import numpy as np

    generator, step = np.random.default_rng(0), max(1, _DRAWS_AT_ONCE // columns)
    for start in range(0, rows, step):
        yield generator.integers(below, size=(min(step, rows - start), columns))


def _bootstrap_margin(residuals: Sequence[float], weights: Sequence[float]) -> float:
    import numpy as np

    error = math.hypot(*residuals) / sum(weights)
    if error < _ROUNDING:
        return 0
    studentised = []
    for drawn in _draws(len(weights), RESAMPLES, len(weights)):
        drawn_residuals, drawn_weights = np.array(residuals)[drawn], np.array(weights)[drawn]
        sizes = drawn_weights.sum(axis=1)
        shifts = drawn_residuals.sum(axis=1) / sizes
        errors = np.linalg.norm(drawn_residuals - shifts[:, None] * drawn_weights, axis=1) / sizes
        studentised.append(np.abs(shifts) / np.maximum(errors, _MIN_SHARE_OF_ERROR * error))
    return error * float(np.quantile(np.concatenate(studentised), 1 - ALPHA))


def _jackknife_margin(residuals: Sequence[float], weights: Sequence[float]) -> float:
    """Estimate the margin by leaving out each group in turn, at Kish's effective number of groups."""
    count, size = len(weights), sum(weights)
    shifts = [residual / (size - weight) for residual, weight in zip(residuals, weights, strict=True)]
    error = math.hypot(*shifts) * math.sqrt((count - 1) / count)
    effective_groups = round((size / math.hypot(*weights)) ** 2)
    return error * _t_critical(max(1, effective_groups - 1))


def _t_critical(degrees: int) -> float:
    """Student's two-sided 95% critical value: the Cornish-Fisher series, which is good from 3 degrees."""
    series = sum(term / degrees**power for power, term in enumerate((1.960, 2.372, 2.823, 2.556, 1.590)))
    return {1: 12.706, 2: 4.303}.get(degrees, series)
