"""The three wire formats against a real llama.cpp server."""

import json
from dataclasses import replace
from functools import partial

import pytest

from tests.support.gateway import connected
from tests.support.llama import MODEL, TEMPLATE_WITH_TOOLS, llama_server
from tests.support.toolbox import TextToolbox
from wsb.agents.conversation import Conversation
from wsb.models.chat import Chat
from wsb.protocol.errors import TransportError
from wsb.protocol.tools import ToolSpec
from wsb.sandbox.gateway.gateway import Gateway

pytestmark = pytest.mark.slow

CAPITAL = [{"role": "user", "content": "What is the capital of France?"}]
CITY = {"type": "object", "properties": {"city": {"enum": ["Paris", "Lyon"]}}, "required": ["city"]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with llama_server(log, template=TEMPLATE_WITH_TOOLS) as endpoint:
        yield endpoint


@pytest.fixture(params=["chat", "responses", "messages"])
def endpoint(server, request):
    return replace(server, format=request.param)


def test_a_real_reply_is_read_counted_and_replayed(endpoint, tmp_path):
    chat = Chat("any name", endpoint=endpoint, replies=tmp_path)

    first, again = (chat.complete(CAPITAL, max_tokens=16) for _ in range(2))

    assert "Paris" in first.text
    assert first.model == MODEL
    assert first.usage.prompt_tokens > 10
    assert not first.usage.estimated
    assert (again.replayed, again.text, again.usage) == (True, first.text, first.usage)


def test_a_cut_reply_is_flagged_and_a_cached_prompt_is_counted_in_full(endpoint):
    story = [{"role": "user", "content": f"Tell a long story about {endpoint.format}."}]

    first, again = (Chat(MODEL, endpoint=endpoint).complete(story, max_tokens=16) for _ in range(2))

    assert ("reply_cut" in first.flags, first.usage.completion_tokens) == (True, 16)
    assert first.usage.cached_tokens < again.usage.cached_tokens < again.usage.prompt_tokens
    assert again.usage.prompt_tokens == first.usage.prompt_tokens


def test_the_model_calls_a_tool_and_is_sent_its_result(endpoint):
    tools = [ToolSpec("weather", "Tell a city's weather.", CITY)]
    conversation = Conversation("Be brief.", "Call a tool. The city is Paris.", "native")

    def ask(**options):
        chat = Chat(MODEL, endpoint=endpoint, options=options)
        return chat.complete(conversation.messages(tools), tools=tools, max_tokens=48)

    first = ask(tool_choice="required")
    conversation.add_results(first, first.calls, ["rain " * 50])
    second = ask(max_tokens=16)

    assert [(call.name, call.arguments) for call in first.calls] == [("weather", {"city": "Paris"})]
    assert second.usage.prompt_tokens > first.usage.prompt_tokens + 50


def test_a_responses_and_a_messages_client_call_a_tool_through_the_gateway(endpoint):
    gateway = Gateway(Chat(MODEL, endpoint=endpoint), tokens=10_000, scope="test")
    start = [{"role": "user", "content": "Call a tool. The city is Paris."}]
    with connected(None, gateway) as link:
        tools = [{"type": "function", "name": "weather", "parameters": CITY}]
        respond = partial(link.client.responses.create, model="any", tools=tools, max_output_tokens=48)
        calling = respond(input=start, instructions="Be brief.", tool_choice="required")
        rain = {"type": "function_call_output", "call_id": calling.output[-1].call_id, "output": "rain"}
        responses = [calling, respond(input=[*start, *calling.output, rain])]

        tools = [{"name": "weather", "input_schema": CITY}]
        say = partial(link.anthropic.messages.create, model="any", tools=tools, max_tokens=48)
        using = say(messages=start, system="Be brief.", tool_choice={"type": "any"})
        rain = {"type": "tool_result", "tool_use_id": using.content[-1].id, "content": "rain"}
        turns = [{"role": "assistant", "content": using.content}, {"role": "user", "content": [rain]}]
        messages = [using, say(messages=[*start, *turns])]

    assert json.loads(calling.output[-1].arguments) == using.content[-1].input == {"city": "Paris"}
    told = [each.usage.input_tokens + each.usage.output_tokens for each in (*responses, *messages)]
    cached = [each.usage.cache_read_input_tokens for each in messages]
    assert (gateway.usage.tokens, gateway.usage.estimated) == (sum(told + cached), False)


def test_a_schema_shapes_the_reply(server):
    reply = Chat(MODEL, endpoint=server).complete(CAPITAL, schema=CITY, max_tokens=32)

    assert json.loads(reply.text)["city"] in ("Paris", "Lyon")


@pytest.mark.parametrize("format", ["responses", "messages"])
def test_the_other_formats_take_a_schema_though_llama_cpp_does_not_enforce_it(server, format):
    reply = Chat(MODEL, endpoint=replace(server, format=format)).complete(CAPITAL, schema=CITY, max_tokens=16)

    assert "Paris" in reply.text


def test_a_wrong_key_is_named(endpoint):
    with pytest.raises(TransportError, match=r"401.*Check WSB_API_KEY"):
        Chat(MODEL, endpoint=replace(endpoint, key="wrong")).complete(CAPITAL)


@pytest.mark.parametrize("tool_calls", ["native", "json"])
def test_the_worker_holds_a_conversation_that_the_server_accepts(ask, endpoint, tool_calls):
    prediction = ask(Chat(MODEL, endpoint=endpoint), steps=2, reply_tokens=16, tool_calls=tool_calls)

    assert prediction.status != "overflow"
    assert prediction.models == (MODEL,)
    assert prediction.usage.prompt_tokens > 100
    assert not prediction.usage.estimated
    assert "prompt_cut" not in prediction.flags


def test_a_real_overflow_ends_the_question(ask, endpoint):
    toolbox = TextToolbox(notes="freight and more " * 2000)

    assert ask(Chat(MODEL, endpoint=endpoint), toolbox).status == "overflow"
