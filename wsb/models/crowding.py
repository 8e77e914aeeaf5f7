"""Hold requests back when they fail only because they run together, as in llama.cpp's shared cache."""

import functools
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Crowding wastes the work of every running request, so the limit rises slowly.
REQUESTS_FOR_ONE_MORE = 25


class Crowd:
    """The requests that are at one server. There is no limit until `thin` is called."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._limit = math.inf
        self._running = 0
        self._arrivals = 0

    @contextmanager
    def joined(self) -> Iterator[Callable[[], bool]]:
        """Wait for room. Yield a function that tells whether the request has been alone so far."""
        with self._changed:
            self._changed.wait_for(lambda: self._running + 1 <= self._limit)
            self._running += 1
            self._arrivals += 1
            began_alone, arrival = self._running == 1, self._arrivals
        try:
            yield lambda: began_alone and self._arrivals == arrival
        finally:
            with self._changed:
                self._running -= 1
                self._limit += 1 / REQUESTS_FOR_ONE_MORE
                self._changed.notify_all()

    def thin(self) -> bool:
        """Go on with one request at a time. Return whether this is the first time."""
        with self._changed:
            is_first, self._limit = self._limit == math.inf, 1
        return is_first


@functools.cache
def crowd_at(address: str) -> Crowd:
    """The Worker, the judge and the Builders may all use one server."""
    return Crowd()
