"""A job's tokens. Each call reserves the most that it can cost, so that calls at once cannot overspend."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from wsb.protocol.usage import Usage
from wsb.sandbox.gateway.rules import GatewayError


class TokenBudget:
    def __init__(self, tokens: int) -> None:
        self.exhausted = False
        self._tokens = tokens
        self._spent = Usage()
        self._reserved = 0
        self._prompts_in_flight: list[int] = []
        self._closed = False
        self._changed = threading.Condition()

    @property
    def usage(self) -> Usage:
        """A call that the job did not wait for still costs its prompt."""
        with self._changed:
            unanswered = (
                Usage(prompt_tokens=size, calls=1, estimated=True) for size in self._prompts_in_flight
            )
            return sum(unanswered, self._spent)

    @contextmanager
    def reserving(self, prompt: int, reply: int) -> Iterator[int]:
        """Yield how many of the `reply` tokens are granted. It waits while other calls hold what it needs."""
        with self._changed:
            self._changed.wait_for(lambda: prompt + reply <= self._left() or not self._prompts_in_flight)
            if self._closed:
                raise GatewayError("The job has ended.", HTTPStatus.GONE)
            if self.exhausted or prompt + min(reply, 1) > self._left():
                raise self.exhaust()
            granted = min(reply, self._left() - prompt)
            self._reserved += prompt + granted
            self._prompts_in_flight.append(prompt)
        try:
            yield granted
        finally:
            with self._changed:
                self._reserved -= prompt + granted
                self._prompts_in_flight.remove(prompt)
                self._changed.notify_all()

    def charge(self, usage: Usage) -> None:
        with self._changed:
            self._spent += usage
            if self._spent.tokens > self._tokens:
                raise self.exhaust()

    def exhaust(self) -> GatewayError:
        self.exhausted = True
        message = f"The build's budget of {self._tokens:,} tokens is spent."
        return GatewayError(message, HTTPStatus.TOO_MANY_REQUESTS, "insufficient_quota")

    def close(self) -> None:
        """Calls that are still waiting are never sent."""
        self._closed = True

    def _left(self) -> int:
        return self._tokens - self._spent.tokens - self._reserved
