"""The host's record of one try at one question: each call, the time spent on them, and any limit passed."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from wsb.protocol.answers import Step
from wsb.protocol.outside import WorkerLimits

CallLimit = Literal["steps", "calls", "max_tokens"]


class Account:
    """Many threads may use it at once."""

    def __init__(self, limits: WorkerLimits) -> None:
        self.limits = limits
        self.passed: CallLimit | None = None
        self.steps: list[Step] = []
        self._counts = Counter[str]()
        self._lock = threading.Lock()
        self._waiting_calls = 0
        self._waiting_since = self._waited = 0.0

    def allows(self, limit: Literal["steps", "calls"]) -> bool:
        """Count a call. Once a limit is passed, no other call is allowed."""
        with self._lock:
            self._counts[limit] += 1
            if self._counts[limit] > getattr(self.limits, limit):
                self.passed = self.passed or limit
            return self.passed is None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Stop the Worker's clock, so that a slow provider or a busy host cannot cost it the question."""
        with self._lock:
            if not self._waiting_calls:
                self._waiting_since = time.monotonic()
            self._waiting_calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._waiting_calls -= 1
                if not self._waiting_calls:
                    self._waited += time.monotonic() - self._waiting_since

    def seconds_waited(self) -> float:
        with self._lock:
            return self._waited + (time.monotonic() - self._waiting_since if self._waiting_calls else 0)
