"""What a client's format is, and what the translated ones share."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from wsb.models.endings import first_choice
from wsb.models.loose_json import as_object, compact
from wsb.models.recorded import Recording
from wsb.models.reply import REASONING_FIELDS, Reply, read_reply
from wsb.models.wire.base import Json, has_cache_marks, picked, plain_content, text_in, without_empty
from wsb.protocol.digests import key_of
from wsb.sandbox.gateway.rules import GatewayError, parse

_PACKED = "wsb1."
_CARRIED_FIELDS = (*REASONING_FIELDS, "extra_content")


@dataclass(frozen=True)
class ClientFormat:
    request: Callable[[Json], dict[str, Any]]  # to one for chat completions
    reply: Callable[[Json, Json, Json], Json]  # from the client's request, its translation and the completion
    events: Callable[[Json, Json], Iterable[str]]  # from the client's request and the reply
    error: Callable[[GatewayError], Json]


def named_events(events: Iterable[Json]) -> Iterator[str]:
    return (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


@dataclass(frozen=True)
class ModelTurn:
    """A completion, ready to be worded in another format."""

    reply: Reply
    id: str  # the same when it is replayed, and never another turn's: some clients merge turns by it
    packed_thinking: str  # what the provider wants back, as text that the client returns unread
    is_refusal: bool  # whether the text is the model's reason not to answer

    @classmethod
    def of(cls, request: Json, completion: Json) -> "ModelTurn":
        message = as_object(first_choice(completion).get("message"))
        reply = read_reply(request, Recording(body=dict(completion), seconds=0), replayed=False)
        # Tags such as <thinking> stay in the text, since the client's prompt may have asked for them.
        text = text_in(message.get("content") or message.get("refusal"))
        thinking = text_in(message.get("reasoning_content") or message.get("reasoning"))
        signatures = {call.id: call.signature for call in reply.calls if call.signature}
        carried = without_empty(picked(message, *_CARRIED_FIELDS) | {"signatures": signatures})
        packed = _PACKED + base64.b64encode(compact(carried).encode()).decode() if carried else ""
        reply = replace(reply, text=text, thinking=thinking)
        return cls(reply, key_of(request, completion), packed, is_refusal=bool(message.get("refusal")))


def _unpacked(packed: object) -> Json:
    """Thinking from anywhere else, such as an example conversation, is of no use to this provider."""
    if not isinstance(packed, str) or not packed.startswith(_PACKED):
        return {}
    try:
        return parse(base64.b64decode(packed.removeprefix(_PACKED)))
    except (ValueError, GatewayError):
        raise GatewayError("The thinking that was sent back has been changed.") from None


class Conversation:
    """Gathers the pieces of a conversation, in order, into messages that any provider takes."""

    def __init__(self) -> None:
        self._messages: list[dict[str, Any]] = []
        self._attachments: list[Json] = []

    def add_message(self, role: str, parts: list[Json]) -> None:
        if role == "assistant":
            self._model_turn()["content"] += parts
            return
        if not parts:
            return
        self._add_attachments()
        # Many chat templates take one system message, at the start.
        if role == "system" and any(message["role"] != "system" for message in self._messages):
            role = "user"
        if self._last_role() == role:
            self._messages[-1]["content"] += parts
        else:
            self._messages.append({"role": role, "content": list(parts)})

    def add_thinking(self, packed: object) -> None:
        if carried := _unpacked(packed):
            self._model_turn().update(picked(carried, *_CARRIED_FIELDS, "signatures"))

    def add_call(self, call_id: str, name: str, arguments: str) -> None:
        turn = self._model_turn()
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        signature = as_object(turn.get("signatures")).get(call_id)
        turn.setdefault("tool_calls", []).append(call | without_empty({"extra_content": signature}))

    def add_result(self, call_id: str, parts: list[Json]) -> None:
        """A tool's message holds only text, so its images and files follow the results, as the user's."""
        texts = [part for part in parts if part["type"] == "text"]
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": texts})
        if attached := [part for part in parts if part["type"] != "text"]:
            self._attachments += [text_part(f"From the result of {call_id}:"), *attached]

    def messages(self) -> list[Json]:
        self._add_attachments()
        # A cache mark moves on each turn. Joining the text that it has left would void the cache, and
        # the signatures of all later thinking.
        keeps_parts = has_cache_marks(self._messages)
        finished: list[Json] = []
        for message in self._messages:
            message.pop("signatures", None)
            parts = message["content"]
            content = parts if keeps_parts and len(parts) > 1 else plain_content(parts)
            if message["role"] != "assistant":
                finished.append(message | {"content": content})
            elif content or "tool_calls" in message:
                finished.append(message | {"content": content or None})
        return finished

    def _model_turn(self) -> dict[str, Any]:
        self._add_attachments()
        if self._last_role() != "assistant":
            self._messages.append({"role": "assistant", "content": []})
        return self._messages[-1]

    def _add_attachments(self) -> None:
        if self._attachments:
            self._messages.append({"role": "user", "content": self._attachments})
            self._attachments = []

    def _last_role(self) -> str | None:
        return self._messages[-1]["role"] if self._messages else None


def text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def function_tool(name: str, description: object, parameters: object, *, strict: bool = False) -> Json:
    described = without_empty({"name": name, "description": description, "strict": strict or None})
    schema = parameters or {"type": "object", "properties": {}}
    return {"type": "function", "function": described | {"parameters": schema}}


def named_tool_choice(name: str) -> Json:
    return {"type": "function", "function": {"name": name}}
