"""A limit on money that holds however many calls are under way."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsb.protocol.errors import CostLimitError
from wsb.protocol.usage import Price, Usage


class Spending:
    """Each call first sets aside the most that it could cost. One object may serve several chats."""

    def __init__(self, price: Price, limit: float) -> None:
        self.price = price
        self.limit = limit
        self.usage = Usage()
        self._set_aside: list[float] = []
        self._changed = threading.Condition()

    @property
    def spent(self) -> float:
        return self.price.of(self.usage)

    @contextmanager
    def allowing(self, most: Usage) -> Iterator[Callable[[Usage], None]]:
        """Yield a function to call with what was really used."""
        cost = self.price.of(most)
        with self._changed:
            # Calls under way mostly cost far less than they set aside, so wait for them before refusing.
            self._changed.wait_for(lambda: self._fits(cost) or not self._set_aside)
            if not self._fits(cost):
                raise CostLimitError(
                    f"The next model call could pass the cost limit of {self.limit:g} "
                    f"({self.spent:.4g} spent, and it may cost {cost:.4g}). "
                    "Run the same command again, or with a higher limit, to go on from here."
                )
            self._set_aside.append(cost)
        try:
            yield self._charge
        finally:
            with self._changed:
                self._set_aside.remove(cost)
                self._changed.notify_all()

    def _fits(self, cost: float) -> bool:
        return self.spent + sum(self._set_aside) + cost <= self.limit

    def _charge(self, usage: Usage) -> None:
        with self._changed:
            self.usage += usage
