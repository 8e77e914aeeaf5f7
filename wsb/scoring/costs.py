"""The costs of building a surface and of answering from it, and when a costlier build pays off."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pydantic import Field

from wsb.protocol.record import Record
from wsb.protocol.results import Result
from wsb.protocol.usage import Price, Usage

Measure = Literal["tokens", "seconds", "money"]
MEASURES: tuple[Measure, ...] = ("tokens", "seconds", "money")


class Cost(Record):
    tokens: float
    seconds: float
    money: float | None = Field(description="Null when a price that it needs was not given.")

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


def costs_of(result: Result, price: Price | None, builder_price: Price | None) -> Costs:
    """Add up a result's costs. The Builder's tokens are charged at `builder_price`, or else at `price`."""
    builds, scores = [part.build for part in result.units], result.scores
    build_usage = sum((build.cold_usage for build in builds), Usage())
    worker_usage = sum((score.usage for score in scores), Usage())
    builder_price = builder_price or price
    seconds = sorted(score.seconds for score in scores) or [0.0]
    updates = [(build.usage, build.seconds) for build in builds if build.update]
    return Costs(
        build=_sum_of([(build.cold_usage, build.cold_seconds) for build in builds], builder_price),
        update=_sum_of(updates, builder_price) if updates else None,
        build_bytes=sum(build.bytes for build in builds),
        question=Cost(
            tokens=worker_usage.tokens / len(seconds),
            seconds=fmean(seconds),
            money=price.of(worker_usage) / len(seconds) if price else None,
        ),
        median_seconds=_percentile(seconds, 0.5),
        p95_seconds=_percentile(seconds, 0.95),
        build_usage=build_usage,
        worker_usage=worker_usage,
        judge_usage=sum((card.judge_usage for card in result.scorecards), Usage()),
    )


def _sum_of(builds: Sequence[tuple[Usage, float]], price: Price | None) -> Cost:
    usage, seconds = sum((usage for usage, _ in builds), Usage()), math.fsum(each for _, each in builds)
    return Cost(tokens=usage.tokens, seconds=seconds, money=price.of(usage) if price else None)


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
