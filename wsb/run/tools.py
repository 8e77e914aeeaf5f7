"""Open a frozen build as a Worker's tools, and put a question to a Worker with them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wsb.protocol.answers import Prediction, Step, Worker
from wsb.protocol.questions import Question
from wsb.protocol.servers import FRESH_SERVER, OWN_TOOLS, OWN_TOOLS_FAILED, SERVER_CHAT, SERVER_NOT_ISOLATED
from wsb.protocol.tools import Fallback, Toolbox
from wsb.run.context import Context
from wsb.sandbox.base import Sandbox
from wsb.store.builds import StoredBuild
from wsb.surface.live.declared import declared_servers
from wsb.surface.meter import metering

if TYPE_CHECKING:
    from wsb.run.live import LiveServers
    from wsb.surface.surface import Surface


@dataclass(frozen=True)
class BuildTools:
    _surface: "Surface"
    _servers: "LiveServers | None"
    _flags: tuple[str, ...]
    _fallback: Fallback
    _python: Sandbox | None
    _python_has_files: bool

    @contextmanager
    def for_question(self, folder: str = "") -> Iterator[Toolbox]:
        """Give the tools for one question. `folder` is that of its workspace."""
        surface = self._surface.within(folder)
        toolbox: Toolbox = surface
        if python := self._python:
            from wsb.agents.python_tool import PythonToolbox

            toolbox = PythonToolbox(surface, lambda: python, with_files=self._python_has_files)
        if self._servers:
            with self._servers.beside(toolbox, self._fallback) as with_own_tools:
                yield with_own_tools
        else:
            yield toolbox

    def answer(self, worker: Worker, question: Question, folder: str, scope: str) -> Prediction:
        """Have the Worker answer. What the tools spent is added, and a server that broke voids the answer."""
        if reason := self._servers and self._servers.given_up:
            return unanswerable(question, reason, self._flags)
        with self.for_question(folder) as toolbox, metering(scope) as meter:
            given = worker.answer(question, toolbox, scope)
        failed = (OWN_TOOLS_FAILED,) if meter.own_calls and not any(meter.own_calls) else ()
        given = given.but(usage=given.usage + meter.usage, flags=(*given.flags, *self._flags, *failed))
        if meter.usage.calls:
            step = Step(said="The tools' own model calls.", usage=meter.usage, replayed=meter.replayed > 0)
            given = given.but(trace=(*given.trace, step), replayed=given.replayed + meter.replayed)
        return _voided(given, meter.failure) if meter.failure else given


def server_flags(context: Context, build: StoredBuild) -> tuple[str, ...]:
    """Say on what terms a build's servers are run, whether or not they start."""
    if not declared_servers(build.folder.artifacts):
        return ()
    may_chat = context.live_chat and build.record.builder.model
    terms = {OWN_TOOLS: True, FRESH_SERVER: context.live_fresh, SERVER_CHAT: may_chat}
    return tuple(flag for flag, holds in terms.items() if holds)


def unanswerable(question: Question, reason: str, flags: tuple[str, ...]) -> Prediction:
    return _voided(Prediction(question=question.id, status="no_surface", flags=flags), reason)


def _voided(prediction: Prediction, reason: str) -> Prediction:
    trace = (*prediction.trace, Step(result=reason, error=True))
    return prediction.but(status="no_surface", answer=None, named=(), cited=(), trace=trace)


@contextmanager
def open_tools(
    context: Context,
    build: StoredBuild,
    fallback: Fallback,
    python: Sandbox | None = None,
    *,
    python_has_files: bool = False,
) -> Iterator[BuildTools]:
    """Open a build's artifacts, and start its servers. `python` is the sandbox of that tool, if any."""
    from wsb.run.static_surface import open_static, usable_artifacts

    found = usable_artifacts(context, build)
    with ExitStack() as stack:
        surface, servers = stack.enter_context(open_static(context, build, found, fallback)), None
        if declared := declared_servers(build.folder.artifacts):
            from wsb.run.live import LiveServers

            servers = LiveServers(context, build, declared, found.copied, stack)
            surface = surface.beside(servers.names)
        flags = server_flags(context, build)
        if servers and not servers.are_isolated:
            flags += (SERVER_NOT_ISOLATED,)
        yield BuildTools(surface, servers, flags, fallback, python, python_has_files)
