"""Serve one question's tools over MCP's streamable HTTP. It keeps no session, so a single POST is enough."""

import json
import logging
from dataclasses import asdict
from functools import partial
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from wsb.protocol.host_faults import host_error
from wsb.protocol.tools import Toolbox
from wsb.surface.mcp import as_call_result, as_tool_list, instructions_with
from wsb.surface.mcp_http import MAX_BODY_BYTES
from wsb.worker.outside.client import WHOLE_RESULT
from wsb.worker.outside.tool_calls import ToolCalls

# Set for every request, so that `wget --post-data` needs no option.
_HEADERS = {b"accept": b"application/json, text/event-stream", b"content-type": b"application/json"}

# A Worker's malformed request must not print on the host's terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpApp:
    def __init__(self, calls: ToolCalls, toolbox: Toolbox) -> None:
        self._calls, self._toolbox = calls, toolbox
        self._server: Server[Any] = Server(
            "wsb",
            instructions=instructions_with(toolbox.notes),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [*(pair for pair in scope["headers"] if pair[0] not in _HEADERS), *_HEADERS.items()]
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
        )
        async with manager.run():
            await manager.handle_request({**scope, "headers": headers}, receive, send)

    async def _list_tools(self, _context: Any, _params: Any) -> types.ListToolsResult:
        return as_tool_list(self._toolbox.tools)

    async def _call_tool(self, _context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = partial(self._calls.call, self._toolbox, params.name, params.arguments or {})
        try:
            result = await anyio.to_thread.run_sync(call, abandon_on_cancel=True)
        except RuntimeError as error:  # no thread could be started
            self._calls.host_failure = host_error(str(error))
            raise
        reply = as_call_result(result)
        if params.meta and WHOLE_RESULT in params.meta:
            reply.meta = {WHOLE_RESULT: json.dumps(asdict(result), default=str)}
        return reply
