"""How soon commands with little or nothing to do return."""

import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.measure import WSB, timed, watched
from benchmarks.speed.comparison import Comparison

IMPORTS = "import typer, pydantic, rich"
REPEATS = 9


def commands(scratch: Path) -> Iterator[Comparison]:
    home = scratch / "store"
    demo = [WSB, "run", "demo", "--home", home]
    first = watched(demo, home)
    (again,) = _medians([demo])
    note = f"the first run held {first.peak_bytes / 1e9:.2f} GB at most"
    yield Comparison("`wsb run demo` again", again, "its first run", first.seconds, target=20, note=note)

    floor, *ours = _medians(
        [[sys.executable, "-c", IMPORTS], [WSB, "--help"], [WSB, "units", "--home", home]]
    )
    for work, seconds in zip(("`wsb --help`", "`wsb units`"), ours, strict=True):
        yield Comparison(work, seconds, f"`{IMPORTS}`", floor, target=1 / 2)


def _medians(commands: Sequence[Sequence[object]]) -> list[float]:
    """The commands take turns, so that a busy moment slows them all."""
    rounds = [[timed(command).seconds for command in commands] for _ in range(REPEATS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
