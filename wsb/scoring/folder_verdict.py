"""Decide whether A would also beat B on more questions about the same workspaces."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from pydantic import Field

from wsb.protocol.record import Record
from wsb.protocol.results import Result
from wsb.scoring.file_groups import QuestionKey, Sources
from wsb.scoring.halves import LowerBound, lower_bound
from wsb.scoring.sample_size import More, more_needed
from wsb.scoring.statistics import ALPHA, Sample, differences
from wsb.scoring.unjudged import is_unjudged, judged_right, judged_wrong

Differences = Mapping[QuestionKey, float]


class FolderVerdict(Record):
    """A minus B. It is `better` exactly when `low` > 0, `worse` when `high` < 0, and then `p` < 0.05."""

    verdict: Literal["better", "worse", "unclear"]
    p: float = Field(description="Two-sided, from swapping A and B on all questions of a file at once.")
    low: float
    high: float
    mean: float
    more_questions: int | None = Field(description="About how many would settle an unclear verdict.")
    more_files: int | None = Field(description="How many new files they need, if files are the limit.")
    withheld: Literal["unjudged", "sealed_gold"] | None = Field(description="Why it is left `unclear`.")
    unjudged: int = Field(description="Such answers, of both. The figures allow for any mark on them.")
    questions: int
    files: int = Field(description="The gold files of those questions.")
    files_left: int = Field(description="Files that none of them names.")
    without_files: int = Field(description="Questions that name no gold file.")
    groups: int = Field(description="The independent groups that the questions fall into.")
    own: "FolderVerdict | None" = Field(default=None, description="Set if only some questions are generated.")
    generated: "FolderVerdict | None" = None


def folder_verdict(a: Result, b: Result, metric: str = "utility", alpha: float = ALPHA) -> FolderVerdict:
    """Compare two complete results on the same questions, with each question's trials averaged."""
    pair = _Pair(a, b, metric, alpha)
    marked = {(score.workspace, score.question) for score in a.scores if score.origin == "generated"}
    own = [question for question in pair.seen if question not in marked]
    generated = [question for question in pair.seen if question in marked]
    whole = pair.verdict(list(pair.seen))
    return whole.but(own=pair.verdict(own), generated=pair.verdict(generated)) if own and generated else whole


class _Pair:
    """A minus B on each question: as it was scored, and at worst and at best once a judge has read all."""

    def __init__(self, a: Result, b: Result, metric: str, alpha: float) -> None:
        self.seen = self._worst = self._best = differences(a.scores, b.scores, metric)
        self._unjudged = [(s.workspace, s.question) for s in a.scores + b.scores if is_unjudged(s)]
        if self._unjudged:
            self._worst = differences(judged_wrong(a.scores), judged_right(b.scores), metric)
            self._best = differences(judged_right(a.scores), judged_wrong(b.scores), metric)
        self._sources, self._alpha = Sources.of(a.units), alpha
        self._lacks_gold = any(part.scorecards and not part.gold for part in a.units)

    def verdict(self, questions: Sequence[QuestionKey]) -> FolderVerdict:
        sources, alpha, chosen = self._sources, self._alpha, set(questions)
        groups = [list(questions)] if self._lacks_gold else sources.groups(questions)

        def bound(deltas: Differences, sign: int) -> LowerBound:
            totals = tuple(sign * math.fsum(deltas[each] for each in group) for group in groups)
            return lower_bound(Sample(totals, tuple(map(len, groups))), alpha)

        gain, loss = bound(self._worst, +1), bound(self._best, -1)
        verdict = "better" if gain.p < alpha else "worse" if loss.p < alpha else "unclear"
        unjudged = sum(question in chosen for question in self._unjudged)
        withheld = "sealed_gold" if self._lacks_gold else None
        is_open = verdict == "unclear" and unjudged
        if is_open and min(bound(self._best, +1).p, bound(self._worst, -1).p) < alpha:
            withheld = "unjudged"
        asked = sources.files_of(questions)
        files_left = len(sources.files_beside(questions) - asked)
        more = More()
        if verdict == "unclear" and not withheld:
            more = more_needed([[self.seen[each] for each in group] for group in groups], files_left, alpha)
        return FolderVerdict(
            verdict=verdict,
            p=min(gain.p, loss.p),
            low=gain.value,
            high=0.0 - loss.value,
            mean=fmean(self.seen[each] for each in questions),
            more_questions=more.questions,
            more_files=more.files,
            withheld=withheld,
            unjudged=unjudged,
            questions=len(questions),
            files=len(asked),
            files_left=files_left,
            without_files=sum(not sources.by_question[each] for each in questions),
            groups=len(groups),
        )
