"""OpenAI's Responses: its replies, streams and errors."""

from collections.abc import Iterator
from typing import Any

from wsb.models.loose_json import as_count
from wsb.models.reply import ToolCall
from wsb.models.wire.base import Json, picked, without_empty
from wsb.protocol.usage import Usage
from wsb.sandbox.gateway.formats.base import ClientFormat, ModelTurn, named_events
from wsb.sandbox.gateway.formats.chat import CHAT
from wsb.sandbox.gateway.formats.responses_request import as_chat
from wsb.sandbox.gateway.formats.responses_tools import FREE_TEXT, ClientTool, tools_of
from wsb.sandbox.gateway.rules import GatewayError

_REASON_OF_FLAG = {"reply_cut": "max_output_tokens", "filtered": "content_filter"}
_ECHOED = (
    *("instructions", "tools", "tool_choice", "parallel_tool_calls", "text", "reasoning"),
    *("temperature", "top_p", "max_output_tokens", "metadata"),
)
# The field of each kind of item that a stream fills, and how that starts.
_STREAMED: dict[str, tuple[str, object]] = {
    "reasoning": ("summary", []),
    "message": ("content", []),
    "function_call": ("arguments", ""),
    "custom_tool_call": ("input", ""),
}
# For each kind of part: the events about the part, the events about its words, and the field that has those.
_STREAMED_PARTS = {
    "output_text": ("content_part", "output_text", "text"),
    "refusal": ("content_part", "refusal", "refusal"),
    "summary_text": ("reasoning_summary_part", "reasoning_summary_text", "text"),
}


def _reply(asked: Json, request: Json, completion: Json) -> Json:
    turn = ModelTurn.of(request, completion)
    reason = next((_REASON_OF_FLAG[flag] for flag in turn.reply.flags if flag in _REASON_OF_FLAG), None)
    status = "incomplete" if reason else "completed"
    return {
        "id": f"resp_{turn.id}",
        "object": "response",
        "created_at": as_count(completion.get("created")),
        "model": turn.reply.model,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": list(_output(turn, tools_of(asked), status)),
        "usage": _usage(turn.reply.usage),
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        **picked(asked, *_ECHOED),
    }


def _output(turn: ModelTurn, tools: dict[str, ClientTool], status: str) -> Iterator[Json]:
    reply = turn.reply
    if turn.packed_thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}] if reply.thinking else []
        thought = {"summary": summary, "encrypted_content": turn.packed_thinking}
        yield {"type": "reasoning", "id": f"rs_{turn.id}", **thought}
    if reply.text:
        text = {"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}
        part = {"type": "refusal", "refusal": reply.text} if turn.is_refusal else text
        said = {"role": "assistant", "status": status, "content": [part]}
        yield {"type": "message", "id": f"msg_{turn.id}", **said}
    for index, call in enumerate(reply.calls):
        yield _call(call, tools.get(call.name), f"{turn.id}_{index}", status)


def _call(call: ToolCall, tool: ClientTool | None, item_id: str, status: str) -> Json:
    named = (
        without_empty({"namespace": tool.namespace}) | {"name": tool.name} if tool else {"name": call.name}
    )
    named["call_id"] = call.id
    if tool and tool.takes_free_text:
        text = (call.arguments or {}).get(FREE_TEXT)
        given = text if isinstance(text, str) else call.written
        return {"type": "custom_tool_call", "id": f"ctc_{item_id}", "input": given, **named}
    arguments = "{}" if call.arguments == {} else call.written
    return {"type": "function_call", "id": f"fc_{item_id}", "arguments": arguments, "status": status, **named}


def _usage(usage: Usage) -> Json:
    cache = {"cached_tokens": usage.cached_tokens, "cache_write_tokens": usage.cache_write_tokens}
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": cache,
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.tokens,
    }


def _events(asked: Json, response: Json) -> Iterator[str]:
    return named_events(
        {"type": f"response.{name}", "sequence_number": number, **fields}
        for number, (name, fields) in enumerate(_steps(response))
    )


def _steps(response: Json) -> Iterator[tuple[str, Json]]:
    unknown_yet = dict.fromkeys(("usage", "incomplete_details"))
    begun: Json = {**response, "status": "in_progress", "output": [], **unknown_yet}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(response["output"]):
        field, empty = _STREAMED[item["type"]]
        added = item | {field: empty} | ({"status": "in_progress"} if "status" in item else {})
        yield "output_item.added", {"output_index": index, "item": added}
        for name, fields in _steps_within(item):
            yield name, {"output_index": index, "item_id": item["id"], **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _steps_within(item: Json) -> Iterator[tuple[str, Json]]:
    kind = item["type"]
    field, _ = _STREAMED[kind]
    if kind in ("function_call", "custom_tool_call"):
        yield f"{kind}_{field}.delta", {"delta": item[field]}
        yield f"{kind}_{field}.done", {field: item[field]}
        return
    for index, part in enumerate(item[field]):
        of_part, of_words, words = _STREAMED_PARTS[part["type"]]
        place: dict[str, Any] = {f"{field}_index": index}
        yield f"{of_part}.added", place | {"part": part | {words: ""}}
        yield f"{of_words}.delta", place | picked(part, "logprobs") | {"delta": part[words]}
        yield f"{of_words}.done", place | picked(part, "logprobs", words)
        yield f"{of_part}.done", place | {"part": part}


def _error(error: GatewayError) -> Json:
    # Agents look for OpenAI's code, and then shorten their history.
    code = "context_length_exceeded" if error.code == "overflow" else error.code
    return CHAT.error(GatewayError(str(error), error.status, code))


RESPONSES = ClientFormat(as_chat, _reply, _events, _error)
