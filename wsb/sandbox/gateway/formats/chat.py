"""Chat completions, which need no translation."""

import json
from collections.abc import Iterator
from typing import Any

from wsb.models.loose_json import as_object
from wsb.models.wire.base import Json
from wsb.sandbox.gateway.formats.base import ClientFormat
from wsb.sandbox.gateway.rules import GatewayError


def _events(asked: Json, reply: Json) -> Iterator[str]:
    head = {name: reply.get(name) for name in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"
    chunks = []
    for choice in reply["choices"]:
        delta = dict(choice.get("message") or {})
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        content = {"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
        reason = choice.get("finish_reason") or "stop"
        ending: dict[str, Any] = {"index": 0, "delta": {}, "finish_reason": reason}
        chunks += [head | {"choices": [content]}, head | {"choices": [ending]}]
    if as_object(asked.get("stream_options")).get("include_usage"):
        chunks.append(head | {"choices": [], "usage": reply["usage"]})
    return (f"data: {event}\n\n" for event in [*map(json.dumps, chunks), "[DONE]"])


def _error(error: GatewayError) -> Json:
    return {"error": {"message": str(error), "type": "gateway_error", "param": None, "code": error.code}}


CHAT = ClientFormat(dict, lambda asked, request, completion: completion, _events, _error)
