"""A paired test and an interval that always agree, since both are read from the means of random halves.

Swapping A and B in some groups gives as large a gap as was seen exactly when those groups, or the rest, have
a mean on the other side of 0. So the permutation test counts such halves, and its interval is their middle.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wsb.scoring.statistics import MAX_GROUPS_TO_ENUMERATE, Sample

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

HALVES = 2**MAX_GROUPS_TO_ENUMERATE
_GROUPS_AT_ONCE = 8
_DECIMALS = 12  # any finer difference is floating-point error, and would break a tie


@dataclass(frozen=True)
class LowerBound:
    """How strongly differences from -1 to 1 show a mean above 0. `value` > 0 exactly when `p` < alpha."""

    p: float  # doubled, as for a two-sided test
    value: float


def lower_bound(sample: Sample, alpha: float) -> LowerBound:
    """Test for a gain, and give the low end of the two-sided interval. Negate a sample for the other end."""
    means = _sorted_means(sample)
    below, up_to = (int(means.searchsorted(0, side)) / len(means) for side in ("left", "right"))
    # Marks are mostly 0 or 1, so many halves have a mean of just 0. Counted in full, they would hide real
    # gains, so they count half (a mid-p). But n groups that differ can never show more than n coin tosses.
    differing = sum(round(total, _DECIMALS) != 0 for total in sample.totals)
    p = max(below + up_to, 2 * 0.5**differing, 2 / HALVES)
    value = max(-1.0, float(means[math.ceil(alpha / 2 * len(means)) - 1]))
    if p >= alpha:
        value = min(value, 0.0)
    elif value <= 0:  # the end falls among those ties, so it lies on the way to the next mean
        value = float(means[means > 0][0]) * (alpha - p) / (2 * up_to - p)
    return LowerBound(min(1.0, p), value + 0.0)  # adding 0.0 turns -0.0 into 0.0


def _sorted_means(sample: Sample) -> "NDArray[float64]":
    """Give the mean of every subset of a few groups, or of seeded subsets of many. The empty one is -inf."""
    import numpy as np

    def subset_sums(rows: "NDArray[float64]") -> "NDArray[float64]":
        return (np.arange(2 ** len(rows))[:, None] >> np.arange(len(rows)) & 1) @ rows

    groups = np.column_stack([sample.totals, sample.weights])
    if sample.groups <= MAX_GROUPS_TO_ENUMERATE:
        sums = subset_sums(groups)
    else:
        generator, sums = np.random.default_rng(0), np.zeros((HALVES, 2))
        for start in range(0, sample.groups, _GROUPS_AT_ONCE):
            choices = subset_sums(groups[start : start + _GROUPS_AT_ONCE])
            sums += choices.take(generator.integers(len(choices), size=HALVES), axis=0)
    totals, weights = sums.T
    means = np.divide(totals, weights, out=np.full(len(sums), -np.inf), where=weights > 0)
    return np.sort(means.round(_DECIMALS))
