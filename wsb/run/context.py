"""The chat models of one command, which share its recorded replies and its spending limit."""

from dataclasses import dataclass
from typing import Any

from wsb.models.chat import Chat
from wsb.models.spending import Spending
from wsb.protocol.errors import InputError
from wsb.protocol.usage import Price
from wsb.store.paths import Store


@dataclass(frozen=True)
class Costs:
    price: Price | None = None
    builder_price: Price | None = None
    limit: float | None = None

    def __post_init__(self) -> None:
        if self.limit is not None and not (self.price or self.builder_price):
            raise InputError("--max-cost needs --price, such as --price 0.15/0.60.")


class Models:
    def __init__(self, store: Store, costs: Costs | None = None) -> None:
        self.store = store
        self.costs = costs = costs or Costs()
        self._chats: dict[tuple[str, bool], Chat] = {}
        price = costs.price or costs.builder_price
        self._spending = Spending(price, costs.limit) if price and costs.limit is not None else None

    def chat(self, model: str, *, for_builder: bool = False) -> Chat:
        if (model, for_builder) not in self._chats:
            spending = self._spending
            if spending and for_builder and self.costs.builder_price:
                spending = spending.at(self.costs.builder_price)
            self._chats.setdefault(
                (model, for_builder), Chat(model, replies=self.store.replies, spending=spending)
            )
        return self._chats[model, for_builder]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine makes its own clients from its own variables, so the key never travels."""
        return Models, (self.store, self.costs)
