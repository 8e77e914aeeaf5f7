"""The costs of building a surface and of answering from it, and when a costlier build pays off."""

import math
from statistics import fmean
from typing import Literal

from pydantic import Field

from wsb.protocol.answers import stage_models_of
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.model_labels import model_of
from wsb.protocol.record import Record
from wsb.protocol.results import Result
from wsb.protocol.usage import Usage
from wsb.scoring.marks import judge_of
from wsb.scoring.money import STAGE_MODEL, Bill, Prices, PriceSource, bill, stage_bill, total_of
from wsb.scoring.stage_uses import stage_role, usages_of, uses_in, uses_outside

Measure = Literal["tokens", "seconds", "money"]
MEASURES: tuple[Measure, ...] = ("tokens", "seconds", "money")


class Cost(Record):
    tokens: float
    seconds: float
    money: float | None = Field(description="Null when a price that it needs is unknown.")

    def of(self, measure: Measure) -> float | None:
        return {"tokens": self.tokens, "seconds": self.seconds, "money": self.money}[measure]


class Costs(Record):
    build: Cost = Field(description="The sum over all units. An update counts as its cold build.")
    update: Cost | None = Field(default=None, description="The last update of each unit that has had one.")
    build_bytes: int
    question: Cost = Field(description="The mean of one question in one trial.")
    median_seconds: float
    p95_seconds: float
    build_usage: Usage
    worker_usage: Usage = Field(description="The sum over all questions and trials.")
    judge_usage: Usage = Field(description="Not counted in any other cost.")
    judge_money: float | None = Field(default=None, description="Null with no judge, or no price for it.")
    prices: dict[str, PriceSource] = Field(
        default={}, description="For each that called a model: worker, builder, judge, or `stage NAME`."
    )

    def total(self, questions: int) -> Cost:
        """The cost of building once and then answering this many questions."""
        build, each = self.build, self.question
        money = None if build.money is None or each.money is None else build.money + questions * each.money
        return Cost(
            tokens=build.tokens + questions * each.tokens,
            seconds=build.seconds + questions * each.seconds,
            money=money,
        )


class BreakEven(Record):
    """Which of two sides costs less in the long run, and from how many questions on."""

    measure: Measure
    cheaper: Literal["a", "b"] | None = Field(description="Null when they always cost the same.")
    questions: int | None = Field(description="Null when their costs never cross.")


def costs_of(result: Result, prices: Prices) -> Costs:
    builds, scores, builder = [part.build for part in result.units], result.scores, result.builder
    updates = [build for build in builds if build.update]
    cold, verdicts = [build.cold_usage for build in builds], [card.judge_usage for card in result.scorecards]
    embedder = builder.options.get("embedding_model")
    judge = next(filter(None, (judge_of(card.scorer) for card in result.scorecards)), None)
    worker_bills = _worker_bills(result, prices, embedder)
    bills = worker_bills | {
        "builder": _builder_bill(builder, prices, cold),
        "judge": bill(prices, "judge", judge and model_of(judge), verdicts),
    }
    updated = _builder_bill(builder, prices, [build.usage for build in updates])
    shows_money = any(bills[role].money is not None for role in (*worker_bills, "builder"))

    def money(of: Bill) -> float | None:
        """Beside a known cost, work that called no model is free."""
        return 0 if shows_money and of.money is None and of.price is None else of.money

    build_usage, worker_usage = sum(cold, Usage()), sum((score.usage for score in scores), Usage())
    seconds = sorted(score.seconds for score in scores) or [0.0]
    answering = total_of(Bill(money(each), each.price) for each in worker_bills.values())
    update = Cost(
        tokens=sum(build.usage.tokens for build in updates),
        seconds=math.fsum(build.seconds for build in updates),
        money=money(updated),
    )
    return Costs(
        build=Cost(
            tokens=build_usage.tokens,
            seconds=math.fsum(build.cold_seconds for build in builds),
            money=money(bills["builder"]),
        ),
        update=update if updates else None,
        build_bytes=sum(build.bytes for build in builds),
        question=Cost(
            tokens=worker_usage.tokens / len(seconds),
            seconds=fmean(seconds),
            money=None if answering is None else answering / len(seconds),
        ),
        median_seconds=_percentile(seconds, 0.5),
        p95_seconds=_percentile(seconds, 0.95),
        build_usage=build_usage,
        worker_usage=worker_usage,
        judge_usage=sum(verdicts, Usage()),
        judge_money=bills["judge"].money if bills["judge"].price else None,
        prices={role: each.price for role, each in bills.items() if each.price},
    )


def _builder_bill(builder: BuilderSpec, prices: Prices, usages: list[Usage]) -> Bill:
    if builder.model and STAGE_MODEL in builder.options:
        return stage_bill(prices, "builder", builder.model, usages)
    return bill(prices, "builder", builder.model, usages, builder.options.get("embedding_model"))


def _worker_bills(result: Result, prices: Prices, embedder: str | None) -> dict[str, Bill]:
    scores, named = result.scores, stage_models_of(result.worker)
    usages = usages_of(uses_outside(named, scores)) if named else [score.usage for score in scores]
    return {"worker": bill(prices, "worker", result.worker.model, usages, embedder)} | {
        stage_role(stage): stage_bill(prices, "worker", model, usages_of(uses_in(stage, scores)))
        for stage, model in named.items()
    }


def break_even(a: Costs, b: Costs, measure: Measure) -> BreakEven | None:
    """Find after how many questions two total costs cross. None if the measure is money with no prices."""
    build_a, build_b = a.build.of(measure), b.build.of(measure)
    each_a, each_b = a.question.of(measure), b.question.of(measure)
    if build_a is None or build_b is None or each_a is None or each_b is None:
        return None
    if (each_a, build_a) == (each_b, build_b):
        return BreakEven(measure=measure, cheaper=None, questions=None)
    crossing = (build_b - build_a) / (each_a - each_b) if each_a != each_b else 0
    return BreakEven(
        measure=measure,
        cheaper="a" if (each_a, build_a) < (each_b, build_b) else "b",
        # Rounding first keeps an exact tie from slipping to the next question.
        questions=math.ceil(round(crossing, 9)) if crossing > 0 else None,
    )


def _percentile(ordered: list[float], share: float) -> float:
    return ordered[math.ceil(share * len(ordered)) - 1]
