"""A generated question, before it has an id."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from wsb.datasets.entries import EVIDENCE
from wsb.protocol.questions import Gold, Inferred

# Within the range of WorkSurface-Bench's budgets for the same types.
BUDGET_TOKENS = {"rag_only": 3000, "table_only": 5000, "cross_surface": 8000}


@dataclass(frozen=True)
class GeneratedQuestion:
    text: str
    answer: JsonValue
    answer_type: str
    task_type: str
    evidence: Sequence[dict[str, JsonValue]]
    recipe: dict[str, JsonValue]  # how the answer was found
    inferred: Inferred | None = None

    def gold(self, question_id: str) -> Gold:
        return Gold(
            id=question_id,
            answer=self.answer,
            answer_type=self.answer_type,
            files=tuple(str(item["file"]) for item in self.evidence),
            budget_tokens=BUDGET_TOKENS[self.task_type],
            task_type=self.task_type,
            generated=True,
            details={EVIDENCE: list(self.evidence), "recipe": self.recipe},
            inferred=self.inferred,
        )
