"""The lowest and highest scores that a judge could give unjudged answers, and the command that asks it."""

import shlex
from collections.abc import Iterable

from wsb.protocol.model_labels import model_flags
from wsb.protocol.results import Score
from wsb.scoring.marks import utility


def is_unjudged(score: Score) -> bool:
    """Whether its mark is still open. Older scores have the flag, but another cause."""
    return "unjudged" in score.flags and score.answer < 1


def judged_wrong(scores: Iterable[Score]) -> list[Score]:
    return [_judged(score, 0.0) for score in scores]


def judged_right(scores: Iterable[Score]) -> list[Score]:
    return [_judged(score, 1.0) for score in scores]


def score_command(runs: Iterable[str], judge: str | None, units: Iterable[str] = ()) -> str:
    """Give the command that scores stored answers again, ready to paste."""
    flags = [word for run in runs for word in ("--run", run)]
    return shlex.join(["wsb", "score", *units, *flags, *(model_flags("--judge", judge) if judge else [])])


def _judged(score: Score, answer: float) -> Score:
    if not is_unjudged(score):
        return score
    return score.but(answer=answer, utility=utility(answer, score.evidence, score.efficiency))
