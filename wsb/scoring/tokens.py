"""Where one result's tokens went, and how many right answers they bought."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean
from typing import Literal, get_args

from pydantic import Field

from wsb.protocol.record import Record
from wsb.protocol.results import Score
from wsb.protocol.usage import TokenSplit

TokenPart = Literal["harness", "notes", "results", "rest"]
TOKEN_PARTS: tuple[TokenPart, ...] = get_args(TokenPart)

# Rounding limits up keeps a curve under 90 points for each power of ten, however many questions there are.
LIMIT_DIGITS = 2


class RightWithin(Record):
    """A point on the curve of right answers against tokens."""

    tokens: int
    share: float = Field(description="Of all answers, those that scored 1 and took at most `tokens`.")


def parts_of(score: Score) -> dict[TokenPart, int]:
    split = score.token_split or TokenSplit()
    rest = score.usage.tokens - split.harness - split.notes - split.results
    return {"harness": split.harness, "notes": split.notes, "results": split.results, "rest": rest}


def mean_split(scores: Sequence[Score]) -> dict[TokenPart, float] | None:
    """Give each part's tokens a question. None unless every answer that took tokens has a split."""
    spent = [score for score in scores if score.usage.tokens]
    if not spent or any(score.token_split is None for score in spent):
        return None
    parts = [parts_of(score) for score in scores]
    return {part: fmean(each[part] for each in parts) for part in TOKEN_PARTS}


def right_within(scores: Sequence[Score]) -> tuple[RightWithin, ...]:
    """List the limits of tokens at which the share of right answers rises. Each share is exact."""
    counts = Counter(_rounded_up(score.usage.tokens) for score in scores if score.answer == 1)
    limits = sorted(counts)
    totals = accumulate(counts[limit] for limit in limits)
    return tuple(
        RightWithin(tokens=limit, share=total / len(scores))
        for limit, total in zip(limits, totals, strict=True)
    )


def share_within(curve: Sequence[RightWithin], tokens: float) -> float:
    return max((point.share for point in curve if point.tokens <= tokens), default=0)


def _rounded_up(tokens: int) -> int:
    step: int = 10 ** max(0, len(str(tokens)) - LIMIT_DIGITS)
    return -(-tokens // step) * step
