"""Turn a request in OpenAI's Responses into one for chat completions."""

from typing import Any

from wsb.models.loose_json import as_objects, compact
from wsb.models.wire.base import Json, picked, without, without_empty
from wsb.sandbox.gateway.formats.base import Conversation, named_tool_choice, text_part
from wsb.sandbox.gateway.formats.responses_tools import FREE_TEXT, function_name, tools_of
from wsb.sandbox.gateway.rules import (
    BY_ADDRESS,
    THINKING_FIELDS,
    THINKING_SETTINGS,
    GatewayError,
    checked_limit,
    checked_list,
    checked_object,
    checked_parts,
    checked_text,
    known_fields,
    not_passed,
)

# Agents set no limit here, and their model's thinking counts against it.
REPLY_TOKENS = 32_000

_SAME_IN_CHAT = ("temperature", "top_p", "top_k", *THINKING_FIELDS)
_TRANSLATED = (
    *("instructions", "input", "tools", "tool_choice", "parallel_tool_calls"),
    *("max_output_tokens", "text"),
)
_DROPPED = ("include", "truncation", "context_management", "max_tool_calls", "top_logprobs", "background")
_STORED = ("previous_response_id", "conversation", "prompt")
_NOTHING_IS_STORED = "since nothing is stored: send the whole conversation in `input`"
_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}


def as_chat(body: Json) -> dict[str, Any]:
    for name in picked(body, *_STORED):
        raise not_passed(f"the field {name!r}, {_NOTHING_IS_STORED}")
    if body.get("background"):
        raise not_passed("the field 'background', since a reply cannot be fetched later")
    asked = known_fields(body, (*_SAME_IN_CHAT, *_TRANSLATED), _DROPPED)
    text = checked_object(asked.get("text", {}), "text")
    reasoning = checked_object(asked.pop("reasoning", {}), "reasoning")
    optional = {
        **_tool_fields(asked),
        "reasoning_effort": reasoning.get("effort"),
        "reasoning": without(picked(reasoning, *THINKING_SETTINGS["reasoning"]), "effort"),
        "verbosity": text.get("verbosity"),
        "response_format": _response_format(checked_object(text.get("format") or {}, "text.format")),
    }
    limit = checked_limit(asked, "max_output_tokens") or REPLY_TOKENS
    required = {"messages": _messages(asked), "max_tokens": limit}
    return picked(asked, *_SAME_IN_CHAT) | required | without_empty(optional)


def _messages(asked: Json) -> list[Json]:
    conversation, given = Conversation(), asked.get("input", [])
    conversation.add_message("system", _parts(asked.get("instructions", [])))
    items = [{"role": "user", "content": given}] if isinstance(given, str) else checked_list(given, "input")
    for item in items:
        _add(conversation, checked_object(item, "An input item"))
    if not (messages := conversation.messages()):
        raise GatewayError("input must not be empty.")
    return messages


def _add(conversation: Conversation, item: Json) -> None:
    match item.get("type") or ("item_reference" if item.keys() == {"id"} else "message"):
        case "message":
            if (role := _ROLES.get(str(item.get("role")))) is None:
                raise GatewayError("A message's role must be user, assistant, system or developer.")
            content = item.get("content")
            conversation.add_message(role, [] if content is None and role == "assistant" else _parts(content))
        case "reasoning":
            conversation.add_thinking(item.get("encrypted_content"))
        case "function_call":
            conversation.add_call(checked_text(item, "call_id"), _name(item), checked_text(item, "arguments"))
        case "custom_tool_call":
            arguments = compact({FREE_TEXT: checked_text(item, "input")})
            conversation.add_call(checked_text(item, "call_id"), _name(item), arguments)
        case "function_call_output" | "custom_tool_call_output":
            conversation.add_result(checked_text(item, "call_id"), _parts(item.get("output")))
        case "additional_tools":
            pass  # they are offered with the others
        case "item_reference":
            raise not_passed(f"an item by its id, {_NOTHING_IS_STORED}")
        case kind:
            raise not_passed(f"input of the type {kind!r}")


def _name(item: Json) -> str:
    return function_name(checked_text(item, "name"), item.get("namespace"))


def _parts(content: object) -> list[Json]:
    if isinstance(content, str):
        return [text_part(content)] if content else []
    return [_part(part) for part in checked_parts(content)]


def _part(part: Json) -> Json:
    if picked(part, "file_id", "file_url"):
        raise not_passed(BY_ADDRESS)
    match part.get("type"):
        case "input_text" | "output_text" | "text":
            return text_part(checked_text(part, "text"))
        case "refusal":
            return text_part(checked_text(part, "refusal"))
        case "input_image":
            detail = picked(part, "detail") if part.get("detail") in ("low", "high") else {}
            return {"type": "image_url", "image_url": {"url": checked_text(part, "image_url"), **detail}}
        case "input_file":
            return {"type": "file", "file": picked(part, "file_data", "filename")}
        case kind:
            raise not_passed(f"content of the type {kind!r}")


def _tool_fields(asked: Json) -> Json:
    tools, choice = tools_of(asked), asked.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
        allowed = set(map(_chosen_name, as_objects(choice.get("tools"))))
        tools = {name: tool for name, tool in tools.items() if name in allowed}
        choice = choice.get("mode")
    if isinstance(choice, dict):
        choice = named_tool_choice(_chosen_name(choice))
    if not tools:  # chat completions then take neither of the other fields
        return {}
    functions = [tool.as_function() for tool in tools.values()]
    return {"tools": functions, "tool_choice": choice, **picked(asked, "parallel_tool_calls")}


def _chosen_name(choice: Json) -> str:
    if choice.get("type") not in ("function", "custom"):
        raise not_passed(f"a tool_choice of the type {choice.get('type')!r}")
    return _name(choice)


def _response_format(wanted: Json) -> Json | None:
    match wanted.get("type", "text"):
        case "text":
            return None
        case "json_object":
            return {"type": "json_object"}
        case "json_schema":
            schema = {"name": "reply"} | picked(wanted, "name", "description", "schema", "strict")
            return {"type": "json_schema", "json_schema": schema}
        case kind:
            raise not_passed(f"a text.format of the type {kind!r}")
