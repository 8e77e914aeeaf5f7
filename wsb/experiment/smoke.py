"""The smoke gate: a few questions that show whether a change deserves a full run."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from wsb.experiment.gains import QuestionKey, marks_of
from wsb.experiment.runner import Measurement
from wsb.protocol.digests import key_of
from wsb.protocol.results import Score
from wsb.report.figures import plural
from wsb.scoring.statistics import TIE

# The gate's budget, as a share of a full run's answers. One canary, its retry and one target always fit.
SHARE_OF_A_FULL_RUN = 1 / 6
MAX_CANARIES = 8
MAX_TARGETS = 60

Sampler = Callable[[Collection[QuestionKey], int], list[Score]]


@dataclass(frozen=True)
class SmokeResult:
    scores: list[Score]
    problem: str = ""  # why the change goes no further


def smoke_test(sample: Sampler, current: Measurement, failure_class: str) -> SmokeResult:
    """Try a change. Canaries (right in every trial) must stay right, and one missed question must improve."""
    marks = marks_of(current.scores)
    canaries, targets = _choose(current, failure_class)
    if not targets:
        return SmokeResult([], "No question is missed, so there is nothing to gain.")
    scores = sample(canaries, 1)
    for canary in [asked for asked, mark in marks_of(scores).items() if mark < 1]:
        (again,) = sample([canary], 2)  # one miss may be chance
        scores.append(again)
        if again.answer < 1:
            return SmokeResult(
                scores, f"It broke a canary: {'/'.join(canary)} was always right, and missed twice."
            )
    aimed = sample(targets, 1)
    if any(mark > marks[asked] + TIE for asked, mark in marks_of(aimed).items()):
        return SmokeResult(scores + aimed)
    return SmokeResult(scores + aimed, f"It had no effect on {plural(len(targets), 'missed question')}.")


def _choose(current: Measurement, failure_class: str) -> tuple[list[QuestionKey], list[QuestionKey]]:
    marks = marks_of(current.scores)
    allowance = int(SHARE_OF_A_FULL_RUN * len(current.scores))
    passing = interleave_workspaces(asked for asked, mark in marks.items() if mark == 1)
    canaries = passing[: max(1, min(MAX_CANARIES, allowance // 4))]
    aimed = {(m.question.workspace, m.question.id) for m in current.misses if failure_class in m.classes}
    others = (asked for asked, mark in marks.items() if mark < 1 and asked not in aimed)
    missed = interleave_workspaces(aimed) + interleave_workspaces(others)
    return canaries, missed[: max(1, min(MAX_TARGETS, allowance - 2 * len(canaries)))]


def interleave_workspaces(questions: Iterable[QuestionKey]) -> list[QuestionKey]:
    """Shuffle questions in a fixed order that takes one from each workspace before a second from any."""
    by_workspace: dict[str, list[QuestionKey]] = defaultdict(list)
    for asked in sorted(questions, key=key_of):
        by_workspace[asked[0]].append(asked)
    turns: Iterable[Sequence[QuestionKey | None]] = zip_longest(*by_workspace.values())
    return [asked for turn in turns for asked in turn if asked]
