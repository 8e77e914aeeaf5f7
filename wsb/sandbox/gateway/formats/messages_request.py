"""Turn a request in Anthropic's Messages into one for chat completions."""

from typing import Any

from wsb.models.loose_json import compact
from wsb.models.wire.base import Json, picked, without_empty
from wsb.sandbox.gateway.formats.base import Conversation, function_tool, named_tool_choice, text_part
from wsb.sandbox.gateway.rules import (
    BY_ADDRESS,
    THINKING_FIELDS,
    GatewayError,
    checked_list,
    checked_object,
    checked_parts,
    checked_text,
    known_fields,
    not_passed,
)

_SAME_IN_CHAT = ("max_tokens", "temperature", "top_p", "top_k", "cache_control", *THINKING_FIELDS)
_TRANSLATED = (
    "system",
    "messages",
    "tools",
    "tool_choice",
    "stop_sequences",
    "output_config",
    "output_format",
)
_DROPPED = ("context_management", "diagnostics", "inference_geo", "speed", "betas")
_CHOICES = {"auto": "auto", "any": "required", "none": "none"}


def as_chat(body: Json) -> dict[str, Any]:
    asked = known_fields(body, (*_SAME_IN_CHAT, *_TRANSLATED), _DROPPED)
    conversation = Conversation()
    conversation.add_message("system", _parts(asked.get("system", [])))
    for message in checked_list(asked.get("messages"), "messages"):
        _add(conversation, checked_object(message, "A message"))
    tools = [_tool(checked_object(tool, "A tool")) for tool in checked_list(asked.get("tools", []), "tools")]
    output = checked_object(asked.get("output_config", {}), "output_config")
    optional = {
        "tools": tools,
        **(_tool_choice(checked_object(asked.get("tool_choice", {}), "tool_choice")) if tools else {}),
        "stop": asked.get("stop_sequences"),
        "reasoning_effort": output.get("effort"),
        "response_format": _response_format(output.get("format") or asked.get("output_format")),
    }
    return picked(asked, *_SAME_IN_CHAT) | {"messages": conversation.messages()} | without_empty(optional)


def _add(conversation: Conversation, message: Json) -> None:
    role = message.get("role")
    if role not in ("user", "assistant", "system"):
        raise GatewayError("A message's role must be user, assistant or system.")
    parts = []
    for block in _blocks(message.get("content")):
        match block.get("type"):
            case "thinking" | "redacted_thinking":
                conversation.add_thinking(block.get("signature"))
            case "tool_use":
                call_id, name = checked_text(block, "id"), checked_text(block, "name")
                conversation.add_call(call_id, name, compact(block.get("input", {})))
            case "tool_result":
                conversation.add_result(checked_text(block, "tool_use_id"), _result(block))
            case _:
                parts += _parts([block])
    conversation.add_message(role, parts)


def _result(block: Json) -> list[Json]:
    failure = [text_part("The tool failed.")] if block.get("is_error") else []
    return _with_cache_mark([*failure, *_parts(block.get("content") or [])], block)


def _blocks(content: object) -> list[Json]:
    return [text_part(content)] if isinstance(content, str) else checked_parts(content)


def _parts(content: object) -> list[Json]:
    return [part for block in _blocks(content) for part in _with_cache_mark(_parts_of(block), block)]


def _with_cache_mark(parts: list[Json], block: Json) -> list[Json]:
    return [*parts[:-1], *({**last, **picked(block, "cache_control")} for last in parts[-1:])]


def _parts_of(block: Json) -> list[Json]:
    match block.get("type"):
        case "text":
            return [text_part(text)] if (text := checked_text(block, "text")) else []
        case "image":
            return [{"type": "image_url", "image_url": {"url": _data_url(block)}}]
        case "document":
            return [*_labels(block, "title", "context"), *_document(block)]
        case "search_result":  # of the client's own search
            return [*_labels(block, "title", "source"), *_parts(block.get("content"))]
        case "tool_reference":  # every tool is offered from the start
            return [text_part(f"The tool {checked_text(block, 'tool_name')} is ready.")]
        case kind:
            raise not_passed(f"content of the type {kind!r}")


def _labels(block: Json, *names: str) -> list[Json]:
    return [text_part(checked_text(block, name)) for name in names if block.get(name)]


def _document(block: Json) -> list[Json]:
    source = checked_object(block.get("source"), "source")
    if source.get("type") == "text":
        return [text_part(checked_text(source, "data"))]
    if source.get("type") == "content":
        return _parts(source.get("content"))
    return [{"type": "file", "file": {"file_data": _data_url(block), "filename": "document.pdf"}}]


def _data_url(block: Json) -> str:
    source = checked_object(block.get("source"), "source")
    if source.get("type") != "base64":
        raise not_passed(BY_ADDRESS)
    return f"data:{checked_text(source, 'media_type')};base64,{checked_text(source, 'data')}"


def _tool(tool: Json) -> Json:
    if tool.get("type") not in (None, "custom"):
        raise not_passed(f"tools of the type {tool['type']!r}, only those with an input_schema")
    # `strict` stays behind, since OpenAI's would refuse a schema that has an optional argument.
    return function_tool(checked_text(tool, "name"), tool.get("description"), tool.get("input_schema"))


def _tool_choice(choice: Json) -> Json:
    one_at_a_time = {"parallel_tool_calls": False} if choice.get("disable_parallel_tool_use") else {}
    kind = str(choice.get("type"))
    if choice and kind not in (*_CHOICES, "tool"):
        raise not_passed(f"a tool_choice of the type {kind!r}")
    chosen = named_tool_choice(checked_text(choice, "name")) if kind == "tool" else _CHOICES.get(kind)
    return {"tool_choice": chosen, **one_at_a_time}


def _response_format(wanted: object) -> Json | None:
    if wanted is None:
        return None
    schema = checked_object(checked_object(wanted, "format").get("schema"), "schema")
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
