"""Measure how often a judge agrees with answers that are already labelled right or wrong."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import Field

from wsb.protocol.errors import CostLimitError, TransportError
from wsb.protocol.record import Record
from wsb.protocol.usage import Usage
from wsb.scoring.answers import score_answer
from wsb.scoring.judge import PARALLEL_VERDICTS, Judge, Judgement, UnusableVerdictError
from wsb.scoring.labels import LabelledAnswer
from wsb.util.progress import progress

WORD_OVERLAP_TO_PASS = 0.5


class Confusion(Record):
    """Counts of answers by their label (right or wrong) and the judge's verdict (passed or failed)."""

    right_passed: int
    right_failed: int
    wrong_passed: int
    wrong_failed: int

    @property
    def total(self) -> int:
        return self.right_passed + self.right_failed + self.wrong_passed + self.wrong_failed

    @property
    def accuracy(self) -> float:
        return (self.right_passed + self.wrong_failed) / self.total

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa, or None when every label and verdict is the same."""
        right = (self.right_passed + self.right_failed) / self.total
        passed = (self.right_passed + self.wrong_passed) / self.total
        by_chance = right * passed + (1 - right) * (1 - passed)
        return (self.accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else None


class Agreement(Record):
    answers: int
    complete: bool
    accuracy: float | None = Field(description="Null unless every answer has a verdict; so is kappa.")
    kappa: float | None
    confusion: Confusion
    disagreements: tuple[str, ...] = Field(description="Where in the file each disagreement is.")
    usage: Usage
    problems: tuple[str, ...]


def measure_agreement(labelled: Sequence[LabelledAnswer], judge: Judge | None) -> Agreement:
    """Compare a judge's verdicts with the labels. With no judge, measure the word-overlap rule instead."""
    verdicts, problems = _ask(judge, labelled) if judge else ([*map(_judge_by_word_overlap, labelled)], [])
    judged = [(item, verdict) for item, verdict in zip(labelled, verdicts, strict=True) if verdict]
    counts = Counter((item.correct, all(verdict.anchors_met)) for item, verdict in judged)
    confusion = Confusion(
        right_passed=counts[True, True],
        right_failed=counts[True, False],
        wrong_passed=counts[False, True],
        wrong_failed=counts[False, False],
    )
    complete = len(judged) == len(labelled)
    return Agreement(
        answers=len(labelled),
        complete=complete,
        accuracy=confusion.accuracy if complete else None,
        kappa=confusion.kappa if complete else None,
        confusion=confusion,
        disagreements=tuple(
            item.place for item, verdict in judged if item.correct != all(verdict.anchors_met)
        ),
        usage=sum((verdict.usage for _, verdict in judged), Usage()),
        problems=tuple(problems),
    )


def _judge_by_word_overlap(item: LabelledAnswer) -> Judgement | None:
    overlap = score_answer("freeform", item.gold_answer, item.prediction)
    return Judgement((overlap >= WORD_OVERLAP_TO_PASS,), Usage())


def _ask(judge: Judge, labelled: Sequence[LabelledAnswer]) -> tuple[list[Judgement | None], list[str]]:
    """Judge every answer, and list the problems. An outage or the spending limit stops all further calls."""
    unusable: list[str] = []
    stops: list[str] = []

    def ask(item: LabelledAnswer) -> Judgement | None:
        try:
            return None if stops else judge.check(item.question, item.gold_answer, item.prediction)
        except UnusableVerdictError as error:
            unusable.append(str(error))
        except (TransportError, CostLimitError) as error:
            stops.append(str(error))
        return None

    verdicts = []
    with ThreadPoolExecutor(PARALLEL_VERDICTS) as pool, progress("Judging", len(labelled)) as advance:
        for verdict in pool.map(ask, labelled):
            verdicts.append(verdict)
            advance()
    return verdicts, stops[:1] + unusable[:1]
