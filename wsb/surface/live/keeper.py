"""Keep a Builder's server running for a unit, or for one question, and start it again when it breaks."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from wsb.protocol.host_faults import HOST_TRIES
from wsb.surface.live.connection import InterruptedServerError, ServerError, with_log
from wsb.surface.live.listing import OwnTool
from wsb.surface.live.server import Launch, Server
from wsb.surface.meter import current_meter
from wsb.util.progress import log

MAX_FAILURES_IN_A_ROW = 3

Returned = TypeVar("Returned")


class Keeper:
    """Passes calls to the server one at a time, so that each has its whole time, and its own tokens."""

    def __init__(self, launch: Launch, first: "Keeper | None" = None) -> None:
        self._launch = launch
        self._lock = threading.Lock()
        self._server = first.hand_over() if first else self._despite_faults(lambda: Server(launch))
        self._failures: list[str] = first._failures if first else []
        self._warned: set[str] = first._warned if first else set()
        self.tools: Mapping[str, OwnTool] = first.tools if first else self._running().tools

    @property
    def given_up(self) -> str:
        """Say why the server is not started any more; empty while it is."""
        failures = list(self._failures)
        if len(failures) < MAX_FAILURES_IN_A_ROW:
            return ""
        return f"{failures[-1]} It failed {MAX_FAILURES_IN_A_ROW} times in a row, and was not started again."

    def fresh(self) -> "Keeper":
        """Return a keeper for one question. Its server starts at the first call."""
        return Keeper(self._launch, self)

    def hand_over(self) -> Server | None:
        """Give away the server that listed the tools, which has seen no question."""
        with self._lock:
            server, self._server = self._server, None
        return server

    def call(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        with self._lock:
            if reason := self.given_up:
                raise ServerError(reason)
            try:
                reply = self._despite_faults(self._one_call(name, arguments))
            except BaseException as error:
                self._server = None  # it has stopped itself
                if isinstance(error, ServerError):
                    self._failures.append(str(error))
                    log.warning("%s: %s", self._launch.owner, with_log(error))
                raise
            self._failures.clear()
            return reply

    def last_lines(self) -> str:
        """Give the end of the running server's log."""
        with self._lock:
            return self._server.last_lines() if self._server else ""

    def warn_once(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            log.warning("%s: %s", self._launch.owner, message)

    def close(self) -> None:
        if server := self.hand_over():
            server.stop()

    def _despite_faults(self, attempt: Callable[[], Returned]) -> Returned:
        """Try again with a new server while the host seems to have ended the last."""
        for _ in range(HOST_TRIES - 1):
            try:
                return attempt()
            except InterruptedServerError:
                self._server = None
        try:
            return attempt()
        except InterruptedServerError as error:
            self._launch.sandbox.raise_if_at_fault(error.suspicion)
            raise

    def _one_call(self, name: str, arguments: Mapping[str, Any]) -> Callable[[], dict[str, Any]]:
        """Make a call that may be tried again, and costs the question the tokens of one try."""
        meter = current_meter()
        spent, owed = meter.usage, self._server.uncharged if self._server else None

        def attempt() -> dict[str, Any]:
            server = self._running()
            meter.usage, server.uncharged = spent, server.uncharged if owed is None else owed
            return server.call(self.tools[name], arguments)

        return attempt

    def _running(self) -> Server:
        if self._server is None:
            self._server = Server(self._launch)
            if self._server.tools != self.tools:
                self._server.stop()
                raise ServerError(f"The server {self._launch.name} changed its tools.")
        return self._server
