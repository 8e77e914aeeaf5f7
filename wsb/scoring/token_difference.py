"""Test whether two results differ in the tokens that they take for the same questions."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal, Self

from pydantic import Field

from wsb.protocol.record import Record
from wsb.protocol.results import Score
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT, Interval, Sample, is_clear, question_means
from wsb.scoring.tokens import TokenPart, parts_of

TokenVerdict = Literal["fewer", "more", "unclear", "too_few_questions"]


class TokenDifference(Record):
    """A's tokens a question minus B's, over the questions that both Workers were asked."""

    a: float
    b: float
    mean: float
    interval: Interval | None
    p_value: float | None
    verdict: TokenVerdict = Field(description="What A takes. The interval and the p-value must agree.")
    over: Literal["workspaces", "questions"] = Field(
        description="What was sampled. A result over questions says nothing of other workspaces."
    )
    samples: int = Field(description="How many groups of workspaces, or how many questions.")

    def __neg__(self) -> Self:
        """Give B minus A."""
        interval = self.interval and Interval(low=-self.interval.high, high=-self.interval.low)
        verdict = {"fewer": "more", "more": "fewer"}.get(self.verdict, self.verdict)
        return self.but(a=self.b, b=self.a, mean=-self.mean, interval=interval, verdict=verdict)


def token_difference(
    a: Sequence[Score], b: Sequence[Score], groups: Mapping[str, str], part: TokenPart | None = None
) -> TokenDifference | None:
    """Test all tokens, or one part of them. None if there is no question that both were asked.

    With too few groups of workspaces for a verdict, each question is a sample. A trial never is.
    """

    def tokens(score: Score) -> int | None:
        if score.cause == "no_surface":  # a build that failed is no saving
            return None
        return parts_of(score)[part] if part else score.usage.tokens

    first, second = question_means(a, tokens), question_means(b, tokens)
    deltas = {key: first[key] - second[key] for key in sorted(first.keys() & second.keys())}
    if not deltas:
        return None
    sample = Sample.of(((workspace, delta) for (workspace, _), delta in deltas.items()), groups, "micro")
    over_workspaces = sample.groups >= MIN_GROUPS_FOR_VERDICT
    if not over_workspaces:
        sample = Sample(tuple(deltas.values()), (1,) * len(deltas))
    interval, p_value = sample.interval(-math.inf, math.inf), sample.p_value()
    mean = fmean(deltas.values())
    verdict: TokenVerdict = "too_few_questions" if sample.groups < MIN_GROUPS_FOR_VERDICT else "unclear"
    if is_clear(interval, p_value):
        verdict = "fewer" if mean < 0 else "more"
    return TokenDifference(
        a=fmean(first[key] for key in deltas),
        b=fmean(second[key] for key in deltas),
        mean=mean,
        interval=interval,
        p_value=p_value,
        verdict=verdict,
        over="workspaces" if over_workspaces else "questions",
        samples=sample.groups,
    )
