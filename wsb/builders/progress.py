"""Tell the host how far a build has come, as "Progress" in specs/builder-contract.md describes it."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_REPORTS = 2


def counted(items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    """Yield `items`, and report how many of `total` are done. One is done when the next is asked for.

    It reports once for each percent, and every few seconds between those. Outside a build it is silent.
    """
    if total <= 0 or "WSB_SPEC" not in os.environ:
        yield from items
        return
    _report(stage, 0, total)
    last_percent, last_time = 0, time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        percent, now = 100 * min(done, total) // total, time.monotonic()
        if percent > last_percent or now - last_time >= SECONDS_BETWEEN_REPORTS:
            _report(stage, done, total)
            last_percent, last_time = percent, now


def _report(stage: str, done: int, total: int) -> None:
    # One write, so that what another thread prints cannot break into the line.
    sys.stderr.write(f"wsb-progress: {done}/{total} {' '.join(stage.split())}\n")
    sys.stderr.flush()
