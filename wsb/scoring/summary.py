"""Summarise a result in figures. A summary holds no question or gold text, so it can be published."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any, Literal, get_args

from pydantic import Field

from wsb.protocol.record import Record
from wsb.protocol.results import BuilderWork, Cause, Result, Score, UnreadFile
from wsb.protocol.retrieval import RetrievalMetric
from wsb.protocol.servers import OWN_TOOLS, SERVER_CHAT, ServerLifetime, server_lifetime
from wsb.protocol.units import Track
from wsb.protocol.usage import Price
from wsb.scoring.budgets import with_budget
from wsb.scoring.costs import Cost, Costs, costs_of
from wsb.scoring.failures import SurfaceFailure, failures_of, worker_failures_of
from wsb.scoring.groups import workspace_groups
from wsb.scoring.models_used import ModelUse, models_used
from wsb.scoring.money import Prices
from wsb.scoring.retrieval import Retrieval, retrieval_of
from wsb.scoring.statistics import AVERAGES, Average, Interval, Sample, known_mean, marks_of, split
from wsb.scoring.tokens import RightWithin, TokenPart, mean_split, right_within

Metric = Literal["answer", "evidence", "efficiency", "utility"]
METRICS: tuple[Metric, ...] = ("utility", "answer", "evidence", "efficiency")
AnyMetric = Metric | RetrievalMetric
Breakdown = Literal["by_origin", "by_type", "by_persona", "by_workspace"]
AMORTISED_OVER = (1, 10, 100, 1000, 10_000)
LOW_SUPPORT = 0.12  # docs/scores.md has the measurements behind it


class Means(Record):
    """Means from 0 to 1. Null when incomplete, and for evidence when none maps to a raw file."""

    answer: float | None = None
    evidence: float | None = None
    efficiency: float | None = None
    utility: float | None = None

    def of(self, metric: Metric) -> float | None:
        mean: float | None = getattr(self, metric)
        return mean


class Slice(Means):
    """The micro means of some of the questions."""

    questions: int


class Spread(Record):
    """Micro utility from trial to trial."""

    utilities: tuple[float, ...]
    deviation: float = Field(description="The sample standard deviation of `utilities`.")


class Amortised(Record):
    questions: int
    total: Cost = Field(description="The cost of the build plus that many questions.")


class Summary(Record):
    """The scores and costs of one result. An incomplete result has costs and counts, but no means."""

    run: str
    revision: int
    builder: str
    worker: str = Field(description="The Worker's kind.")
    worker_label: str
    model: str | None
    models: dict[str, ModelUse] = Field(
        default={}, description="For each that was given a model: worker, builder, judge, or `stage NAME`."
    )
    model_changed: bool = Field(default=False, description="Whether a server named several models for one.")
    replayed: int = Field(default=0, description="Replies of all roles that came from the store.")
    track: Track
    questions: int
    trials: int
    scored: int = Field(description="Answers scored, out of questions times trials.")
    complete: bool
    problems: tuple[str, ...]

    fingerprint: str
    question_set: str
    scorer: str
    units: int
    failed_builds: int = Field(description="Units whose Builder failed, or whose artifacts were unusable.")
    unusable_builds: int = Field(default=0, description="Of those, the ones that were frozen.")
    broken_answers: int = Field(default=0, description="Answers lost to a server that broke on other units.")
    failures: tuple[SurfaceFailure, ...] = ()
    worker_failures: dict[str, int] = Field(
        default={}, description="The answers that an outside Worker lost, by reason, the most common first."
    )
    own_tools: bool = Field(default=False, description="Whether the Builder brought a server of its own.")
    server_lifetime: ServerLifetime | None = Field(default=None, description="What one server lived for.")
    server_chat: bool = Field(default=False, description="Whether it was allowed a chat model.")
    unvalidated: int = Field(default=0, description="On the `dab` track: queries that have no validator.")
    isolated: bool = Field(description="Whether the Builder, its servers and an outside Worker all were.")
    builder_isolated: bool = True
    post_release: bool
    worker_attempts: int = Field(
        default=1, description="The most times that this Worker answered on one build."
    )
    incremental: bool = Field(default=False, description="Whether a surface was made by `wsb update`.")
    superseded: bool = Field(default=False, description="Whether questions or gold have changed since.")
    files_changed: bool = Field(default=False, description="Whether other files have been imported since.")
    unserved_revision: int | None = Field(
        default=None, description="The run's current revision, if this earlier one stands in for it."
    )
    is_earlier: bool = Field(default=False, description="Whether the run has a later revision.")
    unread: tuple[UnreadFile, ...] = ()
    work: tuple[BuilderWork, ...] = Field(
        default=(), description="Of the units whose Builder gave an account."
    )
    workspaces: int
    groups: int = Field(description="Independent groups of workspaces: no two groups share a file.")
    fallback_rate: float | None
    support: float | None = Field(
        default=None, description="The mean share of shown text that its cited file supports, where checked."
    )
    support_checked: int = Field(default=0, description="The answers that `support` is over.")
    flags: dict[str, int] = Field(description="How many scores carry each flag.")
    causes: dict[Cause, int] = Field(description="How many misses have each cause.")
    costs: Costs
    amortisation: tuple[Amortised, ...]
    token_split: dict[TokenPart, float] | None = Field(
        default=None, description="Tokens a question, by part. Null if the Worker recorded no split."
    )
    budgeted: int = Field(default=0, description="How many of the scored questions have a token budget.")

    micro: Means = Means()
    macro: Means = Means()
    recall: float | None = None
    pass_at_1: float | None = Field(default=None, description="On the `dab` track: stratified by dataset.")
    intervals: dict[Average, dict[Metric, Interval | None]] = Field(default={}, description="95% intervals.")
    by_origin: dict[str, Slice] = Field(default={}, description="`own` questions and `generated` ones.")
    by_type: dict[str, Slice] = Field(default={})
    by_persona: dict[str, Slice] = Field(default={})
    by_workspace: dict[str, Slice] = Field(default={})
    spread: Spread | None = None
    budgeted_efficiency: float | None = Field(
        default=None, description="Micro efficiency on the questions with a budget. Null if there are none."
    )
    right_within: tuple[RightWithin, ...] = ()
    retrieval: Retrieval | None = Field(
        default=None, description="Null for other Workers, and for a surface with no `search`."
    )

    @property
    def selector(self) -> str:
        """What `--run` takes to select it."""
        return f"{self.run}@{self.revision}" if self.is_earlier and not self.unserved_revision else self.run

    @property
    def has_low_support(self) -> bool:
        return self.support is not None and self.support < LOW_SUPPORT

    @property
    def worker_ran(self) -> bool:
        return self.causes.get("no_surface", 0) < self.scored

    @property
    def worker_always_failed(self) -> bool:
        """Whether an outside Worker failed on every question that had a surface."""
        return 0 < sum(self.worker_failures.values()) == self.scored - self.causes.get("no_surface", 0)

    @property
    def is_retrieval(self) -> bool:
        return self.worker == "retrieval"

    @property
    def is_outside(self) -> bool:
        return self.worker in ("function", "image")

    @property
    def ranked_by(self) -> AnyMetric:
        """Utility; for the retrieval Worker MRR, or `answer_shown` if no question has a gold file."""
        if not self.is_retrieval:
            return "utility"
        return "answer_shown" if self.retrieval and self.retrieval.mrr is None else "mrr"

    @property
    def headline(self) -> float | None:
        """The figure that it is ranked by."""
        return self.retrieval.of(self.ranked_by) if self.retrieval else self.micro.utility

    @property
    def headline_interval(self) -> Interval | None:
        if self.retrieval:
            return self.retrieval.intervals["mrr" if self.ranked_by == "mrr" else "answer_shown"]
        return self.interval()

    def headline_by(self, breakdown: Breakdown) -> dict[str, tuple[int, float | None]]:
        """Give each slice's number of questions, and the figure that the result is ranked by."""
        if not self.retrieval:
            return {name: (part.questions, part.utility) for name, part in getattr(self, breakdown).items()}
        slices, metric = getattr(self.retrieval, breakdown, {}), self.ranked_by
        return {
            name: (part.over(metric), part.of(metric)) for name, part in slices.items() if part.over(metric)
        }

    def as_row(self) -> dict[str, Any]:
        """Return the fields for a row of a DataFrame: the run and its scores first, and no breakdowns."""
        breakdowns = {"amortisation", "right_within", "failures", "worker_failures", "unread", "work"}
        breakdowns |= set(get_args(Breakdown))
        rest = self.model_dump(mode="json", exclude=breakdowns)
        rest["causes"] = {cause: self.causes.get(cause, 0) for cause in get_args(Cause)}
        found = rest.pop("retrieval") or {}
        first = {f"retrieval.{name}": x for name, x in found.items() if name not in breakdowns}
        first |= {f"micro.{name}": x for name, x in rest.pop("micro").items()}
        return {"run": self.run, **first, **rest}

    def __repr_args__(self) -> Iterable[tuple[str, Any]]:
        """Show only the headline fields, as all of them would fill a screen."""
        names = (
            "run",
            "worker_label",
            "questions",
            "complete",
            "retrieval" if self.is_retrieval else "micro",
        )
        return [(name, getattr(self, name)) for name in names]

    def interval(self, metric: Metric = "utility", average: Average = "micro") -> Interval | None:
        return self.intervals.get(average, {}).get(metric)


def summarize(
    result: Result,
    price: Price | None = None,
    builder_price: Price | None = None,
    judge_price: Price | None = None,
    stage_prices: Mapping[str, Price] | None = None,
) -> Summary:
    scores, builds = result.scores, [part.build for part in result.units]
    groups = workspace_groups(part.unit for part in result.units)
    asked = {score.workspace for score in scores}
    costs = costs_of(result, Prices(price, builder_price, judge_price, stage_prices or {}))
    failures, flags = tuple(failures_of(result)), result.flags
    models = models_used(result)
    summary = Summary(
        run=result.run,
        revision=result.revision,
        builder=result.builder.name,
        worker=result.worker.kind,
        worker_label=result.worker.label,
        model=result.worker.model,
        models=models,
        model_changed=any(use.changed for use in models.values()),
        replayed=sum(use.replayed for use in models.values()),
        track=result.track,
        questions=result.questions,
        trials=result.trials,
        scored=len(scores),
        complete=result.complete,
        problems=result.problems,
        fingerprint=result.fingerprint,
        question_set=result.question_set,
        scorer=result.scorer,
        units=len(builds),
        failed_builds=sum(each.kind != "broken_server" for each in failures),
        unusable_builds=sum(each.kind == "unusable_artifacts" for each in failures),
        broken_answers=sum(each.answers for each in failures if each.kind == "broken_server"),
        failures=failures,
        worker_failures=worker_failures_of(result),
        own_tools=OWN_TOOLS in flags,
        server_lifetime=server_lifetime(flags),
        server_chat=SERVER_CHAT in flags,
        unvalidated=sum(int(str(part.unit.facts.get("without_validator", 0))) for part in result.units),
        isolated=result.isolated,
        builder_isolated=result.builder_isolated,
        post_release=any(build.post_release for build in builds),
        worker_attempts=max((part.attempts for part in result.units), default=1),
        incremental=any(build.update for build in builds),
        superseded=any(part.superseded for part in result.units),
        files_changed=any(part.files_changed for part in result.units),
        unserved_revision=result.unserved_revision,
        is_earlier=result.is_earlier,
        work=tuple(part.work for part in result.units if part.work),
        unread=tuple(file for part in result.units for file in part.unread),
        workspaces=len(asked),
        groups=len({groups.get(workspace, workspace) for workspace in asked}),
        fallback_rate=known_mean(score.fallback for score in scores),
        support=known_mean(score.support for score in scores),
        support_checked=sum(score.support is not None for score in scores),
        flags=Counter(flag for score in scores for flag in score.flags),
        causes=Counter(score.cause for score in scores if score.cause),
        costs=costs,
        amortisation=tuple(Amortised(questions=count, total=costs.total(count)) for count in AMORTISED_OVER),
        token_split=mean_split(scores),
        budgeted=_count_questions(with_budget(scores)),
    )
    if not result.complete:
        return summary
    if result.is_retrieval:
        return summary.but(retrieval=retrieval_of(scores, groups))
    return _with_means(summary, result, groups)


def _with_means(summary: Summary, result: Result, groups: Mapping[str, str]) -> Summary:
    scores = result.scores
    personas = {
        workspace.id: workspace.persona for part in result.units for workspace in part.unit.workspaces
    }
    samples = {
        average: {metric: Sample.of(marks_of(scores, metric), groups, average) for metric in METRICS}
        for average in AVERAGES
    }
    micro, macro = (
        Means(**{metric: samples[average][metric].mean for metric in METRICS}) for average in AVERAGES
    )
    return summary.but(
        micro=micro,
        macro=macro,
        recall=known_mean(score.recall for score in scores),
        # A validator passes or fails, and a dataset is a workspace, so this is the macro answer mark.
        pass_at_1=macro.answer if result.track == "dab" else None,
        intervals={
            average: {metric: samples[average][metric].interval() for metric in METRICS}
            for average in AVERAGES
        },
        by_origin=_slices(scores, lambda score: score.origin),
        by_type=_slices(scores, lambda score: score.task_type),
        by_persona=_slices(scores, lambda score: personas.get(score.workspace, "")),
        by_workspace=_slices(scores, lambda score: score.workspace),
        spread=_spread(scores),
        budgeted_efficiency=known_mean(score.efficiency for score in with_budget(scores)),
        right_within=right_within(scores),
    )


def _slices(scores: Sequence[Score], label: Callable[[Score], str]) -> dict[str, Slice]:
    return {name: _slice(own) for name, own in split(scores, label).items() if name}


def _slice(scores: Sequence[Score]) -> Slice:
    means = {metric: known_mean(getattr(score, metric) for score in scores) for metric in METRICS}
    return Slice(questions=_count_questions(scores), **means)


def _count_questions(scores: Iterable[Score]) -> int:
    return len({(score.workspace, score.question) for score in scores})


def _spread(scores: Sequence[Score]) -> Spread | None:
    trials = split(scores, lambda score: score.trial).values()
    utilities = tuple(fmean(score.utility for score in own) for own in trials)
    return Spread(utilities=utilities, deviation=stdev(utilities)) if len(utilities) > 1 else None
