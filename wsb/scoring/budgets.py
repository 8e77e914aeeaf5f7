"""Find the answers whose efficiency measures tokens: those to questions with a token budget."""

from collections.abc import Sequence

from wsb.protocol.results import Score


def with_budget(scores: Sequence[Score]) -> list[Score]:
    """Keep the scores of questions with a budget.

    An older score that cannot tell is left out only where others had no budget, and none had one.
    """
    known = [_had_budget(score) for score in scores]
    presumed = True in known or False not in known
    return [score for score, had in zip(scores, known, strict=True) if (presumed if had is None else had)]


def _had_budget(score: Score) -> bool | None:
    if score.budgeted is not None:
        return score.budgeted
    # With no budget an attempt's efficiency is 1. A score of nothing but zeros may have been no attempt.
    return score.efficiency < 1 if score.utility else None
