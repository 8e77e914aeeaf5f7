"""Read `--model-option KEY=VALUE`: the fields that go into each request, and the headers that go with it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from wsb.options.values import parse_pairs
from wsb.protocol.errors import InputError

REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_SET_BY_WSB = ("model", "messages", "input", "system", "instructions", "tools", "stream", "stream_options")
_KEY_NAMES = r"(x[-_])?api[-_]?key|auth(orization|[-_]token)|.*headers?"
_PYTHON_SPELLINGS = {"True": True, "False": False, "None": None}


@dataclass(frozen=True)
class ModelOptions:
    fields: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # never stored: one may be a key


def parse_model_options(given: Mapping[str, Any] | Sequence[str], flag: str) -> ModelOptions:
    """A dotted key names a nested field. `extra_body` and `extra_headers` mean what they do in the SDKs."""
    if not isinstance(given, Mapping):
        given = {key: _value(text, f"{flag} {key}") for key, text in parse_pairs(given, flag).items()}
    fields: dict[str, Any] = {}
    for key, value in given.items():
        for name in reversed(key.split(".")):
            value = {name: value}
        fields = merged(fields, value)
    body, headers = (_object(fields.pop(key, {}), f"{flag} {key}") for key in ("extra_body", "extra_headers"))
    fields = merged(fields, body)
    for name in fields:
        if name in _SET_BY_WSB:
            raise InputError(f"{flag} cannot set `{name}`: wsb sets it.")
        if name in REPLY_LIMITS and not (type(fields[name]) is int and fields[name] > 0):
            raise InputError(f"{flag} {name} takes a whole number above 0.")
        if re.fullmatch(_KEY_NAMES, name, re.IGNORECASE):
            raise InputError(
                f"{flag} {name} would be stored with the results. Put a key in its variable, such as "
                f"WSB_API_KEY, and give a header as {flag} extra_headers.NAME=VALUE."
            )
    try:
        fields = from_json(json.dumps(fields, sort_keys=True), allow_inf_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{flag} takes values that JSON can hold: {error}.") from None
    return ModelOptions(fields, {name: _header_text(value) for name, value in headers.items()})


def merged(fields: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `over` on `fields`. Objects are merged, and any other value replaces what was there."""
    both = dict(fields)
    for name, value in over.items():
        is_nested = isinstance(value, Mapping) and isinstance(both.get(name), Mapping)
        both[name] = merged(both[name], value) if is_nested else value
    return both


def _value(text: str, option: str) -> Any:
    if "extra_headers." in option:
        return text
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        if text.lstrip().startswith("{"):
            raise InputError(
                f"""{option} is not valid JSON. Put it in single quotes, as KEY='{{"type": "adaptive"}}', """
                "or name the inner field, as KEY.type=adaptive."
            ) from None
    return _PYTHON_SPELLINGS.get(text.strip(), text.strip())


def _object(value: object, option: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{option} takes a JSON object, or one field at a time: {option}.NAME=VALUE.")
    return value


def _header_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, default=str)
