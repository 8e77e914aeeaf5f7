import json
import socket

import pytest

from tests.support.depot import (
    BUILDER,
    CLERK_MARKS,
    CRATES,
    FILES,
    builder_flags,
    clerk,
    crate_of,
    import_depot,
)
from tests.support.scripted import KEY, answer, by_turn, call, fault

CALLS = 2 * len(CRATES)
NO_MARKS = dict.fromkeys(CLERK_MARKS)
ZEROS = dict.fromkeys(CLERK_MARKS, 0)


def run(wsb, *more, source=BUILDER, **checks):
    return wsb("run", "depot", *builder_flags(wsb, source), "--model", "m", "--json", *more, **checks)


def test_a_run_is_scored_and_its_ledger_follows_the_protocol(wsb, server):
    result = run(wsb).result

    assert (result["run"], result["worker"], result["track"]) == ("lines", "model", "task")
    assert (result["questions"], result["complete"], result["fallback_rate"]) == (4, True, 0)
    assert result["micro"] == result["macro"] == pytest.approx(CLERK_MARKS)
    assert result["intervals"]["micro"]["utility"] is None
    (ledger,) = wsb.home.rglob("ledger.jsonl")
    events = [json.loads(line)["event"] for line in ledger.read_text().splitlines()]
    assert events == ["built", "frozen", "released", "answered", "verified", "scored"]
    assert not [path for path in wsb.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_nothing_is_asked_twice_and_nothing_stale_is_reused(wsb, server):
    def calls_of(*more, **options):
        before = len(server.requests)
        run(wsb, *more, **options)
        return len(server.requests) - before

    assert calls_of() == CALLS
    assert calls_of() == 0
    assert calls_of("--trials", 2) == CALLS
    assert calls_of("--model", "other") == CALLS
    assert calls_of("--temperature", 0.5) == CALLS
    assert calls_of(env={"WSB_API_BASE": server.url.replace("/v1", "/v2")}) == CALLS
    assert calls_of(source=BUILDER + "# edited") == CALLS
    (wsb.folder / "depot" / "south.md").write_text(FILES["south.md"] + ".")
    wsb("import", "folder", "depot", "--name", "depot")
    assert calls_of() == CALLS


@pytest.mark.parametrize("outage", [fault(429), fault(503), fault(429, code="insufficient_quota")])
def test_an_outage_leaves_the_result_incomplete_and_a_rerun_asks_only_the_rest(wsb, server, outage):
    server.script = lambda request: outage if crate_of(request) == "R-400" else clerk(request)

    first = run(wsb, "--concurrency", 1, code=1)
    assert (first.result["complete"], first.result["micro"]) == (False, NO_MARKS)
    assert "Incomplete:" in first.stderr

    server.script, server.requests = clerk, []
    assert run(wsb).result["micro"] == pytest.approx(CLERK_MARKS)
    assert [crate_of(request) for request in server.requests] == ["R-400", "R-400"]


def test_a_dead_endpoint_is_named_once(wsb):
    import_depot(wsb)
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound_but_deaf.getsockname()[1]}"
        done = run(wsb, code=1, env={"WSB_API_BASE": f"http://{address}/v1"})

    assert not done.result["complete"]
    assert len(done.result["problems"]) == 1
    assert address in done.result["problems"][0]


def test_a_worker_that_gives_up_scores_zero_and_stays_in_the_mean(wsb, server):
    server.script = lambda request: clerk(request) if crate_of(request) == "N-100" else call("find", text="?")

    result = run(wsb, "--steps", 2).result

    assert result["complete"]
    assert result["micro"] == pytest.approx({part: mark / 4 for part, mark in CLERK_MARKS.items()})


def test_a_failed_builder_scores_zero_on_its_own_unit_alone(wsb, server):
    import_depot(wsb, "annex")
    source = BUILDER + "    if unit.id == 'annex':\n        raise SystemExit('no shelves here')\n"

    done = run(wsb, "annex", source=source, code=1)

    assert (done.result["questions"], done.result["complete"]) == (8, True)
    assert done.result["by_workspace"]["annex"] == ZEROS | {"questions": 4}
    assert done.result["micro"]["answer"] == 0.5
    (failed,) = (build for build in done.json["builds"] if build["status"] == "failed")
    assert "no shelves here" in failed["reason"]
    assert "no shelves here" in (wsb.folder / failed["log"]).read_text()


def test_artifacts_that_cite_every_file_earn_no_more_evidence(wsb, server):
    greedy = BUILDER.replace(
        'print(json.dumps({"text": line, "file": file.path}), file=passages)',
        '[print(json.dumps({"text": line, "file": f.path}), file=passages) for f in unit.files]',
    )
    name_all_shown = by_turn(
        clerk, lambda request: answer(0, *(file for file in FILES if file in request.last))
    )
    server.script = name_all_shown

    honest, padded = (run(wsb, source=source).result for source in (BUILDER, greedy))

    assert (honest["micro"]["evidence"], honest["recall"]) == (1, 1)
    assert (padded["micro"]["evidence"], padded["recall"]) == (pytest.approx(1 / 3), 1)


def test_a_dry_run_bounds_the_cost_and_the_limit_stops_cleanly(wsb, server):
    price = ["--price", "1000/1000", "--reply-tokens", 50, "--concurrency", 1]
    plan = run(wsb, *price, "--dry-run").json["dry_run"]
    assert (plan["builds"], plan["questions"], plan["most_calls"]) == (1, 4, 32)
    assert not server.requests
    assert not (wsb.home / "runs").exists()

    stopped = run(wsb, *price, "--max-cost", 4, code=1)
    assert "cost limit" in stopped.stderr
    assert 0 < len(server.requests) < CALLS
    assert run(wsb, *price, "--dry-run").json["dry_run"]["questions"] < 4

    assert run(wsb, *price).result["micro"] == pytest.approx(CLERK_MARKS)
    assert len(server.requests) == CALLS
    assert plan["most_cost"] > 4 * 0.8


def test_a_judge_scores_freeform_answers_later_and_its_outage_keeps_the_earlier_scores(wsb, server):
    question = {
        "question": "What does crate N-100 weigh?",
        "gold_answer": "quite a lot",
        "answer_type": "freeform",
    }
    (wsb.folder / "open.jsonl").write_text(json.dumps(question))
    wsb("import", "folder", "depot", "--name", "depot", "--questions", "open.jsonl")
    unjudged = run(wsb).result
    assert (unjudged["micro"]["answer"], unjudged["flags"]) == (0, {"unjudged": 1})

    server.script = fault(503)
    assert not wsb("score", "--judge", "j", "--json", code=1).result["complete"]
    assert wsb("report", "--json").result == unjudged

    server.script = json.dumps({"reason": "412 kg is a lot", "met": [True]})
    judged = wsb("score", "--judge", "j", "--json").result
    assert judged["micro"]["answer"] == 1
    assert judged["scorer"] != unjudged["scorer"]
    assert judged["costs"]["question"] == unjudged["costs"]["question"]
    assert wsb("score", "--json").result == judged
