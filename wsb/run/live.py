"""Start the servers among a frozen build's artifacts, each in the Builder's own image or environment."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from wsb.models.threads import thread_count
from wsb.protocol.errors import ArtifactError, WsbError
from wsb.protocol.tools import Fallback, Toolbox
from wsb.run.context import Context
from wsb.run.launch import builder_job, check_sandbox, prepare_builder, unit_spec
from wsb.sandbox.base import Sandbox
from wsb.sandbox.gateway.per_call import PerCallGateway
from wsb.sandbox.on_demand import NoSandboxError, sandbox_for_code
from wsb.store.builds import StoredBuild
from wsb.store.copies import with_runnable
from wsb.surface.engines.exports import RawNames
from wsb.surface.live.keeper import Keeper
from wsb.surface.live.listing import MAX_TOOLS
from wsb.surface.live.server import Launch
from wsb.surface.live.toolbox import LiveToolbox
from wsb.surface.manifest import Artifact
from wsb.util.progress import log
from wsb.util.text import printable

MAX_SERVERS = 4
FOR_EVER = 10**9  # seconds


class LiveServers:
    """A build's running servers. Raises `ArtifactError` if one does not start; `stack` stops them."""

    def __init__(
        self,
        context: Context,
        build: StoredBuild,
        servers: list[Artifact],
        copied: frozenset[str],
        stack: ExitStack,
    ) -> None:
        if len(servers) > MAX_SERVERS:
            raise ArtifactError(f"The artifacts hold more than {MAX_SERVERS} servers.")
        self._is_fresh = context.live_fresh
        self.raw_names = RawNames({file.path for file in build.unit.files})
        self.copied = copied
        self._keepers: list[Keeper] = []
        sandbox = _sandbox_for(context, build)
        try:
            check_sandbox(build.record.builder, sandbox.name)
            prepare_builder(build.record.builder)  # this machine may not be the one that built it
        except WsbError as error:
            raise NoSandboxError(f"The server of {build.run} cannot be run here. {error}") from None
        log.info("Starting the server of %s on %s in the %s sandbox", build.run, build.unit.id, sandbox.name)
        for server in servers:
            self._keepers.append(Keeper(_launch(context, build, sandbox, server, stack)))
            stack.callback(self._keepers[-1].close)
        self.names = [name for keeper in self._keepers for name in keeper.tools]
        if len(self.names) > MAX_TOOLS:
            raise ArtifactError(f"The servers list more than {MAX_TOOLS} tools in all.")
        if twice := next((name for name in self.names if self.names.count(name) > 1), None):
            raise ArtifactError(f"Two servers list a tool called `{twice}`.")
        self.are_isolated = sandbox.isolated

    @property
    def given_up(self) -> str:
        return next(filter(None, (keeper.given_up for keeper in self._keepers)), "")

    def keeper_of(self, tool: str) -> Keeper:
        return next(keeper for keeper in self._keepers if tool in keeper.tools)

    @contextmanager
    def beside(self, static: Toolbox, fallback: Fallback) -> Iterator[Toolbox]:
        """Give one question its tools."""
        with ExitStack() as stack:
            keepers = self._keepers
            if self._is_fresh:
                keepers = [stack.enter_context(closing(keeper.fresh())) for keeper in keepers]
            by_tool = {name: keeper for keeper in keepers for name in keeper.tools}
            yield LiveToolbox(static, by_tool, self.raw_names, self.copied, fallback)


def _sandbox_for(context: Context, build: StoredBuild) -> Sandbox:
    builder = build.record.builder
    if builder.kind != "image":
        return context.code_sandbox()
    if context.sandbox not in ("auto", "docker"):
        raise NoSandboxError(f"The server of {build.run} is in an image, which needs --sandbox docker.")
    from wsb.sandbox.images import image_id

    sandbox = sandbox_for_code("docker")
    try:
        image_id(builder.pin)
    except WsbError:
        raise NoSandboxError(
            f"The server of {build.run} runs in the image that built it, which Docker no longer has. "
            f"Load {builder.reference} ({builder.pin[:19]}) again."
        ) from None
    return sandbox


def _launch(
    context: Context, build: StoredBuild, sandbox: Sandbox, server: Artifact, stack: ExitStack
) -> Launch:
    builder, budget = build.record.builder, build.record.budget
    job = builder_job(
        builder,
        unit_spec(build.unit, builder, budget),
        out=with_runnable(build.artifacts, _command(server)[0], stack),
        log=Path(os.devnull),
        threads=thread_count(),
        hidden=build.store.secret_paths,
    )
    job = replace(job, command=_command(server), budget=budget.but(seconds=FOR_EVER))
    gateway = None
    if builder.model:
        chat = context.builder_chat(builder)
        gateway = partial(
            PerCallGateway, chat, builder.options.get("embedding_model"), may_chat=context.live_chat
        )
    return Launch(
        printable(server.path[:100]),
        f"{build.run} on {build.unit.id}",
        sandbox,
        job,
        context.live_seconds,
        gateway,
    )


def _command(server: Artifact) -> tuple[str, ...]:
    path = server.path if server.path.startswith("/") else f"./{server.path}"
    return server.command or (("python", path) if path.endswith(".py") else (path,))
