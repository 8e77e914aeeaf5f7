"""A job's token budget. Each call reserves its highest cost, so that concurrent calls cannot overspend."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from wsb.models.loose_json import as_count, as_object, as_objects, compact
from wsb.models.price_table import Listing
from wsb.models.wire.base import Json, without
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.sandbox.gateway.rules import THINKING_BUDGETS, GatewayError

TOKENS_OF_INLINE_DATA = 1500
_INLINE_DATA = re.compile(r'"(?:url|file_data|data)":"[^" ]*"')
_SEALED = re.compile(r'"(?:signature|encrypted_content|data)":"[^" ]*"')


def prompt_tokens(request: Json) -> int:
    """Estimate what a request's prompt will cost."""
    messages = as_objects(request.get("messages"))
    plain = [without(message, "reasoning_details") for message in messages]
    text, inline_parts = _INLINE_DATA.subn("", compact({**request, "messages": plain} if plain else request))
    return estimate_tokens(text) + sum(map(_only_in_details, messages)) + inline_parts * TOKENS_OF_INLINE_DATA


def _only_in_details(message: Json) -> int:
    """`reasoning_details` mostly repeats a turn, with long signatures. Count what it holds beyond that."""
    if not (details := message.get("reasoning_details")):
        return 0
    rest = compact(without(message, "reasoning_details"))
    return max(0, estimate_tokens(_SEALED.sub("", compact(details))) - estimate_tokens(rest))


def thinking_budgets(request: Json) -> dict[str, int]:
    """The tokens that a request wants for thinking, by the field that asks for them."""
    return {name: as_count(as_object(request.get(name)).get(key)) for name, key in THINKING_BUDGETS.items()}


class TokenBudget:
    def __init__(self, tokens: int, listing: Listing | None = None) -> None:
        self.exhausted = False
        self._tokens = tokens
        self._listing = listing
        self._spent = Usage()
        self._reserved = 0
        self._prompts_in_flight: list[int] = []
        self._closed = False
        self._changed = threading.Condition()

    @property
    def usage(self) -> Usage:
        """The tokens spent so far, with the prompts of calls that have not been answered."""
        with self._changed:
            unanswered = (
                Usage(prompt_tokens=size, calls=1, estimated=True) for size in self._prompts_in_flight
            )
            return sum(map(self._listing.priced, unanswered) if self._listing else unanswered, self._spent)

    @contextmanager
    def reserving(self, prompt: int, reply: int) -> Iterator[int]:
        """Reserve tokens, waiting for other calls if need be. Yield how many `reply` tokens are granted."""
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
        message = f"The budget of {self._tokens:,} tokens is spent."
        return GatewayError(message, HTTPStatus.TOO_MANY_REQUESTS, "insufficient_quota")

    def close(self) -> None:
        """Refuse all further calls, including those that are waiting."""
        self._closed = True

    def _left(self) -> int:
        return self._tokens - self._spent.tokens - self._reserved
