"""The imitations refuse what their providers refuse, and reply as the makers' SDKs expect."""

import copy

import pytest

from tests.support.providers import messages_format
from tests.support.providers.compatible import DeepSeek
from tests.support.providers.makers import Anthropic, OpenAI
from tests.support.providers.provider import FORMATS
from tests.support.providers.sdk_types import type_problem
from tests.support.providers.turns import counts, thinking
from tests.support.scripted import KEY, Request, call, say

HEADERS = {"authorization": f"Bearer {KEY}", "x-api-key": KEY, "anthropic-version": messages_format.VERSION}
TURN = thinking(
    call("find", text="Q3").but(content="I will look.", usage=counts(90, 9, cached=50, written=5))
)
OPEN = {"type": "object", "properties": {"text": {"type": "string"}}}
BOUNDED = {"type": "array", "items": {"type": "boolean"}, "maxItems": 2}
USER = {"role": "user", "content": "Look it up."}
GONE = object()


def post(provider, format, body, headers=HEADERS):
    return provider.respond(
        Request(f"/v1{FORMATS[format].PATH}", headers, {"model": provider.model} | body, 0)
    )


def second_message(provider):
    body = {"max_tokens": 99, "system": "Be brief.", "tools": [{"name": "find", "input_schema": OPEN}]}
    said = post(provider, "messages", body | {"messages": [USER]}).body["content"]
    told = [{"type": "tool_result", "tool_use_id": said[-1]["id"], "content": "412"}]
    return body | {
        "messages": [USER, {"role": "assistant", "content": said}, {"role": "user", "content": told}]
    }


def second_response(provider):
    body = {
        "store": False,
        "tools": [{"type": "function", "name": "find", "parameters": OPEN, "strict": False}],
    }
    said = post(provider, "responses", body | {"input": [USER]}).body["output"]
    told = {"type": "function_call_output", "call_id": said[-1]["call_id"], "output": "412"}
    return body | {"input": [USER, *said, told]}


def second_completion(provider):
    body = {"tools": [{"type": "function", "function": {"name": "find", "parameters": OPEN}}]}
    said = post(provider, "chat", body | {"messages": [USER]}).body["choices"][0]["message"]
    told = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "412"}
    return body | {"messages": [USER, said, told]}


SECOND_REQUESTS = {Anthropic: second_message, OpenAI: second_response, DeepSeek: second_completion}


def changed(body, path, value):
    body = part = copy.deepcopy(body)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        part = part[step]
    if value is GONE:
        del part[last]
    else:
        part[last] = value
    return body


@pytest.mark.parametrize(
    ("imitation", "path", "value", "refusal"),
    [
        # By the SDKs' types, however deep the mistake lies.
        (Anthropic, "temperature", 0, "temperature: Extra inputs"),
        (Anthropic, "messages.1.content.2.input", "{}", "input: Input should be a valid dict"),
        (
            Anthropic,
            "messages.2.content.0.content",
            [{"type": "text", "text": "4", "n": 1}],
            "n: Extra inputs",
        ),
        (OpenAI, "input.2.content.0.annotations", GONE, "Field required"),
        (OpenAI, "tools.0.strict", GONE, "strict: Field required"),
        (
            DeepSeek,
            "messages.1.tool_calls.0.function.arguments",
            {},
            "arguments: Input should be a valid str",
        ),
        (DeepSeek, "messages.1.reasoning", "Hm.", "reasoning: Extra inputs"),
        # By rules that the types do not hold.
        (Anthropic, "messages.1.content.0.thinking", "Edited.", "Invalid `signature`"),
        (Anthropic, "system", "Be long.", "Invalid `signature`"),
        (Anthropic, "tools.0.name", "answer", "Invalid `signature`"),
        (Anthropic, "messages.0.content", "[dropped]", "Invalid `signature`"),
        (Anthropic, "messages.1.content.1.text", " ", "non-whitespace"),
        (Anthropic, "messages.2.content", "412", "must have one `tool_result`"),
        (Anthropic, "output_config", {"format": {"type": "json_schema", "schema": BOUNDED}}, "maxItems"),
        (OpenAI, "input.1.encrypted_content", GONE, "not persisted"),
        (OpenAI, "input.1.encrypted_content", "edited", "could not be verified"),
        (OpenAI, "input.1", GONE, "required 'reasoning' item"),
        (OpenAI, "input.4", GONE, "No tool output"),
        (OpenAI, "tools.0.strict", None, "additionalProperties"),
        (OpenAI, "max_output_tokens", 15, "below minimum"),
        (DeepSeek, "messages.1.reasoning_content", GONE, "must be passed back"),
        (DeepSeek, "messages.2", USER, "must be followed by tool messages"),
        (DeepSeek, "response_format", {"type": "json_object"}, "the word 'json'"),
    ],
)
def test_one_mistake_in_a_good_request_is_refused(imitation, path, value, refusal):
    with imitation(TURN) as provider:
        format, good = provider.formats[0], SECOND_REQUESTS[imitation](provider)

        assert post(provider, format, good).status == 200
        assert refusal in post(provider, format, changed(good, path, value)).body["error"]["message"]
        provider.mistyped.clear()


def test_another_providers_field_fails_the_test_that_sent_it():
    spoken = {"role": "assistant", "content": "Hello.", "reasoning_content": ""}

    with pytest.raises(AssertionError, match="reasoning_content: Extra inputs"), OpenAI() as provider:
        post(provider, "chat", {"messages": [USER, spoken, USER]})


@pytest.mark.parametrize(("header", "status"), [("x-api-key", 401), ("anthropic-version", 400)])
def test_anthropic_needs_its_own_headers(header, status):
    headers = changed(HEADERS, header, GONE)

    with Anthropic() as provider:
        assert post(provider, "messages", {"max_tokens": 9, "messages": [USER]}, headers).status == status


@pytest.mark.parametrize(
    ("imitation", "format", "body"),
    [
        (OpenAI, "chat", {"model": "gpt-4.1", "messages": [USER]}),
        (OpenAI, "responses", {"input": [USER]}),
        (Anthropic, "messages", {"max_tokens": 99, "messages": [USER]}),
    ],
)
def test_replies_are_of_the_sdks_types(imitation, format, body):
    turns = [TURN, say("Hello."), *(say("Hel", finish_reason=end) for end in ("length", "content_filter"))]
    turns += [say(None, finish_reason="failed")] if format == "responses" else []

    with imitation(turns) as provider:
        replies = [post(provider, format, body).body for _ in turns]

    reply_type = FORMATS[format].REPLY_TYPE
    assert [type_problem(reply, reply_type) for reply in replies] == [None] * len(turns)
    assert "Extra inputs" in type_problem(changed(replies[0], "usage.tokens", 1), reply_type)
