"""Serve tools over the Model Context Protocol, under the same names, and tell clients when they change."""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, Protocol

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ToolsListChanged

from wsb.protocol.errors import WsbError
from wsb.protocol.tools import Source, ToolResult, ToolSpec
from wsb.readers.places import place_of

POLL_SECONDS = 0.5

_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_INSTRUCTIONS = "Read-only tools over a workspace. Results name the raw files behind them; cite those."


class ServedTools(Protocol):
    """The part of a `Toolbox` that is served. Its tools and notes may change meanwhile."""

    @property
    def tools(self) -> Sequence[ToolSpec]: ...

    @property
    def notes(self) -> str: ...

    def call(self, tool: str, /, **args: Any) -> ToolResult: ...


def serve_stdio(toolbox: ServedTools) -> None:
    """Serve on standard input and output until the client leaves."""
    anyio.run(_serve, ToolServer(toolbox))


async def _serve(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class ToolServer(Server[Any]):
    """Since MCP 2026-07-28 a client subscribes to changes. An earlier one is told in its session."""

    def __init__(self, toolbox: ServedTools) -> None:
        self._toolbox, self._changes = toolbox, InMemorySubscriptionBus()
        super().__init__(
            "wsb",
            instructions=instructions_with(toolbox.notes),
            lifespan=self._watching,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._changes),
        )
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._tell_session
        )

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The SDK's HTTP transport gives no options, and would not declare that the list can change."""
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    async def _tools(self) -> list[ToolSpec]:
        return await anyio.to_thread.run_sync(lambda: list(self._toolbox.tools), abandon_on_cancel=True)

    async def _list_tools(self, _context: Any, _params: Any) -> types.ListToolsResult:
        return as_tool_list(await self._tools())

    async def _call_tool(self, _context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await anyio.to_thread.run_sync(
                partial(self._toolbox.call, params.name, **params.arguments or {})
            )
        except WsbError as error:  # such as an outage of the embedding model
            result = ToolResult(str(error), error=True)
        return as_call_result(result)

    @asynccontextmanager
    async def _watching(self, _server: Server[Any]) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._publish_changes, await self._tools())
            yield
            tasks.cancel_scope.cancel()

    async def _publish_changes(self, tools: list[ToolSpec]) -> None:
        while True:
            await anyio.sleep(POLL_SECONDS)
            earlier, tools = tools, await self._tools()
            self.instructions = instructions_with(self._toolbox.notes)  # for clients that connect later
            if tools != earlier:
                await self._changes.publish(ToolsListChanged())

    async def _tell_session(self, context: ServerRequestContext[Any], _params: Any) -> None:
        """Runs until the session ends, which cancels it."""
        send, receive = anyio.create_memory_object_stream[object](math.inf)
        unsubscribe = self._changes.subscribe(send.send_nowait)
        with send, receive:
            try:
                async for _ in receive:
                    await context.session.send_tool_list_changed()
            finally:
                unsubscribe()


def instructions_with(notes: str) -> str:
    return f"{_INSTRUCTIONS}\n{notes}".strip()


def as_tool_list(tools: Sequence[ToolSpec]) -> types.ListToolsResult:
    listed = [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=dict(tool.parameters),
            annotations=_READ_ONLY,
        )
        for tool in tools
    ]
    return types.ListToolsResult(tools=listed)


def as_call_result(result: ToolResult) -> types.CallToolResult:
    sources = [_source_fields(source) for source in result.sources]
    return types.CallToolResult(
        content=[types.TextContent(text=result.text)],
        # Some clients show a model only the structured part, so the text is in both.
        structured_content={"text": result.text, "sources": sources, "fallback": result.fallback},
        is_error=result.error,
    )


def _source_fields(source: Source) -> dict[str, Any]:
    inner, sheet = place_of(source.sheet)
    return asdict(source) | ({"sheet": sheet or None, "inner_file": inner} if inner else {})
