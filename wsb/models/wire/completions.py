"""OpenAI's chat completions and embeddings, which most servers imitate."""

from typing import Any

from wsb.models.loose_json import as_object, as_objects
from wsb.models.wire.base import Json, WireFormat, picked, without, without_empty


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
    kept = {name: value for name, value in message.items() if value is not None or name == "content"}
    calls = [
        picked(call, "id", "type", "extra_content")
        | {"function": picked(as_object(call.get("function")), "name", "arguments")}
        for call in as_objects(message.get("tool_calls"))
    ]
    return without(kept, "annotations", "tool_calls") | without_empty({"tool_calls": calls})


def _completion(body: Json) -> dict[str, Any] | None:
    choices = as_objects(body.get("choices"))
    # Routers report a provider that failed in mid-reply inside the choice, or beside it.
    return dict(body) if choices and not (choices[0].get("error") or body.get("error")) else None


CHAT = WireFormat("chat completions", "chat/completions", _request, _completion)
EMBEDDINGS = WireFormat(
    "embeddings", "embeddings", dict, lambda body: dict(body) if body.get("data") else None
)
