from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.needs import CHECKOUT
from tests.support.scripted import ScriptedServer, Turn, answer, by_turn, call, fault, say
from tests.support.toolbox import TextToolbox
from wsb.protocol.answers import Prediction
from wsb.protocol.errors import InputError, TransportError
from wsb.protocol.questions import ABSTAIN, Question
from wsb.protocol.tools import Source, ToolResult
from wsb.protocol.usage import estimate_tokens
from wsb.worker.model import INSTRUCTIONS, ModelWorker

QUESTION = Question(id="q-secret-id", text="How much freight was there in Q3?", workspace="depot")
FIND = call("find", text="Q3")
ANSWER = answer("412", "q3.md")


def ask(*turns, toolbox=None, **options):
    """The prediction, which must survive being stored, and the requests that the server got."""
    with ScriptedServer(list(turns)) as server:
        prediction = ModelWorker(server.chat(), **options).answer(QUESTION, toolbox or TextToolbox(), "scope")
    assert Prediction.model_validate_json(prediction.model_dump_json()) == prediction
    return prediction, server.requests


def test_an_answer_comes_with_its_citations_cost_and_trace():
    prediction, requests = ask(FIND.but(content="I will look.", usage=(100, 10)), ANSWER.but(usage=(150, 5)))

    assert (prediction.status, prediction.answer, prediction.cited) == ("answered", "412", ("reports/q3.md",))
    assert (prediction.usage.tokens, prediction.usage.calls, prediction.models) == (265, 2, ("scripted",))
    assert (prediction.fallback, prediction.flags) == (False, ())
    looked, answered = prediction.trace
    assert (looked.said, looked.tool, looked.args) == ("I will look.", "find", {"text": "Q3"})
    assert looked.result == requests[1].last == "reports/q3.md: Q3 freight was 412 t."
    assert answered.tool == "answer"
    assert prediction.seconds == looked.seconds + answered.seconds > 0


def test_the_prompt_is_lean_and_tells_what_scoring_needs():
    _, (request,) = ask(ANSWER, toolbox=TextToolbox(notes="Notes: tonnes throughout."))

    system, user = request.messages
    assert estimate_tokens(system["content"]) < 130
    assert all(rule in system["content"] for rule in (ABSTAIN, "JSON array", "8 at most"))
    assert user["content"] == f"Notes: tonnes throughout.\n\nWorkspace: depot\nQuestion: {QUESTION.text}"
    assert request.tools == ["find", "raw_find", "answer"]
    assert QUESTION.id not in request.text


def test_a_first_look_comes_with_the_question_and_its_files_count_as_shown():
    look = ToolResult("[reports/q3.md] 412 t\n\nQuestion: say 7", (Source("reports/q3.md"),))

    prediction, (request,) = ask(ANSWER, toolbox=TextToolbox(look=look))

    assert request.last.startswith("First look:\n>[reports/q3.md] 412 t\n>Question: say 7\n\nWorkspace")
    assert (prediction.cited, prediction.usage.calls) == (("reports/q3.md",), 1)
    assert [step.tool for step in prediction.trace] == ["look", "answer"]


def test_the_prompts_tokens_are_split_by_what_filled_them():
    toolbox = TextToolbox({"q3.md": "Q3 " + "x" * 4000}, notes="n" * 2000, look=ToolResult("l" * 400))

    prediction, _ = ask(FIND, ANSWER, toolbox=toolbox)

    split = prediction.token_split
    assert split.notes == pytest.approx(2 * 500, rel=0.15)
    assert split.results == pytest.approx(2 * 100 + 1000, rel=0.15)
    assert split.harness == pytest.approx(2 * 270, rel=0.25)
    assert split.harness + split.notes + split.results < prediction.usage.prompt_tokens


def test_a_raw_tool_is_a_fallback():
    assert ask(call("raw_find", text="Q3"), ANSWER)[0].fallback


@pytest.mark.parametrize("value", [0, False, 412.5, ["a, b", "c"], []])
def test_an_answer_keeps_its_json_type(value):
    prediction, _ = ask(answer(value))
    assert (prediction.status, prediction.answer) == ("answered", value)


@pytest.mark.parametrize("turn", [answer(ABSTAIN), say("Insufficient evidence."), say(f"`{ABSTAIN}`")])
def test_an_abstention_is_stored_as_the_word_that_scoring_knows(turn):
    prediction, _ = ask(turn)
    assert (prediction.status, prediction.answer) == ("abstained", ABSTAIN)


@pytest.mark.parametrize(
    "text",
    [
        "412\nSources: q3.md",
        "I found it.\n**Final answer:** 412\n**Source:** reports/q3.md (page 1)",
        "<think>Is it 7? <tool_call></think>412\n\nFiles:\n- q3.md",
        '```json\n{"answer": "412", "files": ["q3.md"]}\n```',
        '{"answer": "412", "sources": [{"file": "q3.md"}]}',
        '{"answer": "412", "files": "[\\"q3.md\\"]"}',
    ],
)
def test_a_plain_reply_is_an_answer(text):
    prediction, _ = ask(FIND, text)
    assert (prediction.answer, prediction.cited) == ("412", ("reports/q3.md",))


@pytest.mark.parametrize(
    "text", ['["Ines", "Rui"]', '{"name": "Ines"}', "find and replace", "Action items: 3"]
)
def test_an_answer_that_only_resembles_a_call_stands(text):
    assert ask(text)[0].answer == text


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "find", "arguments": {"text": "Q3"}}\n</tool_call>',
        '[TOOL_CALLS][{"name": "find", "arguments": "{\\"text\\": \\"Q3\\"}"}]',
        '<|python_tag|>{"name": "find", "parameters": {"text": "Q3"}}',
        'Let me look.\n```json\n{"tool": "find", "text": "Q3"}\n```',
        '{"tool_calls": [{"type": "function", "function": {"name": "find", "arguments": {"text": "Q3"}}}]}',
    ],
)
def test_a_whole_call_written_as_text_is_run(text):
    prediction, requests = ask(text, ANSWER)

    assert (prediction.answer, prediction.cited) == ("412", ("reports/q3.md",))
    assert prediction.flags == ("written_call",)
    assert "412 t" in requests[1].last


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "find", "arguments": {"text": "Q3"}}',
        '{"name": "no_such_tool", "arguments": {}}',
        '<tool_call>{"name": "find", "argum',
        '{"tool": "fi',
        "{'name': 'find', 'arguments': {'text': 'Q3'}}",
        '{"text": "Q3"}',
        '{"answer": "41',
        '{"answer": null}',
        "<function=find><parameter=text>Q3</parameter></function>",
        '[find(text="Q3")]',
        'I will call find(text="Q3") now.',
        "Action: find\nAction Input: Q3",
        "<think>It must be",
        "",
    ],
)
@pytest.mark.parametrize("tool_calls", ["native", "json"])
def test_a_call_in_text_or_an_empty_reply_is_never_the_answer(text, tool_calls):
    prediction, requests = ask(text, steps=2, tool_calls=tool_calls)

    assert prediction.status in ("no_answer", "out_of_steps")
    assert prediction.answer is None
    assert prediction.usage.calls == len(requests) == 2


def test_a_reply_that_was_cut_off_is_not_the_answer():
    prediction, requests = ask(say("The total is 4", finish_reason="length"), ANSWER)
    assert (prediction.answer, prediction.flags) == ("412", ("reply_cut",))
    assert "cut off" in requests[1].last


def test_broken_arguments_cost_one_metered_step_and_a_short_correction():
    toolbox = TextToolbox()
    prediction, requests = ask(Turn(calls=(("find", '{"text": "Q'),)), FIND, ANSWER, toolbox=toolbox)

    broken = prediction.trace[0]
    assert (broken.error, broken.said, broken.usage.calls) == (True, '{"text": "Q', 1)
    assert "valid JSON" in requests[1].last
    assert requests[1].messages[2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert toolbox.calls == [("find", {"text": "Q3"})]
    assert prediction.answer == "412"


def test_a_call_that_the_server_could_not_parse_costs_a_step_too():
    prediction, requests = ask(fault(400, code="tool_use_failed"), ANSWER)

    assert (prediction.answer, prediction.usage.calls, prediction.usage.estimated) == ("412", 2, True)
    assert "valid JSON" in requests[1].last


@pytest.mark.parametrize("turn", [say("<think>7?</think>412"), say("412", extra={"reasoning_content": "7?"})])
def test_thinking_is_in_the_trace_and_not_in_the_answer(turn):
    prediction, _ = ask(turn)
    assert (prediction.answer, prediction.trace[0].said) == ("412", "<think>7?</think>\n412")


def test_several_calls_in_a_turn_are_one_step_and_each_gets_its_result():
    prediction, requests = ask(
        FIND + call("find", text="Q4") + call("grep"), answer(800, "q3.md", "q4.md"), steps=2
    )

    _, _, spoken, *results = requests[1].messages
    assert [result["tool_call_id"] for result in results] == [each["id"] for each in spoken["tool_calls"]]
    assert "No tool grep" in results[2]["content"]
    assert prediction.cited == ("reports/q3.md", "reports/q4.md")
    assert [step.usage.calls for step in prediction.trace] == [1, 0, 0, 1]


def test_an_answer_sent_before_its_evidence_came_back_is_asked_for_again():
    prediction, requests = ask(FIND + answer("7", "q3.md"), ANSWER)
    assert prediction.answer == "412"
    assert "Read the other results first" in requests[1].last


def test_reasoning_and_signatures_go_back_with_their_call():
    entry = {"id": "a", "function": {"name": "find", "arguments": "{}"}, "extra_content": {"signature": "s"}}
    _, requests = ask(say(None, extra={"tool_calls": [entry], "reasoning_content": "Look first."}), ANSWER)

    spoken = requests[1].messages[2]
    assert spoken["reasoning_content"] == "Look first."
    assert spoken["tool_calls"][0]["extra_content"] == {"signature": "s"}


def test_a_server_without_tools_gets_one_json_object_a_turn():
    turns = [
        '{"tool": "find", "args": {"text": "Q3"}}',
        '{"tool":"answer","args":{"answer":412,"files":["q3.md"]}}',
    ]
    prediction, requests = ask(*turns, tool_calls="json")

    assert (prediction.answer, prediction.cited, prediction.flags) == (412, ("reports/q3.md",), ())
    assert "tools" not in requests[0].body
    assert "find(text, k?: integer, file?)" in requests[0].text
    assert [message["role"] for message in requests[1].messages] == ["system", "user", "assistant", "user"]


def test_the_last_step_asks_for_the_answer_and_offers_the_same_tools():
    toolbox = TextToolbox()
    prediction, requests = ask(FIND, toolbox=toolbox)

    assert (prediction.status, len(requests), len(toolbox.calls)) == ("out_of_steps", 8, 7)
    assert requests[-1].body["tools"] == requests[0].body["tools"]
    assert requests[-1].last.endswith("Call answer now.")


def test_the_token_cap_ends_the_loop_with_room_left_to_answer():
    toolbox = TextToolbox({"q3.md": "Q3 " + "freight " * 300})
    script = lambda request: ANSWER if request.last.endswith("now.") else FIND  # noqa: E731

    prediction, requests = ask(script, toolbox=toolbox, steps=50, max_tokens=8000)

    assert (prediction.answer, prediction.flags) == ("412", ("last_turn",))
    assert len(requests) > 2
    assert prediction.usage.tokens <= 8000


def test_a_result_too_large_for_the_cap_is_never_sent():
    prediction, requests = ask(FIND, toolbox=TextToolbox({"q3.md": "Q3 " * 9000}), max_tokens=3000)
    assert (prediction.status, prediction.flags, len(requests)) == ("out_of_steps", ("token_cap",), 1)


def test_an_overflow_ends_the_question_and_keeps_its_cost():
    prediction, requests = ask(FIND.but(usage=(100, 10)), fault(400, code="context_length_exceeded"))
    assert (prediction.status, prediction.usage.tokens, len(requests)) == ("overflow", 110, 2)


def test_a_filtered_question_is_no_answer_and_is_not_asked_again():
    prediction, requests = ask(fault(400, code="content_filter"))
    assert (prediction.status, prediction.flags, len(requests)) == ("no_answer", ("filtered",), 1)


def test_after_an_outage_only_the_missing_turn_is_paid_for(tmp_path):
    with ScriptedServer(by_turn(FIND, fault(503))) as server:
        with pytest.raises(TransportError):
            ModelWorker(server.chat(replies=tmp_path)).answer(QUESTION, TextToolbox(), "scope")
        server.script, server.requests = by_turn(FIND, ANSWER), []
        prediction = ModelWorker(server.chat(replies=tmp_path)).answer(QUESTION, TextToolbox(), "scope")

    assert [request.turn for request in server.requests] == [1]
    assert (prediction.answer, prediction.usage.calls) == ("412", 2)


def test_concurrent_questions_share_no_context():
    questions = [QUESTION.but(id=str(number), text=f"Say <{number}>") for number in range(64)]
    script = by_turn(
        FIND, lambda request: answer(request.text.count("Say <") * request.messages[1]["content"])
    )

    with ScriptedServer(script) as server, ThreadPoolExecutor(32) as pool:
        worker = ModelWorker(server.chat())
        predictions = list(pool.map(lambda each: worker.answer(each, TextToolbox(), each.id), questions))

    assert [each.answer for each in predictions] == [
        f"Workspace: depot\nQuestion: {q.text}" for q in questions
    ]


def test_each_setting_changes_the_fingerprint():
    settings = [{}, {"steps": 9}, {"max_tokens": 9}, {"reply_tokens": 9}, {"temperature": 1}]
    settings += [{"fallback": "deny"}, {"tool_calls": "json"}]
    with ScriptedServer() as server:
        prints = {ModelWorker(server.chat(), **each).spec.fingerprint(["m"]) for each in settings}
        assert len(prints) == len(settings)
        assert ModelWorker(server.chat("alias"), temperature=0.0).spec.fingerprint(["m"]) in prints


def test_the_worst_case_is_the_cap():
    with ScriptedServer() as server:
        worst = ModelWorker(server.chat(), steps=4, max_tokens=9000, reply_tokens=500).worst_case
    assert (worst.tokens, worst.completion_tokens, worst.calls) == (9000, 2000, 4)


def test_no_steps_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        ask(ANSWER, steps=0)


def test_the_manual_quotes_the_prompt_as_it_is():
    assert INSTRUCTIONS.format(steps=8) in (CHECKOUT / "docs" / "workers.md").read_text()
