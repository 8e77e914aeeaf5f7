"""How often 95% intervals hold the truth, and how often equal Builders are called different.

Run from the checkout: uv run python -m benchmarks.intervals [workspaces] [folder] [advice]
"""

import sys
from dataclasses import replace

import numpy as np

from tests.support.simulation import Benchmark, Folder, verdict_on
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
FOLDER_REPEATS = 2000
FOLDERS = (
    *(Folder(model=model) for model in ("copy", "chances", "whole", "normal")),
    *(Folder(spread=spread) for spread in ("random", "zipf", "dominant")),
    Folder(model="normal", second_files=0.2),
)
ADVICE_REPEATS = 300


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


def across_workspaces() -> None:
    for benchmark in BENCHMARKS:
        print(benchmark)
        for average, rates in benchmark.rates(REPEATS).items():
            print(f"  {average}:", ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items()))
        print(f"  percentile bootstrap, micro: covered {percentile_coverage(benchmark):.1%}", flush=True)


def on_one_folder() -> None:
    for folder in FOLDERS:
        print(folder)
        for files in (4, 20):
            verdicts = replace(folder, files=files).verdicts(FOLDER_REPEATS)
            different = np.mean([each.verdict != "unclear" for each in verdicts])
            print(f"  equal Builders, {files} files: called different {different:.1%}")
        verdicts = replace(folder, wins=0.25, losses=0.05).verdicts(FOLDER_REPEATS)
        found = np.mean([each.verdict == "better" for each in verdicts])
        covered = np.mean([each.low <= 0.25 - 0.05 <= each.high for each in verdicts])
        print(f"  wins 25%, loses 5%: found better {found:.1%}, gap covered {covered:.1%}", flush=True)


def following_the_advice() -> None:
    """Add the questions and files that an unclear verdict asks for. On those, the gap that it saw is real."""
    rng, spare = np.random.default_rng(0), [f"spare/{number}.md" for number in range(300)]
    for files in (4, 20):
        settled: list[bool] = []
        while len(settled) < ADVICE_REPEATS:
            sources, differences = Folder(files, wins=0.25, losses=0.1).draw(rng)
            first = verdict_on(sources, differences, files=spare)
            wins, losses = float(np.mean(differences > 0)), float(np.mean(differences < 0))
            if not first.more_files or first.more_files > len(spare) or wins <= losses:
                continue
            more = Folder(first.more_files, wins, losses, questions=first.more_questions)
            new_sources, new = more.draw(rng)
            sources += [[f"new/{name}" for name in own] for own in new_sources]
            settled.append(verdict_on(sources, [*differences, *new]).verdict == "better")
        print(f"From {files} files, the advice settled {np.mean(settled):.1%}", flush=True)


if __name__ == "__main__":
    parts = {"workspaces": across_workspaces, "folder": on_one_folder, "advice": following_the_advice}
    for name in sys.argv[1:] or parts:
        parts[name]()
