"""One run of a Builder's server, from its start in a sandbox to its end."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from wsb.models.threads import thread_count
from wsb.protocol.errors import WsbError
from wsb.protocol.usage import Usage
from wsb.sandbox.base import Sandbox
from wsb.sandbox.gateway.per_call import PerCallGateway
from wsb.sandbox.job import Job, Outcome, Stdio, Suspicion
from wsb.sandbox.logs import last_lines
from wsb.sandbox.on_demand import NoSandboxError
from wsb.sandbox.scratch import scratch_folder
from wsb.sandbox.stopping import StoppedError, raise_if_stopped
from wsb.surface.live.connection import (
    Connection,
    HungUpError,
    InterruptedServerError,
    RefusalError,
    ServerError,
)
from wsb.surface.live.listing import MAX_TOOLS, OwnTool, own_tools
from wsb.surface.meter import current_meter

START_IN_CALLS = 2  # a start may take as long as this many calls
_LIMITS = {"memory": "memory", "processes": "processes", "log": "printed output"}

# A server that loads a model must not miss its time because many others are doing the same.
_starting = threading.BoundedSemaphore(thread_count())


@dataclass(frozen=True)
class Launch:
    """How to start a server."""

    name: str
    owner: str  # the run and unit, for the terminal
    sandbox: Sandbox
    job: Job
    call_seconds: float
    new_gateway: Callable[[], PerCallGateway] | None


class Server:
    """Raises `ServerError` when the server is at fault, and is then stopped. One thread at a time."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._gateway = launch.new_gateway() if launch.new_gateway else None
        self.uncharged = Usage()
        self._outcome: Future[Outcome] = Future()
        self._stack = ExitStack()
        with _starting:
            raise_if_stopped()
            self._connection = self._start()
            with self._exchange("start", START_IN_CALLS * launch.call_seconds):
                self._connection.greet()
                self.tools = self._list_tools()

    def call(self, tool: OwnTool, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the tool's result. Its tokens go on the question's meter, and so do those of the start."""
        try:
            with self._exchange("answer", self._launch.call_seconds):
                reply = self._call(tool, arguments)
                if self._connection.tools_changed and self._list_tools() != self.tools:
                    raise ServerError("changed its tools")
                return reply
        finally:
            current_meter().usage += self.uncharged
            self.uncharged = Usage()

    def last_lines(self) -> str:
        return last_lines(self._log) if self._log.exists() else ""

    def stop(self) -> None:
        """Return once every process of the server is dead."""
        self._stack.close()

    def _start(self) -> Connection:
        ours, theirs = socket.socketpair()
        stdio = Stdio(theirs)
        self._log = self._stack.enter_context(scratch_folder()) / "log"
        job = replace(self._launch.job, log=self._log, gateway=self._gateway, stdio=stdio)
        thread = threading.Thread(target=self._run, args=(job, theirs), daemon=True)
        thread.start()
        self._stack.callback(theirs.close)
        self._stack.callback(thread.join)
        self._stack.callback(ours.close)
        self._stack.callback(stdio.over.set)
        return Connection(ours)

    def _run(self, job: Job, stdio: socket.socket) -> None:
        try:
            self._outcome.set_result(self._launch.sandbox.run(job))
        except Exception as error:
            self._outcome.set_exception(error)
        finally:
            with suppress(OSError):  # the host has hung up already
                stdio.shutdown(socket.SHUT_RDWR)

    def _call(self, tool: OwnTool, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return self._connection.request(
                "tools/call", {"name": tool.name_at_server, "arguments": arguments}
            )
        except RefusalError as error:
            return {"content": [{"text": str(error)}], "isError": True}

    def _list_tools(self) -> dict[str, OwnTool]:
        self._connection.tools_changed = False
        listed: list[Any] = []
        params: dict[str, Any] = {}
        while True:
            try:
                page = self._connection.request("tools/list", params)
            except RefusalError:
                raise ServerError("refused to list its tools") from None
            tools = page["tools"] if isinstance(page.get("tools"), list) else []
            listed += tools
            if not (tools and isinstance(page.get("nextCursor"), str)) or len(listed) > MAX_TOOLS:
                return own_tools(listed)
            params = {"cursor": page["nextCursor"]}

    @contextmanager
    def _exchange(self, what: str, seconds: float) -> Iterator[None]:
        """Give the server its time and its gateway. Whatever goes wrong, it is stopped."""
        self._connection.allow(seconds)
        try:
            with self._model_access():
                yield
        except TimeoutError:
            raise self._failure(f"did not {what} within {seconds:g} s (see --live-seconds)") from None
        except HungUpError:
            raise self._failure(*self._ending()) from None
        except ServerError as error:
            raise self._failure(str(error)) from None
        except BaseException:
            self.stop()
            raise

    @contextmanager
    def _model_access(self) -> Iterator[None]:
        if self._gateway is None:
            yield
            return
        with self._gateway.opened(f"{current_meter().scope}/server") as gateway:
            try:
                yield
            finally:
                self.uncharged += gateway.usage
                current_meter().replayed += gateway.replies.take().replayed

    def _ending(self) -> tuple[str, Suspicion | None]:
        """Say why the server ended. If that was the host's doing, raise the host's error."""
        if not self._outcome.done():
            return "closed its stdin or stdout", None
        try:
            outcome = self._outcome.result()
        except (WsbError, OSError) as error:
            self.stop()
            if isinstance(error, StoppedError):
                raise
            raise NoSandboxError(f"The server {self._launch.name} could not be run. {error}") from None
        if outcome.limit:
            return f"was stopped at its limit of {_LIMITS.get(outcome.limit, outcome.limit)}", None
        return f"exited with code {outcome.exit_code}", outcome.suspicion

    def _failure(self, what: str, suspicion: Suspicion | None = None) -> ServerError:
        message, log = f"The server {self._launch.name} {what}.", self.last_lines()
        self.stop()
        return InterruptedServerError(message, log, suspicion) if suspicion else ServerError(message, log)
