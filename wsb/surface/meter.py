"""Charge to a question what its tools ask of a model. One surface serves many questions at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from wsb.protocol.usage import Usage


@dataclass
class Meter:
    scope: str = "tools"  # recorded replies are replayed only within it
    usage: Usage = field(default_factory=Usage)
    replayed: int = 0  # of those calls
    own_calls: list[bool] = field(default_factory=list)  # whether each call to an own tool worked
    failure: str = ""  # how a Builder's server broke during the question


_current: ContextVar[Meter] = ContextVar("meter")


@contextmanager
def metering(scope: str) -> Iterator[Meter]:
    """Count the tokens of the tool calls that this thread makes within the block."""
    meter = Meter(scope)
    token = _current.set(meter)
    try:
        yield meter
    finally:
        _current.reset(token)


def current_meter() -> Meter:
    """Return the meter of the question that is being answered; outside any, one that nobody reads."""
    return _current.get(Meter())
