"""Print what a generated drive of 10,000 mixed files takes to build, keep current and search.

python -m benchmarks.drive
python -m benchmarks.drive --files 1000
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.builders import line
from benchmarks.measure import WSB, Finished, bytes_held, machine, timed, watched, wsb
from benchmarks.scale.drive import QUERIES, drive, edit_three_files
from benchmarks.speed.comparison import duration
from wsb.store.sources import CLOCK_STEP_NS

SEARCHES = 200
HEADING = ("work", "time", "memory", "note")


def measure(generated: Path, scratch: Path) -> Iterator[tuple[str, ...]]:
    home, folder = scratch / "store", shutil.copytree(generated / "files", scratch / "files")
    time.sleep(CLOCK_STEP_NS / 1e9)  # a file that was written just now is read again by the next update
    megabytes = sum(path.stat().st_size for path in folder.rglob("*.*")) / 1e6
    imported = watched(wsb(home, "import", "folder", folder, "--name", "drive"), home)
    yield _row("import", imported, f"{megabytes:.0f} MB")
    built = watched(wsb(home, "build", "drive"), home)
    yield _row("cold build", built)

    idle = statistics.median(timed(wsb(home, "update", "drive")).seconds for _ in range(3))
    yield "update, nothing changed", duration(idle), "", "the median of three"
    edit_three_files(folder)
    updated = watched(wsb(home, "update", "drive"), home)
    speedup = built.seconds / updated.seconds
    yield _row("update, 3 files changed", updated, f"{speedup:.1f} × faster than cold")

    queries = dict(list(json.loads((generated / QUERIES).read_text()).items())[:SEARCHES])
    yield from anyio.run(_searches, home, queries)


def _row(work: str, finished: Finished, note: str = "") -> tuple[str, ...]:
    return work, duration(finished.seconds), f"{finished.peak_bytes / 1e9:.2f} GB", note


async def _searches(home: Path, files_by_query: Mapping[str, str]) -> list[tuple[str, ...]]:
    """Time searches as an assistant makes them: through `wsb mcp`, each with other words."""
    server = StdioServerParameters(command=str(WSB), args=["mcp", "drive", "--home", str(home)])
    times, hits = [], 0
    started = time.perf_counter()
    async with Client(server) as client:
        await client.call_tool("search", {"query": "first search"})
        first = time.perf_counter() - started
        for query, file in files_by_query.items():
            started = time.perf_counter()
            result = await client.call_tool("search", {"query": query})
            times.append(time.perf_counter() - started)
            hits += any(source["file"] == file for source in result.structured_content["sources"])
        memory = f"{bytes_held(home) / 1e9:.2f} GB"
    slow = duration(statistics.quantiles(times, n=20)[-1])
    note = f"19 in 20 within {slow}; the right file shown for {hits} of {len(times)}"
    return [
        ("`wsb mcp`, from its start to a first result", duration(first), "", ""),
        ("a warm `search`", duration(statistics.median(times)), memory, note),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=10_000)
    generated = drive(parser.parse_args().files)
    print(machine(), end="\n\n")
    print(line(*HEADING), line(*["---"] * len(HEADING)), sep="\n")
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(generated, Path(scratch)):
            print(line(*row), flush=True)


if __name__ == "__main__":
    main()
