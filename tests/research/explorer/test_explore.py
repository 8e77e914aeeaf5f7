import threading
import time

import duckdb
import pytest

from tests.support.research import researcher, restate, role_of
from tests.support.scripted import ScriptedServer, call, fault, say
from wsb.agents.loop import LAST_TURN
from wsb.models.loose_json import compact
from wsb.protocol.errors import TransportError
from wsb.protocol.usage import estimate_tokens
from wsb.research.explorer.explore import Topic, explore
from wsb.research.explorer.schema import Schema
from wsb.research.explorer.tools import ExplorerTools
from wsb.research.records import Explorer
from wsb.sandbox.process import ProcessSandbox
from wsb.surface.engines import pool
from wsb.surface.surface import open_surface

TOTAL = call("sql", query="SELECT sum(kg) AS total FROM orders")
DONE = "FINISH: 470 kg were shipped."


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    with duckdb.connect(folder / "tables.duckdb") as database:
        database.execute("CREATE TABLE orders AS FROM (VALUES (1, 400, 'x'), (2, 70, 'y')) t(id, kg, note)")
        database.execute(f"CREATE TABLE wide AS SELECT {', '.join(f'1 AS c{n}' for n in range(117))}")
    with open_surface(folder) as surface:
        yield surface


@pytest.fixture
def run(surface):
    subject = Topic("7", "Analyze depot 7.", Schema.of(surface))

    def run(script, tokens=10**9, at_once=4, **limits):
        tools = ExplorerTools(surface, ProcessSandbox, "scope")
        with ScriptedServer(script) as server:
            explorer = Explorer(model="m", **limits)
            findings, _ = explore(
                server.chat(), explorer, subject, tools, "scope", tokens=tokens, at_once=at_once
            )
        return findings, server.requests

    return run


def counting(request):
    """A new and long result in each round, however much of the history is dropped."""
    if LAST_TURN.format(finish="finish") in request.last:
        return call("finish", summary="Forced.")
    return call("sql", query=f"SELECT {request.arrived}, repeat('freight ', 200)")


def test_round_one_gives_the_tables_and_each_result_gives_an_insight_with_its_evidence(run):
    findings, requests = run(researcher(call("tables"), TOTAL.but(content="Weigh it all."), DONE))

    assert "orders" in requests[0].last
    assert requests[0].tools == ["tables", "sql", "python", "finish"]
    (insight,) = findings.insights
    assert (insight.round, insight.unsupported) == (2, ())
    assert (insight.query, insight.result) == ("SELECT sum(kg) AS total FROM orders", requests[2].last)
    assert "470" in insight.text
    assert "Weigh it all." in requests[-1].last
    assert (findings.summary, findings.stop, findings.rounds) == ("470 kg were shipped.", "itself", 2)
    assert findings.usage.calls == len(requests) == 4


def test_made_up_numbers_are_flagged_in_both_kinds_of_insight(run):
    script = researcher(TOTAL, call("finish", summary="470 kg in 12 vans."), insight="Depot 7 sent 480 kg.")
    findings, _ = run(script)

    assert findings.insights[0].unsupported == ("480",)
    assert findings.flagged_summary == "470 kg in 12 vans. (Not in the evidence: 12.)"


@pytest.mark.parametrize("reply", ["NO INSIGHT", "**No insight.**", "NO_INSIGHT: only a schema", ""])
def test_no_insight_is_dropped(run, reply):
    assert run(researcher(TOTAL, DONE, insight=reply))[0].insights == ()


def test_python_is_quoted_with_the_query_and_the_code_that_made_its_variables(run):
    rows = call("sql", query="SELECT kg FROM orders")
    cells = [call("python", code=code) for code in ("weights = sql2.kg", "print(weights.mean())")]
    findings, _ = run(researcher(call("sql", query="FROM nothing"), TOTAL, rows, *cells, DONE))

    assert findings.insights[-1].query.splitlines() == [
        "# sql2: SELECT kg FROM orders",
        "# Earlier:",
        "weights = sql2.kg",
        "# This round:",
        "print(weights.mean())",
    ]
    assert findings.insights[-1].result == "235.0"
    assert [insight.round for insight in findings.insights] == [2, 3, 5]


def test_an_insight_is_held_to_its_own_round_and_what_that_rightly_recalls(run):
    count = call("sql", query="SELECT max(id) FROM orders")
    recalling = call("sql", query="SELECT min(id) FROM orders").but(content="It was 470 kg, or 480.")
    findings, _ = run(researcher(TOTAL, count, recalling, DONE, insight="470 kg, or 480."))

    assert [insight.unsupported for insight in findings.insights] == [("480",), ("470", "480"), ("480",)]


def numbered(count):
    return [call("sql", query=f"SELECT {number} AS depot") for number in range(101, 101 + count)]


def test_insights_are_written_together_and_keep_their_order(run):
    together = threading.Barrier(3, timeout=30)

    def first_is_slowest(request):
        together.wait()
        time.sleep(0.1 * ("101" in request.last))
        return restate(request)

    at_once, _ = run(researcher(*numbered(6), DONE, insight=first_is_slowest), at_once=3)
    in_turn, _ = run(researcher(*numbered(6), DONE), at_once=1)

    assert at_once == in_turn
    assert [f"{100 + each.round}" in each.text for each in at_once.insights] == [True] * 6


def test_insights_written_together_keep_within_a_tight_cap(run):
    def wordy(request):
        return say("Much.", usage=(estimate_tokens(request.text) - 1, request.body["max_tokens"]))

    script = researcher(*(turn.but(usage=(9, 1)) for turn in [*numbered(9), say(DONE)]), insight=wordy)
    at_once, in_turn = (run(script, tokens=6000, reply_tokens=1000, at_once=n)[0] for n in (8, 1))

    assert at_once == in_turn
    assert at_once.usage.tokens <= 6000
    assert 3 < len(at_once.insights) < at_once.rounds


def test_after_an_outage_only_the_missing_insights_are_asked_for(surface, tmp_path):
    def refusing(request):
        return fault(401, "no") if "102" in request.last else restate(request)

    def attempt(server):
        topic, tools = Topic("", "Analyze.", Schema.of(surface)), ExplorerTools(surface, ProcessSandbox, "s")
        return explore(server.chat(replies=tmp_path), Explorer(model="m"), topic, tools, "s")[0]

    with ScriptedServer(researcher(*numbered(2), DONE, insight=refusing)) as server:
        with pytest.raises(TransportError):
            attempt(server)
        server.script, server.requests = researcher(*numbered(2), DONE), []
        findings = attempt(server)

    assert [insight.round for insight in findings.insights] == [1, 2]
    assert ["102" in request.last for request in server.requests] == [True]


def test_only_a_reply_that_begins_with_the_mark_stops_the_run(run):
    findings, _ = run(researcher("I will finish: soon.", "Not FINISH: yet", TOTAL, "**FINISH:** Done."))

    assert (findings.summary, findings.stop, findings.rounds) == ("Done.", "itself", 3)


def test_failing_and_endless_queries_cost_rounds_and_not_the_run(run, monkeypatch):
    monkeypatch.setattr(pool, "SQL_SECONDS", 3)
    endless = call("sql", query="SELECT sum(hash(range)) FROM range(1000000000000000)")
    findings, _ = run(researcher(call("sql", query="DROP TABLE orders"), endless, endless, TOTAL, DONE))

    assert (findings.failed_calls, findings.rounds, findings.stop) == (3, 4, "itself")
    assert [insight.round for insight in findings.insights] == [4]


def test_a_model_that_repeats_itself_is_told_and_meets_the_round_limit(run):
    findings, requests = run(researcher(TOTAL), rounds=5)

    assert "You have run this before" in requests[2].last
    assert (findings.stop, findings.rounds, len(findings.insights)) == ("round_limit", 5, 1)
    assert findings.summary == "From the notes."


def test_a_model_that_only_chats_is_asked_for_its_summary(run):
    findings, _ = run(researcher("Hmm.", "Hmm.", "Hmm.", "<think>Well.</think>I found nothing."))

    assert (findings.stop, findings.summary) == ("stalled", "I found nothing.")


def test_a_long_history_stays_within_the_context(run):
    findings, requests = run(researcher(counting), rounds=30, context_tokens=2000)

    assert (findings.stop, findings.summary, len(findings.insights)) == ("round_limit", "Forced.", 30)
    assert max(estimate_tokens(compact(request.messages)) for request in requests) < 2100


def test_a_server_with_a_smaller_context_is_sent_less(run):
    def small(request):
        too_long = estimate_tokens(compact(request.messages)) > 2500
        return fault(400, "too long", code="context_length_exceeded") if too_long else counting(request)

    findings, _ = run(researcher(small), rounds=12)

    assert (findings.stop, findings.summary, len(findings.insights)) == ("round_limit", "Forced.", 12)


def test_a_context_too_small_for_one_result_keeps_what_was_found(run):
    findings, _ = run(researcher(TOTAL, fault(400, "too long", code="context_length_exceeded")))

    assert (findings.stop, len(findings.insights), findings.summary) == ("overflow", 1, "From the notes.")


def test_a_token_cap_covers_the_insights_too(run):
    findings, requests = run(researcher(counting), tokens=15_000, reply_tokens=200)

    assert findings.stop == "token_limit"
    assert findings.usage.tokens <= 15_000
    assert any(role_of(request) == "insight" for request in requests)


def test_coverage_counts_what_working_queries_name_or_return(run):
    named = call("sql", query="SELECT KG FROM Orders WHERE id > 0 AND 'note' <> 'wide'")
    failed = call("sql", query="SELECT c1, nothing FROM wide")

    coverage = run(researcher(named, failed, DONE))[0].coverage
    starred = run(researcher(call("sql", query="SELECT * FROM orders"), DONE))[0].coverage

    assert coverage.as_json() == {"tables": 2, "tables_touched": 1, "columns": 120, "columns_touched": 2}
    assert starred.columns_touched == 3
