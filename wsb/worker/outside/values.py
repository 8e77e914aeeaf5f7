"""Check a Worker's JSON before it goes into a record, which must be read back."""

import math

MAX_DEPTH = 32


def why_unstorable(value: object, depth: int = 0) -> str:
    """Give the end of a sentence, or nothing if the value can be stored."""
    if isinstance(value, float) and not math.isfinite(value):
        return "holds a number that is not finite"
    if isinstance(value, int) and value.bit_length() > 1000:  # a float ends at 1,024 bits
        return "holds a number that is too large"
    if not isinstance(value, dict | list):
        return ""
    if depth >= MAX_DEPTH:
        return f"is nested more than {MAX_DEPTH} deep"
    items = value.values() if isinstance(value, dict) else value
    return next(filter(None, (why_unstorable(item, depth + 1) for item in items)), "")
