"""Measure a changed workflow's gain, and decide whether to keep the change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from wsb.experiment.records import Gain, PairedTest
from wsb.protocol.results import Score
from wsb.scoring.compare import Difference, marks_by_question, paired_difference
from wsb.scoring.statistics import TIE, Average, Sample

QuestionKey = tuple[str, str]  # a workspace, and the id of a question about it


def marks_of(scores: Iterable[Score]) -> dict[QuestionKey, float]:
    """Give each question's mean answer mark, the only metric that decides an experiment."""
    return marks_by_question(scores, "answer")


def mean_mark(scores: Iterable[Score], average: Average) -> float:
    marks = ((workspace, mark) for (workspace, _), mark in marks_of(scores).items())
    return Sample.of(marks, {}, average).mean or 0


def gain_of(
    before: Sequence[Score],
    after: Sequence[Score],
    groups: Mapping[str, str],
    average: Average,
    *,
    new_builds: bool,
) -> Gain:
    old, new = marks_of(before), marks_of(after)
    return Gain(
        before=mean_mark(before, average),
        after=mean_mark(after, average),
        won=tuple("/".join(asked) for asked in old if new[asked] > old[asked] + TIE),
        lost=tuple("/".join(asked) for asked in old if new[asked] < old[asked] - TIE),
        by_question=_test(
            paired_difference(
                _as_separate_samples(after, average), _as_separate_samples(before, average), {}, "answer"
            )
        ),
        by_workspace=_test(paired_difference(after, before, groups, "answer", average)),
        new_builds=new_builds,
    )


def is_worth_keeping(gain: Gain) -> bool:
    return gain.deciding.verdict == "better"


def _as_separate_samples(scores: Sequence[Score], average: Average) -> list[Score]:
    """Put each question in a group of its own, with the weight that `average` gives it.

    Trials are never separate samples: at temperature 0, new wording can flip all of a question's at once.
    """
    sizes = Counter(score.workspace for score in scores)
    typical = len(scores) / len(sizes)
    return [
        score.but(
            workspace=f"{score.workspace}/{score.question}",
            answer=score.answer * (typical / sizes[score.workspace] if average == "macro" else 1),
        )
        for score in scores
    ]


def _test(difference: Difference) -> PairedTest:
    interval = difference.interval
    return PairedTest(
        samples=difference.groups,
        low=interval.low if interval else None,
        high=interval.high if interval else None,
        p_value=difference.p_value,
        verdict="too_few" if difference.verdict == "too_few_workspaces" else difference.verdict,
    )
