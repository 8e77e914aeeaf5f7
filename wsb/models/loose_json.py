"""Parse the imperfect JSON that models and their servers write."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

# Models put real line ends inside strings, and write NaN.
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


def json_object(text: str) -> dict[str, Any] | None:
    """Parse `text` as one JSON object; None if it is anything else."""
    text = text.strip()
    found = json_value_at(text, 0)
    return found[0] if found and found[1] == len(text) and isinstance(found[0], dict) else None


def first_json_object(text: str) -> dict[str, Any] | None:
    """The object that starts at the first `{`, whatever words or code fence surround it; None if broken."""
    found = json_value_at(text, text.index("{")) if "{" in text else None
    return found[0] if found else None


def json_value_at(text: str, start: int) -> tuple[Any, int] | None:
    """Parse the value that begins at `start`, and return it with its end; None if it is broken."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        # The round trip replaces half of a surrogate pair, and refuses infinity and deep nesting.
        storable = json.dumps(value, ensure_ascii=False).encode(errors="replace")
        return from_json(storable, allow_inf_nan=False), end
    except (ValueError, RecursionError):
        return None


def compact(value: object) -> str:
    """Write JSON without spaces or needless escapes, which costs the fewest tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_object(value: object) -> Mapping[str, Any]:
    """Read a field that should be an object. Anything else counts as an empty one."""
    return value if isinstance(value, Mapping) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: object) -> list[Mapping[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, Mapping)]


def as_count(value: object) -> int:
    return max(0, int(value)) if isinstance(value, int | float) else 0
