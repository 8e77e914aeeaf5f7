"""Put each missed answer in failure classes: its cause, and what else its trace shows."""

from dataclasses import dataclass

from pydantic import JsonValue

from wsb.experiment.records import FailureClass, TraceSign
from wsb.protocol.answers import Prediction, Step
from wsb.protocol.questions import Question
from wsb.protocol.results import UnitResult

_FINISHING_CALLS = ("answer", "verdict", "write")


@dataclass(frozen=True)
class Miss:
    """One missed answer. Its answer and its calls may hold parts of the gold."""

    question: Question
    classes: tuple[FailureClass, ...]
    answer: JsonValue
    calls: tuple[Step, ...]


def misses_of(part: UnitResult, *, has_reviewer: bool) -> list[Miss]:
    """List a unit's missed answers. `part` must have been loaded with its details."""
    questions = {question.id: question for question in part.questions}
    predictions = {(each.question, each.trial): each for each in part.predictions}
    misses = []
    for score in part.scores:
        if score.cause:
            prediction = predictions[score.question, score.trial]
            calls = tuple(step for step in prediction.trace if step.tool)
            lookups = tuple(step for step in calls if step.tool not in _FINISHING_CALLS)
            signs = _signs(prediction, lookups, has_reviewer)
            misses.append(Miss(questions[score.question], (score.cause, *signs), prediction.answer, calls))
    return misses


def _signs(prediction: Prediction, lookups: tuple[Step, ...], has_reviewer: bool) -> list[TraceSign]:
    reviewed = has_reviewer and prediction.status in ("answered", "abstained")
    shown: dict[TraceSign, bool] = {
        "gave_up": prediction.status == "abstained",
        "last_turn": "last_turn" in prediction.flags,
        "no_lookup": not lookups and prediction.status != "no_surface",
        "tool_error": any(step.error for step in lookups),
        "passed_review": reviewed and "unverified" not in prediction.flags,
        "failed_review": "unverified" in prediction.flags,
    }
    return [sign for sign, is_shown in shown.items() if is_shown]
