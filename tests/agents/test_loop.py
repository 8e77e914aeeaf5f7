from tests.support.scripted import ScriptedServer, Turn, call
from tests.support.toolbox import TextToolbox
from wsb.agents.loop import MAX_CALLS_PER_TURN, MAX_WASTED_TURNS, Agent, FinishTool, Limits
from wsb.models.loose_json import compact
from wsb.protocol.usage import estimate_tokens
from wsb.workflows.stages import write_finish

FIND = call("find", text="Q3")
SUMMARY = FinishTool(
    write_finish(["summary.md"]).tool,
    lambda text: {"summary": text.removeprefix("FINISH:")} if text.startswith("FINISH:") else None,
)


def run(script, toolbox=None, after_result=None, **options):
    with ScriptedServer(script) as server:
        agent = Agent(server.chat(), "Explore.", SUMMARY, **options)
        return agent.run("The depot.", toolbox or TextToolbox(), "scope", after_result), server.requests


def test_the_hook_gets_each_result_with_the_words_of_its_turn():
    seen = []
    both = (FIND + call("find", text="Q4") + call("grep")).but(content="Compare quarters.")

    outcome, _ = run([both, "FINISH:Freight fell."], after_result=seen.append, only_tools=["find"])

    assert [(step.said, step.result[-6:]) for step in seen] == [
        ("Compare quarters.", "412 t."),
        ("Compare quarters.", "388 t."),
    ]
    assert (outcome.ending, outcome.arguments) == ("finished", {"summary": "Freight fell."})


def test_a_model_that_keeps_chatting_is_made_to_finish():
    outcome, requests = run(
        ["Hmm."] * MAX_WASTED_TURNS + [call("write", summary="Little.")], limits=Limits(100)
    )

    assert outcome.arguments == {"summary": "Little."}
    assert [request.last.endswith("Call write now.") for request in requests[-2:]] == [False, True]


def test_a_hundred_rounds_stay_within_the_history_limit():
    toolbox = TextToolbox({"q3.md": "Q3 " + "freight " * 200})
    limits = Limits(steps=100, tokens=10**7, history_tokens=2000)

    outcome, requests = run([FIND] * 99 + ["FINISH:Done."], toolbox, limits=limits)

    assert (outcome.ending, len(requests)) == ("finished", 100)
    assert max(estimate_tokens(compact(request.messages)) for request in requests) < 2100
    _, task, *history = requests[-1].messages
    assert task["content"] == "The depot."
    assert [message["role"] for message in history] == ["assistant", "tool"] * (len(history) // 2)
    assert "freight" in history[-1]["content"]
    assert all("freight" in step.result for step in outcome.steps[:-1])


def test_a_tool_that_is_not_offered_is_not_run():
    toolbox = TextToolbox()
    _, requests = run([call("raw_find", text="Q3"), "FINISH:."], toolbox, only_tools=["find", "sql"])

    assert requests[0].tools == ["find", "write"]
    assert requests[1].last == "No such tool. Tools: find, write."
    assert toolbox.calls == []


def test_a_flood_of_calls_is_cut():
    toolbox = TextToolbox()
    _, requests = run([Turn(calls=FIND.calls * 30), "FINISH:."], toolbox)

    assert len(toolbox.calls) == MAX_CALLS_PER_TURN
    assert requests[1].last.startswith("Not run")


def test_a_finishing_call_with_nothing_in_it_is_corrected():
    outcome, requests = run([call("write"), call("write", summary="Done.")])
    assert requests[1].last == "write needs: summary."
    assert outcome.arguments == {"summary": "Done."}
