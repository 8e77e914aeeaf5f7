"""OpenAI's chat completions. Scripts are written in this format, so nothing needs translating."""

from tests.support.providers.rules import check_json_is_asked_for, check_name, require
from tests.support.scripted import KEY

PATH = "/chat/completions"
REQUEST_TYPE = "openai.types.chat.completion_create_params:CompletionCreateParamsNonStreaming"
REPLY_TYPE = "openai.types.chat:ChatCompletion"


def check_headers(headers):
    has_key = headers.get("authorization") == f"Bearer {KEY}"
    require(has_key, "Incorrect API key provided.", status=401, code="invalid_api_key")


def check(body):
    for tool in body.get("tools", ()):
        check_name(tool["function"]["name"], "tools.function.name")
    require(body.get("tools") != [], "Invalid 'tools': empty array.")
    require("tools" in body or "tool_choice" not in body, "'tool_choice' is only allowed with 'tools'.")
    if body.get("response_format", {}).get("type") == "json_object":
        check_json_is_asked_for(" ".join(text_of(message.get("content")) for message in body["messages"]))
    _check_calls_are_answered(body["messages"])


def _check_calls_are_answered(messages):
    unanswered = (
        "An assistant message with 'tool_calls' must be followed by tool messages responding to each."
    )
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            was_called = message["tool_call_id"] in waiting
            require(was_called, "Messages with role 'tool' must respond to a preceding 'tool_calls'.")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, unanswered)
            waiting = {call["id"] for call in message.get("tool_calls", ())}
    require(not waiting, unanswered)


def as_chat(body):
    return body


def from_chat(completion, body):
    """Without the thinking, which OpenAI hides here and others name as they like."""
    (choice,) = completion["choices"]
    message = {name: value for name, value in choice["message"].items() if name != "reasoning_content"}
    return completion | {"choices": [choice | {"message": message}]}


def error(refusal):
    details = {"type": "invalid_request_error", "param": refusal.param, "code": refusal.code}
    return {"error": {"message": str(refusal), **details}}


# For the formats that translate to and from this one.


def text_of(content):
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def function_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def function_tool(name, parameters):
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def schema_format(schema):
    return {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}} if schema else {}


def token_parts(usage):
    """The tokens that were read from the cache, written to it, and spent on thinking."""
    details = usage.get("prompt_tokens_details", {}) | usage.get("completion_tokens_details", {})
    return [details.get(name, 0) for name in ("cached_tokens", "cache_write_tokens", "reasoning_tokens")]
