"""OpenAI's chat completions and embeddings, which most servers imitate."""

from typing import Any

from wsb.models.loose_json import as_object, as_objects
from wsb.models.wire.base import Json, WireFormat, without, without_empty

_CLIENT_NOTES = ("annotations", "index", "parsed_arguments")


def with_reasoning_content(request: Json) -> dict[str, Any]:
    """DeepSeek wants the field on every turn of its own, even one in which it did not think."""
    messages = [
        {**message, "reasoning_content": message.get("reasoning_content") or ""}
        if message.get("role") == "assistant"
        else message
        for message in as_objects(request.get("messages"))
    ]
    return {**request, "messages": messages}


def _request(request: Json) -> dict[str, Any]:
    messages = list(map(_sendable, as_objects(request.get("messages"))))
    request = {**request, "messages": messages}
    thinks = any("reasoning_content" in message for message in messages)
    return with_reasoning_content(request) if thinks else dict(request)


def _sendable(message: Json) -> Json:
    """Clients send a reply back with nulls and notes of their own, which strict servers refuse."""
    calls = [
        _without_notes(call) | {"function": _without_notes(as_object(call.get("function")))}
        for call in as_objects(message.get("tool_calls"))
    ]
    return _without_notes(without(message, "tool_calls")) | without_empty({"tool_calls": calls})


def _without_notes(fields: Json) -> dict[str, Any]:
    """Any other field stays: it may be the provider's own, such as a signature that must come back."""
    kept = without(fields, *_CLIENT_NOTES)
    return {name: value for name, value in kept.items() if value is not None or name == "content"}


def _completion(body: Json) -> dict[str, Any] | None:
    choices = as_objects(body.get("choices"))
    # Routers report a provider that failed in mid-reply inside the choice, or beside it.
    return dict(body) if choices and not (choices[0].get("error") or body.get("error")) else None


CHAT = WireFormat("chat completions", "chat/completions", _request, _completion)
EMBEDDINGS = WireFormat(
    "embeddings", "embeddings", dict, lambda body: dict(body) if body.get("data") else None
)
