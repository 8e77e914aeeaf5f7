"""Print hit@5 of the `search` tool: the questions whose gold page or file is among its first five hits.

python -m benchmarks.retrieval                       # adaptive, on FinanceBench and KramaBench
python -m benchmarks.retrieval --builder rag --builder-option embedder=none
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.builders import line, wsb
from wsb import open_surface
from wsb.protocol.tools import Source

SETS = ("financebench", "kramabench")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HITS = 5


def is_gold(source: Source, evidence: dict[str, Any]) -> bool:
    """Evidence that names no page is met by any part of its file."""
    file = evidence.get("file") or evidence["source_file"]
    return source.file == file and evidence.get("page") in (None, source.page)


def searches(artifacts: Path, questions: Path) -> Iterator[tuple[bool, float]]:
    """For each question, whether searching for it as it stands found gold, and the seconds that took."""
    with open_surface(artifacts) as surface:
        for question in map(json.loads, questions.read_text(encoding="utf-8").splitlines()):
            started = time.perf_counter()
            sources = surface.call("search", query=question["question"], k=HITS).sources
            seconds = time.perf_counter() - started
            yield any(is_gold(hit, gold) for hit in sources for gold in question["gold_evidence"]), seconds


def measure(folders: list[Path], build_arguments: list[str]) -> tuple[str, str]:
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for folder in folders:
            wsb(home, "import", "folder", folder / "workspace", "--name", folder.name)
            (build,) = wsb(home, "build", folder.name, *build_arguments)["builds"]
            results += searches(Path(build["artifacts"]), folder / "questions.jsonl")
    hits, seconds = zip(*results, strict=True)
    return f"{sum(hits)} of {len(hits)}", f"{1000 * statistics.median(seconds):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", default=SETS, help=f"default: {', '.join(SETS)}")
    parser.add_argument("--builder", action="append", help="default: adaptive")
    parser.add_argument("--builder-option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--data", type=Path, default=DATA, help="holds SET/FOLDER/workspace and its questions"
    )
    arguments = parser.parse_args()
    options = [f"--builder-option={option}" for option in arguments.builder_option]

    heading = ("set", "Builder", f"hit@{HITS}", "median search")
    print(line(*heading), line(*["---"] * len(heading)), sep="\n")
    for name in arguments.sets:
        folders = sorted(path.parent for path in (arguments.data / name).glob("*/questions.jsonl"))
        if not folders:
            parser.error(f"{arguments.data / name} holds no FOLDER/questions.jsonl")
        for builder in arguments.builder or ["adaptive"]:
            print(line(name, builder, *measure(folders, [f"--builder={builder}", *options])), flush=True)


if __name__ == "__main__":
    main()
