"""Turn usage into money: at a price that the user gave, or else at the listed one."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from wsb.models.price_table import find_listing
from wsb.protocol.record import Record
from wsb.protocol.usage import Price, Usage

Role = Literal["worker", "builder", "judge"]
PRICE_FLAGS: dict[Role, str] = {"worker": "--price", "builder": "--builder-price", "judge": "--judge-price"}

# The modeler has this option when its model is one that its workflow names, and not the user.
STAGE_MODEL = "stage_model"


class Prices(NamedTuple):
    """The prices that the user gave. The Worker's stands in for the others."""

    worker: Price | None = None
    builder: Price | None = None
    judge: Price | None = None
    stages: Mapping[str, Price] = {}  # by the name of a model

    def of(self, role: Role, model: str | None = None) -> Price | None:
        return self.stages.get(model or "") or getattr(self, role) or self.worker

    def flag(self, role: Role, model: str | None = None) -> str:
        if model in self.stages:
            return "--stage-price"
        return PRICE_FLAGS[role if getattr(self, role) else "worker"]

    def for_stage(self, *, is_listed: bool) -> "Prices":
        """`--price` is about `--model`, so it stands in for a stage's own model only if the table cannot."""
        return self._replace(worker=None) if is_listed and self.allow_dollars else self

    @property
    def allow_dollars(self) -> bool:
        """Whether listed prices may be added to these. One with no sign is taken to be in dollars."""
        given = (self.worker, self.builder, self.judge, *self.stages.values())
        return all(price.currency in ("", "$") for price in given if price)


NO_PRICES = Prices()


class PriceSource(Record):
    """Where the price of one model came from."""

    role: Role
    model: str
    source: str | None = Field(description="A flag, or entries of the price table. Null if it is unknown.")
    currency: Literal["USD"] | None = Field(default=None, description="Null for a flag's own currency.")


class Bill(NamedTuple):
    money: float | None
    price: PriceSource | None  # None if no model was called


def bill(
    prices: Prices, role: Role, model: str | None, usages: Sequence[Usage], embedder: str | None = None
) -> Bill:
    """Price the usages of one role. `embedder` is a second model whose tokens may be among them."""
    used = [usage for usage in usages if usage.calls]
    unknown = PriceSource(role=role, model=model or embedder or "the Builder's model", source=None)
    if price := prices.of(role, model):
        source = unknown.but(source=prices.flag(role, model))
        return Bill(price.of(sum(usages, Usage())), source if used else None)
    if not used:
        return Bill(None, None)
    total = sum(used if embedder else _with_listed_costs(used, model), Usage())
    if not (total.listed and prices.allow_dollars):
        return Bill(None, unknown)
    if total.listed.calls < total.calls:
        return Bill(
            None, unknown.but(model=f"{unknown.model} or {embedder}") if model and embedder else unknown
        )
    return Bill(total.listed.dollars, unknown.but(source=" and ".join(total.listed.sources), currency="USD"))


def stage_bill(prices: Prices, role: Role, model: str, usages: Sequence[Usage]) -> Bill:
    is_listed = bill(NO_PRICES, role, model, usages).money is not None
    return bill(prices.for_stage(is_listed=is_listed), role, model, usages)


def total_of(bills: Iterable[Bill]) -> float | None:
    """None if any price is unknown, or if there was none."""
    amounts = [each.money for each in bills if each.price or each.money is not None]
    return None if not amounts or None in amounts else math.fsum(filter(None, amounts))


def _with_listed_costs(usages: Sequence[Usage], model: str | None) -> Sequence[Usage]:
    """Give today's price to what was recorded with none, as by an earlier wsb."""
    listing = find_listing(model) if model and not all(usage.listed for usage in usages) else None
    return [usage if usage.listed or not listing else listing.priced(usage) for usage in usages]
