"""What an ability gives when it can answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue


@dataclass(frozen=True)
class Solution:
    answer: JsonValue
    files: Sequence[str]  # only those that the answer rests on
    how: str


def agreed(solutions: Sequence[Solution]) -> Solution | None:
    """The first solution, provided that all give the same answer."""
    if solutions and all(solution.answer == solutions[0].answer for solution in solutions):
        return solutions[0]
    return None
