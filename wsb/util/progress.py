"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsb.util.text import printable

log = logging.getLogger("wsb")

SECONDS_BETWEEN_LINES = 10


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar swaps sys.stderr to keep notices above it.
        sys.stderr.write(f"{prefix}{printable(record.getMessage())}\n")


NOTICES = _Notices()


def show_notices() -> None:
    """Print progress and warnings on stderr, unless the program has set up logging in its own way."""
    if not log.hasHandlers():
        log.addHandler(NOTICES)
        log.setLevel(log.level or logging.INFO)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call each time one of `total` things is done."""
    if total and sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        with _bar(label, total) as advance:
            yield advance
        return
    done, last_line = 0, time.monotonic()

    def advance_quietly() -> None:
        nonlocal done, last_line
        done += 1
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s: %d of %d", label, done, total)

    yield advance_quietly


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
