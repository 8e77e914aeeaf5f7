"""Print each Builder's scores with the offline Worker, through the real `wsb` commands.

python -m benchmarks.builders                  # the WorkSurface development set
python -m benchmarks.builders develop final    # the model-written folders, in both wordings
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.heldout.unpack import WORDINGS, unpack

SETS = ("worksurface", "develop", "final")
BUILDERS = ("raw", "rag", "fixed", "adaptive")
MEASURES = ("answer", "evidence", "efficiency", "utility")
WORKSURFACE = Path(__file__).resolve().parents[2] / "shared" / "data" / "worksurface"


def wsb(home: Path, *arguments: object) -> Any:
    command = [sys.executable, "-m", "wsb", *map(str, arguments), "--home", str(home), "--json"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(f"wsb {arguments[0]} failed:\n{finished.stderr}")
    return json.loads(finished.stdout)


def stores(name: str, data: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    """Import a set, and give a label and a store for each of its wordings."""
    if name == "worksurface":
        wsb(scratch / name, "import", "worksurface", "--workspaces", data, "--tasks", data / "tasks.jsonl")
        yield name, scratch / name
        return
    folders = unpack(name, scratch / f"{name}-files")
    for wording in WORDINGS:
        home = scratch / f"{name}-{wording}"
        for folder in folders:
            options = ("--name", folder.name, "--questions", folder / f"{wording}.jsonl")
            wsb(home, "import", "folder", folder / "workspace", *options)
        yield f"{name}, {wording}", home


def row(label: str, result: dict[str, Any]) -> str:
    scores = [result["micro"][measure] for measure in MEASURES] + [result["fallback_rate"]]
    return line(label, result["builder"], result["questions"], *(f"{score:.3f}" for score in scores))


def line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(SETS)}; default: {SETS[0]}")
    parser.add_argument("--builder", action="append", help=f"default: {', '.join(BUILDERS)}")
    parser.add_argument("--data", type=Path, default=WORKSURFACE, help="the WorkSurface development set")
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - set(SETS):
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    builders = [f"--builder={builder}" for builder in arguments.builder or BUILDERS]

    heading = ("set", "Builder", "questions", *MEASURES, "fallback")
    print(line(*heading), line(*["---"] * len(heading)), sep="\n")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sets or SETS[:1]:
            for label, home in stores(name, arguments.data, Path(scratch)):
                for result in wsb(home, "run", "all", *builders)["results"]:
                    print(row(label, result), flush=True)


if __name__ == "__main__":
    main()
