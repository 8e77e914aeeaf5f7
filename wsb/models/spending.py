"""Enforce a cost limit across concurrent model calls."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from wsb.protocol.errors import CostLimitError
from wsb.protocol.usage import Price, Usage


@dataclass
class _Balance:
    spent: float = 0
    has_refused: bool = False
    reserved: list[float] = field(default_factory=list)
    changed: threading.Condition = field(default_factory=threading.Condition)


class Spending:
    """A cost limit that several chats may share. Each call first reserves the most that it could cost."""

    def __init__(self, price: Price, limit: float) -> None:
        self.price = price
        self.limit = limit
        self._balance = _Balance()

    @property
    def spent(self) -> float:
        return self._balance.spent

    @property
    def has_refused(self) -> bool:
        return self._balance.has_refused

    def at(self, price: Price) -> Self:
        """Return a view of the same limit and total for a model with another price."""
        other = copy.copy(self)
        other.price = price
        return other

    @contextmanager
    def allowing(self, most: Usage) -> Iterator[Callable[[Usage], None]]:
        """Reserve the cost of `most`, and yield a function to call with what was really used."""
        balance, cost = self._balance, self.price.of(most)
        with balance.changed:
            # Running calls mostly cost far less than they reserved, so wait for them before refusing.
            balance.changed.wait_for(lambda: self._fits(cost) or not balance.reserved)
            if not self._fits(cost):
                balance.has_refused = True
                raise CostLimitError(
                    f"The next model call could pass the cost limit of {self.limit:g} "
                    f"({self.spent:.4g} spent, and it may cost {cost:.4g}). "
                    "Run the same command again, or with a higher limit, to go on from here."
                )
            balance.reserved.append(cost)
        try:
            yield self._charge
        finally:
            with balance.changed:
                balance.reserved.remove(cost)
                balance.changed.notify_all()

    def _fits(self, cost: float) -> bool:
        return self.spent + sum(self._balance.reserved) + cost <= self.limit

    def _charge(self, usage: Usage) -> None:
        with self._balance.changed:
            self._balance.spent += self.price.of(usage)
