"""What the gateway does with the fields of a request: pass, drop, give up or refuse."""

import base64
import json

import openai
import pytest
from pydantic import BaseModel

from tests.support.gateway import HELLO
from tests.support.providers.compatible import DeepSeek, Vllm
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.turns import thinking
from tests.support.scripted import call, fault, say

URL = "https://example.invalid/a"
HOSTED_BY_OPENAI = ("web_search", "file_search", "code_interpreter", "mcp", "image_generation", "shell")
HOSTED_BY_ANTHROPIC = ("web_search_20250305", "web_fetch_20250910", "code_execution_20250825", "mcp_toolset")


def user(part):
    return [{"role": "user", "content": [part]}]


def result(block):
    return user({"type": "tool_result", "tool_use_id": "c1", "content": [block]})


REFUSED = {
    "responses": [
        *(({"tools": [{"type": kind}]}, kind) for kind in HOSTED_BY_OPENAI),
        ({"tools": [{"type": "namespace", "name": "n", "tools": [{"type": "mcp"}]}]}, "mcp"),
        ({"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}, "web_search"),
        ({"tool_choice": {"type": "file_search"}}, "file_search"),
        ({"previous_response_id": "resp_1"}, "send the whole conversation"),
        ({"conversation": "conv_1"}, "'conversation'"),
        ({"prompt": {"id": "pmpt_1"}}, "'prompt'"),
        ({"background": True}, "background"),
        ({"plugins": [{"id": "web"}]}, "plugins"),
        ({"input": [{"id": "msg_1"}]}, "by its id"),
        ({"input": [{"type": "mcp_call"}]}, "mcp_call"),
        ({"input": user({"type": "input_image", "image_url": URL})}, "inline"),
        ({"input": user({"type": "input_image", "file_id": "file-1"})}, "inline"),
        ({"input": user({"type": "input_file", "file_url": URL})}, "inline"),
        ({"input": user({"type": "input_file", "file_data": URL})}, "inline"),
        ({"text": {"format": {"type": "json_schema", "schema": {"$ref": URL}}}}, "$ref"),
        ({"input": [{"type": "reasoning", "encrypted_content": "wsb1.e"}]}, "has been changed"),
        ({"input": [{"type": "function_call", "call_id": 7}]}, "call_id must be text"),
        ({"input": 7}, "must be a list"),
        ({"input": []}, "input must not be empty"),
        ({"input": [{"role": "user", "text": "Hi"}, *HELLO]}, "content must be text or a list"),
        ({"tool_choice": {"type": "allowed_tools", "tools": [{"type": "web_search"}]}}, "web_search"),
        ({"max_output_tokens": "many"}, "max_output_tokens"),
    ],
    "messages": [
        *(({"tools": [{"type": kind, "name": "a"}]}, kind) for kind in HOSTED_BY_ANTHROPIC),
        ({"mcp_servers": [{"type": "url", "url": URL}]}, "mcp_servers"),
        ({"container": "container_1"}, "container"),
        ({"fallbacks": [{"model": "another"}]}, "fallbacks"),
        ({"messages": user({"type": "image", "source": {"type": "url", "url": URL}})}, "inline"),
        ({"messages": user({"type": "document", "source": {"type": "file", "file_id": "f"}})}, "inline"),
        ({"messages": result({"type": "document", "source": {"type": "url", "url": URL}})}, "inline"),
        ({"messages": user({"type": "server_tool_use"})}, "server_tool_use"),
        ({"messages": [{"role": "robot", "content": "Hello"}]}, "role"),
        ({"thinking": {"type": "enabled", "budget_tokens": 1e9}}, "budget_tokens"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"tools": [{"name": "a", "input_schema": {"items": {"$ref": URL}}}]}, "$ref"),
    ],
    "chat/completions": [
        ({"chat_template_kwargs": {"chat_template": "{{ 1 }}"}}, "'chat_template'"),
        ({"messages": [{"role": "user", "content": "Hello", "images": [URL]}]}, "images"),
        ({"messages": [{"role": "assistant", "audio": {"id": "audio_1"}}]}, "audio"),
        ({"reasoning": "high"}, "reasoning must be a JSON object"),
        ({"reasoning": {"max_tokens": "90000"}}, "max_tokens must be a whole number"),
        ({"messages": [{"content": "Hello"}]}, "role must be text"),
        ({"messages": [{"role": "user", "text": "Hello"}]}, "'text'"),
    ],
}


@pytest.mark.parametrize("path", REFUSED)
def test_hosted_tools_stored_things_and_bad_input_are_refused_by_name(connect, path):
    link = connect()
    plain = {"input": "Hello"} if path == "responses" else {"messages": HELLO}

    for fields, named in REFUSED[path]:
        response = link.http.post(path, json=plain | fields)

        assert response.status_code == 400, fields
        assert named in response.json()["error"]["message"]
        assert (response.json().get("type") == "error") == (path == "messages")
    assert link.server.requests == []


@pytest.mark.parametrize(
    ("provider", "format", "hosted"),
    [
        (OpenAI, "openai-responses-v1", {"type": "web_search_call", "url": URL}),
        (Anthropic, "anthropic-claude-v1", {"type": "image", "source": {"type": "url", "url": URL}}),
    ],
)
def test_thinking_that_is_sent_back_carries_nothing_else_to_the_provider(connect, provider, format, hosted):
    link = connect(provider=provider)
    said = {"type": "text", "text": "Hi"}
    parts = [hosted, said, {"type": "message", "content": [said]}]
    carried = {
        "reasoning_details": [{"format": format, "parts": parts}],
        "content": [hosted],
        "images": [URL],
    }
    packed = "wsb1." + base64.b64encode(json.dumps(carried).encode()).decode()
    turn = [{"type": "reasoning", "encrypted_content": packed}, {"role": "assistant", "content": "Hi"}]
    link.server.respond = lambda request: link.server.received.append(request) or fault(400)

    link.http.post("responses", json={"input": [*HELLO, *turn, *HELLO]})

    assert "Hi" in json.dumps(link.server.received[0].body)
    assert URL not in json.dumps([request.body for request in link.server.received])


@pytest.mark.parametrize(
    ("provider", "given", "sent"),
    [
        (DeepSeek, {"thinking": {"type": "disabled"}}, {"thinking": {"type": "disabled"}}),
        (Anthropic, {"thinking": {"type": "adaptive"}}, {"thinking": {"type": "adaptive"}}),
        (Vllm, {"chat_template_kwargs": {"enable_thinking": False}}, None),
        (OpenAI, {"reasoning": {"effort": "high", "mode": "pro"}}, {"reasoning": {"effort": "high"}}),
        (Anthropic, {"reasoning": {"effort": "high"}}, {"output_config": {"effort": "high"}}),
    ],
)
def test_settings_for_thinking_reach_the_provider(connect, provider, given, sent):
    link = connect(provider=provider)

    link.ask(extra_body=given)

    assert link.server.received[-1].body.items() >= (sent or given).items()


@pytest.mark.parametrize("path", REFUSED)
def test_every_route_takes_every_providers_settings_for_thinking(connect, path):
    link = connect()
    plain = {"input": "Hello"} if path == "responses" else {"messages": HELLO}
    settings = {
        "thinking": {"type": "disabled"},
        "reasoning": {"enabled": False},
        "enable_thinking": False,
        "chat_template_kwargs": {"enable_thinking": False},
    }

    link.http.post(path, json=plain | settings).raise_for_status()

    assert link.server.requests[0].body.items() >= settings.items()


def test_a_call_whose_arguments_hold_a_ref_goes_back_with_its_thinking(connect):
    link = connect([thinking(call("write", schema={"$ref": "pet.json"})), "Written"], provider=Anthropic)
    said = link.anthropic.messages.create(model="any", max_tokens=99, messages=HELLO).content
    turns = [*HELLO, {"role": "assistant", "content": said}]
    turns += user({"type": "tool_result", "tool_use_id": said[1].id, "content": "Done"})

    link.anthropic.messages.create(model="any", max_tokens=99, messages=turns)

    thought, use = link.server.received[1].messages[1]["content"]
    assert (thought["type"], use["input"]) == ("thinking", {"schema": {"$ref": "pet.json"}})


@pytest.mark.parametrize(
    ("refusal", "kept"),
    [("Unrecognized request argument supplied: thinking", {"verbosity"}), ("Invalid body", set())],
)
def test_a_hint_that_the_provider_refuses_is_left_out_from_then_on(connect, refusal, kept):
    link = connect(lambda request: fault(400, refusal) if "thinking" in request.body else "ok")
    hints = {"thinking": {"type": "adaptive"}, "verbosity": "low"}

    for _ in range(2):
        link.ask(extra_body=hints)

    assert [hints.keys() & request.body.keys() for request in link.server.requests] == [
        set(hints),
        kept,
        kept,
    ]
    assert link.gateway.usage.calls == 2


@pytest.mark.parametrize("refusal", ["Unsupported value: 'reasoning_effort'", "Invalid body"])
def test_only_the_value_that_was_refused_is_left_out(connect, refusal):
    link = connect(lambda request: fault(400, refusal) if "minimal" in request.body.values() else "ok")
    others = {"reasoning_effort": "high", "verbosity": "low"}

    link.ask(reasoning_effort="minimal")
    link.ask(**others)

    assert link.server.requests[-1].body.items() >= others.items()


def test_a_request_that_is_refused_for_another_reason_costs_the_job_no_hint(connect):
    link = connect(lambda request: fault(400, "No such stop") if "stop" in request.body else "ok")

    with pytest.raises(openai.BadRequestError, match="No such stop"):
        link.ask(stop="x", reasoning_effort="low")
    link.ask(reasoning_effort="low")

    assert link.server.requests[-1].body["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    ("refusal", "lowered"),
    [
        ("max_tokens is too large: 128000. This model supports at most 8192 completion tokens", 8192),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("max_tokens: 128000 > 8192, which is the maximum allowed number of output tokens", 8192),
        ("max_tokens is too large", 8000),
    ],
)
def test_a_reply_limit_above_the_models_is_lowered_and_a_cut_there_spends_no_budget(
    connect, refusal, lowered
):
    cut = say("Twel", finish_reason="length")
    link = connect(
        lambda request: fault(400, refusal) if request.body["max_tokens"] > 8192 else cut, tokens=128_015
    )

    for _ in range(2):
        link.http.post("messages", json={"messages": HELLO, "max_tokens": 128_000}).raise_for_status()

    assert [request.body["max_tokens"] for request in link.server.requests[-2:]] == [
        pytest.approx(lowered, abs=1)
    ] * 2
    assert not link.gateway.exhausted


@pytest.mark.parametrize(("tokens", "thinks"), [(5000, True), (1500, False)])
def test_a_budget_for_thinking_cannot_pass_the_jobs_budget(connect, tokens, thinks):
    link = connect(provider=Anthropic, tokens=tokens)

    link.ask(max_tokens=10_000, extra_body={"thinking": {"type": "enabled", "budget_tokens": 9000}})

    (sent,) = [request.body for request in link.server.received]
    assert sent["max_tokens"] < tokens and ("thinking" in sent) == thinks


def test_a_routers_budget_for_reasoning_cannot_pass_it_either(connect):
    link = connect(tokens=5000)

    link.ask(extra_body={"reasoning": {"max_tokens": 90_000}})

    sent = link.server.requests[0].body
    assert sent["reasoning"]["max_tokens"] < sent["max_tokens"] < 5000


def test_thinking_that_is_only_in_reasoning_details_is_reserved_for(connect):
    link = connect(tokens=5000)
    details = [{"type": "reasoning.text", "text": "word " * 5000}]

    with pytest.raises(openai.RateLimitError):
        link.ask(messages=[*HELLO, {"role": "assistant", "content": "Hi", "reasoning_details": details}])

    assert link.server.requests == []


def test_a_turn_is_reserved_for_once_though_it_also_goes_back_in_the_providers_words(connect):
    link = connect(thinking(say("word " * 800, usage=(10, 10))), provider=Anthropic, tokens=1600)

    link.ask(messages=[*HELLO, link.ask().choices[0].message, *HELLO])

    assert link.server.received[1].messages[1]["content"][0]["type"] == "thinking"


class Count(BaseModel):
    file: str


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")  # the SDK's, about its own `parsed`
def test_a_parsed_message_goes_back_without_the_sdks_own_fields(connect):
    script = [call("Count", file="a.csv").but(content='{"file": "a.csv"}'), "Twelve"]
    link = connect(script, provider=DeepSeek)
    link.server.check = lambda wire, body: None  # a provider that checks types, and takes a schema
    asked = {"model": "any", "tools": [openai.pydantic_function_tool(Count)], "response_format": Count}

    message = link.client.chat.completions.parse(messages=HELLO, **asked).choices[0].message
    answer = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "12"}

    for sent_back in (message, message.model_dump(mode="json")):
        assert link.ask(messages=[*HELLO, sent_back, answer]).choices[0].message.content == "Twelve"


def test_a_providers_own_field_of_a_call_goes_back_to_it(connect):
    function = {"name": "count", "arguments": "{}"}
    signed = [{"id": "c1", "type": "function", "function": function, "thought_signature": "abc"}]
    link = connect([say(None, extra={"tool_calls": signed}), "Twelve"])
    answer = {"role": "tool", "tool_call_id": "c1", "content": "12"}

    link.ask(messages=[*HELLO, link.ask().choices[0].message, answer])

    assert link.server.requests[1].messages[1]["tool_calls"] == signed


def test_a_message_from_litellm_goes_back_with_the_thinking_that_it_moved(connect):
    link = connect([thinking(call("count")), "Twelve"], provider=Anthropic)
    message = link.ask().choices[0].message.model_dump()
    moved = {"reasoning_details": message.pop("reasoning_details"), "refusal": None}
    message |= {"provider_specific_fields": moved, "function_call": None, "images": [], "thinking_blocks": []}
    answer = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "12"}

    link.ask(messages=[*HELLO, message, answer])

    assert link.server.received[-1].messages[1]["content"][0]["type"] == "thinking"
