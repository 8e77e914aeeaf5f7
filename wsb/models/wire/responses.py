"""OpenAI's Responses. The provider stores nothing, so each request carries the model's reasoning back."""

from typing import Any

from wsb.models.errors import cannot_send
from wsb.models.loose_json import as_count, as_list, as_object, as_objects
from wsb.models.wire.base import (
    Json,
    WireFormat,
    assistant_message,
    completion_of,
    content_parts,
    original_parts,
    paragraphs_in,
    picked,
    reasoning_effort,
    reply_limit,
    text_in,
    without_empty,
)
from wsb.protocol.usage import Usage

ORIGINAL = "openai-responses-v1"
SHORTEST_REPLY_LIMIT = 16

_ONLY_IN_CHAT = ("stop", "seed", "presence_penalty", "frequency_penalty", "logit_bias", "logprobs")


def needs_chat(request: Json) -> bool:
    """Whether a request asks for something that Responses lacks."""
    parts = (part for each in as_objects(request.get("messages")) for part in as_objects(each.get("content")))
    return bool(picked(request, *_ONLY_IN_CHAT)) or any(part.get("type") == "input_audio" for part in parts)


def noting_a_cut(completion: dict[str, Any], limit: int) -> dict[str, Any]:
    """llama.cpp calls a reply complete even if it stopped at the limit. Only its count shows that."""
    (choice,) = completion["choices"]
    is_cut = choice["finish_reason"] == "stop" and completion["usage"]["completion_tokens"] == limit
    return completion | {"choices": [choice | {"finish_reason": "length"}]} if is_cut else completion


def _request(request: Json) -> dict[str, Any]:
    limit = reply_limit(request)
    text = {"format": _text_format(as_object(request.get("response_format"))), **picked(request, "verbosity")}
    return without_empty(
        {
            **picked(request, "model", "temperature", "top_p", "parallel_tool_calls"),
            "input": [item for message in as_objects(request.get("messages")) for item in _items(message)],
            "max_output_tokens": max(limit, SHORTEST_REPLY_LIMIT) if limit else None,
            "tools": [_tool(as_object(tool.get("function"))) for tool in as_objects(request.get("tools"))],
            "tool_choice": _tool_choice(request.get("tool_choice")),
            "reasoning": without_empty({"effort": reasoning_effort(request)}),
            "text": without_empty(text),
            "store": False,
            "include": request.get("include", ["reasoning.encrypted_content"]),
        }
    )


def _tool(function: Json) -> Json:
    # Here a tool is strict unless it says otherwise, which would make every argument required.
    usual = {"type": "function", "parameters": None, "strict": False}
    return usual | picked(function, "name", "description", "parameters", "strict")


def _tool_choice(choice: object) -> object:
    function = as_object(as_object(choice).get("function"))
    return {"type": "function", "name": function.get("name")} if function else choice


def _text_format(wanted: Json) -> Json:
    if wanted.get("type") != "json_schema":
        return picked(wanted, "type")
    given = picked(as_object(wanted.get("json_schema")), "name", "description", "schema", "strict")
    return {"type": "json_schema", "strict": False, **given}


def _items(message: Json) -> list[Json]:
    role, content = message.get("role"), message.get("content")
    if role == "tool":
        call_id = message.get("tool_call_id")
        return [{"type": "function_call_output", "call_id": call_id, "output": paragraphs_in(content)}]
    if role != "assistant":
        parts = content if isinstance(content, str) else [_part(part) for part in content_parts(content)]
        return [{"type": "message", "role": role, "content": parts}]
    if original := original_parts(message, ORIGINAL, _message):
        return _sendable(original)
    said = [{"type": "message", "role": role, "content": text}] if (text := text_in(content)) else []
    return [*said, *map(_call, as_objects(message.get("tool_calls")))]


def _call(call: Json) -> Json:
    function = picked(as_object(call.get("function")), "name", "arguments")
    return {"type": "function_call", "call_id": call.get("id"), **function}


def _part(part: Json) -> Json:
    kind = str(part.get("type"))
    inline = as_object(part.get(kind))
    if kind == "image_url":
        return {"type": "input_image", "image_url": inline.get("url"), "detail": inline.get("detail", "auto")}
    if kind == "file":
        return {"type": "input_file", **picked(inline, "file_data", "filename")}
    if kind == "input_audio":
        raise cannot_send("audio", RESPONSES.name)
    return {"type": "input_text", "text": text_in([part])}


def _sendable(items: list[Json]) -> list[Json]:
    """Keep only what a model can have said. A Builder could add an item that has the provider fetch a URL."""
    kept: list[Json] = []
    for item in items:
        if item.get("type") == "function_call":
            kept.append(picked(item, "type", "id", "call_id", "name", "arguments"))
        elif item.get("type") == "reasoning":
            thought = {"content": _texts(item.get("content"), "reasoning_text")}
            summary = {"summary": _texts(item.get("summary"), "summary_text")}
            kept.append(picked(item, "type", "id", "encrypted_content") | summary | without_empty(thought))
        elif item.get("type") == "message":
            text = {"type": "output_text", "text": text_in(item.get("content")), "annotations": []}
            said = {"role": "assistant", "status": "completed", "content": [text]}
            kept.append(picked(item, "type", "id", "phase") | said)
    return kept


def _texts(parts: object, kind: str) -> list[Json]:
    return [{"type": kind, "text": text_in([part])} for part in as_objects(parts)]


def _message(items: list[Json]) -> Json:
    said, calls, thoughts = (
        [item for item in items if item.get("type") == kind]
        for kind in ("message", "function_call", "reasoning")
    )
    final = [item for item in said if item.get("phase") == "final_answer"]
    # Reasoning that holds only its id refers to what was stored, and nothing was.
    can_go_back = thoughts and all(item.get("encrypted_content") or item.get("content") for item in thoughts)
    shown = (
        part for item in thoughts for part in as_list(item.get("content")) or as_list(item.get("summary"))
    )
    message = assistant_message(
        "".join(text_in(item.get("content")) for item in final or said),
        [(call.get("call_id"), call.get("name"), call.get("arguments")) for call in calls],
        "\n".join(text_in([part]) for part in shown),
        {"format": ORIGINAL, "parts": _sendable(items)} if can_go_back and (said or calls) else None,
    )
    refusals = [part for item in said for part in as_objects(item.get("content")) if part.get("refusal")]
    return message | without_empty({"refusal": text_in(refusals)})


def _completion(body: Json) -> dict[str, Any] | None:
    if body.get("error") or not isinstance(body.get("output"), list):
        return None
    message, usage = _message(as_objects(body["output"])), as_object(body.get("usage"))
    reason = as_object(body.get("incomplete_details")).get("reason") or body.get("status")
    ordinary = {
        "completed": "tool_calls" if "tool_calls" in message else "stop",
        "max_output_tokens": "length",
    }
    cache = as_object(usage.get("input_tokens_details"))
    counts = Usage(
        prompt_tokens=as_count(usage.get("input_tokens")),
        completion_tokens=as_count(usage.get("output_tokens")),
        cached_tokens=as_count(cache.get("cached_tokens")),
        cache_write_tokens=as_count(cache.get("cache_write_tokens")),
        reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("reasoning_tokens")),
    )
    return completion_of(body, message, ordinary.get(str(reason), reason), counts)


RESPONSES = WireFormat(
    "Responses",
    "responses",
    _request,
    _completion,
    translated=("reasoning_effort", "verbosity", "tool_choice", "response_format"),
)
