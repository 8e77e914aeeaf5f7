"""Each format that a job may speak, against each format that a provider may. The providers are imitations."""

import json

import anthropic
import openai
import pytest
from pydantic import BaseModel

from tests.sandbox.clients import sdks
from tests.support.gateway import HELLO, connected
from tests.support.providers.compatible import DeepSeek, Vllm
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.sdk_types import type_problem
from tests.support.providers.turns import counts, thinker, thinking
from tests.support.scripted import Raw, ScriptedServer, by_turn, call, fault, say
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.gateway.per_call import PerCallGateway

PNG = "iVBORw0KGgo="
ASKING = {
    "chat/completions": {"messages": HELLO},
    "responses": {"input": "Hello"},
    "messages": {"messages": HELLO, "max_tokens": 4000},
}
COUNTER = thinker(
    by_turn(
        (call("count", file="a.csv") + call("count", file="b.csv")).but(
            content="Counting.", usage=counts(100, 30, cached=40, written=25, reasoning=12)
        ),
        lambda request: say(request.last, usage=counts(170, 9, cached=100, reasoning=4)),
    )
)

each_provider = pytest.mark.parametrize("provider", [Vllm, OpenAI, Anthropic])
each_loop = pytest.mark.parametrize("loop", [sdks.chat, sdks.responses, sdks.messages])
each_path = pytest.mark.parametrize("path", ASKING)


def client_for(loop, link):
    return link.anthropic if loop is sdks.messages else link.client


def events_of(response):
    return [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: ")]


@each_provider
@each_loop
@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_call_is_finished_with_its_thinking_and_every_count_agrees(connect, provider, loop, stream):
    link = connect(COUNTER, provider=provider)

    said, used = loop(client_for(loop, link), stream)

    assert said == "b.csv has 12 rows"
    assert used == [(100, 30, 40, 12), (170, 9, 100, 4)]
    charged = link.gateway.usage
    assert (charged.tokens, charged.cached_tokens, charged.reasoning_tokens) == (309, 140, 16)
    last = link.server.requests[-1]
    assert [message["role"] for message in last.messages] == ["system", "user", "assistant", "tool", "tool"]
    assert last.messages[0]["content"] == sdks.SYSTEM
    # The imitations check the signature or the encryption of what comes back.
    sent_back = {Vllm: '"reasoning": "Thought 0."', OpenAI: '"gAAAAA', Anthropic: '"signature"'}[provider]
    assert sent_back in json.dumps(link.server.received[-1].body)
    assert not [refusal for refusal in link.server.refusals if "max_tokens" not in refusal]


@each_loop
def test_deepseek_gets_its_thinking_back_and_gemini_its_signature(connect, loop):
    signature = {"google": {"thought_signature": "abc"}}
    function = {"name": "count", "arguments": '{"file":"a.csv"}'}
    signed = {
        "tool_calls": [{"id": "c1", "type": "function", "function": function, "extra_content": signature}]
    }
    deepseek, gemini = connect(COUNTER, provider=DeepSeek), connect([say(None, extra=signed), "Twelve"])

    for link in (deepseek, gemini):
        loop(client_for(loop, link), stream=False)

    assert deepseek.server.received[1].messages[2]["reasoning_content"] == "Thought 0."
    assert gemini.server.requests[1].messages[2]["tool_calls"] == signed["tool_calls"]


class Rows(BaseModel):
    rows: int


@each_provider
def test_structured_output_is_parsed_by_each_sdk(connect, provider):
    link = connect(thinking(say('{"rows": 12}')), provider=provider)
    asked = {"model": "any", "messages": HELLO}

    parsed = [
        link.client.chat.completions.parse(**asked, response_format=Rows).choices[0].message.parsed,
        link.client.responses.parse(model="any", input="Hello", text_format=Rows).output_parsed,
        link.anthropic.messages.parse(**asked, max_tokens=99, output_format=Rows).parsed_output,
    ]

    assert parsed == [Rows(rows=12)] * 3
    schemas = [each.body["response_format"]["json_schema"]["schema"] for each in link.server.requests]
    assert [schema["required"] for schema in schemas] == [["rows"]] * 3


@each_provider
def test_images_reach_the_provider_from_a_user_and_from_a_tool(connect, provider):
    link = connect(provider=provider)
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"}
    items = [
        {"role": "user", "content": [image]},
        {"type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}"},
        {"type": "function_call", "call_id": "c2", "name": "look", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": [image]},
        {"type": "function_call_output", "call_id": "c2", "output": "Nothing."},
    ]
    block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    turns = [
        {"role": "user", "content": [block]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "look", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [block]}]},
    ]

    link.client.responses.create(model="any", input=items)
    link.anthropic.messages.create(model="any", max_tokens=99, messages=turns)

    assert [json.dumps(request.body).count(PNG) for request in link.server.received] == [2, 2]


@pytest.mark.parametrize(
    ("path", "reply_type", "event_type"),
    [
        ("responses", "openai.types.responses:Response", "openai.types.responses:ResponseStreamEvent"),
        ("messages", "anthropic.types:Message", "anthropic.types:RawMessageStreamEvent"),
    ],
)
def test_replies_and_events_are_of_the_sdks_types(connect, path, reply_type, event_type):
    link = connect(COUNTER)

    reply = link.http.post(path, json=ASKING[path]).json()
    events = events_of(link.http.post(path, json=ASKING[path] | {"stream": True}))

    assert type_problem(reply, reply_type) is None
    assert [type_problem(event, event_type) for event in events] == [None] * len(events)
    deltas = json.dumps([event["delta"] for event in events if "delta" in event])
    assert all(words in deltas for words in ("Thought 0.", "Counting.", "a.csv", "b.csv"))


def test_custom_tools_and_namespaces_are_offered_as_functions(connect):
    link = connect(
        [call("patch", input="*** Begin") + call("crew__wait", seconds=1), "Done"], provider=Anthropic
    )
    patch = {"type": "custom", "name": "patch", "format": {"type": "grammar", "definition": "start: begin"}}
    crew = {"type": "namespace", "name": "crew", "tools": [{"type": "function", "name": "wait"}]}
    items = [{"type": "additional_tools", "role": "developer", "tools": [crew]}, *HELLO]

    with link.client.responses.stream(model="any", input=items, tools=[patch]) as events:
        patching, waiting = events.get_final_response().output
    results = [
        {"type": "custom_tool_call_output", "call_id": patching.call_id, "output": "Patched"},
        {"type": "function_call_output", "call_id": waiting.call_id, "output": "Waited"},
    ]
    link.client.responses.create(model="any", input=[*items, patching, waiting, *results], tools=[patch])

    assert (patching.type, patching.input) == ("custom_tool_call", "*** Begin")
    assert (waiting.namespace, waiting.name) == ("crew", "wait")
    assert "start: begin" in json.dumps(link.server.requests[0].body["tools"])
    assert [each["function"] for each in link.server.requests[1].messages[1]["tool_calls"]] == [
        {"name": "patch", "arguments": '{"input": "*** Begin"}'},
        {"name": "crew__wait", "arguments": '{"seconds": 1}'},
    ]


def test_a_coding_agents_settings_and_cache_marks_reach_anthropic(connect):
    link = connect(provider=Anthropic)
    mark = {"cache_control": {"type": "ephemeral"}}
    system = [{"type": "text", "text": "You code.", **mark}]
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "No such file", **mark}
    turns = [
        *HELLO,
        {"role": "system", "content": "It is Tuesday."},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "read", "input": {}}]},
        {"role": "user", "content": [result | {"is_error": True}]},
    ]
    settings = {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}, "system": system}
    dropped = {"metadata": {"user_id": "u"}, "context_management": {"edits": []}}

    link.anthropic.beta.messages.create(model="any", max_tokens=999, messages=turns, **settings, **dropped)

    (sent,) = [request.body for request in link.server.received]
    assert sent.items() >= settings.items() and not sent.keys() & dropped.keys()
    assert [block["text"] for block in sent["messages"][0]["content"]] == ["Hello", "It is Tuesday."]
    assert sent["messages"][-1]["content"] == [result | {"content": "The tool failed.\n\nNo such file"}]


def test_a_cache_mark_that_moves_on_leaves_the_history_as_it_was_signed(connect):
    link = connect(COUNTER, provider=Anthropic)
    mark = {"cache_control": {"type": "ephemeral"}}
    first, second = ({"type": "text", "text": text} for text in ("Be brief.", "Count."))

    def ask(*turns):
        return link.anthropic.messages.create(model="any", max_tokens=99, messages=turns).content

    said = ask({"role": "user", "content": [first, second | mark]})
    results = [{"type": "tool_result", "tool_use_id": call.id, "content": "12", **mark} for call in said[2:]]
    ask(
        {"role": "user", "content": [first, second]},
        {"role": "assistant", "content": said},
        {"role": "user", "content": results},
    )

    assert link.server.refusals == []
    assert link.server.received[-1].messages[1]["content"][0]["type"] == "thinking"


def test_a_reply_that_was_cut_says_so_in_each_format(connect):
    link = connect(say("Twel", finish_reason="length"))

    *_, last = link.client.responses.create(model="any", input="Hello", stream=True)
    message = link.anthropic.messages.create(model="any", **ASKING["messages"])

    assert (last.type, last.response.incomplete_details.reason) == (
        "response.incomplete",
        "max_output_tokens",
    )
    assert message.stop_reason == "max_tokens"


@pytest.mark.parametrize("format", ["chat", "responses"])
def test_a_models_refusal_is_not_taken_for_structured_output(connect, format):
    said = {"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "I cannot."}]}
    if format == "chat":
        link = connect(say(None, extra={"refusal": "I cannot."}))
    else:
        link = connect(Raw({"status": "completed", "output": [said]}), provider=OpenAI)

    completion = link.client.chat.completions.parse(model="any", messages=HELLO, response_format=Rows)
    with link.client.responses.stream(model="any", input="Hello", text_format=Rows) as events:
        deltas = [event.delta for event in events if event.type == "response.refusal.delta"]
        (part,) = events.get_final_response().output[0].content
    message = link.anthropic.messages.create(model="any", **ASKING["messages"])

    assert [completion.choices[0].message.refusal, part.refusal, *deltas] == ["I cannot."] * 3
    assert (message.stop_reason, message.content[0].text) == ("refusal", "I cannot.")


def test_an_anthropic_client_works_at_the_address_for_openais(connect):
    client = connect("Hi").anthropic.with_options(base_url="http://gateway/v1")

    assert client.messages.create(model="any", **ASKING["messages"]).content[0].text == "Hi"
    assert client.messages.count_tokens(model="any", messages=HELLO).input_tokens
    assert [model.id for model in client.models.list()] == ["scripted"]


def test_a_route_that_is_not_served_is_not_found_whatever_its_body(connect):
    client = connect().client

    with pytest.raises(openai.NotFoundError, match="passes only"):
        client.files.create(file=b"a", purpose="user_data")
    with pytest.raises(openai.NotFoundError, match="passes only"):
        client.responses.cancel("resp_1")


def test_an_overflow_is_worded_as_each_makers_agents_expect(connect):
    link = connect(fault(400, "The request exceeds the available context size"))

    with pytest.raises(openai.BadRequestError) as responses_error:
        link.client.responses.create(model="any", input="Hello")
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long") as messages_error:
        link.anthropic.messages.create(model="any", **ASKING["messages"])

    assert responses_error.value.code == "context_length_exceeded"
    assert type_problem(messages_error.value.body, "anthropic.types:ErrorResponse") is None


def test_both_sdks_read_the_models_and_count_tokens_for_nothing(connect):
    link = connect(chat={"model": "ollama/qwen3:8b"}, embedding_model="small")
    long = [{"role": "user", "content": "word " * 800}]

    for client in (link.client, link.anthropic):
        assert [model.id for model in client.models.list()] == ["ollama/qwen3:8b", "small"]
        assert [client.models.retrieve(name).id for name in ("small", "a/b")] == ["small", "ollama/qwen3:8b"]
    assert 1000 < link.anthropic.messages.count_tokens(model="any", messages=long).input_tokens < 1100
    assert 1000 < link.client.responses.input_tokens.count(model="any", input=long).input_tokens < 1100
    assert link.server.requests == []


@each_path
def test_the_budget_holds_on_every_route(connect, path):
    link = connect(say("ok", usage=(600, 10)), tokens=1000)

    statuses = [link.http.post(path, json=ASKING[path]).status_code for _ in range(3)]

    assert statuses == [200, 429, 429] and link.gateway.exhausted
    assert [
        request.body["max_tokens"] < left
        for request, left in zip(link.server.requests, (1000, 390), strict=True)
    ] == [True] * 2


@each_loop
def test_a_resumed_build_replays_its_calls_on_every_route(connect, tmp_path, loop):
    first = connect(COUNTER, provider=Anthropic, chat={"replies": tmp_path})
    said = loop(client_for(loop, first), stream=True)

    gateway = Gateway(first.server.chat(replies=tmp_path), tokens=100_000, scope="test")
    with connected(first.server, gateway) as again:
        assert loop(client_for(loop, again), stream=True) == said

    assert len(first.server.received) == 2
    assert gateway.usage == first.gateway.usage


@each_path
@pytest.mark.parametrize(("may_chat", "status"), [(False, 403), (True, 200)])
def test_a_server_chats_only_during_a_call_and_with_live_chat(path, may_chat, status):
    with ScriptedServer() as server:
        gateway = PerCallGateway(server.chat(), None, may_chat=may_chat)
        with connected(server, gateway) as link:
            assert link.http.post(path, json=ASKING[path]).status_code == 403
            with gateway.opened("question") as opened:
                assert link.http.post(path, json=ASKING[path]).status_code == status

    assert opened.usage.calls == len(server.requests) == may_chat
