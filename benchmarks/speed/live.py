"""A call to a Builder's own tool, beside the official client's call to the same server with no sandbox."""

import json
import statistics
import sys
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.speed.comparison import Comparison
from wsb import Harness
from wsb.options.groups import SandboxName
from wsb.run.chosen_build import choose_build, verified_tools
from wsb.run.context import Context
from wsb.store.paths import Store

CALLS = 500
MOST_SECONDS = 0.005
SANDBOXES: tuple[SandboxName, ...] = ("docker", "bubblewrap")
# The tool does no work, so all of a call's time is the harness's.
BUILDER = """
import wsb

def build(workspace, out, unit):
    wsb.add_tools(out, tools)

def tools(out):
    def search(query: str, k: int = 5):
        return [{"text": f"{n} " + "word " * 200, "file": "handover.md", "page": n + 1} for n in range(k)]
    return [search]
"""


def live(scratch: Path) -> Iterator[Comparison]:
    (scratch / "idle.py").write_text(BUILDER)
    Harness(scratch / "store").build(["demo_freight"], builders=[scratch / "idle.py"])
    store = Store.open(scratch / "store")
    build = choose_build(store, "demo_freight", None)
    theirs = anyio.run(_with_the_official_client, build.folder.artifacts)
    for sandbox in SANDBOXES:
        with (
            verified_tools(Context(store, sandbox), build, "allow") as tools,
            tools.for_question() as toolbox,
        ):
            assert len(toolbox.call("search", query="freight").sources) == 5
            times = timeit.repeat(lambda: toolbox.call("search", query="freight"), repeat=CALLS, number=1)
        ours, slow = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        yield Comparison(
            f"a call to a live tool, in {sandbox}",
            ours,
            "the MCP SDK's client, with no sandbox",
            theirs,
            target=0.5,
            note=f"99 in 100 within {1000 * slow:.1f} ms",
            holds=ours < MOST_SECONDS,
        )


async def _with_the_official_client(artifacts: Path) -> float:
    (server,) = json.loads((artifacts / "surface.json").read_text())["artifacts"]
    arguments = ["-B", *server["command"][1:]]  # bytecode would break the freeze
    times = []
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=artifacts)) as client:
        for _ in range(CALLS):
            started = time.perf_counter()
            await client.call_tool("search", {"query": "freight"})
            times.append(time.perf_counter() - started)
    return statistics.median(times)
