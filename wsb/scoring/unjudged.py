"""The lowest and highest scores that a judge could give the answers that none has read."""

from collections.abc import Iterable

from wsb.protocol.results import Score
from wsb.scoring.marks import utility


def is_unjudged(score: Score) -> bool:
    """Whether its mark is still open. Older scores have the flag, but another cause."""
    return "unjudged" in score.flags and score.answer < 1


def judged_wrong(scores: Iterable[Score]) -> list[Score]:
    return [_judged(score, 0.0) for score in scores]


def judged_right(scores: Iterable[Score]) -> list[Score]:
    return [_judged(score, 1.0) for score in scores]


def _judged(score: Score, answer: float) -> Score:
    if not is_unjudged(score):
        return score
    return score.but(answer=answer, utility=utility(answer, score.evidence, score.efficiency))
