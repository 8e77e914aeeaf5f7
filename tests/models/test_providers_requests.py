"""Each provider takes what wsb sends it: tools, schemas, and the model's earlier thinking."""

import json

import duckdb
import pytest

from tests.support.cli import MODEL_VARIABLES
from tests.support.depot import CLERK_MARKS, CRATES, clerk, import_depot
from tests.support.providers.compatible import DeepSeek, Vllm
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.turns import obliging, thinker, thinking
from tests.support.research import researcher, role_of
from tests.support.scripted import KEY, answer, by_turn, call, say
from wsb.agents.conversation import DROPPED
from wsb.agents.loop import LAST_TURN
from wsb.builders.planned import ask_for_plan
from wsb.builders.steps.plan import Plan
from wsb.builders.steps.survey import profile_unit
from wsb.options.commands import DoctorOptions
from wsb.questions.generated.documents import document_questions
from wsb.readers.records import Document, Passage
from wsb.research.explorer.explore import Topic, explore
from wsb.research.explorer.schema import Schema
from wsb.research.explorer.tools import ExplorerTools
from wsb.research.records import Explorer
from wsb.run.doctor import check_model
from wsb.sandbox.process import ProcessSandbox
from wsb.scoring.judge import Judge
from wsb.surface.surface import open_surface

FIND = call("find", text="Q3")
ANSWER = answer(412, "reports/q3.md")
PLAN = Plan.always("structure", "graph")
WAYS_IN = [
    (OpenAI, "responses"),
    (OpenAI, "chat"),
    (Anthropic, "messages"),
    (Anthropic, "chat"),
    (DeepSeek, "chat"),
]


def at_any_address(provider):
    """As for Azure or a gateway: the variables name no provider and no format."""
    return {"WSB_API_BASE": provider.url, "WSB_API_KEY": KEY}


def spoken(request):
    return [message for message in request.body["messages"] if message["role"] == "assistant"]


# Tools


@pytest.mark.parametrize("imitation", [OpenAI, Anthropic, DeepSeek])
def test_the_usual_variables_and_a_name_are_all_that_a_thinking_model_needs(serve, imitation):
    with imitation(thinker(clerk)) as provider:
        result = serve(provider)

    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert len(provider.requests) == 2 * len(CRATES)


def test_a_model_that_refuses_tools_in_chat_completions_is_asked_through_responses(wsb, serve):
    with OpenAI(thinker(clerk)) as provider:
        command = ["serve", "--frozen", "--model", provider.model, "--json"]
        result = wsb(*command, env=at_any_address(provider)).result
        sent = len(provider.received)
        wsb(*command, env=at_any_address(provider))

    assert result["micro"] == pytest.approx(CLERK_MARKS)
    assert any("use /v1/responses" in refusal for refusal in provider.refusals)
    assert {request.path for request in provider.requests} == {"/v1/responses"}
    assert len(provider.received) == sent


def test_an_option_lets_gpt_5_6_use_tools_in_chat_completions(wsb, serve):
    with OpenAI(clerk) as provider:
        command = ["serve", "--frozen", "--model", "gpt-5.6-luna", "--json"]
        variables = provider.environment | {"WSB_API_FORMAT": "chat"}
        refused = wsb(*command, env=variables, code=1)
        allowed = wsb(*command, "--model-option", "reasoning_effort=none", env=variables)

    assert (refused.result["scored"], refused.result["complete"]) == (0, False)
    assert "/v1/responses" in " ".join(refused.result["problems"])
    assert allowed.result["micro"] == pytest.approx(CLERK_MARKS)
    assert {request.path for request in provider.received} == {"/v1/chat/completions"}


@pytest.mark.parametrize(("imitation", "format"), WAYS_IN[::2])
def test_calls_made_together_are_answered_together(ask, imitation, format):
    both = thinking((FIND + call("find", text="Q4")).but(content="I will look up both."))

    with imitation(by_turn(both, ANSWER)) as provider:
        assert ask(provider.chat(format=format)).answer == 412

    results = [message["content"] for message in provider.requests[1].messages if message["role"] == "tool"]
    assert results == ["reports/q3.md: Q3 freight was 412 t.", "reports/q4.md: Q4 freight was 388 t."]


@pytest.mark.parametrize(
    ("imitation", "format", "works"),
    [(OpenAI, "", True), (OpenAI, "chat", False), (Anthropic, "", True), (DeepSeek, "", True)],
)
def test_the_doctor_says_ok_only_of_a_model_that_can_use_tools(monkeypatch, imitation, format, works):
    with imitation(thinker(obliging)) as provider:
        variables = provider.environment | {"WSB_API_FORMAT": format}
        for name in MODEL_VARIABLES:
            monkeypatch.setenv(name, variables.get(name, ""))
        checks = {each.kind: each for each in check_model(provider.model, DoctorOptions())}

    assert (checks["tools"].works, checks["schema"].works) == (works, True)
    assert works or "WSB_API_FORMAT=responses" in str(checks["tools"])


def test_a_reply_limit_below_the_least_that_responses_takes_is_no_error(ask):
    with OpenAI(ANSWER) as provider:
        assert ask(provider.chat(), reply_tokens=5).answer == 412


# Thinking


def test_deepseek_gets_reasoning_content_on_every_turn_even_after_a_cut_reply(ask):
    cut = thinking(say("The freight", finish_reason="length"), "A long thought.")

    with DeepSeek(by_turn(cut, FIND, thinking(FIND, "Again."), ANSWER)) as provider:
        assert ask(provider.chat()).answer == 412

    thoughts = [message["reasoning_content"] for message in spoken(provider.received[-1])]
    assert (thoughts, provider.refusals) == (["A long thought.", "", "Again."], [])


def test_vllm_gets_its_reasoning_back_between_calls(ask):
    with Vllm(thinker(by_turn(FIND, FIND, ANSWER))) as provider:
        ask(provider.chat())

    assert [message["reasoning"] for message in spoken(provider.received[-1])] == ["Thought 0.", "Thought 1."]


def test_openai_gets_its_encrypted_reasoning_back_with_the_phase_of_each_message(ask):
    with OpenAI(thinker(by_turn(FIND.but(content="I will look."), ANSWER))) as provider:
        ask(provider.chat())

    body = provider.received[-1].body
    reasoning, message, function_call, _ = body["input"][-4:]
    assert (body["store"], bool(reasoning["encrypted_content"])) == (False, True)
    assert (message["phase"], function_call["type"]) == ("commentary", "function_call")


def test_claudes_signatures_still_hold_on_a_last_turn_that_a_limit_forces(ask):
    with Anthropic(thinker(by_turn(FIND, FIND.but(content="Once more."), ANSWER))) as provider:
        assert ask(provider.chat(), steps=3).answer == 412

    assert LAST_TURN.format(finish="answer") in provider.requests[-1].last
    thoughts = [message["content"][0]["thinking"] for message in spoken(provider.received[-1])]
    assert (thoughts, provider.refusals) == (["Thought 0.", "Thought 1."], [])


def test_a_thinking_budget_does_not_get_a_question_stuck_near_the_token_cap(ask):
    options = {"thinking": {"type": "enabled", "budget_tokens": 2048}}

    with Anthropic(thinker(by_turn(FIND.but(usage=(500, 8000)), ANSWER))) as provider:
        prediction = ask(provider.chat(options=options), max_tokens=10_000, reply_tokens=8192)

    assert prediction.answer == 412


@pytest.mark.parametrize("imitation", [OpenAI, Anthropic, DeepSeek])
@pytest.mark.parametrize("tool_calls", ["native", "json"])
def test_thinking_survives_turns_that_go_wrong(ask, imitation, tool_calls):
    written = say('{"tool": "find", "args": {"text": "Q3"}}')
    cut_call = FIND.but(calls=(("find", '{"text": "Q'),), finish_reason="length")
    last = ANSWER if tool_calls == "native" else say('{"tool": "answer", "args": {"answer": 412}}')

    with imitation(thinker(by_turn(say(None), written, cut_call, say(" \n"), FIND, last))) as provider:
        assert ask(provider.chat(), tool_calls=tool_calls).answer == 412

    assert not [refusal for refusal in provider.refusals if "temperature" not in refusal]


def test_research_on_claude_goes_on_when_its_history_is_shortened(tmp_path):
    def query(request):
        return thinking(call("sql", query=f"SELECT {request.arrived}, repeat('freight ', 200)"))

    with duckdb.connect(tmp_path / "tables.duckdb") as database:
        database.execute("CREATE TABLE orders AS SELECT 400 AS kg")
    with open_surface(tmp_path) as surface, Anthropic(researcher(query)) as provider:
        explorer = Explorer(model=provider.model, rounds=8, context_tokens=2000)
        topic = Topic("7", "Analyze depot 7.", Schema.of(surface))
        tools = ExplorerTools(surface, ProcessSandbox, "scope")
        findings, _ = explore(provider.chat(), explorer, topic, tools, "scope", tokens=10**9, at_once=1)

    rounds = [request for request in provider.requests if role_of(request) == "round"]
    assert DROPPED in rounds[-1].text
    assert (findings.stop, len(findings.insights), provider.refusals) == ("round_limit", 8, [])


# Schemas


@pytest.mark.parametrize(("imitation", "format"), WAYS_IN)
def test_the_planner_the_judge_and_the_question_writer_get_their_json(imitation, format):
    text = "The Kestrel agreement of 2015 renews unless either party gives 90 days' notice to the depot."
    written = json.dumps({"question": "How many days' notice does Kestrel need?", "answer": "90"})
    verdict = json.dumps({"reason": "It has no cost.", "met": [True, False]})

    with imitation(["", PLAN.model_dump_json(), verdict, written]) as provider:
        chat = provider.chat(format=format)
        plan = ask_for_plan(chat, "Analyst", profile_unit([]))  # its empty first reply needs a repair
        judgement = Judge(chat).check("What should change?", "rail", "Trains.", ["use rail", "it is cheaper"])
        (question,) = document_questions([Document("agreement.md", (Passage(text),))], 1, 0, chat)

    assert (plan, judgement.anchors_met, question.answer) == (PLAN, (True, False), 90)
    wanted = "json_object" if imitation is DeepSeek else "json_schema"
    assert {request.body["response_format"]["type"] for request in provider.requests} == {wanted}


def test_planned_builds_through_the_gateway_where_a_schema_is_refused(wsb):
    import_depot(wsb)
    flags = ["--builder", "planned", "--builder-option", "embedder=none", "--sandbox", "process", "--json"]

    with DeepSeek(thinking(say(PLAN.model_dump_json()))) as provider:
        build = wsb(
            "build", "depot", *flags, "--builder-model", provider.model, env=provider.environment
        ).build

    (plan,) = wsb.home.rglob("plan.json")
    assert (build["status"], Plan.model_validate_json(plan.read_text()).graph.build) == ("frozen", True)
