import json
from types import SimpleNamespace

import pytest

from tests.support.scripted import ScriptedServer
from wsb.protocol.errors import TransportError
from wsb.research.checklist import ChecklistJudge
from wsb.research.records import Item
from wsb.scoring.judge import Judge

ITEM = Item("7/1", "How did sleep change?", "It worsened.")
FOUND = SimpleNamespace(
    insights=[SimpleNamespace(text=text) for text in ("Steps rose.", "Sleep fell.")], summary=""
)


def mark(script, scenario="mimic", kind="rounds"):
    with ScriptedServer(script) as server:
        return ChecklistJudge(Judge(server.chat()), scenario).mark(ITEM, FOUND, kind)[0], server.requests


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"context_quality": "CORRECT_INFO"}', "correct"),
        ('```json\n{"context_quality": "incorrect_info"}\n```', "contradicted"),
        ("INCORRECT_INFO", "contradicted"),
        ("**INSUFFICIENT_INFO**.", "insufficient"),
    ],
)
def test_a_label_is_read_whole(reply, verdict):
    assert mark(reply)[0].verdict == verdict


@pytest.mark.parametrize("reply", ["This is not CORRECT_INFO.", '{"context_quality": "API_FAILED"}', ""])
def test_a_reply_that_is_no_verdict_is_neither_a_hit_nor_a_miss(reply):
    with pytest.raises(TransportError, match="no usable verdict"):
        mark(reply)


def test_only_numbers_of_real_insights_count_as_support():
    reply = json.dumps({"context_quality": "CORRECT_INFO", "insights": ["2", 0, 9, None]})
    assert mark(reply)[0].insights == (1,)


def test_with_nothing_to_judge_the_item_is_insufficient_and_free():
    marked, requests = mark("CORRECT_INFO", kind="summary")
    assert (marked.verdict, requests) == ("insufficient", [])


@pytest.mark.parametrize(("scenario", "is_lenient"), [("10k", True), ("mimic", False)])
def test_only_filings_are_judged_leniently(scenario, is_lenient):
    assert ("lenient" in mark("CORRECT_INFO", scenario)[1][0].text) == is_lenient


def test_for_wearables_the_judge_answers_before_it_sees_the_reference():
    marked, (answering, checking) = mark(
        ['{"insights": [2], "answer": "Less sleep."}', "CORRECT_INFO"], "globem"
    )

    assert ITEM.answer not in answering.text
    assert json.loads(checking.last)["insights"] == {"1": "Less sleep."}
    assert (marked.verdict, marked.insights) == ("correct", (1,))
