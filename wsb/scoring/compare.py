"""Compare two results, A and B, by their paired differences on the same questions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Literal

from pydantic import Field

from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.record import Record
from wsb.protocol.results import Result, Score, UnitResult
from wsb.protocol.retrieval import RETRIEVAL_METRICS
from wsb.protocol.usage import Price
from wsb.scoring.budgets import with_budget
from wsb.scoring.costs import MEASURES, BreakEven, break_even
from wsb.scoring.folder_verdict import FolderVerdict, folder_verdict
from wsb.scoring.groups import workspace_groups
from wsb.scoring.marks import judge_of
from wsb.scoring.statistics import (
    AVERAGES,
    MIN_GROUPS_FOR_VERDICT,
    Average,
    Interval,
    Sample,
    differences,
    is_clear,
    question_means,
)
from wsb.scoring.summary import METRICS, AnyMetric, Summary, summarize
from wsb.scoring.token_difference import TokenDifference, token_difference
from wsb.scoring.tokens import TOKEN_PARTS, TokenPart
from wsb.scoring.unjudged import is_unjudged, judged_right, judged_wrong, score_command

ComparisonVerdict = Literal["better", "worse", "unclear", "too_few_workspaces"]


class Difference(Record):
    """A minus B, over the questions that both have a mark for."""

    mean: float | None
    interval: Interval | None
    p_value: float | None = Field(description="Two-sided, from swapping A and B within whole groups.")
    verdict: ComparisonVerdict = Field(description="How A did. The interval and the p-value must agree.")
    groups: int
    won: int
    lost: int
    tied: int


class QuestionDifference(Record):
    """One question on which the two differ in utility, or in what the retrieval Worker ranks by."""

    workspace: str
    question: str
    difference: float
    only_in_tokens: bool = Field(default=False, description="Its answer and evidence scores are the same.")


class Comparison(Record):
    a: Summary
    b: Summary
    verdict: ComparisonVerdict = Field(description="For other workspaces: on micro utility, or on MRR.")
    on_these_workspaces: FolderVerdict = Field(description="Whether that holds on more questions about them.")
    micro: dict[AnyMetric, Difference]
    macro: dict[AnyMetric, Difference]
    won: tuple[QuestionDifference, ...] = Field(description="Questions that A won, the largest win first.")
    lost: tuple[QuestionDifference, ...]
    break_even: tuple[BreakEven, ...]
    left_out: tuple[str, ...] = Field(description="Units that only one has, or has in another version.")
    budgeted_efficiency: Difference = Field(description="Micro efficiency on the questions with a budget.")
    tokens: TokenDifference | None = Field(description="Null if no question reached both Workers.")
    token_split: dict[TokenPart, TokenDifference | None] | None = Field(
        description="Null unless both have a split."
    )


def paired_difference(
    a: Iterable[Score],
    b: Iterable[Score],
    groups: Mapping[str, str],
    metric: AnyMetric = "utility",
    average: Average = "micro",
) -> Difference:
    """Test A minus B, with each question's trials averaged. A workspace not in `groups` stands alone."""
    return difference_of(differences(a, b, metric), groups, average)


def difference_of(
    deltas: Mapping[tuple[str, str], float], groups: Mapping[str, str], average: Average
) -> Difference:
    """Test whether differences, by workspace and question, are more than chance would give."""
    sample = Sample.of(((workspace, delta) for (workspace, _), delta in deltas.items()), groups, average)
    interval, p_value = sample.interval(lowest=-1), sample.p_value()
    won = sum(delta > 0 for delta in deltas.values())
    lost = sum(delta < 0 for delta in deltas.values())
    return Difference(
        mean=sample.mean,
        interval=interval,
        p_value=p_value,
        verdict=_verdict(sample.groups, interval, p_value),
        groups=sample.groups,
        won=won,
        lost=lost,
        tied=len(deltas) - won - lost,
    )


def compare(
    a: Result,
    b: Result,
    price: Price | None = None,
    builder_price: Price | None = None,
    judge_price: Price | None = None,
    stage_prices: Mapping[str, Price] | None = None,
) -> Comparison:
    """Compare scores and costs, over the units on which both had the same files, questions and gold."""
    _require_comparable(a, b)
    units = {part.unit.id for part in a.units + b.units if part.unit.questions}
    outdated = [each.run for each in (a, b) if any(part.superseded for part in each.units)]
    a, b = _shared_with(a, b), _shared_with(b, a)
    if not a.units and len(outdated) == 1:
        raise InputError(
            f"{a.run} and {b.run} have no questions in common, as {outdated[0]} rests on superseded gold. "
            f"`wsb run UNIT --run {outdated[0]}`, with the same Worker, scores it on the current questions."
        )
    if not a.units:
        raise InputError(
            f"{a.run} and {b.run} have no questions in common. Run both on the same units, "
            "and run both again after a unit's files or questions change."
        )
    if a.scorer != b.scorer:
        command = score_command([a.run, b.run], judge_of(a.scorer) or judge_of(b.scorer))
        raise InputError(
            f"{a.run} was scored by {a.scorer}, and {b.run} by {b.scorer}. "
            f"Score both with the same judge: `{command}`"
        )
    groups = workspace_groups(part.unit for part in a.units)
    first, second = (summarize(each, price, builder_price, judge_price, stage_prices) for each in (a, b))
    for summary in (first, second):
        if summary.is_retrieval and summary.headline is None:
            why = "no question has gold to look for" if summary.retrieval else "its surface has no `search`"
            raise InputError(f"{summary.run} has no retrieval figures to compare: {why}.")
    metrics: Sequence[AnyMetric] = RETRIEVAL_METRICS if a.is_retrieval else METRICS
    micro, macro = (
        {metric: paired_difference(a.scores, b.scores, groups, metric, average) for metric in metrics}
        for average in AVERAGES
    )
    differing = _question_differences(a, b, first.ranked_by)
    crossings = (break_even(first.costs, second.costs, measure) for measure in MEASURES)
    return Comparison(
        a=first,
        b=second,
        verdict=_whatever_a_judge_says(micro[first.ranked_by].verdict, a, b, groups),
        on_these_workspaces=folder_verdict(a, b, first.ranked_by),
        micro=micro,
        macro=macro,
        won=tuple(each for each in differing if each.difference > 0),
        lost=tuple(each for each in differing if each.difference < 0),
        break_even=tuple(crossing for crossing in crossings if crossing),
        left_out=tuple(sorted(units - {part.unit.id for part in a.units})),
        budgeted_efficiency=paired_difference(
            with_budget(a.scores), with_budget(b.scores), groups, "efficiency"
        ),
        tokens=token_difference(a.scores, b.scores, groups),
        token_split={part: token_difference(a.scores, b.scores, groups, part) for part in TOKEN_PARTS}
        if first.token_split and second.token_split
        else None,
    )


def choose_pair(a: Sequence[Result], b: Sequence[Result], track: str | None = None) -> tuple[Result, Result]:
    """Pick the pair to compare from two runs' results: on the same track, and with one Worker if possible."""
    pairs = [(x, y) for x, y in product(a, b) if x.track == y.track and track in (None, x.track)]
    if not pairs:
        ran = (f"{side[0].run} ran on {', '.join(sorted({each.track for each in side}))}" for side in (a, b))
        raise InputError(f"{'; '.join(ran)}. Both need results on {track or 'the same track'}.")
    pairs = [(x, y) for x, y in pairs if x.worker.label == y.worker.label] or pairs
    pairs = [(x, y) for x, y in pairs if x.is_retrieval == y.is_retrieval] or pairs
    if len(tracks := sorted({x.track for x, _ in pairs})) > 1:
        raise InputError(f"Both ran on several tracks. Choose one with --track: {', '.join(tracks)}.")
    if len(pairs) > 1:
        workers = sorted({result.worker_name for pair in pairs for result in pair})
        raise InputError(f"Several Workers served these runs. Name one as RUN:WORKER: {', '.join(workers)}.")
    return pairs[0]


def lead_at_worst(leader: Result, rival: Result, groups: Mapping[str, str]) -> Difference | None:
    """Test the lead that is left if a judge rules against the leader. None if no answer is unjudged."""
    if not any(map(is_unjudged, leader.scores + rival.scores)):
        return None
    return paired_difference(judged_wrong(leader.scores), judged_right(rival.scores), groups)


def _whatever_a_judge_says(
    verdict: ComparisonVerdict, a: Result, b: Result, groups: Mapping[str, str]
) -> ComparisonVerdict:
    if verdict not in ("better", "worse"):
        return verdict
    lead = lead_at_worst(a, b, groups) if verdict == "better" else lead_at_worst(b, a, groups)
    return "unclear" if lead and lead.verdict != "better" else verdict


def _require_comparable(a: Result, b: Result) -> None:
    if a.track != b.track:
        raise InputError(
            f"{a.run} is on the {a.track} track and {b.run} on {b.track}. Tracks are never mixed."
        )
    if a.is_retrieval != b.is_retrieval:
        raise InputError(
            "The retrieval Worker's figures cannot be compared with another Worker's. "
            f"Run `wsb serve --frozen --worker retrieval --run {(b if a.is_retrieval else a).run}`."
        )
    for result in (a, b):
        if not result.complete:
            raise WsbError(f"{result.run} is incomplete. The same `wsb run` or `wsb serve` does the rest.")


def _shared_with(result: Result, other: Result) -> Result:
    def identity(part: UnitResult) -> tuple[str, str]:
        return part.unit.id, part.scorecards[0].question_set

    theirs = {identity(part) for part in other.units if part.scores}
    return replace(
        result, units=tuple(part for part in result.units if part.scores and identity(part) in theirs)
    )


def _question_differences(a: Result, b: Result, metric: AnyMetric) -> list[QuestionDifference]:
    answer, evidence = (differences(a.scores, b.scores, part) for part in ("answer", "evidence"))
    # A wrong answer earns efficiency and giving up does not, whatever the tokens.
    gave_up = {(each.workspace, each.question) for each in a.scores + b.scores if not each.utility}
    differing = [
        QuestionDifference(
            workspace=key[0],
            question=key[1],
            difference=delta,
            only_in_tokens=answer.get(key) == 0 and not evidence.get(key) and key not in gave_up,
        )
        for key, delta in differences(a.scores, b.scores, metric).items()
    ]
    return sorted(differing, key=lambda each: -abs(each.difference))


def marks_by_question(scores: Iterable[Score], metric: AnyMetric) -> dict[tuple[str, str], float]:
    """Average a metric over each question's trials. The keys are (workspace, question id)."""
    return question_means(scores, lambda score: score.mark(metric))


def _verdict(groups: int, interval: Interval | None, p_value: float | None) -> ComparisonVerdict:
    if groups < MIN_GROUPS_FOR_VERDICT or interval is None or p_value is None:
        return "too_few_workspaces"
    if not is_clear(interval, p_value):
        return "unclear"
    return "better" if interval.low > 0 else "worse"
