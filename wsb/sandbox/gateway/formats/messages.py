"""Anthropic's Messages: its replies, streams and errors."""

from collections.abc import Iterator
from http import HTTPStatus

from wsb.models.loose_json import as_object, compact
from wsb.models.wire.base import Json
from wsb.protocol.usage import Usage
from wsb.sandbox.gateway.formats.base import ClientFormat, ModelTurn, named_events
from wsb.sandbox.gateway.formats.messages_request import as_chat
from wsb.sandbox.gateway.rules import GatewayError

_STOP_OF_FLAG = {"reply_cut": "max_tokens", "filtered": "refusal"}
_ERROR_OF_STATUS: dict[int, str] = {
    HTTPStatus.FORBIDDEN: "permission_error",
    HTTPStatus.NOT_FOUND: "not_found_error",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "request_too_large",
    HTTPStatus.TOO_MANY_REQUESTS: "rate_limit_error",
}


def _reply(asked: Json, request: Json, completion: Json) -> Json:
    turn = ModelTurn.of(request, completion)
    reply = turn.reply
    ordinary = "tool_use" if reply.calls else "refusal" if turn.is_refusal else "end_turn"
    return {
        "id": f"msg_{turn.id}",
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": list(_content(turn, as_object(asked.get("thinking")))),
        "stop_reason": next((_STOP_OF_FLAG[flag] for flag in reply.flags if flag in _STOP_OF_FLAG), ordinary),
        "stop_sequence": None,
        "usage": _usage(reply.usage),
    }


def _content(turn: ModelTurn, thinking: Json) -> Iterator[Json]:
    reply = turn.reply
    # A client that asked for no thinking expects its text first. But a call's thinking must come back.
    if turn.packed_thinking and (reply.calls or thinking.get("type", "disabled") != "disabled"):
        yield {"type": "thinking", "thinking": reply.thinking, "signature": turn.packed_thinking}
    if reply.text:
        yield {"type": "text", "text": reply.text}
    for call in reply.calls:
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments or {}}


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.prompt_tokens - usage.cached_tokens - usage.cache_write_tokens,
        "cache_read_input_tokens": usage.cached_tokens,
        "cache_creation_input_tokens": usage.cache_write_tokens,
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"thinking_tokens": usage.reasoning_tokens},
    }


def _events(message: Json) -> Iterator[Json]:
    unwritten = message["usage"] | {"output_tokens": 0, "output_tokens_details": None}
    start = {**message, "content": [], "stop_reason": None, "usage": unwritten}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        empty, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _in_pieces(block: Json) -> tuple[Json, list[Json]]:
    """Give the fields that a block starts without, and the deltas that fill them."""
    if block["type"] == "tool_use":
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": compact(block["input"])}]
    names = ("thinking", "signature") if block["type"] == "thinking" else ("text",)
    return dict.fromkeys(names, ""), [{"type": f"{name}_delta", name: block[name]} for name in names]


def _error(error: GatewayError) -> Json:
    usual = "api_error" if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
    # Agents look for Anthropic's wording, and then shorten their history.
    message = f"prompt is too long: {error}" if error.code == "overflow" else str(error)
    return {"type": "error", "error": {"type": _ERROR_OF_STATUS.get(error.status, usual), "message": message}}


MESSAGES = ClientFormat(as_chat, _reply, lambda asked, reply: named_events(_events(reply)), _error)
