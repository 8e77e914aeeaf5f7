import duckdb
import pytest

from tests.support.research import researcher, role_of
from tests.support.scripted import ScriptedServer, call, fault
from wsb.models.loose_json import compact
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

    def run(script, tokens=10**9, **limits):
        tools = ExplorerTools(surface, ProcessSandbox, "scope")
        with ScriptedServer(script) as server:
            explorer = Explorer(model="m", **limits)
            findings, _ = explore(server.chat(), explorer, subject, tools, "scope", tokens=tokens)
        return findings, server.requests

    return run


def counting(request):
    """A new and long result in each round, however much of the history is dropped."""
    if request.tools == ["finish"]:
        return call("finish", summary="Forced.")
    return call("sql", query=f"SELECT {request.arrived}, repeat('freight ', 200)")


def test_round_one_gives_the_tables_and_each_result_gives_an_insight_with_its_evidence(run):
    findings, requests = run(researcher(call("tables"), TOTAL.but(content="Weigh it all."), DONE))

    assert "orders (2 rows" in requests[0].last
    assert requests[0].tools == ["tables", "sql", "python", "finish"]
    (insight,) = findings.insights
    assert (insight.round, insight.text, insight.unsupported) == (2, "It shows total; 470", ())
    assert (insight.query, insight.result[:9]) == ("SELECT sum(kg) AS total FROM orders", "total\n470")
    assert "Weigh it all." in requests[-1].last
    assert (findings.summary, findings.stop, findings.rounds) == ("470 kg were shipped.", "itself", 2)
    assert findings.usage.calls == len(requests) == 4


def test_made_up_numbers_are_flagged_in_both_kinds_of_insight(run):
    script = researcher(TOTAL, call("finish", summary="470 kg in 12 vans."), insight="Depot 7 sent 480 kg.")
    findings, _ = run(script)

    assert findings.insights[0].unsupported == ("480",)
    assert findings.flagged_summary == "470 kg in 12 vans. (In no result: 12.)"


@pytest.mark.parametrize("reply", ["NO INSIGHT", "**No insight.**", "NO_INSIGHT: only a schema", ""])
def test_no_insight_is_dropped(run, reply):
    assert run(researcher(TOTAL, DONE, insight=reply))[0].insights == ()


def test_python_works_on_a_result_and_is_quoted_with_its_query(run):
    rows = call("sql", query="SELECT kg\nFROM orders")
    findings, _ = run(researcher(rows, call("python", code="print(sql1.kg.mean())"), DONE))

    assert findings.insights[1].query == "# sql1: SELECT kg FROM orders\nprint(sql1.kg.mean())"
    assert findings.insights[1].result == "235.0"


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
