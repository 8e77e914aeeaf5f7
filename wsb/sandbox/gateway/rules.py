"""Check a job's requests. A provider that searches or fetches for a job would be a way out of the sandbox."""

import json
from collections.abc import Collection, Mapping
from http import HTTPStatus
from typing import Any, NoReturn

from wsb.models.chat import COMPLETIONS

EMBEDDINGS = "embeddings"

_FIELDS = {
    COMPLETIONS: {
        *("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format"),
        *("max_tokens", "max_completion_tokens", "stop", "seed", "temperature", "top_p", "top_k", "min_p"),
        *("presence_penalty", "frequency_penalty", "logit_bias", "logprobs", "top_logprobs"),
        *("reasoning_effort", "verbosity", "n"),
    },
    EMBEDDINGS: {"input", "encoding_format", "dimensions"},
}
# The host chooses the model and streams by itself. The rest would only tag or keep data at the provider.
_DROPPED_FIELDS = {"model", "stream", "stream_options", "user", "metadata", "store", "prompt_cache_key"}
_MESSAGE_FIELDS = {
    *("role", "content", "name", "tool_calls", "tool_call_id", "refusal", "annotations"),
    *("reasoning", "reasoning_content", "reasoning_details", "extra_content"),
}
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
        body = json.loads(data, object_hook=_without_remote_reference)
        # NaN and half a surrogate pair cannot be sent on.
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
    except ValueError as error:
        raise GatewayError(f"The request is not valid JSON: {error}") from None
    return dict(_object(body, "The request"))


def permitted(path: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Check a request, and return the fields to forward. The caller adds the model."""
    if path not in _FIELDS:
        raise GatewayError(
            "The gateway passes only /v1/chat/completions and /v1/embeddings.", HTTPStatus.NOT_FOUND
        )
    request = {
        name: value for name, value in body.items() if name not in _DROPPED_FIELDS and value is not None
    }
    _only(request, _FIELDS[path], "the field")
    if path == COMPLETIONS:
        _check_chat(request)
    else:
        _check_input(request.get("input"))
    return request


def _check_chat(request: Mapping[str, Any]) -> None:
    if request.get("n", 1) != 1:
        _refuse("n other than 1")
    for name in ("max_tokens", "max_completion_tokens"):
        if type(request.get(name, 1)) is not int or request.get(name, 1) < 1:
            raise GatewayError(f"{name} must be a whole number above 0.")
    for tool in _list(request.get("tools", []), "tools"):
        if _object(tool, "A tool").get("type") != "function":
            _refuse(f"tools of the type {tool.get('type')!r}, only function tools")
        _only(tool, ("type", "function"), "the tool field")
    choice = request.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type") != "function":
        _refuse("a tool_choice that is not a function")
    if not _list(request.get("messages"), "messages"):
        raise GatewayError("messages must not be empty.")
    for message in request["messages"]:
        _only(_object(message, "A message"), _MESSAGE_FIELDS, "the message field")
        if not isinstance(message.get("content"), str | None):
            for part in _list(message["content"], "content"):
                _check_part(_object(part, "A content part"))


def _check_part(part: Mapping[str, Any]) -> None:
    kind = str(part.get("type"))
    if kind not in ("text", "refusal", *_INLINE_PARTS):
        _refuse(f"content of the type {kind!r}")
    _only(part, ("type", kind, "cache_control"), "the content field")
    if kind in _INLINE_PARTS:
        inline = _object(part.get(kind), kind)
        _only(inline, _INLINE_PARTS[kind], f"the {kind} field")
        data = inline.get(_INLINE_PARTS[kind][0])
        # Base64 has no colon, and every address that a server could fetch has one.
        if not isinstance(data, str) or not (
            data.startswith("data:") or (kind != "image_url" and ":" not in data)
        ):
            _refuse("content by address: send it inline, as a data: URL")


def _check_input(texts: object) -> None:
    if isinstance(texts, str):
        return
    for text in _list(texts, "input"):
        tokens = text if isinstance(text, list) else [text]
        if not isinstance(text, str) and not all(isinstance(token, int) for token in tokens):
            _refuse("input other than text or tokens")


def _without_remote_reference(value: dict[str, Any]) -> dict[str, Any]:
    reference = value.get("$ref")
    if isinstance(reference, str) and not reference.startswith("#"):
        _refuse("a JSON Schema with a $ref to another document")
    return value


def _only(value: Mapping[str, Any], known: Collection[str], what: str) -> None:
    for name, content in value.items():
        if name not in known and content is not None:
            _refuse(f"{what} {name!r}")


def _object(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise GatewayError(f"{what} must be a JSON object.")
    return value


def _list(value: object, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise GatewayError(f"{what} must be a list.")
    return value


def _refuse(what: str) -> NoReturn:
    raise GatewayError(f"The gateway does not pass {what}.")
