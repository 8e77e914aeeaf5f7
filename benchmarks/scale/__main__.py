"""Print the time and memory that generated corpora take, from import to scores.

python -m benchmarks.scale            # the release's size, then ten times each dimension of a small base
python -m benchmarks.scale release
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.builders import line
from benchmarks.measure import machine, watched, wsb
from benchmarks.scale.corpus import RELEASE, Size, corpus

BASE = Size(units=4, files=30, questions=46)
SIZES = {
    "release": RELEASE,
    "base": BASE,
    "units": Size(10 * BASE.units, 10 * BASE.files, 10 * BASE.questions),
    "files": replace(BASE, files=10 * BASE.files),
    "rows": replace(BASE, rows=10),
    "questions": replace(BASE, questions=10 * BASE.questions),
}
STEPS = ("import", "build and freeze", "serve and score")


@dataclass(frozen=True)
class Run:
    seconds: list[float]
    peak_bytes: int
    answered_right: float


def run(folder: Path) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "store")
        commands = [
            wsb(home, "import", "worksurface", "--workspaces", folder, "--tasks", folder / "tasks.jsonl"),
            wsb(home, "build", "all"),
            wsb(home, "serve", "--frozen"),
        ]
        steps = [watched(command, home) for command in commands]
    (result,) = steps[-1].document["results"]
    peak = max(step.peak_bytes for step in steps)
    return Run([step.seconds for step in steps], peak, result["micro"]["answer"])


def row(name: str, folder: Path, measured: Run, base: Run | None) -> str:
    size = SIZES[name]
    megabytes = sum(path.stat().st_size for path in folder.glob("task_units/*/workspace/*")) / 1e6
    total = sum(measured.seconds)
    return line(
        name if size in (RELEASE, BASE) else f"10 × {name}",
        *(size.units, size.files, f"{megabytes:.0f}", size.questions),
        *(f"{seconds:.1f} s" for seconds in [*measured.seconds, total]),
        f"{total / sum(base.seconds):.1f}" if base else "",
        f"{measured.peak_bytes / 1e9:.2f} GB",
        f"{measured.answered_right:.0%}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="CORPUS", help=f"of {', '.join(SIZES)}; default: all")
    names = parser.parse_args().names or list(SIZES)
    if unknown := set(names) - set(SIZES):
        parser.error(f"no such corpus: {', '.join(sorted(unknown))}")

    print(machine(), end="\n\n")
    heading = ("corpus", "units", "files", "MB", "questions", *STEPS, "in all", "× base", "memory", "right")
    print(line(*heading), line(*["---"] * len(heading)), sep="\n")
    runs: dict[str, Run] = {}
    for name in (name for name in SIZES if name in names):
        folder = corpus(SIZES[name])
        runs[name] = run(folder)
        print(row(name, folder, runs[name], runs.get("base")), flush=True)


if __name__ == "__main__":
    main()
