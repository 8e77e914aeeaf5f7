"""A job that the host ends is run again. It scores 0 only by its own doing, which it cannot disguise."""

from itertools import count

import pytest

from tests.support import killing
from tests.support.depot import BUILDER, builder_flags, import_depot
from tests.support.killing import killing_descendants
from tests.support.needs import need_sandbox
from wsb.protocol.builds import BuildBudget
from wsb.protocol.errors import HostError
from wsb.protocol.host_faults import HOST_TRIES
from wsb.protocol.questions import Gold
from wsb.sandbox import base
from wsb.sandbox.process import ProcessSandbox
from wsb.sandbox.script import run_script
from wsb.scoring.validators import validate

# Under the `process` sandbox, a job can count its tries in a file of the test's.
DIES = """
import os, pathlib
def die(times, pid=0):
    tries = pathlib.Path({tries!r})
    tries.write_text(tries.read_text() + "x")
    if len(tries.read_text()) <= times:
        os.kill(pid or os.getpid(), 9)
"""
SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    if request["method"] == {method!r}:
        die({times})
    search = {{"name": "search", "inputSchema": {{"properties": {{"query": {{"type": "string"}}}}}}}}
    result = {{"tools": [search], "content": [{{"type": "text", "text": "412"}}]}}
    if "id" in request:
        print(json.dumps({{"id": request["id"], "result": result}}), flush=True)
"""
LEAVES_A_SERVER = """
def build(workspace, out, unit):
    (out / "server.py").write_text({!r})
    (out / "surface.json").write_text('[{{"kind": "mcp", "path": "server.py"}}]')
"""
RETRIEVAL = ["--worker", "retrieval", "--json"]


@pytest.fixture
def tries(write):
    return write("tries", "")


@pytest.fixture
def dies(tries):
    return DIES.format(tries=str(tries))


@pytest.fixture
def oom_killer(monkeypatch):
    """Set `is_at_work` to have the kernel's count of its kills rise during each job."""

    def counted():
        return next(kills) if counted.is_at_work else 0

    kills, counted.is_at_work = count(), False
    monkeypatch.setattr(base, "oom_kills", counted)
    monkeypatch.setattr("wsb.sandbox.faults.oom_kills", counted)
    return counted


@pytest.mark.slow
def test_a_killed_builder_starts_afresh(wsb, dies):
    import_depot(wsb)
    source = f"{dies}{BUILDER}    (out / str(os.getpid())).touch()\n    die(1)"

    build = wsb("build", "depot", *builder_flags(wsb, source), "--json").build

    assert len(list((wsb.folder / build["artifacts"]).iterdir())) == 2


def test_a_builder_that_keeps_dying_fails_unless_the_kernel_killed_it(wsb, dies, oom_killer):
    import_depot(wsb)
    flags = [*builder_flags(wsb, f"{dies}{BUILDER}    die(99)"), "--json"]

    oom_killer.is_at_work = True
    stopped = wsb("run", "depot", *flags, code=1)
    oom_killer.is_at_work = False
    failed = wsb("run", "depot", *flags, code=1)

    assert "for lack of memory" in stopped.json["unbuilt"][0]["reason"]
    assert not stopped.result["complete"]
    assert (failed.build["status"], failed.result["complete"]) == ("failed", True)


@pytest.mark.slow
@pytest.mark.parametrize("feint", ["raise SystemExit(75)", "raise SystemExit('bwrap: fork failed')"])
def test_a_job_cannot_talk_its_way_out(feint, oom_killer):
    assert not run_script(ProcessSandbox(), feint, budget=BuildBudget()).outcome.ok


@pytest.mark.slow
def test_a_job_whose_supervisor_is_killed_does_not_write_into_the_next_try(dies, tmp_path):
    source = f"""{dies}
import time
is_first = not pathlib.Path({str(tmp_path / "tries")!r}).read_text()
time.sleep(0.5 * is_first)
die(1, os.getppid())
time.sleep(0.5 if is_first else 1)
pathlib.Path(os.environ["WSB_OUT"], "late" if is_first else "own").touch()
"""
    (out := tmp_path / "out").mkdir()

    assert run_script(ProcessSandbox(), source, budget=BuildBudget(), out=out).outcome.ok
    assert [path.name for path in out.iterdir()] == ["own"]


def test_a_script_that_the_kernel_keeps_killing_gives_no_result(dies, tries, oom_killer):
    oom_killer.is_at_work = True

    with pytest.raises(HostError, match="lack of memory"):
        run_script(ProcessSandbox(), f"{dies}\ndie(99)", budget=BuildBudget())

    assert len(tries.read_text()) == HOST_TRIES


@pytest.mark.slow
def test_a_killed_validator_is_run_again(dies):
    gold = Gold(id="1", answer="", validator=f"{dies}\ndef validate(answer):\n    die(1)\n    return True")

    assert validate(ProcessSandbox(), [(gold, "412")]) == {("1", "412"): True}


def with_a_server(wsb, dies, method, times):
    import_depot(wsb)
    return builder_flags(wsb, LEAVES_A_SERVER.format(dies + SERVER.format(method=method, times=times)))


@pytest.mark.parametrize("method", [pytest.param("initialize", marks=pytest.mark.slow), "tools/call"])
def test_a_killed_server_costs_no_question(wsb, dies, method):
    result = wsb("run", "depot", *with_a_server(wsb, dies, method, 1), *RETRIEVAL).result

    assert (result["complete"], result["broken_answers"]) == (True, 0)


@pytest.mark.slow
def test_a_server_that_keeps_dying_scores_0_unless_the_kernel_killed_it(wsb, dies, oom_killer):
    flags = with_a_server(wsb, dies, "initialize", 99)

    oom_killer.is_at_work = True
    stopped = wsb("run", "depot", *flags, *RETRIEVAL, code=1).result
    oom_killer.is_at_work = False
    failed = wsb("run", "depot", *flags, *RETRIEVAL, code=1).result

    assert not stopped["complete"] and "lack of memory" in stopped["problems"][0]
    assert failed["complete"] and failed["causes"] == {"no_surface": 4}


@pytest.mark.slow
@pytest.mark.parametrize("module", [killing.READER, killing.BUILDER])
@pytest.mark.parametrize("sandbox", ["process", "bubblewrap"])
def test_kills_inside_a_built_in_builder_are_never_frozen(wsb, module, sandbox):
    import_depot(wsb)
    flags = ["--builder", "rag", "--builder-option", "embedder=none", "--sandbox", need_sandbox(sandbox)]

    with killing_descendants(module, times=99):
        stopped = wsb("build", "depot", *flags, "--json", code=1).json
    with killing_descendants(module, times=1) as killed:
        build = wsb("build", "depot", *flags, "--json").build

    assert not stopped["builds"] and "This machine failed" in stopped["unbuilt"][0]["reason"]
    assert killed and not build["unread"]
