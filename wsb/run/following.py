"""Tools that move to each new freeze of a run, and say when its folder has changed."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from wsb.protocol.errors import WsbError
from wsb.protocol.tools import Fallback, Toolbox, ToolResult, ToolSpec
from wsb.run.chosen_build import verified_tools
from wsb.run.context import Context
from wsb.run.staleness import FolderMonitor
from wsb.store.builds import StoredBuild
from wsb.store.runs import current_revision
from wsb.util.progress import log

POLL_SECONDS = 0.5
PATIENCE_SECONDS = 20.0  # how long calls wait for a new freeze to open, well within a client's timeout
RETRY_SECONDS = 60.0


@dataclass
class _OpenFreeze:
    build: StoredBuild
    toolbox: Toolbox
    folder: FolderMonitor
    stack: ExitStack
    calls: int = 0  # in flight


class FollowingTools:
    """One lasting thread opens new freezes, as a sandboxed server dies with the thread that started it."""

    def __init__(self, context: Context, build: StoredBuild, fallback: Fallback, *, pinned: bool) -> None:
        self._context, self._fallback, self._pinned = context, fallback, pinned
        self._run, self._unit_id = build.run, build.unit.id
        self._current = self._open(build)
        self._retired: list[_OpenFreeze] = []
        self._tried = build.record.id  # the last build that was opened, or refused
        self._retry_at = 0.0
        self._opening_since: float | None = None
        self._state, self._wake = threading.Condition(), threading.Event()
        self._is_closed = False
        self._thread = threading.Thread(target=self._follow, name="follow", daemon=True)
        self._thread.start()

    @property
    def tools(self) -> Sequence[ToolSpec]:
        with self._newest() as freeze:
            return freeze.toolbox.tools

    @property
    def notes(self) -> str:
        return self._current.toolbox.notes

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        with self._newest() as freeze:
            result = freeze.toolbox.call(tool, **args)
            notice = " ".join(freeze.folder.notices({source.file for source in result.sources}))
        if not notice:
            return result
        # In the text and at its start, since that is the one place that every client shows its model.
        return replace(result, text=f"[Warning from wsb, to pass on to the user: {notice}]\n\n{result.text}")

    def close(self) -> None:
        with self._state:
            self._is_closed = True
            self._state.notify_all()
        self._wake.set()
        self._thread.join()

    @contextmanager
    def _newest(self) -> Iterator[_OpenFreeze]:
        """Lend the freeze. A call that comes just after an update waits for it, and gets no old figure."""
        with self._state:
            if (wanted := self._wanted()) != self._tried:
                self._wake.set()
                waited = time.monotonic() - (self._opening_since or time.monotonic())
                self._state.wait_for(
                    lambda: self._is_closed or self._tried in (wanted, self._wanted()),
                    PATIENCE_SECONDS - waited,
                )
            freeze = self._current
            freeze.calls += 1
        try:
            yield freeze
        finally:
            with self._state:
                freeze.calls -= 1

    def _wanted(self) -> str:
        """Give the id of the run's current build of the unit. Without one, there is nothing to move to."""
        with suppress(WsbError, OSError):
            if not self._pinned and (revision := current_revision(self._context.store, self._run)):
                return revision.builds.get(self._unit_id, self._tried)
        return self._tried

    def _follow(self) -> None:
        try:
            while not self._is_closed:
                self._move_on()
                for freeze in [each for each in self._retired if not each.calls]:
                    self._retired.remove(freeze)
                    freeze.stack.close()
                self._current.folder.poll()
                self._wake.wait(POLL_SECONDS)
                self._wake.clear()
        finally:
            for freeze in (*self._retired, self._current):
                freeze.stack.close()

    def _move_on(self) -> None:
        wanted, freeze = self._wanted(), self._current
        is_new = wanted != self._tried
        if not is_new and (wanted == freeze.build.record.id or time.monotonic() < self._retry_at):
            return
        self._opening_since = time.monotonic()
        try:
            freeze = self._open(StoredBuild.load(self._context.store, self._run, self._unit_id, wanted))
            log.info("Now serving the new freeze of %s on %s.", self._run, self._unit_id)
        except Exception as error:  # whatever is wrong with it, the last freeze is still good
            self._retry_at = time.monotonic() + RETRY_SECONDS
            if is_new:
                log.warning(
                    "The new build of %s cannot be used, so the last one serves. %s", self._run, error
                )
        with self._state:
            if freeze is not self._current:
                self._retired.append(self._current)
            self._current, self._tried, self._opening_since = freeze, wanted, None
            self._state.notify_all()

    def _open(self, build: StoredBuild) -> _OpenFreeze:
        with ExitStack() as stack:
            tools = stack.enter_context(verified_tools(self._context, build, self._fallback))
            toolbox = stack.enter_context(tools.for_question())
            return _OpenFreeze(build, toolbox, FolderMonitor(build, pinned=self._pinned), stack.pop_all())
