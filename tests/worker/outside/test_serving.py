"""An outside Worker goes through each command as our own does."""

import json
import re
from dataclasses import asdict

import pytest

from tests.support.depot import CRATES, builder_flags, import_depot, write_depot
from tests.support.needs import need_sandbox
from tests.support.outside import ASK_MODEL, FINDER, calls_of, predictions
from tests.support.scripted import ScriptedServer, answer, by_turn, call, fault, say
from tests.support.wheels import serving_index, write_wheel
from wsb import Harness, open_surface
from wsb.options.commands import ServeOptions
from wsb.run.context import Context
from wsb.run.serve import WorkerRunner
from wsb.store.paths import Store

# It makes the calls of `careless`, and names the same files: one shown, one in the notes, and one unseen.
LEAN = """
def answer(question, tools):
    tools.first_look(question.text)
    tools.lean().call("search", query='"N-100"')
    return {"answer": 412, "files": ["north.md", "returns.txt", "south.md"]}
"""
careless = by_turn(call("search", query='"N-100"'), answer(412, "north.md", "returns.txt", "south.md"))

TALKER = f"""{ASK_MODEL}
def answer(question, tools):
    found = tools.call("find", text=question.id)
    return {{"answer": ask(question.text), "files": found.sources, "tokens": 1, "fallback": True}}
"""


def weigher(request):
    weight = next(weight for crate, (weight, _) in CRATES.items() if crate in request.text)
    return say(str(weight), usage=(780, 20))


@pytest.fixture
def server(wsb):
    with ScriptedServer(weigher) as server:
        wsb.environment |= server.environment
        yield server


def test_the_same_calls_as_ours_earn_the_same_evidence(wsb, serve, write, server):
    server.script = careless
    ours = serve("--model", "scripted").result
    theirs = serve("--worker", write("lean.py", LEAN)).result

    assert 0 < theirs["micro"]["evidence"] == ours["micro"]["evidence"] < 1
    by_ours, by_theirs = predictions(wsb, "lines:model"), predictions(wsb, "lines:outside")
    for question, own in by_ours.items():
        assert (by_theirs[question].cited, calls_of(by_theirs[question])) == (own.cited, calls_of(own))
    assert by_theirs["N-100"].cited[:2] == ("north.md", "notes/returns.txt")
    assert theirs["fingerprint"] != ours["fingerprint"]


def test_with_no_model_it_is_scored_charged_reported_and_published(wsb, serve, write):
    result = serve("--worker", f"{write('finder.py', FINDER)}:answer").result

    assert (result["worker"], result["worker_label"], result["model"]) == ("function", "outside/finder", None)
    assert (result["micro"]["answer"], result["micro"]["evidence"], result["isolated"]) == (1, 1, False)
    assert 0.9 < result["micro"]["efficiency"] < 1
    assert result["costs"]["worker_usage"]["estimated"]
    assert min(result["token_split"][part] for part in ("notes", "results", "rest")) > 0
    given = predictions(wsb)["N-100"]
    assert given.usage.tokens == sum(step.usage.tokens for step in given.trace)
    report = wsb("report", "--html", "report.html").stdout
    assert all(note in report for note in ("Outside Worker", "has no model", "the Worker ran outside a"))

    wsb("export", "lines", "lines.json", "--with-gold", "--with-traces")
    assert wsb("verify", "--bundle", "lines.json", "--json").result["micro"] == result["micro"]
    ((row,),) = wsb("leaderboard", "lines.json", "--json").json["boards"]
    assert {"outside Worker", "Worker not isolated", "not isolated"} <= set(row["marks"])


def test_with_a_model_the_hosts_count_is_the_record(wsb, serve, write, server):
    flags = "--worker", write("talker.py", TALKER), "--model", "scripted", "--price", "1/5", "--steps", 2
    estimate = serve(*flags, "--dry-run").json["dry_run"]
    result = serve(*flags).result

    assert (estimate["most_calls"], estimate["most_tokens"]) == (3 * 4 * 2, 3 * 4 * 64_000)
    assert result["token_split"] is None
    assert result["micro"] == pytest.approx({"answer": 1, "evidence": 1, "efficiency": 0.8, "utility": 0.98})
    assert result["costs"]["question"]["money"] == pytest.approx((780 + 5 * 20) / 1e6)
    assert (result["worker_label"], result["fallback_rate"]) == ("outside/talker/scripted", 0)
    assert [(step.tool, step.usage.tokens) for step in predictions(wsb)["S-300"].trace] == [
        ("find", 0),
        (None, 800),
    ]
    assert serve(*flags).result["micro"] == result["micro"]
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--worker", "modle"], "There is no Worker 'modle'. Did you mean model?"),
        (["--worker", "agent:latest"], "or --worker-image REF"),
        (["--worker", "absent.py:answer"], "The Worker's file absent.py cannot be read"),
        (["--worker", "finder.py:solve"], "Define `def solve(question, tools)`"),
        (["--worker", "broken.py"], "The Worker's file broken.py is not valid Python"),
        (["--worker", "finder.py", "--worker-image", "agent"], "Give one Worker"),
        (["--worker-image", "agent", "--sandbox", "process"], "An image runs only in Docker"),
        (["--worker-image", "agent.tar"], "There is no archive agent.tar"),
        (["--worker", "finder.py", "--temperature", "0"], "--temperature is for wsb's own Workers"),
        (["--worker", "finder.py", "--workflow", "single"], "--workflow is for wsb's own Workers"),
        (["--worker", "finder.py", "--worker-memory", "lots"], "--worker-memory takes a size"),
        (["--worker-seconds", "5"], "--worker-seconds is for your own Worker"),
    ],
)
def test_a_mistake_is_named_before_anything_is_built(wsb, write, flags, message):
    write("finder.py", FINDER)
    write("broken.py", "def answer(")

    assert message in wsb("run", "demo", *flags, code=2).stderr
    assert not (wsb.home / "runs").exists()


def test_it_is_known_by_its_code_and_limits_and_not_by_its_name(tmp_path, write):
    def identity(name="a/mine.py", source=FINDER, helper="X = 1", **options):
        path = write(name, f"import helper\n{source}")
        write(path.with_name("helper.py"), helper)
        runner = WorkerRunner(Context(Store.open(tmp_path / "store")), ServeOptions(worker=path, **options))
        return runner.key, runner.worker.spec.fingerprint(())

    changes = [{"source": FINDER + "#"}, {"helper": "X = 2"}, {"fallback": "deny"}, {"max_tokens": 9}]
    changes += [{"worker_calls": 0}, {"worker_seconds": 9}, {"worker_memory": "1GB"}, {"python": True}]
    keys, fingerprints = zip(identity(), *(identity(**change) for change in changes), strict=True)

    assert len(set(keys)) == len(set(fingerprints)) == len(changes) + 1
    assert identity("b/other.py", worker_memory=2 * 10**9, worker_seconds=300) == identity()


def test_ask_and_the_tools_are_as_on_open_surface(wsb, serve, write):
    calls = [
        ("search", {"query": "crate", "k": 2}),
        ("read", {"file": "north.md"}),
        ("sql", {}),
        ("read", {}),
    ]
    source = f"""
import dataclasses, os, threading

async def answer(question, tools):
    threading.Thread(target=threading.Event().wait).start()
    results = [repr(tools.call(name, **arguments)) for name, arguments in {calls}]
    unsent = tools.call("find", text=object()).error
    listed = list(map(dataclasses.asdict, tools.tools))
    return {{"answer": [results, listed, tools.notes, unsent, "OPENAI_BASE_URL" in os.environ]}}
"""
    harness = Harness(wsb.home, sandbox="process")
    given = harness.ask("depot", "What?", worker=write("mine.py", source))

    (artifacts,) = wsb.home.glob("runs/lines/builds/depot/*/artifacts")
    (workspace,) = wsb.home.glob("workspaces/*")
    with open_surface(artifacts, workspace=workspace) as surface:
        results = [repr(surface.call(name, **arguments)) for name, arguments in calls]
        assert given.answer == [results, list(map(asdict, surface.tools)), surface.notes, True, False]
        assert "notes/returns.txt" in surface.notes


def test_scores_that_a_later_worker_of_the_same_name_hides_are_listed(wsb, serve, write):
    first = serve("--worker", write("a/mine.py", FINDER)).result
    second = serve("--worker", write("b/mine.py", FINDER.replace("int(weight)", "0"))).result

    report = wsb("report", "--markdown", "report.md", "--json").json
    (note,) = report["left_out"]
    selector = re.search(r"`wsb report --run (\S+)`", note)[1]

    assert [each["fingerprint"] for each in report["results"]] == [second["fingerprint"]]
    assert selector in (wsb.folder / "report.md").read_text()
    assert selector in wsb("export", "lines", "lines.json").stderr
    assert wsb("report", "--run", selector, "--json").result["fingerprint"] == first["fingerprint"]
    assert "left_out" not in wsb("report", "--run", selector, "--run", "lines", "--json").json
    assert f"Won by lines (Worker {first['fingerprint'][:12]})" in wsb("compare", selector, "lines").stdout


@pytest.mark.slow
def test_a_unit_keeps_its_result_when_a_later_version_serves_only_another(wsb, serve, write):
    first = serve("--worker", write("mine.py", FINDER)).result
    import_depot(wsb, "annex")
    wsb("build", "annex", "--run", "lines", "--sandbox", "process")
    serve("annex", "--worker", write("mine.py", FINDER + "# The second version.\n"))

    assert wsb("report", "depot", "--json").result["fingerprint"] == first["fingerprint"]


@pytest.mark.slow
def test_no_split_is_shown_when_only_some_answers_have_one(wsb, serve, write, server):
    sometimes = TALKER.replace("ask(question.text)", "58 if question.id == 'S-300' else ask(question.text)")
    result = serve("--worker", write("talker.py", sometimes), "--model", "scripted").result

    assert [name for name, each in predictions(wsb).items() if each.token_split] == ["S-300"]
    assert result["token_split"] is None
    assert "question, replies" not in wsb("report").stdout


@pytest.mark.slow
def test_a_worker_that_is_killed_spends_no_more_than_a_dry_run_states(serve, write, server):
    server.script = say("ok", usage=(100, 20))
    source = f"{ASK_MODEL}\ndef answer(*_):\n    ask(os.urandom(8).hex())\n    os.kill(os.getpid(), 9)"
    flags = "--worker", write("mine.py", source), "--model", "scripted", "--steps", 1

    estimate = serve(*flags, "--dry-run").json["dry_run"]
    serve(*flags, code=1)

    assert len(server.requests) == estimate["most_calls"]


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["bubblewrap", "docker"])
def test_it_can_read_the_weights_that_its_header_names_and_no_others(wsb, serve, write, tmp_path, sandbox):
    for name in ("owner--one", "owner--two"):
        write(f"models/{name}/config.json", name)
    source = """# /// script
# [tool.wsb]
# weights = ["owner/one"]
# ///
import os, pathlib

def answer(question, tools):
    files = pathlib.Path(os.environ["WSB_MODELS"]).glob("*/*")
    return {"answer": [[file.read_text(), os.access(file, os.W_OK)] for file in files]}
"""
    env = {"WSB_MODELS": str(tmp_path / "models")}
    serve("--worker", write("mine.py", source), env=env, sandbox=need_sandbox(sandbox))

    assert predictions(wsb)["N-100"].answer == [["owner--one", False]]


@pytest.mark.slow
def test_each_trial_is_a_sample_of_its_own(serve, write, server):
    server.script = [say("0")] * 4 + [weigher]
    flags = "--worker", write("talker.py", TALKER), "--model", "scripted", "--concurrency", 1

    first, second = serve(*flags, "--trials", 2).result["spread"]["utilities"]

    assert (len(server.requests), first < second) == (8, True)


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["outage", "cost"])
def test_a_fault_or_the_cost_limit_is_no_score_and_the_run_resumes(wsb, serve, write, server, stop):
    swallows = TALKER.replace("ask(question.text)", "tried(question.text)") + (
        "def tried(text):\n    try:\n        return ask(text)\n    except OSError:\n        return 'wrong'\n"
    )
    flags = "--worker", write("talker.py", swallows), "--model", "scripted", "--concurrency", 1
    if stop == "outage":
        server.script = [weigher, weigher, fault(401)]
    limit = ["--price", "1000/1", "--max-cost", "1.5"] if stop == "cost" else []

    stopped = serve(*flags, *limit, code=1).result
    server.script, server.requests = weigher, []
    resumed = serve(*flags).result

    assert (stopped["complete"], stopped["micro"]["utility"]) == (False, None)
    assert (resumed["micro"]["answer"], resumed["worker_failures"], len(server.requests)) == (1, {}, 2)


@pytest.mark.slow
def test_a_slow_model_does_not_use_up_its_time(serve, write, server):
    server.delay = 6
    flags = "--worker", write("talker.py", TALKER), "--model", "scripted", "--worker-seconds", 5

    assert serve(*flags).result["micro"]["answer"] == 1


@pytest.mark.slow
def test_retry_finds_the_worker_again_and_refuses_other_code(wsb, serve, write, server):
    worker = write("here/talker.py", TALKER)
    source = TALKER.replace("ask(question.text)", "int(ask(question.text))")
    worker.write_text(source)
    server.script = lambda request: "heavy" if "S-300" in request.text else weigher(request)
    first = serve("--worker", worker, "--model", "scripted", "--worker-calls", 7, "--steps", 3).result
    server.script = weigher

    worker.write_text(TALKER)
    assert "Its code has changed" in wsb("retry", "--sandbox", "process", code=1).stderr
    worker.unlink()
    assert "no longer where it was" in wsb("retry", "--sandbox", "process", code=1).stderr
    retried = wsb("retry", "--sandbox", "process", "--worker", write("moved.py", source), "--json").json

    assert (first["micro"]["answer"], [each["question"] for each in retried["answers"]]) == (0.75, ["S-300"])
    assert retried["results"][0]["micro"]["answer"] == 1
    assert retried["results"][0]["fingerprint"] == first["fingerprint"]


@pytest.mark.slow
def test_runs_compare_and_rank_only_under_the_same_worker(wsb, serve, write):
    finder = write("finder.py", FINDER)
    wsb("build", "depot", *builder_flags(wsb, name="plain"))
    serve("--worker", finder)
    assert "The Workers differ" not in wsb("compare", "lines", "plain").stdout
    assert wsb("score", "--json").json["results"][0]["micro"]["answer"] == 1
    assert "97" in wsb("ask", "depot", "crate N-200 weigh", "--run", "best", "--worker", finder).stdout
    for run in ("lines", "plain"):
        wsb("export", run, f"{run}.json")
    finder.write_text(FINDER + "# The second version.\n")
    serve("--worker", finder, "--run", "plain")
    wsb("export", "plain", "later.json")

    assert "The Workers differ" in wsb("compare", "lines", "plain").stdout
    boards = wsb("leaderboard", "lines.json", "plain.json", "later.json", "--json").json["boards"]
    assert [{row["bundle"] for row in board} for board in boards] == [
        {"lines.json", "plain.json"},
        {"later.json"},
    ]


@pytest.mark.slow
def test_after_an_update_the_report_says_how_to_serve_it_again(wsb, write):
    folder, questions = write_depot(wsb.folder)
    wsb("import", "folder", folder, "--name", "depot", "--questions", questions)
    flags = "--worker", write("finder.py", FINDER), "--sandbox", "process"
    wsb("run", "depot", *builder_flags(wsb), *flags)
    (folder / "south.md").write_text("Crate S-300 weighs 59 kg.\n")
    wsb("update", "depot", "--sandbox", "process")

    assert "--worker PATH.py:FUNCTION" in " ".join(wsb("report").stdout.split())
    assert wsb("serve", "--frozen", *flags, "--json").result["micro"]["answer"] == 0.75


@pytest.mark.slow
def test_a_builders_own_tools_are_served_too(wsb, serve, write):
    builder = """
import wsb

def weigh(crate: str) -> list[dict]:
    "Weigh a crate."
    return [{"text": "412", "file": "north.md"}]

def tools(out):
    return [weigh]

def build(workspace, out, unit):
    wsb.add_tools(out, tools)
"""
    worker = """
def answer(question, tools):
    assert "weigh" in [tool.name for tool in tools.tools]
    result = tools.call("weigh", crate=question.id)
    return {"answer": 412 if "412" in result.text else None, "files": result.sources}
"""
    wsb("build", "depot", *builder_flags(wsb, builder, name="scales"))

    result = serve("--worker", write("mine.py", worker), "--run", "scales").result

    assert (result["own_tools"], result["micro"]["answer"], result["micro"]["evidence"]) == (True, 0.25, 0.5)


@pytest.mark.slow
def test_it_has_its_own_packages_and_the_files_beside_it(wsb, serve, write, tmp_path):
    write_wheel(tmp_path / "index", "tiny", "1.5")
    write("agent/helper.py", "WORD = 'beside'")
    source = """# /// script
# dependencies = ["tiny"]
# ///
from importlib.util import find_spec
import helper, tiny

def answer(question, tools):
    return {"answer": [tiny.VERSION, helper.WORD, bool(find_spec("duckdb")), tools.call("read").error]}
"""
    with serving_index(tmp_path / "index") as (url, _):
        env = {"UV_DEFAULT_INDEX": url, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        serve("--worker", write("agent/mine.py", source), env=env, sandbox="auto")

    assert predictions(wsb)["N-100"].answer == ["1.5", "beside", False, False]
    (serving,) = wsb.home.glob("runs/lines/workers/*.json")
    assert "tiny==1.5" in json.loads(serving.read_text())["worker"]["requirements"]
