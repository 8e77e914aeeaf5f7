"""Find the questions that scored 0 because the surface or an outside Worker failed, and say why."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from wsb.protocol.outside import WORKER_FAILED
from wsb.protocol.questions import Question
from wsb.protocol.record import Record
from wsb.protocol.results import Result

MAX_REASON_CHARS = 300
WORDS_IN_A_QUOTE = 5

FailureKind = Literal["failed_build", "unusable_artifacts", "broken_server"]


class SurfaceFailure(Record):
    """A unit on which the Worker had no surface: for every question or, if a server broke, for some."""

    unit: str
    kind: FailureKind
    answers: int = Field(description="How many it cost, over all trials.")
    reason: str = Field(description="The first one. Blank if it quoted a question, or was not recorded.")


def failures_of(result: Result) -> Iterator[SurfaceFailure]:
    for part in result.units:
        lost = [score for score in part.scores if score.cause == "no_surface"]
        kind: FailureKind = "unusable_artifacts" if len(lost) == len(part.scores) else "broken_server"
        reason = next((score.failure for score in lost if score.failure), "")
        if part.build.status != "frozen":
            kind, reason = "failed_build", _first_line(f"The Builder {part.build.reason}.")
        elif not lost:
            continue
        yield SurfaceFailure(unit=part.unit.id, kind=kind, answers=len(lost), reason=reason)


def worker_failures_of(result: Result) -> dict[str, int]:
    lost = (score for score in result.scores if WORKER_FAILED in score.flags and score.cause != "no_surface")
    return dict(Counter(score.failure for score in lost).most_common())


def publishable_reason(error: str, questions: Iterable[Question]) -> str:
    """Shorten an error for a score. Scores are published, so one that quotes a question is dropped."""
    reason = _first_line(error)
    words = _words(reason)
    padded, quotes = f" {' '.join(words)} ", list(_runs(words))
    asked = (f" {' '.join(_words(question.text))} " for question in questions)
    return "" if any(text in padded or any(quote in text for quote in quotes) for text in asked) else reason


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= MAX_REASON_CHARS else f"{line[:MAX_REASON_CHARS]}…"


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _runs(words: list[str]) -> Iterator[str]:
    for start in range(len(words) - WORDS_IN_A_QUOTE + 1):
        yield f" {' '.join(words[start : start + WORDS_IN_A_QUOTE])} "
