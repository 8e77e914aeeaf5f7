"""Anthropic's Messages."""

from typing import Any

from wsb.models.endpoint import Endpoint
from wsb.models.errors import cannot_send
from wsb.models.loose_json import as_count, as_object, as_objects, compact, json_object
from wsb.models.wire.base import (
    Json,
    WireFormat,
    assistant_message,
    bearer,
    completion_of,
    content_parts,
    original_parts,
    paragraphs_in,
    picked,
    plain_content,
    reasoning_effort,
    reply_limit,
    text_in,
    thinking_budget,
    without,
    without_empty,
)
from wsb.models.wire.schemas import strict_schema
from wsb.protocol.usage import Usage

VERSION = "2023-06-01"
ORIGINAL = "anthropic-claude-v1"  # OpenRouter's name for Claude's thinking, too

_FIELDS_OF_BLOCK = {
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
    "text": ("text",),
    "tool_use": ("id", "name", "input"),
}
_FINISH_OF_STOP = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def without_signed_thinking(message: Json) -> dict[str, Any]:
    """Claude's thinking is signed together with all that came before it, so an edit there voids it."""
    details = [
        each for each in as_objects(message.get("reasoning_details")) if each.get("format") != ORIGINAL
    ]
    return without(message, "reasoning_details") | without_empty({"reasoning_details": details})


def _headers(endpoint: Endpoint) -> dict[str, str]:
    headers = {"anthropic-version": VERSION}
    if endpoint.key and endpoint.key_variable != "ANTHROPIC_AUTH_TOKEN":
        headers["x-api-key"] = endpoint.key
    is_anthropics_key = endpoint.usual_format == "messages" and "x-api-key" in headers
    # Other servers that speak Messages take the key in one header or the other.
    return headers if is_anthropics_key else headers | bearer(endpoint)


def _request(request: Json) -> dict[str, Any]:
    messages, stop = as_objects(request.get("messages")), request.get("stop")
    system = [each for each in messages if each.get("role") in ("system", "developer")]
    schema = as_object(as_object(request.get("response_format")).get("json_schema")).get("schema")
    output = {
        "effort": reasoning_effort(request),
        "format": {"type": "json_schema", "schema": strict_schema(as_object(schema))} if schema else None,
    }
    # Anthropic's API no longer has these. Other servers that speak Messages do.
    sampling = () if "claude" in str(request.get("model")).lower() else ("temperature", "top_p", "top_k")
    return without_empty(
        {
            **picked(request, "thinking", "cache_control", *sampling),
            "model": request.get("model"),
            "max_tokens": _max_tokens(request),
            "system": _system(system),
            "messages": _turns([each for each in messages if each not in system]),
            "tools": [_tool(as_object(tool.get("function"))) for tool in as_objects(request.get("tools"))],
            "tool_choice": _tool_choice(request) if request.get("tools") else None,
            "stop_sequences": [stop] if isinstance(stop, str) else stop,
            "output_config": without_empty(output),
        }
    )


def _system(messages: list[Json]) -> str | list[Json]:
    blocks = (block for message in messages for block in _blocks(message))
    return plain_content([block for block in blocks if block["type"] == "text" and _is_said(block)])


def _max_tokens(request: Json) -> int:
    """The limit must be above a budget for thinking, also on a question's last tokens."""
    limit, budget = reply_limit(request), thinking_budget(request)
    return limit if limit > budget else budget + limit


def _tool(function: Json) -> Json:
    schema = {"type": "object", **as_object(function.get("parameters"))}
    return picked(function, "name", "description") | {"input_schema": schema}


def _tool_choice(request: Json) -> Json:
    choice = request.get("tool_choice")
    if function := as_object(as_object(choice).get("function")):
        choice = {"type": "tool", "name": function.get("name")}
    elif isinstance(choice, str):
        choice = {"type": "any" if choice == "required" else choice}
    if request.get("parallel_tool_calls") is False and choice != {"type": "none"}:
        return {"type": "auto", **as_object(choice), "disable_parallel_tool_use": True}
    return as_object(choice)


def _turns(messages: list[Json]) -> list[Json]:
    """The two roles must take turns, and the results of one turn's calls come in one message."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.get("role") == "assistant" else "user"
        blocks = list(filter(_is_said, _blocks(message)))
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"].extend(blocks)
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _is_said(block: Json) -> bool:
    """Text that is empty or blank is refused."""
    return block["type"] != "text" or bool(text_in([block]).strip())


def _blocks(message: Json) -> list[Json]:
    if message.get("role") == "tool":
        parts = content_parts(message.get("content"))
        result = {"tool_use_id": message.get("tool_call_id"), "content": paragraphs_in(parts)}
        return [{"type": "tool_result", **result, **picked(parts[-1] if parts else {}, "cache_control")}]
    if original := original_parts(message, ORIGINAL, _message):
        return _sendable(original)
    calls = as_objects(message.get("tool_calls"))
    return [*map(_block, content_parts(message.get("content"))), *map(_tool_use, calls)]


def _block(part: Json) -> Json:
    kind = str(part.get("type"))
    if kind == "input_audio":
        raise cannot_send("audio", MESSAGES.name)
    if kind not in ("image_url", "file"):
        return {"type": "text", "text": text_in([part]), **picked(part, "cache_control")}
    inline = as_object(part.get(kind))
    head, _, data = str(inline.get("url") or inline.get("file_data")).rpartition(",")
    media_type = head.removeprefix("data:").partition(";")[0] or "application/pdf"
    source = {"type": "base64", "media_type": media_type, "data": data}
    return {
        "type": "document" if kind == "file" else "image",
        "source": source,
        **picked(part, "cache_control"),
    }


def _tool_use(call: Json) -> Json:
    function = as_object(call.get("function"))
    arguments = json_object(str(function.get("arguments"))) or {}
    return {"type": "tool_use", "id": call.get("id"), "name": function.get("name"), "input": arguments}


def _sendable(blocks: list[Json]) -> list[Json]:
    """Keep only what a model can have said. A Builder could add a block that has the provider fetch a URL."""
    known = (block for block in blocks if str(block.get("type")) in _FIELDS_OF_BLOCK)
    return [picked(block, "type", *_FIELDS_OF_BLOCK[block["type"]]) for block in known]


def _message(blocks: list[Json]) -> Json:
    texts, calls, thoughts, hidden = (
        [block for block in blocks if block.get("type") == kind]
        for kind in ("text", "tool_use", "thinking", "redacted_thinking")
    )
    # A turn that was cut off while it thought cannot go back.
    can_go_back = (thoughts or hidden) and (calls or text_in(texts).strip())
    return assistant_message(
        text_in(texts),
        [(call.get("id"), call.get("name"), compact(call.get("input"))) for call in calls],
        "\n".join(str(block.get("thinking") or "") for block in thoughts).strip(),
        {"format": ORIGINAL, "parts": _sendable(blocks)} if can_go_back else None,
    )


def _completion(body: Json) -> dict[str, Any] | None:
    if body.get("error") or not isinstance(body.get("content"), list):
        return None
    usage, stop = as_object(body.get("usage")), body.get("stop_reason")
    # Unlike the other formats' counts, `input_tokens` leaves out what the cache gave or took.
    fresh, cached, written = (
        as_count(usage.get(f"{part}input_tokens")) for part in ("", "cache_read_", "cache_creation_")
    )
    counts = Usage(
        prompt_tokens=fresh + cached + written,
        completion_tokens=as_count(usage.get("output_tokens")),
        cached_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
    )
    message = _message(as_objects(body["content"]))
    return completion_of(body, message, _FINISH_OF_STOP.get(str(stop), stop), counts)


MESSAGES = WireFormat(
    "Messages",
    "messages",
    _request,
    _completion,
    translated=(
        "reasoning_effort",
        "thinking",
        "stop",
        "tool_choice",
        "parallel_tool_calls",
        "response_format",
    ),
    headers=_headers,
)
