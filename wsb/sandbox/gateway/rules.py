"""Check a job's requests. A provider that searches or fetches for a job would be a way out of the sandbox."""

import json
import re
from collections.abc import Collection, Mapping
from http import HTTPStatus
from typing import Any

from wsb.models.chat import COMPLETIONS
from wsb.models.loose_json import as_object, compact
from wsb.models.reply import REASONING_FIELDS
from wsb.models.wire.base import picked, without

EMBEDDINGS = "embeddings"
MODELS = "models"
BY_ADDRESS = "content by address or by id: send it inline, in base64"
ROUTES = "POST to /v1/chat/completions, /v1/responses, /v1/messages and /v1/embeddings, and GET /v1/models"

# Every route takes these, since each provider has a field of its own and a job cannot know which it gets.
THINKING_FIELDS = ("reasoning", "thinking", "enable_thinking", "chat_template_kwargs")
# Others in these objects could choose a dearer way to run the model.
THINKING_SETTINGS = {
    "thinking": ("type", "budget_tokens", "display", "clear_thinking"),
    "reasoning": ("effort", "max_tokens", "enabled", "exclude"),
}
THINKING_BUDGETS = {"thinking": "budget_tokens", "reasoning": "max_tokens"}

_FIELDS = {
    COMPLETIONS: {
        *("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format"),
        *("max_tokens", "max_completion_tokens", "stop", "seed", "temperature", "top_p", "top_k", "min_p"),
        *("presence_penalty", "frequency_penalty", "repetition_penalty", "logit_bias"),
        *("logprobs", "top_logprobs", "verbosity", "n", "cache_control", "reasoning_effort"),
        *THINKING_FIELDS,
    },
    EMBEDDINGS: {"input", "encoding_format", "dimensions"},
}
_DROPPED_FIELDS = {
    *("model", "service_tier", "stream", "stream_options"),  # the host's choice
    # These would only tag or keep data at the provider.
    *("user", "metadata", "client_metadata", "safety_identifier", "store"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
}
_MESSAGE_FIELDS = {
    *("role", "content", "name", "tool_calls", "tool_call_id", "refusal", "annotations"),
    *(*REASONING_FIELDS, "extra_content"),
}
# Any other field of a message is a client's own note, and is dropped. These hold what the model should see.
_UNSERVED_MESSAGE_FIELDS = ("audio", "images", "attachments", "function_call")
_INLINE_PARTS = {
    "image_url": ("url", "detail"),
    "file": ("file_data", "filename"),
    "input_audio": ("data", "format"),
}


class GatewayError(Exception):
    """An error for the job, worded as a provider would."""

    def __init__(self, message: str, status: int = HTTPStatus.BAD_REQUEST, code: str = "refused") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def parse(data: bytes) -> dict[str, Any]:
    try:
        body = json.loads(data)
        # NaN and half a surrogate pair cannot be sent on.
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
    except ValueError as error:
        raise GatewayError(f"The request is not valid JSON: {error}") from None
    return dict(checked_object(body, "The request"))


def permitted(path: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Check a request, and return the fields to forward. The caller adds the model."""
    if path not in _FIELDS:
        raise no_such_route()
    request = known_fields(body, _FIELDS[path])
    if path == COMPLETIONS:
        return _permitted_chat(request)
    _check_input(request.get("input"))
    return request


def known_fields(
    body: Mapping[str, Any], known: Collection[str], dropped: Collection[str] = ()
) -> dict[str, Any]:
    """Give the fields that are set and are not to be dropped. Refuse any that is not known."""
    fields = picked(body, *without(body, *_DROPPED_FIELDS, *dropped))
    _only(fields, known, "the field")
    return fields


def no_such_route() -> GatewayError:
    return GatewayError(f"The gateway passes only {ROUTES}.", HTTPStatus.NOT_FOUND)


def _permitted_chat(request: dict[str, Any]) -> dict[str, Any]:
    if request.get("n", 1) != 1:
        raise not_passed("n other than 1")
    for name in ("max_tokens", "max_completion_tokens"):
        checked_limit(request, name)
    for name, settings in THINKING_SETTINGS.items():
        if name in request:
            request[name] = picked(checked_object(request[name], name), *settings)
            checked_limit(request[name], THINKING_BUDGETS[name], least=0)
    # In a message a `$ref` is only data, such as the arguments of a call that writes a schema to a file.
    json.loads(compact(without(request, "messages")), object_hook=_refuse_remote_reference)
    # Other arguments can replace the server's chat template.
    for name in checked_object(request.get("chat_template_kwargs", {}), "chat_template_kwargs"):
        if not re.search("think|reason", name):
            raise not_passed(f"{name!r} in chat_template_kwargs, only the settings for thinking")
    if "tools" in request:
        request["tools"] = list(map(_permitted_tool, checked_list(request["tools"], "tools")))
    choice = request.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type") != "function":
        raise not_passed("a tool_choice that is not a function")
    if not checked_list(request.get("messages"), "messages"):
        raise GatewayError("messages must not be empty.")
    return request | {"messages": list(map(_permitted_message, request["messages"]))}


def _permitted_tool(given: object) -> dict[str, Any]:
    tool = without(checked_object(given, "A tool"), "cache_control")
    if tool.get("type") != "function":
        raise not_passed(f"tools of the type {tool.get('type')!r}, only function tools")
    _only(tool, ("type", "function"), "the tool field")
    return tool


def _permitted_message(given: object) -> dict[str, Any]:
    message = checked_object(given, "A message")
    for name in filter(message.get, _UNSERVED_MESSAGE_FIELDS):
        raise not_passed(f"the message field {name!r}")
    if checked_text(message, "role") != "assistant" and "content" not in message:
        _only(message, _MESSAGE_FIELDS, "the message field")  # it may be the content, under a wrong name
    if not isinstance(message.get("content"), str | None):
        for part in checked_parts(message["content"]):
            _check_part(part)
    # Nulls stay, since recorded replies are found by requests that had them. They are not sent on.
    kept = {name: value for name, value in message.items() if name in _MESSAGE_FIELDS or value is None}
    # LiteLLM moves the model's thinking there.
    return kept | picked(as_object(message.get("provider_specific_fields")), *REASONING_FIELDS)


def _check_part(part: Mapping[str, Any]) -> None:
    kind = str(part.get("type"))
    if kind not in ("text", "refusal", *_INLINE_PARTS):
        raise not_passed(f"content of the type {kind!r}")
    _only(part, ("type", kind, "cache_control"), "the content field")
    if kind in _INLINE_PARTS:
        inline = checked_object(part.get(kind), kind)
        _only(inline, _INLINE_PARTS[kind], f"the {kind} field")
        data = inline.get(_INLINE_PARTS[kind][0])
        # Base64 has no colon, and every address that a server could fetch has one.
        if not isinstance(data, str) or not (
            data.startswith("data:") or (kind != "image_url" and ":" not in data)
        ):
            raise not_passed(BY_ADDRESS)


def _check_input(texts: object) -> None:
    if isinstance(texts, str):
        return
    for text in checked_list(texts, "input"):
        tokens = text if isinstance(text, list) else [text]
        if not isinstance(text, str) and not all(isinstance(token, int) for token in tokens):
            raise not_passed("input other than text or tokens")


def _refuse_remote_reference(value: dict[str, Any]) -> dict[str, Any]:
    reference = value.get("$ref")
    if isinstance(reference, str) and not reference.startswith("#"):
        raise not_passed("a JSON Schema with a $ref to another document")
    return value


def _only(value: Mapping[str, Any], known: Collection[str], what: str) -> None:
    for name, content in value.items():
        if name not in known and content is not None:
            raise not_passed(f"{what} {name!r}")


def checked_object(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise GatewayError(f"{what} must be a JSON object.")
    return value


def checked_list(value: object, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise GatewayError(f"{what} must be a list.")
    return value


def checked_parts(content: object) -> list[Mapping[str, Any]]:
    """Check content that is not plain text."""
    if not isinstance(content, list):
        raise GatewayError("content must be text or a list.")
    return [checked_object(part, "A part of content") for part in content]


def checked_text(holder: Mapping[str, Any], name: str) -> str:
    if not isinstance(text := holder.get(name), str):
        raise GatewayError(f"{name} must be text.")
    return text


def checked_limit(holder: Mapping[str, Any], name: str, least: int = 1) -> int | None:
    limit = holder.get(name)
    if limit is not None and (type(limit) is not int or limit < least):
        raise GatewayError(f"{name} must be a whole number of at least {least}.")
    return limit


def not_passed(what: str) -> GatewayError:
    return GatewayError(f"The gateway does not pass {what}.")
