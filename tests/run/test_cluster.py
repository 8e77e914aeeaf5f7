import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support.cli import Wsb
from tests.support.depot import BUILDER, CLERK_MARKS, builder_flags, clerk, import_depot
from tests.support.needs import CHECKOUT, need, need_program, need_sandbox
from tests.support.scripted import ScriptedServer

pytestmark = pytest.mark.slow

UNITS = ["one", "two", "three", "four", "five", "six"]

# Starts two nodes, runs the command on them, and kills the second node while one of its tasks is at work.
ON_TWO_NODES = """
import os, subprocess, sys, time
import psutil
from ray.cluster_utils import Cluster
from tests.support.depot import clerk
from tests.support.scripted import ScriptedServer

phase, *command = sys.argv[1:]
with ScriptedServer(clerk, delay=0.3) as server:
    os.environ.update(server.environment)
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
    second = cluster.add_node(num_cpus=1)
    raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
    wsb = subprocess.Popen(command, env=os.environ | {"RAY_ADDRESS": cluster.address}, stdout=subprocess.PIPE)

    def is_at_work(process):
        try:
            if phase == "build":
                return "wsb.builders.entry" in process.cmdline()
            return server.requests and any(link.raddr[1:] == (port,) for link in process.net_connections())
        except psutil.Error:
            return False

    port = int(server.url.split(":")[2].split("/")[0])
    while not any(map(is_at_work, raylet.children(recursive=True))):
        assert wsb.poll() is None, "the second node was never given this kind of work"
        time.sleep(0.02)
    for process in [raylet, *raylet.children()]:
        process.kill()
    sys.stdout.buffer.write(wsb.communicate()[0])
    sys.stdout.flush()
    os._exit(wsb.returncode)
"""


def comparable(result):
    return {
        name: result[name]
        for name in ("questions", "complete", "micro", "macro", "by_workspace", "fingerprint")
    }


def command_for(wsb):
    for unit in UNITS:
        import_depot(wsb, unit)
    slow = BUILDER + "    import time\n    time.sleep(0.5)\n"
    return [
        "run",
        "all",
        *builder_flags(wsb, slow),
        "--model",
        "m",
        "--json",
    ]


@pytest.fixture(scope="module")
def local_result(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("local"))
    with ScriptedServer(clerk) as server:
        return wsb(*command_for(wsb), env=server.environment).result


def on_two_nodes(wsb, phase, arguments):
    need(find_spec("ray"), "the ray extra is not installed")
    need_sandbox("bubblewrap")
    # Ray listens on every interface and looks for cloud services, so it gets loopback alone. Its processes
    # end with the namespace.
    alone = [
        need_program("bwrap"),
        "--dev-bind",
        "/",
        "/",
        "--unshare-net",
        "--unshare-pid",
        "--proc",
        "/proc",
    ]
    command = [sys.executable, "-m", "wsb", *arguments, "--executor", "ray"]
    variables = {
        "HOME": str(wsb.folder),
        "PYTHONPATH": str(CHECKOUT),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    }

    done = subprocess.run(
        [*alone, "--die-with-parent", sys.executable, "-c", ON_TWO_NODES, phase, *command],
        cwd=wsb.folder,
        env=wsb.environment | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )

    assert done.returncode == 0, done.stderr
    (result,) = json.loads(done.stdout)["results"]
    return result


@pytest.mark.parametrize("phase", ["build", "serve"])
def test_a_cluster_that_loses_a_node_scores_as_one_machine_does(wsb, local_result, phase):
    result = on_two_nodes(wsb, phase, command_for(wsb))

    assert comparable(result) == comparable(local_result)
    assert len(wsb("verify", "--json").json["checks"]) == len(UNITS)
    assert [len(ledger.read_text().splitlines()) for ledger in wsb.home.rglob("ledger.jsonl")] == [6] * len(
        UNITS
    )


OWN_FIND = """
import wsb

def build(workspace, out, unit):
    for number, file in enumerate(unit.files):
        (out / str(number)).write_text(f"{file.path}\\n{(workspace / file.path).read_text()}")
    wsb.add_tools(out, tools)

def tools(out):
    texts = dict(path.read_text().split("\\n", 1) for path in out.glob("[0-9]"))
    def find(text: str):
        return [{"text": texts[file], "file": file} for file in texts if text in texts[file]]
    return [find]
"""


def test_servers_run_on_the_nodes_and_resume_when_one_is_lost(wsb):
    for unit in UNITS:
        import_depot(wsb, unit)
    builder = builder_flags(wsb, OWN_FIND, sandbox=need_sandbox("docker"))  # bubblewrap cannot nest

    result = on_two_nodes(wsb, "serve", ["run", "all", *builder, "--model", "m", "--json"])

    assert result["complete"] and result["own_tools"]
    assert result["micro"]["utility"] == pytest.approx(CLERK_MARKS["utility"])
