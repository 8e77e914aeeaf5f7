"""`wsb experiment`, against a scripted clerk whose skill depends on the words of its workflow."""

import json
import re
import threading
from types import SimpleNamespace

import pytest

from tests.support.browser import chromium, visit
from tests.support.cli import Wsb
from tests.support.dab import expecting, write_harbour, write_query
from tests.support.depot import builder_flags, clerk, crate_of, import_depot
from tests.support.needs import need_sandbox
from tests.support.scripted import ScriptedServer, answer, call, fault, say
from wsb.experiment.records import Experiment
from wsb.experiment.wording import notes
from wsb.protocol.replies import Replies

GOOD = "Copy the figure from the line."
USELESS = "Be calm <script>alert(1)</script>."
LUCKY = "Mind the returns."
HARMFUL = "Skip the tools."
HARD_CRATES = ("S-300", "R-400")


def workspace_of(request):
    found = re.search(r"Workspace: (\S+)", request.text)
    return found and found[1]


def moody_clerk(request):
    """It misreads two crates in four, unless it is told how. One line helps with one crate alone."""
    told = request.messages[0]["content"]
    if HARMFUL in told:
        return answer(1)
    is_lucky = LUCKY in told and (workspace_of(request), crate_of(request)) == ("depot1", "R-400")
    if request.turn and crate_of(request) in HARD_CRATES and not (GOOD in told or is_lucky):
        return answer(7)
    return clerk(request)


def depots(folder, count):
    wsb = Wsb(folder)
    for number in range(1, count + 1):
        import_depot(wsb, f"depot{number}")
    return wsb


def command(wsb, *flags, **added):
    """With a hypothesis for each keyword, which adds its text to the stage `analyze`."""
    entries = [{"name": name, "stage": "analyze", "add": text} for name, text in added.items()]
    (wsb.folder / "ideas.json").write_text(json.dumps(entries))
    hypotheses = ["--hypothesis", "ideas.json"] if added else []
    return [
        "experiment",
        "depot*",
        "--workflow",
        "single",
        "--model",
        "m",
        *builder_flags(wsb),
        *hypotheses,
        *flags,
    ]


def fates(done):
    return {attempt["name"]: attempt["fate"] for attempt in done.json["experiment"]["attempts"]}


def told(server, words):
    return [request for request in server.requests if words in request.messages[0]["content"]]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    wsb = depots(tmp_path_factory.mktemp("experiment"), 5)
    flags = command(wsb, harmful=HARMFUL, useless=USELESS, lucky=LUCKY, good=GOOD, leaky="Just say 412.")
    with ScriptedServer(moody_clerk) as server:
        done = wsb(*flags, "--json", "--html", "r.html", "--markdown", "r.md", env=server.environment)
        requests = list(server.requests)
        yield SimpleNamespace(
            wsb=wsb, flags=flags, server=server, requests=requests, done=done, record=done.json["experiment"]
        )


def test_only_the_good_hypothesis_is_kept(finished):
    assert fates(finished.done) == {
        "harmful": "stopped",
        "useless": "stopped",
        "lucky": "discarded",
        "good": "kept",
        "leaky": "refused",
    }
    gain = finished.record["attempts"][3]["gain"]
    assert (gain["before"], gain["after"], len(gain["won"]), gain["lost"]) == (0.5, 1, 8, [])


def test_the_smoke_gate_takes_under_a_fifth_of_the_calls_of_a_full_run(finished):
    full_run = finished.record["baseline"]["usage"]["calls"]
    assert full_run == 16 * 5 * 2
    harmful, useless = finished.record["attempts"][:2]
    assert "broke a canary" in harmful["reason"]
    assert "no effect" in useless["reason"]
    for attempt, words in ((harmful, HARMFUL), (useless, USELESS)):
        assert 0 < len(told(finished.server, words)) == attempt["usage"]["calls"] < full_run / 5


def test_the_answers_of_the_smoke_gate_count_towards_the_full_run(finished):
    assert len(told(finished.server, LUCKY)) == finished.record["baseline"]["usage"]["calls"]


def test_held_out_units_are_asked_about_only_at_the_end_and_by_two_workflows(finished):
    (unit,) = finished.record["held_out_units"]
    held_out = [workspace_of(request) == unit for request in finished.requests]
    assert held_out == sorted(held_out)
    assert sum(held_out) == 2 * 4 * 5 * 2
    assert "50.0 to 100.0" in finished.done.json["conclusion"]
    assert "Too few to tell" in finished.done.json["conclusion"]


def test_a_model_that_changed_between_full_runs_is_flagged(finished):
    record = Experiment.model_validate(finished.record)
    swapped = record.but(baseline=record.baseline.but(replies=Replies(models={"other": 80})))

    assert "which its server named m." in " ".join(notes(record))
    assert "A gain may be the model's" in " ".join(notes(swapped))


def test_misses_are_classed(finished):
    assert finished.record["baseline"]["failures"] == {"wrong_answer": 8 * 5}


def test_a_leak_is_never_sent_nor_stored(finished):
    assert not told(finished.server, "Just say")
    assert "+Just say [gold]." in finished.record["attempts"][4]["diff"]
    assert "say 412" not in finished.done.stdout + (finished.wsb.folder / "r.md").read_text()


def test_a_rerun_asks_nothing_and_shows_each_diff_and_fate(finished):
    before = len(finished.server.requests)
    shown = finished.wsb(*finished.flags, env=finished.server.environment).stdout
    assert len(finished.server.requests) == before
    for report in (shown, (finished.wsb.folder / "r.md").read_text()):
        assert "harmful: stopped at the smoke gate" in report
        assert "good: kept" in report
        assert f"+{GOOD}" in report
    assert f"--workflow {finished.done.json['files']['workflow']}" in shown


def test_the_final_workflow_can_be_run_and_is_the_only_run_reported(finished):
    wsb, final = finished.wsb, finished.done.json["files"]["workflow"]
    assert "Nothing is frozen" in wsb("report", code=2).stderr
    flags = ["--model", "m", "--workflow", final, *builder_flags(wsb)]
    wsb("run", "depot1", *flags, env=finished.server.environment)
    result = wsb("report", "--json").result
    assert (result["run"], result["micro"]["answer"]) == ("lines", 1)


def test_the_page_shows_a_diff_as_text(finished):
    with chromium() as browser, visit(browser, finished.wsb.folder / "r.html", width=400) as seen:
        assert f"+{USELESS}" in seen.page.locator(".diff ins").all_inner_texts()
        assert seen.page.locator(".mark.kept").count() == 1
        assert not seen.faults
        assert not seen.overflows


def test_an_outage_or_a_kill_decides_nothing_and_the_same_command_resumes(tmp_path):
    wsb = depots(tmp_path, 3)
    flags = command(wsb, "--trials", 1, "--hold-out", 0, "--concurrency", 1, "--json", good=GOOD)
    reached, killed = threading.Event(), threading.Event()

    def down_for_the_change(request):
        return fault(503) if GOOD in request.text else moody_clerk(request)

    def hangs_in_the_full_run(request):
        if len(told(server, GOOD)) == 12:
            reached.set()
            killed.wait(600)
        return moody_clerk(request)

    with ScriptedServer(down_for_the_change) as server:
        record = wsb(*flags, env=server.environment, code=1).json["experiment"]
        assert (record["complete"], record["attempts"], record["waiting"]) == (False, [], ["good"])
        assert "503" in record["problem"]

        server.requests.clear()
        server.script = hangs_in_the_full_run
        with wsb.start(*flags, env=server.environment) as process:
            assert reached.wait(600)
            process.kill()
        killed.set()
        done = wsb(*flags, env=server.environment)

    assert fates(done) == {"good": "kept"}
    assert "Nothing was held out" in done.json["conclusion"]
    assert len(server.requests) == 12 * 2 + 1  # only the call that was under way is made twice


def test_the_cost_limit_stops_it_as_incomplete(tmp_path):
    wsb = depots(tmp_path, 1)
    with ScriptedServer(moody_clerk) as server:
        flags = command(wsb, "--price", "1/1", "--max-cost", 0.015, good=GOOD)
        shown = wsb(*flags, env=server.environment, code=1).stdout
    assert 0 < len(server.requests) < 4 * 5 * 2
    assert "Incomplete: The next model call could pass the cost limit" in shown
    assert "Too few units to hold any out" in shown


def test_the_model_proposes_without_seeing_gold_or_held_out_units(tmp_path):
    wsb = depots(tmp_path, 4)
    proposals = [
        "I have no idea.",
        json.dumps({"name": "cheat", "stage": "analyze", "add": "Crates weigh 412 kg."}),
        "Try this: "
        + json.dumps({"name": "copy", "targets": "wrong_answer", "stage": "analyze", "add": GOOD}),
    ]
    asked = []

    def script(request):
        if request.tools:
            return moody_clerk(request)
        asked.append(request.text)
        return say(proposals[len(asked) - 1])

    with ScriptedServer(script) as server:
        done = wsb(*command(wsb, "--rounds", 5, "--trials", 1, "--json"), env=server.environment)

    assert fates(done) == {"unreadable": "refused", "cheat": "refused", "copy": "kept"}
    assert len(asked) == 3  # then nothing is missed
    assert "What does crate S-300 weigh?" in asked[0]
    assert "analyze called find" in asked[0] and "Answer given: 7" in asked[0]
    assert re.search(r"got: (.*\n    )*.*S-300.*\[hidden\]", asked[0])
    assert "It contains a gold answer" in asked[2]
    (held_out,) = done.json["experiment"]["held_out_units"]
    assert not re.search(rf"\b(412|97|58|13|{held_out})\b", "\n".join(asked))


def test_the_model_can_add_a_stage_and_is_told_why_a_change_was_refused(tmp_path):
    wsb = depots(tmp_path, 3)
    stage = {"stage": "recheck", "after": "analyze", "add": GOOD}
    proposals = [{"name": "idle", **stage}, {"name": "again", "set": {"outputs": ["answers.json"]}, **stage}]
    asked = []

    def script(request):
        if request.tools:
            return moody_clerk(request)
        asked.append(request.text)
        return say(json.dumps(proposals[len(asked) - 1]))

    with ScriptedServer(script) as server:
        flags = command(wsb, "--rounds", 2, "--trials", 1, "--hold-out", 0, "--json")
        done = wsb(*flags, env=server.environment)

    assert fates(done) == {"idle": "refused", "again": "kept"}
    assert "recheck hands nothing on" in asked[1] and "+### `recheck`" in asked[1]
    assert "No change can be kept" not in done.stderr
    stages = wsb("workflow", "check", done.json["files"]["workflow"], "--json").json["stages"]
    assert [each["name"] for each in stages] == ["analyze", "recheck"]


@pytest.mark.parametrize("flags", [["--dry-run"], ["--price", "1/1", "--max-cost", 1e-6]])
def test_too_few_questions_are_warned_of_before_any_call(tmp_path, flags):
    wsb = depots(tmp_path, 2)
    with ScriptedServer(moody_clerk) as server:
        done = wsb(*command(wsb, *flags, good=GOOD), env=server.environment, code=int(len(flags) > 1))
    assert "it must win 6 questions, and the loop has 4. Add units, or lower --hold-out." in done.stderr
    assert not server.requests


def test_only_a_change_to_the_model_stage_is_built_anew(tmp_path):
    wsb = depots(tmp_path, 1)
    (tmp_path / "ideas.yaml").write_text(
        "- {name: analyst, stage: analyze, add: Be calm.}\n- {name: modeler, stage: model, add: Be brief.}\n"
    )

    def script(request):
        if "write" in request.tools:
            return call("write", context="One line for each crate.")
        return call("verdict", verdict="PASSED") if "verdict" in request.tools else answer(412)

    flags = ["--hypothesis", "ideas.yaml", "--trials", 1, "--sandbox", "process", "--json"]
    with ScriptedServer(script) as server:
        flags += ["--model", "m", "--builder-option", "embedder=none"]
        done = wsb("experiment", "depot1", *flags, env=server.environment)

    assert ["Be brief." in request.text for request in server.requests if "write" in request.tools] == [
        False,
        True,
    ]
    assert "modeler needs new builds, so it cannot be kept" in done.stderr.partition("Measuring")[0]
    assert fates(done) == {"analyst": "stopped", "modeler": "stopped"}
    assert done.json["experiment"]["baseline"]["failures"] == dict.fromkeys(
        ("not_retrieved", "no_lookup", "passed_review"), 3
    )


def test_a_baseline_that_cannot_be_built_is_no_evidence(tmp_path):
    wsb = depots(tmp_path, 1)
    flags = command(wsb, "--json", good=GOOD)
    builder_flags(wsb, "def build(workspace, out, unit):\n    raise SystemExit(3)\n")
    with ScriptedServer(moody_clerk) as server:
        record = wsb(*flags, env=server.environment, code=1).json["experiment"]
    assert "The baseline could not be built on depot1" in record["problem"]
    assert not server.requests


def test_a_dry_run_of_the_example_calls_no_model(tmp_path, pytestconfig):
    example = pytestconfig.rootpath / "examples" / "experiment"
    with ScriptedServer() as server:
        flags = ["--workflow", "single", "--model", "m", "--hypothesis", example, "--dry-run"]
        done = Wsb(tmp_path)("experiment", "demo", *flags, env=server.environment)
    assert done.stderr.count("can be tried") == 4
    assert "2 builds and 100 questions" in done.stdout
    assert not server.requests


@pytest.mark.parametrize(
    ("flags", "message"), [(["--rounds", 1], "needs --model"), (["--model", "m"], "nothing to try")]
)
def test_what_is_missing_is_named(tmp_path, flags, message):
    assert message in Wsb(tmp_path)("experiment", "demo", *flags, code=2).stderr


def test_on_dab_the_validators_decide_the_smoke_gate(tmp_path):
    need_sandbox("bubblewrap")
    wsb = Wsb(tmp_path)
    write_query(write_harbour(tmp_path / "dab"), 2, expecting("Alba"), "Which ship is longest?", "Alba")
    wsb("import", "dab", "dab")
    (tmp_path / "idea.yaml").write_text(f"name: harmful\nadd: {HARMFUL}\n")

    # Only a validator accepts this sentence.
    def script(request):
        return answer("Porto" if HARMFUL in request.text else "I think that it is Gdańsk")

    flags = ["--workflow", "single", "--model", "m", "--hypothesis", "idea.yaml", "--trials", 1, "--json"]
    with ScriptedServer(script) as server:
        flags += ["--builder", "raw", "--sandbox", "bubblewrap"]
        record = wsb("experiment", "dab_*", *flags, env=server.environment).json["experiment"]

    assert (record["measure"], record["baseline"]["score"]) == ("pass_at_1", 0.5)
    assert "broke a canary" in record["attempts"][0]["reason"]
