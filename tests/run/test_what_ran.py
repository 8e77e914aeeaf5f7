"""Which models replied, what was replayed, and what `--rebuild` asks again."""

import json
import shlex
from dataclasses import replace

import pytest

from tests.support.depot import BUILDER, CLERK_MARKS, builder_flags, clerk, crate_of, import_depot
from tests.support.results import make_result
from tests.support.scripted import fault, say
from wsb.publish.boards import boards_of
from wsb.publish.entries import BoardEntry
from wsb.publish.leaderboard import leaderboard_markdown
from wsb.report.caveats import caveats
from wsb.report.remedies import how_to_catch_up, how_to_judge
from wsb.scoring.summary import summarize

ASKING_BUILDER = f"""{BUILDER}
    import os, urllib.request
    for word in ("first", "second"):
        body = json.dumps({{"messages": [{{"role": "user", "content": word}}]}}).encode()
        reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body))
        (out / f"{{word}}.txt").write_text(str(int(reply["choices"][0]["message"]["content"])))
"""
OUTAGE = fault(401)


def run(wsb, *more, **checks):
    return wsb("run", "depot", *builder_flags(wsb), "--model", "m", "--concurrency", 1, *more, **checks)


def build(wsb, *more, units=("depot",), **checks):
    flags = [*builder_flags(wsb, ASKING_BUILDER), "--builder-model", "writer", "--jobs", 1]
    return wsb("build", *units, *flags, *more, **checks)


def counts(use):
    return {each["name"]: each["count"] for each in use["reported"]}


def test_a_model_that_changes_across_a_resume_is_flagged_and_named_everywhere(wsb, server):
    server.script = lambda request: (
        OUTAGE if crate_of(request) == "R-400" else clerk(request).but(model="old")
    )
    assert "changed" not in run(wsb, code=1).stderr
    server.script = lambda request: clerk(request).but(model="new<b>")

    done = run(wsb, "--json")

    assert "its server named old, and now new<b>" in done.stderr
    assert done.result["model_changed"]
    assert counts(done.result["models"]["worker"]) == {"old": 3, "new<b>": 1}
    wsb("export", "lines", "bundle.json")
    shown = [
        wsb("report", "--html", "report.html", "--markdown", "report.md").stdout,
        wsb("compare", "lines", "lines").stdout,
        wsb("verify", "--bundle", "bundle.json").stdout,
    ]
    wsb("leaderboard", "bundle.json", "--html", "board.html", "--markdown", "board.md")
    pages = [
        (wsb.folder / f"{name}.{kind}").read_text() for name in ("report", "board") for kind in ("md", "html")
    ]
    for text in shown + pages:
        assert "changed in mid-run" in text
        assert "(1 answer), old (3 answers)" in text
    assert not any("new<b>" in page for page in pages)


def test_replayed_replies_are_counted_and_change_no_mark(wsb, server):
    def until_an_outage(request):
        return OUTAGE if request.turn and crate_of(request) == "R-400" else clerk(request).but(model="m-1")

    server.script = until_an_outage
    run(wsb, code=1)
    server.script = lambda request: clerk(request).but(model="m-1")

    shown = run(wsb).stdout

    result = wsb("report", "--json").result
    assert (result["replayed"], result["model_changed"]) == (1, False)
    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert "The Worker's model: m, which its server named m-1." in shown
    assert "not paid for again: 1 reply of the Worker's." in shown
    (traces,) = wsb.home.rglob("traces.jsonl")
    *_, last = map(json.loads, traces.read_text().splitlines())
    assert [step.get("replayed") for step in last["trace"] if "model" in step] == [True, None]


def test_a_judges_models_and_replays_are_recorded(wsb, server):
    asked = [f"What does crate {crate} weigh?" for crate in ("N-100", "N-200")]
    questions = [{"question": text, "gold_answer": "a lot", "answer_type": "freeform"} for text in asked]
    (wsb.folder / "open.jsonl").write_text("\n".join(map(json.dumps, questions)))
    wsb("import", "folder", "depot", "--name", "depot", "--questions", "open.jsonl")
    run(wsb, "--trials", 2)
    server.script = lambda request: say('{"reason": "", "met": [true]}', model=f"j-{crate_of(request)}")

    done = wsb("score", "--judge", "j", "--json")

    judge = done.result["models"]["judge"]
    assert (counts(judge), judge["replayed"]) == ({"j-N-100": 2, "j-N-200": 2}, 2)
    assert "The model behind j changed" in done.stderr


def test_a_rebuild_asks_again_and_an_interrupted_one_resumes(wsb, server):
    import_depot(wsb, "yard")

    def rebuild(*script, **checks):
        server.requests.clear()
        server.script = list(script)
        return build(wsb, "--rebuild", "--json", units=("depot", "yard"), **checks).json["builds"]

    first = rebuild("1")
    rebuild("2", "2", "2", OUTAGE, code=1)
    resumed = rebuild("2")
    assert len(server.requests) == 1
    assert [each["model"]["replayed"] for each in resumed] == [2, 1]
    assert resumed[0]["digest"] != first[0]["digest"]

    again = rebuild(say("3", model="a"), say("3", model="b"))
    assert len(server.requests) == 4
    assert counts(again[0]["model"]) == {"a": 1, "b": 1}


def test_a_build_that_failed_on_a_reply_is_replayed_until_it_is_rebuilt(wsb, server):
    options = ["--builder-model-option", "seed=7"]
    server.script = "no number"
    assert "--rebuild asks the model again" in build(wsb, *options, code=1).stderr
    server.script = "1"

    assert "1 reply of the Builder's" in build(wsb, *options, code=1).stdout
    assert len(server.requests) == 1
    shown = build(wsb, *options, "--rebuild", "--run", "other").stdout
    assert """The Builder's model: writer {"seed":7}, which its server named writer.""" in shown


def test_printed_commands_carry_the_models_options():
    result = make_result("rag", {"w": [1.0]})
    worker = result.worker.but(limits={"model_options": {"reasoning_effort": "low"}})
    summary = summarize(replace(result, worker=worker)).but(superseded=True)

    (advice,) = how_to_catch_up([summary])

    assert shlex.split(advice.split("`")[1])[-2:] == ["--model-option", "reasoning_effort=low"]
    assert "other options" not in advice
    assert "--judge-option reasoning_effort=low" in how_to_judge([summary])


def test_answers_that_were_asked_again_get_a_caveat():
    plain = summarize(make_result("rag", {"w": [1.0]}))

    for summary, is_marked in ((plain, False), (plain.but(flags={"asked_again": 1}), True)):
        board = leaderboard_markdown(boards_of([BoardEntry(summary, "signer", True, "bundle.json")]))
        assert ("Asked again" in " ".join(caveats([summary]))) == ("asked again" in board) == is_marked
