"""What an operation gives when it can answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue


@dataclass(frozen=True)
class Finding:
    answer: JsonValue
    files: Sequence[str]
    """Just those that the answer rests on."""
    how: str
    support: float = 1
    """The share of the question's subject that the answer accounts for."""


def joined(parts: Sequence[JsonValue]) -> JsonValue:
    return parts[0] if len(parts) == 1 else "; ".join(map(str, parts))
