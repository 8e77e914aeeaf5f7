"""Progress on stderr: bars on a terminal, and a line now and then in a log."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from wsb.util.activity import Activity
from wsb.util.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

log = logging.getLogger("wsb")

SECONDS_BETWEEN_LINES = 5.0
QUICK_LINES = 12  # after these, the pause is twice as long
BAR_WIDTH = 20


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


_SAID: ContextVar[set[str]] = ContextVar("said")


@contextmanager
def one_command() -> Iterator[None]:
    """Mark the work within which `say_once` does not repeat itself."""
    token = _SAID.set(set())
    try:
        yield
    finally:
        _SAID.reset(token)


def say_once(message: str, level: int = logging.WARNING) -> None:
    if message not in (said := _SAID.get(set())):
        said.add(message)
        log.log(level, "%s", message)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call each time one of `total` things is done."""
    if not total:
        yield lambda: None
        return
    with activity(label) as shown:
        shown.report("", 0, total)
        yield shown.advance


@contextmanager
def activity(label: str) -> Iterator[Activity]:
    """Show a piece of work for as long as the block lasts, beside those of other threads."""
    work = Activity(label)
    if not log.isEnabledFor(logging.INFO):
        yield work
        return
    try:
        _DISPLAY.add(work)
        yield work
    finally:
        _DISPLAY.remove(work)


class _Display:
    """Runs while there is any activity. A process has one, since it has one stderr."""

    def __init__(self) -> None:
        self._activities: tuple[Activity, ...] = ()  # replaced whole, so that it can be read without the lock
        self._lock = threading.Lock()
        self._running = ExitStack()

    def add(self, work: Activity) -> None:
        with self._lock:
            self._activities += (work,)
            if len(self._activities) == 1:
                can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
                self._running.enter_context(self._bars() if can_redraw else self._lines())

    def remove(self, work: Activity) -> None:
        with self._lock:
            self._activities = tuple(each for each in self._activities if each is not work)
            if not self._activities:
                self._running.close()

    @contextmanager
    def _lines(self) -> Iterator[None]:
        ended = threading.Event()
        writer = threading.Thread(target=self._write_lines, args=(ended,), daemon=True)
        writer.start()
        try:
            yield
        finally:
            ended.set()
            writer.join()

    def _write_lines(self, ended: threading.Event) -> None:
        """Write by the clock, so that work which is stuck on one slow item is not silent."""
        rounds = 0
        while not ended.wait(SECONDS_BETWEEN_LINES * (1 if rounds < QUICK_LINES else 2)):
            rounds, now = rounds + 1, time.monotonic()
            for position, work in enumerate(self._activities):
                # Of many short builds, only their count is worth a line.
                if position == 0 or now - work.started >= SECONDS_BETWEEN_LINES / 2:
                    log.info("%s: %s", work.label, work.news(now))

    @contextmanager
    def _bars(self) -> Iterator[None]:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True)
        with Live(console=console, get_renderable=self._table, transient=True, redirect_stdout=False):
            yield

    def _table(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        table, now = Table.grid(padding=(0, 1)), time.monotonic()
        for work in self._activities:
            bar = ProgressBar(
                total=None if work.share is None else 1, completed=work.share or 0, width=BAR_WIDTH
            )
            table.add_row(Text(printable(work.label)), bar, Text(work.describe(now)))
        return table


_DISPLAY = _Display()
