"""Means, 95% intervals and permutation tests over groups of workspaces. All are seeded, so they repeat."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from wsb.protocol.record import Record

Average = Literal["micro", "macro"]
AVERAGES: tuple[Average, ...] = ("micro", "macro")

ALPHA = 0.05
RESAMPLES = 2000
MOST_GROUPS_TO_ENUMERATE = 14
# With n groups no p-value is below 2 / 2**n, which first falls under ALPHA at six.
FEWEST_GROUPS_TO_TELL = 6

# When a few groups hold all the variation, some resamples have none, and would make the interval endless.
_LEAST_SHARE_OF_ERROR = 0.5
_ROUNDING = 1e-12


class Interval(Record):
    low: float
    high: float

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Sample:
    """A mean in the making: one total and one weight for each independent group."""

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
        """A symmetric studentised bootstrap interval; absent with under two groups.

        The plain percentile interval is too narrow when groups are few or unequal in size.
        """
        mean = self.mean
        if mean is None or self.groups < 2:
            return None
        margin = self._margin(mean)
        return Interval(low=max(lowest, mean - margin), high=min(highest, mean + margin))

    def _margin(self, mean: float) -> float:
        import numpy as np

        count = self.groups
        weights = np.array(self.weights)
        residuals = np.array(self.totals) - mean * weights
        error = math.sqrt(residuals @ residuals) / float(weights.sum())
        if error < _ROUNDING:
            return 0

        drawn = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
        weights, residuals = weights[drawn], residuals[drawn]
        shifts = residuals.sum(axis=1) / weights.sum(axis=1)
        errors = np.linalg.norm(residuals - shifts[:, None] * weights, axis=1) / weights.sum(axis=1)
        studentised = np.abs(shifts) / np.maximum(errors, _LEAST_SHARE_OF_ERROR * error)
        resampled = float(np.quantile(studentised, 1 - ALPHA))
        # Very few groups have too few distinct resamples to show the tails.
        return error * max(resampled, _student(count - 1) * math.sqrt(count / (count - 1)))

    def p_value(self) -> float | None:
        """For differences: how often swapping the two sides within whole groups gives as large a mean."""
        if self.groups < 2:
            return None
        import numpy as np

        if self.groups <= MOST_GROUPS_TO_ENUMERATE:
            swapped = np.arange(2**self.groups)[:, None] >> np.arange(self.groups) & 1
        else:
            swapped = np.random.default_rng(0).integers(2, size=(2**MOST_GROUPS_TO_ENUMERATE, self.groups))
            swapped[0] = 0  # What was observed always counts, so that p is never 0.
        sums = np.abs((1.0 - 2.0 * swapped) @ np.array(self.totals))
        return float(np.mean(sums >= sums[0] - _ROUNDING))


def _student(degrees: int) -> float:
    """Student's two-sided 95% critical value: the Cornish-Fisher series, which is good from 3 degrees."""
    series = sum(term / degrees**power for power, term in enumerate((1.960, 2.372, 2.823, 2.556, 1.590)))
    return {1: 12.706, 2: 4.303}.get(degrees, series)
