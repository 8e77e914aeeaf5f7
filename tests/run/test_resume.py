"""Kills, a full disk and a second command: the scores are those of a clean run, and nothing is paid twice."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter

import pytest

from tests.support.depot import CLERK_MARKS, CRATES, builder_flags, clerk, crate_of, import_depot
from tests.support.jobs import processes_with
from tests.support.needs import need_program, need_sandbox
from tests.support.scripted import HANG_UP

# The real command, killed just before or just after the ledger takes a given event.
KILLED_AT_EVENT = """
import os, signal, sys
from wsb.cli.app import main
from wsb.protocol.ledger import Ledger

fatal, moment = sys.argv.pop(1), sys.argv.pop(1)
record = Ledger.record

def record_or_die(self, kind, **data):
    if kind != fatal or moment == "after":
        record(self, kind, **data)
    if kind == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

Ledger.record = record_or_die
main()
"""
STEPS = ["built", "frozen", "released", "answered", "verified", "scored"]
# It waits in a child, whose command line holds a marker.
WAITING = """
import subprocess, sys

def build(workspace, out, unit):
    wait = f"import time; time.sleep({unit.options['wait']})"
    subprocess.run([sys.executable, "-c", wait, "child-" + unit.options["marker"]])
"""


@pytest.fixture
def command(wsb):
    return ["run", "all", *builder_flags(wsb), "--model", "m", "--json"]


def paid_for(server):
    return Counter((crate_of(request), request.turn) for request in server.requests)


def assert_clean(wsb, result):
    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert (result["revision"], result["post_release"]) == (1, False)
    wsb("verify")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_kill_at_each_ledger_step_changes_no_score(wsb, server, command, seed):
    chance = random.Random(seed)
    for step in STEPS:
        moment = chance.choice(["before", "after"])
        killed = subprocess.run(
            [sys.executable, "-c", KILLED_AT_EVENT, step, moment, *command],
            cwd=wsb.folder,
            env=wsb.environment,
        )
        assert killed.returncode == -signal.SIGKILL, (step, moment)

    assert_clean(wsb, wsb(*command).result)
    assert set(paid_for(server).values()) == {1}
    (ledger,) = wsb.home.rglob("ledger.jsonl")
    assert len(ledger.read_text().splitlines()) == len(STEPS)


def test_two_kills_in_mid_question_lose_only_the_calls_in_flight(wsb, server, command):
    fatal_requests, process = {4, 8}, None

    def clerk_or_kill(request):
        if len(server.requests) in fatal_requests:
            process.kill()
            return HANG_UP
        return clerk(request)

    server.script = clerk_or_kill
    for _ in fatal_requests:
        process = wsb.start(*command, "--concurrency", 1)
        process.communicate()
        assert process.returncode == -signal.SIGKILL
    (journal,) = wsb.home.rglob("journal.jsonl")
    journal.write_bytes(journal.read_bytes() + b'{"format": 1, "quest')

    result = wsb(*command).result

    assert_clean(wsb, result)
    assert len(server.requests) == 2 * len(CRATES) + len(fatal_requests)
    assert result["costs"]["question"]["tokens"] == 800


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap", "process"])
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_a_stopped_build_leaves_nothing_running_and_is_not_a_failure(wsb, sandbox, stop):
    import_depot(wsb)
    marker = uuid.uuid4().hex
    flags = [
        *builder_flags(wsb, WAITING, sandbox=need_sandbox(sandbox)),
        "--builder-option",
        f"marker={marker}",
    ]
    process = wsb.start("build", "depot", *flags, "--builder-option", "wait=100")
    wait_until(lambda: processes_with(f"child-{marker}"))

    process.send_signal(stop)
    process.communicate()

    assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    if stop == signal.SIGKILL:
        wait_until(lambda: not processes_with(f"child-{marker}"))
    assert not processes_with(f"child-{marker}")
    assert not list(wsb.home.rglob("build.json"))
    assert wsb("build", "depot", *flags, "--builder-option", "wait=0", "--json").build["status"] == "frozen"
    assert not list(wsb.home.rglob("*.partial"))


def test_two_commands_on_one_store_share_the_work(wsb, server, command):
    import_depot(wsb, "annex")
    server.delay = 0.1
    results = []
    threads = [threading.Thread(target=lambda: results.append(wsb(*command).result)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert results[0] == results[1]
    assert_clean(wsb, results[0])
    assert len(server.requests) == 2 * 2 * len(CRATES)
    assert len(list(wsb.home.rglob("build.json"))) == 2


# Runs the command on a small file system of its own, which gains room after each failure.
ON_A_FULL_DISK = """
import os, random, shutil, subprocess, sys

source, disk, *command = sys.argv[1:]
shutil.copytree(source, disk, dirs_exist_ok=True)
ballast, chance = os.path.join(disk, "ballast"), random.Random(7)
with open(ballast, "wb") as stream:
    stream.write(bytes(shutil.disk_usage(disk).free))
while (done := subprocess.run([*command, "--home", disk], capture_output=True, text=True)).returncode:
    print(done.returncode, done.stderr.strip().splitlines()[-1], file=sys.stderr)
    assert "Traceback" not in done.stderr, done.stderr
    os.truncate(ballast, os.path.getsize(ballast) - 4096 * chance.randint(3, 8))
subprocess.run([*command[:3], "verify", "--home", disk], check=True, stdout=subprocess.DEVNULL)
print(done.stdout)
"""


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(wsb, server, command):
    need_sandbox("bubblewrap")
    disk = wsb.folder / "disk"
    disk.mkdir()
    small_disk = [need_program("bwrap"), "--dev-bind", "/", "/", "--size", str(2**20), "--tmpfs", disk]
    driver = [sys.executable, "-c", ON_A_FULL_DISK, wsb.home, disk, sys.executable, "-m", "wsb"]

    done = subprocess.run(
        [*small_disk, *driver, *command], cwd=wsb.folder, env=wsb.environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    failures = done.stderr.splitlines()
    assert len(failures) >= 3
    assert all(line.startswith("1 ") and "no space left on device" in line.lower() for line in failures), (
        failures
    )
    (result,) = json.loads(done.stdout)["results"]
    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert not result["post_release"]
