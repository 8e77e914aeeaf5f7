"""Join each score with its question, gold and prediction."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from wsb.datasets.evidence import gold_pages
from wsb.protocol.answers import Prediction
from wsb.protocol.questions import Gold, Question
from wsb.protocol.results import Result, Score, UnitResult
from wsb.protocol.units import Unit
from wsb.scoring.retrieval import lacks_search


@dataclass(frozen=True)
class Case:
    part: UnitResult
    question: Question
    gold: Gold
    prediction: Prediction
    score: Score
    is_marked: bool  # not so if the retrieval Worker found no `search` on any unit

    @property
    def unit(self) -> Unit:
        return self.part.unit

    def mark(self, metric: str) -> float | None:
        return self.score.mark(metric) if self.is_marked else None

    @property
    def gold_pages(self) -> list[str]:
        return [
            f"{file}, page {span[0]}" if len(span) == 1 else f"{file}, pages {span[0]}-{span[-1]}"
            for file, spans in gold_pages(self.gold).items()
            for span in spans
        ]

    @property
    def gold_as_typed(self) -> str:
        """The gold with its currency, per cent sign and zeros, which the value of a number has lost."""
        inferred, is_parsed = self.gold.inferred, self.gold.answer_type in ("number", "boolean")
        return inferred.written[0] if inferred and is_parsed else as_text(self.gold.answer)

    @property
    def persona(self) -> str:
        return self.unit.workspace(self.score.workspace).persona


def cases_of(result: Result) -> Iterator[Case]:
    """Yield a case for each score. `result` must have been loaded with its details."""
    is_marked = not lacks_search(result.scores)
    for part in result.units:
        questions = {question.id: question for question in part.questions}
        golds = {gold.id: gold for gold in part.gold}
        predictions = {(prediction.question, prediction.trial): prediction for prediction in part.predictions}
        for score in part.scores:
            key = score.question
            yield Case(part, questions[key], golds[key], predictions[key, score.trial], score, is_marked)


def as_text(value: object) -> str:
    """Show an answer: text as it is, anything else as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
