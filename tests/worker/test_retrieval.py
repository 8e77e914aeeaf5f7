"""The retrieval Worker, and failures and own tools as every output shows them, through the command line."""

import csv
import json

import pytest
from playwright.sync_api import expect

from tests.support.artifacts import write
from tests.support.browser import chromium, visit
from tests.support.cli import Wsb
from wsb.protocol.questions import Question
from wsb.scoring.failures import publishable_reason

# Its search always gives pages 1 to 7 of the report, in order.
IN_ORDER = """
import wsb

def build(workspace, out, unit):
    wsb.add_tools(out, tools)

def tools(out):
    def search(query: str):
        "Finds pages."
        {first_line}
        return [{{"text": f"Crate {{n}}00 kg", "file": "report.txt", "page": n}} for n in range(1, 8)]
    return [search]
"""
BUILDERS = {
    "ordered": IN_ORDER.format(first_line="pass"),
    "brittle": IN_ORDER.format(first_line="'first' in query and __import__('os')._exit(7)"),
    "empty": "def build(workspace, out, unit): pass",
    "corrupt": "def build(workspace, out, unit): (out / 'surface.json').write_text('{')",
    "crashing": "def build(workspace, out, unit): raise SystemExit(3)",
}
QUESTIONS = [
    {"question": "What is first?", "answer": 100, "sources": "report.txt p. 1"},
    {"question": "What is fourth?" + " Say." * 5000, "answer": 400, "sources": "report.txt#page=4"},
    {"question": "What is sixth?", "answer": 600, "sources": "report.txt, page 6"},
    {"question": "Is it heavy?", "answer": "yes", "sources": "report.txt"},
    {"question": "What has no source?", "answer": 200},
    {"question": "What is unknown?", "answer": "INSUFFICIENT_EVIDENCE", "sources": "report.txt"},
]
FIGURES = ("hit_at_1", "hit_at_5", "mrr", "answer_shown")
RETRIEVAL = ("--worker", "retrieval", "--sandbox", "process")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("retrieval"))
    write(wsb.folder / "drive/report.txt", "Crates.")
    write(wsb.folder / "q.json", json.dumps(QUESTIONS))
    for name, source in BUILDERS.items():
        write(wsb.folder / f"{name}.py", source)
    wsb("import", "folder", "drive", "--name", "drive", "--questions", "q.json")
    wsb("run", "drive", *RETRIEVAL, *(f"--builder={name}.py:build" for name in BUILDERS), code=1)
    return wsb


@pytest.fixture(scope="module")
def results(served):
    return {result["run"]: result for result in served("report", "--json").json["results"]}


def test_the_first_five_sources_are_scored_on_the_questions_that_can_inform_them(results):
    found = results["ordered"]["retrieval"]

    assert [found[name] for name in FIGURES] == [2 / 4, 3 / 4, (1 + 1 / 4 + 0 + 1) / 4, 3 / 4]
    assert (found["questions"], found["questions_by_page"], found["answer_questions"]) == (4, 3, 4)
    assert found["hit_at_5_by_file"] == 1
    assert set(results["ordered"]["micro"].values()) == {None}


def test_no_search_has_no_figures_but_a_failure_scores_zero(results):
    assert results["empty"]["retrieval"] is None
    for run in ("corrupt", "crashing"):
        assert [results[run]["retrieval"][name] for name in FIGURES] == [0] * 4


def test_each_kind_of_failure_is_counted_with_its_reason(results):
    def failure(run):
        (only,) = results[run]["failures"]
        counts = [results[run][name] for name in ("failed_builds", "unusable_builds", "broken_answers")]
        return only["kind"], counts, only["reason"]

    assert failure("crashing")[:2] == ("failed_build", [1, 0, 0])
    assert failure("corrupt")[:2] == ("unusable_artifacts", [1, 1, 0])
    assert failure("brittle")[:2] == ("broken_server", [0, 0, 1])
    assert "surface.json" in failure("corrupt")[2] and "The server" in failure("brittle")[2]


@pytest.mark.parametrize(("run", "code"), [("ordered", 0), ("empty", 0), ("corrupt", 1), ("brittle", 1)])
def test_serving_what_is_unusable_fails(served, run, code):
    served("serve", "--frozen", "--run", run, *RETRIEVAL, code=code)
    served("score", "--run", run, "--judge", "unused")


def test_a_reason_that_quotes_a_question_is_not_kept():
    questions = [Question(id="1", text="What did the north depot ship in May?", workspace="w")]

    assert publishable_reason("No index: 'did the north depot ship'", questions) == ""
    assert publishable_reason("north.db is corrupt.\nMore.", questions) == "north.db is corrupt."


def test_reports_rank_by_mrr_and_show_no_utility(served):
    printed = served("report", "--markdown", "r.md", "--csv", "r.csv").stdout

    for text in (printed, (served.folder / "r.md").read_text()):
        assert "ordered has the highest MRR, 56.2" in text
        assert (
            "Unusable artifacts (corrupt) on drive" in text and "The server broke (brittle) on 1 of 6" in text
        )
        assert "no search" in text and ". empty" not in text
        assert "tility" not in text and "Misses" not in text
    with (served.folder / "r.csv").open(encoding="utf-8-sig") as stream:
        rows = {(row["run"], row["question_id"]): row for row in csv.DictReader(stream)}
    assert [rows["ordered", "q2"][name] for name in ("mrr", "utility", "own_tools")] == ["0.25", "", "True"]
    assert rows["empty", "q2"]["mrr"] == ""


def test_the_page_shows_where_the_gold_was_ranked(served):
    served("report", "--run", "ordered", "--run", "empty", "--html", "r.html")

    with chromium() as browser, visit(browser, served.folder / "r.html") as opened:
        page = opened.page
        page.locator(".question > summary").nth(1).click()
        expect(page.locator(".question[open] .mark")).to_have_text(["Gold at rank 4", "No search"])
        assert "tility" not in page.inner_text("body")


def test_runs_are_compared_on_mrr(served):
    compared = served("compare", "ordered", "brittle", "--json").json

    assert compared["micro"]["mrr"]["mean"] == 1 / 4
    assert [each["question"] for each in compared["won"]] == ["q1"]
    assert "points of MRR" in served("compare", "ordered", "brittle").stdout
    assert "no `search`" in served("compare", "ordered", "empty", code=2).stderr


def test_bundles_are_recomputed_and_ranked_with_their_marks(served):
    served("export", "ordered:retrieval", "ordered.json", "--with-gold", "--with-traces")
    for run in ("brittle", "corrupt", "empty"):
        served("export", run, f"{run}.json", "--with-gold")

    files = [f"{run}.json" for run in ("empty", "corrupt", "brittle", "ordered")]
    (board,) = served("leaderboard", *files, "--json").json["boards"]

    assert [(row["run"], row["rank"]) for row in board] == [
        ("ordered", 1),
        ("brittle", 1),  # four questions cannot tell any two apart
        ("corrupt", 1),
        ("empty", None),
    ]
    for row, mark in zip(
        board, ("own tools", "broken server", "unusable artifacts", "no search"), strict=True
    ):
        assert mark in row["marks"]
    assert "Crate 100" not in (served.folder / "brittle.json").read_text()
    assert "surface.json" in (served.folder / "leaderboard.html").read_text()


@pytest.mark.parametrize("option", [["--judge", "j"], ["--python"], ["--workflow", "single"]])
def test_options_that_need_an_answer_are_refused(served, option):
    assert f"Drop {option[0]}" in served("serve", "--frozen", *RETRIEVAL, *option, code=2).stderr


def test_two_servings_that_differ_only_in_the_servers_lifetime_are_told_apart(wsb, write):
    write("drive/report.txt", "Crates.")
    write("mine.py", BUILDERS["ordered"])
    wsb("import", "folder", "drive", "--name", "drive", "--questions", write("q.jsonl", QUESTIONS[:1]))
    for terms in ([], ["--live-fresh"]):
        wsb("run", "drive", "--builder", "mine.py:build", *RETRIEVAL, *terms)

    both = wsb("report", "--json").json["results"]

    assert [(each["own_tools"], each["server_lifetime"]) for each in both] == [
        (True, "unit"),
        (True, "question"),
    ]
    assert "1. mine:retrieval+fresh" in wsb("report").stdout
    assert wsb("compare", "mine:retrieval", "mine:retrieval+fresh", "--json").json["b"] == both[1]
