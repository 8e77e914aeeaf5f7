"""Parse the file, sheet and page fields that Builders write in passages and nodes."""

from typing import Any

MAX_NAME_CHARS = 1_000
TEXT_KEYS = ("text", "page_content")


def parse_name(value: Any) -> str | None:
    return None if value is None or value == "" else str(value)[:MAX_NAME_CHARS]


def parse_page(value: Any) -> int | None:
    """Parse a page number, counted from 1. Builders that cannot store a null write 0, -1 or NaN for none."""
    digits = str(value).removesuffix(".0")
    return int(digits) or None if digits.isdecimal() and len(digits) < 10 else None
