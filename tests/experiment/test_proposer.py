from tests.support.scripted import ScriptedServer
from wsb.agents.loop import Limits
from wsb.experiment.failures import Miss
from wsb.experiment.leaks import GoldGuard
from wsb.experiment.proposer import MAX_TEXT_CHARS, propose
from wsb.protocol.answers import Step
from wsb.protocol.questions import Gold, Question
from wsb.workflows.file import load_workflow

RANKING = Question(id="1", text="Rank the chandlers by their mean score.", workspace="w")
COUNT = Question(id="2", text="How many shipments arrived damaged?", workspace="w")
GUARD = GoldGuard(
    [
        (RANKING, Gold(id="1", answer="Café Zéphyr,4.714285\nMarlin Stores,3.25")),
        (COUNT, Gold(id="2", answer=3)),
    ],
    "",
)


def briefing(question, answer, *calls):
    with ScriptedServer() as server:
        miss = Miss(question, ("wrong_answer",), answer, calls)
        propose(server.chat(), load_workflow("single"), Limits(steps=5), [miss], [], GUARD)
    return server.requests[0].last


def test_the_right_parts_of_an_answer_and_its_results_are_hidden():
    query = Step(
        stage="analyze", tool="sql", args={"query": "FROM scores"}, result="Bolt Bros,4.9\nMarlin Stores,3.3"
    )

    shown = briefing(RANKING, '[["Bolt Bros", 4.9], ["Caf\\u00e9 Z\\u00e9phyr", 4.71]]', query)

    assert "analyze called sql {query: FROM scores}\n  got: Bolt Bros,4.9\n    [hidden]\n" in shown
    assert "Answer given: [[Bolt Bros, 4.9], [[hidden], [hidden]]]" in shown


def test_a_right_answer_that_a_reviewer_talked_the_worker_out_of_is_hidden():
    first = Step(stage="analyze", tool="answer", args={"answer": "3"})
    review = Step(stage="verify", tool="verdict", args={"findings": ["It is 8, not three."]})

    shown = briefing(COUNT, "8", first, review)

    assert "{answer: [hidden]}" in shown and "It is 8, not [hidden]." in shown and "Answer given: 8" in shown


def test_shortening_a_result_uncovers_no_part_of_the_gold():
    result = "x" * (MAX_TEXT_CHARS - 5) + " Marlin Stores " + "y" * 1000
    shown = briefing(COUNT, None, Step(tool="read", result=result))
    assert "Marl" not in shown and "yyy" not in shown and "Answer given: none" in shown


def test_the_limits_that_a_stage_has_by_default_are_shown():
    assert "steps: 5\nmax-tokens: 64000" in briefing(COUNT, "8")
