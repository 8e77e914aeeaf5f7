"""Serve a toolbox over the Model Context Protocol, under the same tool names."""

from dataclasses import asdict
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from wsb.protocol.errors import WsbError
from wsb.protocol.tools import Toolbox, ToolResult

_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_INSTRUCTIONS = "Read-only tools over a workspace. Results name the raw files behind them; cite those."


def serve_stdio(toolbox: Toolbox) -> None:
    """Serve on standard input and output until the client leaves."""
    anyio.run(_serve, _server(toolbox))


async def _serve(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server(toolbox: Toolbox) -> Server[Any]:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=dict(tool.parameters),
                annotations=_READ_ONLY,
            )
            for tool in toolbox.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await anyio.to_thread.run_sync(
                partial(toolbox.call, params.name, **params.arguments or {})
            )
        except WsbError as error:  # such as an outage of the embedding model
            result = ToolResult(str(error), error=True)
        sources = [asdict(source) for source in result.sources]
        return types.CallToolResult(
            content=[types.TextContent(text=result.text)],
            # Some clients show a model only the structured part, so the text is in both.
            structured_content={"text": result.text, "sources": sources, "fallback": result.fallback},
            is_error=result.error,
        )

    instructions = f"{_INSTRUCTIONS}\n{toolbox.notes}".strip()
    return Server("wsb", instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool)
