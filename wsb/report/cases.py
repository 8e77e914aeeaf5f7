"""Join each score with its question, gold and prediction."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from wsb.protocol.answers import Prediction
from wsb.protocol.questions import Gold, Question
from wsb.protocol.results import Result, Score
from wsb.protocol.units import Unit


@dataclass(frozen=True)
class Case:
    unit: Unit
    question: Question
    gold: Gold
    prediction: Prediction
    score: Score

    @property
    def persona(self) -> str:
        return self.unit.workspace(self.score.workspace).persona


def cases_of(result: Result) -> Iterator[Case]:
    """Yield a case for each score. `result` must have been loaded with its details."""
    for part in result.units:
        questions = {question.id: question for question in part.questions}
        golds = {gold.id: gold for gold in part.gold}
        predictions = {(prediction.question, prediction.trial): prediction for prediction in part.predictions}
        for score in part.scores:
            key = score.question
            yield Case(part.unit, questions[key], golds[key], predictions[key, score.trial], score)


def as_text(value: object) -> str:
    """Show an answer: text as it is, anything else as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
