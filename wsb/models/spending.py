"""Enforce a cost limit across concurrent model calls."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, Self

from wsb.protocol.errors import CostLimitError
from wsb.protocol.usage import Usage


class Pricing(Protocol):
    def of(self, usage: Usage) -> float:
        """What one call cost."""

    def most(self, usage: Usage) -> float:
        """What it costs at worst, while it is not known which tokens are cached."""


@dataclass
class _Balance:
    spent: float = 0
    has_refused: bool = False
    why_refused: str = ""  # the first reason, so that a result gives it once
    reserved: list[float] = field(default_factory=list)
    changed: threading.Condition = field(default_factory=threading.Condition)


class Spending:
    """A cost limit that several chats may share. Each call first reserves the most that it could cost."""

    def __init__(self, price: Pricing | str, limit: float) -> None:
        """Text in place of a price says why there is none. Every call is then refused."""
        self.price = price
        self.limit = limit
        self._balance = _Balance()

    @property
    def spent(self) -> float:
        return self._balance.spent

    @property
    def has_refused(self) -> bool:
        return self._balance.has_refused

    def at(self, price: Pricing | str) -> Self:
        """Return a view of the same limit and total for a model with another price."""
        other = copy.copy(self)
        other.price = price
        return other

    @contextmanager
    def allowing(self, most: Usage) -> Iterator[Callable[[Usage], None]]:
        """Reserve the cost of `most`, and yield a function to call with what was really used."""
        balance, price = self._balance, self.price
        if isinstance(price, str):
            balance.has_refused = True
            raise CostLimitError(price)
        cost = price.most(most)
        with balance.changed:
            # Running calls mostly cost far less than they reserved, so wait for them before refusing.
            balance.changed.wait_for(lambda: self._fits(cost) or not balance.reserved)
            if not self._fits(cost):
                balance.has_refused = True
                balance.why_refused = balance.why_refused or (
                    f"The next model call could pass the cost limit of {self.limit:g} "
                    f"({self.spent:.4g} spent, and it may cost {cost:.4g}). "
                    "Run the same command again, or with a higher limit, to go on from here."
                )
                raise CostLimitError(balance.why_refused)
            balance.reserved.append(cost)
        try:
            yield lambda usage: self._charge(price.of(usage))
        finally:
            with balance.changed:
                balance.reserved.remove(cost)
                balance.changed.notify_all()

    def _fits(self, cost: float) -> bool:
        return self.spent + sum(self._balance.reserved) + cost <= self.limit

    def _charge(self, cost: float) -> None:
        with self._balance.changed:
            self._balance.spent += cost
