"""Provenance fields, as Builders write them in passages and nodes."""

from typing import Any

MAX_NAME_CHARS = 1_000


def parse_name(value: Any) -> str | None:
    return None if value is None or value == "" else str(value)[:MAX_NAME_CHARS]


def parse_page(value: Any) -> int | None:
    """Pages count from 1. Tables cannot always hold a null, so 0, -1 and NaN mean none too."""
    digits = str(value).removesuffix(".0")
    return int(digits) or None if digits.isdecimal() and len(digits) < 10 else None
