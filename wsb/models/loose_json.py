"""Parse the imperfect JSON that models and their servers write."""

import json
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
