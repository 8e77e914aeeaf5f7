"""How often 95% intervals hold the truth, and how often equal Builders are called different.

Run from the checkout: uv run python -m benchmarks.intervals
"""

import numpy as np

from tests.support.simulation import Benchmark
from wsb.scoring.statistics import Sample

REPEATS = 1000
BENCHMARKS = (
    Benchmark(workspaces=100),
    Benchmark(workspaces=30),
    Benchmark(workspaces=30, size_spread=1.2),
    Benchmark(workspaces=30, accuracy=0.2),
    Benchmark(workspaces=10),
    Benchmark(workspaces=5),
)


def percentile_coverage(benchmark: Benchmark) -> float:
    """The peer: a plain percentile bootstrap of the micro mean, over the same draws."""
    draws, resampling = np.random.default_rng(0), np.random.default_rng(1)
    covered = 0
    for _ in range(REPEATS):
        groups, (marks, _) = benchmark.draw(draws, builders=2)
        sample = Sample.of(marks, groups, "micro")
        drawn = resampling.integers(sample.groups, size=(2000, sample.groups))
        means = np.array(sample.totals)[drawn].sum(axis=1) / np.array(sample.weights)[drawn].sum(axis=1)
        low, high = np.quantile(means, [0.025, 0.975])
        covered += low <= benchmark.accuracy <= high
    return covered / REPEATS


def main() -> None:
    for benchmark in BENCHMARKS:
        print(benchmark)
        for average, rates in benchmark.rates(REPEATS).items():
            print(f"  {average}:", ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items()))
        print(f"  percentile bootstrap, micro: covered {percentile_coverage(benchmark):.1%}", flush=True)


if __name__ == "__main__":
    main()
