"""The figures of one study: accuracy for each kind of insight, exploration and cost."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from pydantic import Field

from wsb.protocol.model_labels import model_label, model_of
from wsb.protocol.record import Record
from wsb.protocol.usage import Usage
from wsb.research.records import (
    INSIGHT_KINDS,
    Explored,
    Explorer,
    Findings,
    InsightKind,
    Mark,
    Marks,
    Stop,
    StudyResult,
)
from wsb.scoring.models_used import ModelUse
from wsb.scoring.money import NO_PRICES, Bill, Prices, PriceSource, Role, bill, total_of
from wsb.scoring.statistics import Interval, Sample


class Accuracy(Record):
    """Shares from 0 to 1 of the checklist items that one kind of insight supports."""

    over_items: float
    over_entities: float
    interval: Interval | None = Field(description="95%, of `over_items`, resampling entities.")
    correct: int
    contradicted: int
    insufficient: int


class EntitySummary(Record):
    entity: str | None
    digest: str
    path: str = Field(description="Its frozen `insights.json`.")
    rounds: int
    stop: Stop
    insights: int
    flagged: int = Field(description="Insights, the summary among them, with a figure that is flagged.")
    failed_calls: int
    tables_touched: float
    columns_touched: float
    tokens: int
    items: int | None
    accuracy: dict[InsightKind, float] | None


class ResearchSummary(Record):
    """What `wsb research --json` prints for one run on one unit."""

    run: str
    unit: str
    explorer: Explorer
    judge: str | None
    complete: bool
    problems: tuple[str, ...]
    covers: tuple[str, ...] = Field(description="The entities that were asked for, which scores are over.")
    isolated: bool
    post_release: bool
    accuracy: dict[InsightKind, Accuracy] | None = Field(description="Null when unjudged or incomplete.")
    by_round: tuple[tuple[int, float], ...] = Field(description="Accuracy over items after each round.")
    by_tokens: tuple[tuple[int, float], ...] = Field(description="The same, by tokens for each entity.")
    usage: Usage
    judge_usage: Usage
    cost: float | None = Field(description="The cost of exploring and judging. Null if a price is unknown.")
    prices: dict[Role, PriceSource] = Field(default={}, description="The explorer's is the `worker`'s.")
    models: dict[str, ModelUse] = Field(default={}, description="The explorer's is the `worker`'s.")
    model_changed: bool = Field(default=False, description="Whether a server named several models for one.")
    entities: tuple[EntitySummary, ...]


def summarize_study(result: StudyResult, prices: Prices = NO_PRICES) -> ResearchSummary:
    study, explored = result.study, result.explored
    scored = [each for each in explored if each.marks and each.marks.marks] if result.complete else []
    marks = {each.record.entity: each.marks for each in scored if each.marks}
    exploring = [each.findings.usage for each in explored]
    judging = [each.marks.usage for each in explored if each.marks]
    bills: dict[Role, Bill] = {
        "worker": bill(prices, "worker", study.explorer.model, exploring),
        "judge": bill(prices, "judge", model_of(study.judge.model) if study.judge else None, judging),
    }
    models = _models_used(result)
    return ResearchSummary(
        run=study.run,
        unit=study.unit,
        explorer=study.explorer,
        judge=study.judge.model if study.judge else None,
        complete=result.complete,
        problems=result.problems,
        covers=tuple(filter(None, study.entities)),
        isolated=all(each.record.isolated for each in explored),
        post_release=any(each.record.post_release for each in explored),
        accuracy={kind: accuracy_of(marks, kind) for kind in INSIGHT_KINDS} if scored else None,
        by_round=_curve(scored, lambda _, number: number),
        by_tokens=_curve(scored, lambda findings, number: (0, *findings.tokens_by_round)[number]),
        usage=sum(exploring, Usage()),
        judge_usage=sum(judging, Usage()),
        cost=total_of(bills.values()),
        prices={role: each.price for role, each in bills.items() if each.price},
        models=models,
        model_changed=any(use.changed for use in models.values()),
        entities=tuple(map(_entity, explored)),
    )


def _models_used(result: StudyResult) -> dict[str, ModelUse]:
    explorer, judge, explored = result.study.explorer, result.study.judge, result.explored
    older = [name for each in explored if not each.record.replies.models for name in each.findings.models]
    asked = model_label(explorer.model, explorer.model_options)
    uses: dict[str, ModelUse] = {"worker": ModelUse.of(asked, (e.record.replies for e in explored), older)}
    if judge:
        uses["judge"] = ModelUse.of(judge.model, (each.marks.replies for each in explored if each.marks))
    return uses


def marks_of(explored: Explored, kind: InsightKind) -> list[Mark]:
    return [mark for mark in explored.marks.marks if mark.kind == kind] if explored.marks else []


def accuracy_of(by_entity: Mapping[str, Marks], kind: InsightKind) -> Accuracy:
    of_kind = {
        entity: [mark for mark in each.marks if mark.kind == kind] for entity, each in by_entity.items()
    }
    marks = [(entity, mark) for entity, own in of_kind.items() for mark in own]
    verdicts = Counter(mark.verdict for _, mark in marks)
    sample = Sample.of(((entity, float(mark.verdict == "correct")) for entity, mark in marks), {}, "micro")
    return Accuracy(
        over_items=verdicts["correct"] / len(marks),
        over_entities=fmean(map(_share_correct, of_kind.values())),
        interval=sample.interval(),
        correct=verdicts["correct"],
        contradicted=verdicts["contradicted"],
        insufficient=verdicts["insufficient"],
    )


def _share_correct(marks: Sequence[Mark]) -> float:
    return fmean(mark.verdict == "correct" for mark in marks)


def _curve(
    scored: Sequence[Explored], spent: Callable[[Findings, int], int]
) -> tuple[tuple[int, float], ...]:
    """Give accuracy if every exploration were cut short. `spent` measures one up to the end of a round."""
    if not scored:
        return ()
    marks = [(each.findings, mark) for each in scored for mark in marks_of(each, "rounds")]
    earned = sorted(
        spent(findings, _round_earned(findings, mark))
        for findings, mark in marks
        if mark.verdict == "correct"
    )
    most = max(spent(each.findings, each.findings.rounds) for each in scored)
    return tuple((point, bisect_right(earned, point) / len(marks)) for point in sorted({0, *earned, most}))


def _round_earned(findings: Findings, mark: Mark) -> int:
    """Find the round by which an item had all its support. If the judge named none, take the last."""
    return max((findings.insights[position].round for position in mark.insights), default=findings.rounds)


def _entity(explored: Explored) -> EntitySummary:
    findings, coverage = explored.findings, explored.findings.coverage
    items = len(marks_of(explored, "summary"))
    unsupported = [findings.summary_unsupported, *(insight.unsupported for insight in findings.insights)]
    return EntitySummary(
        entity=findings.entity or None,
        digest=explored.record.digest,
        path=str(explored.path),
        rounds=findings.rounds,
        stop=findings.stop,
        insights=len(findings.insights),
        flagged=sum(map(bool, unsupported)),
        failed_calls=findings.failed_calls,
        tables_touched=coverage.tables_touched / max(1, coverage.tables),
        columns_touched=coverage.columns_touched / max(1, coverage.columns),
        tokens=findings.usage.tokens,
        items=items if explored.marks else None,
        accuracy={kind: _share_correct(marks_of(explored, kind)) for kind in INSIGHT_KINDS}
        if items
        else None,
    )
