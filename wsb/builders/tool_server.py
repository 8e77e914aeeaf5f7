"""Serve the functions that `add_tools` declared: `python -m wsb.builders.tool_server FOLDER MODULE:FUNCTION`.

It runs in the Builder's own environment, which has pydantic but no MCP library.
"""

import asyncio
import inspect
import json
import os
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from wsb.builders.function_tool import FunctionTool, result_of

_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}


class ToolServer:
    def __init__(self, load: Callable[[Path], Any], out: Path) -> None:
        self._loop = asyncio.Runner()  # one for all calls, since clients and queues are bound to theirs
        tools = self._awaited(load(out))
        if tools is None:
            sys.exit(f"`{load.__name__}` returned nothing. End it with a list of functions: return [search]")
        if isinstance(tools, Mapping):
            self._tools = {name: FunctionTool(function) for name, function in tools.items()}
        else:
            self._tools = {
                tool.name: tool for tool in map(FunctionTool, [tools] if callable(tools) else tools)
            }

    def reply_to(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "wsb-tools", "version": "1"}}
            return {"result": {"protocolVersion": params["protocolVersion"], **about}}
        if method == "tools/list":
            return {"result": {"tools": [tool.definition(name) for name, tool in self._tools.items()]}}
        if method == "tools/call":
            return {"result": self._call(params["name"], params.get("arguments") or {})}
        return {"result": {}} if method == "ping" else {"error": _NO_SUCH_METHOD}

    def _call(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            tool = self._tools[name]
            return result_of(self._awaited(tool.function(**tool.checked(arguments))))
        except Exception as error:
            traceback.print_exc()
            return {
                "content": [{"type": "text", "text": f"{type(error).__name__}: {error}"}],
                "isError": True,
            }

    def _awaited(self, value: Any) -> Any:
        if inspect.isasyncgen(value):
            value = _gathered(value)
        return self._loop.run(value) if inspect.iscoroutine(value) else value


async def _gathered(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def _take_stdio() -> tuple[Iterable[bytes], Any]:
    """Keep stdin and stdout for the protocol. What the Builder's code prints goes to the log."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def main(folder: str, target: str) -> None:
    requests, replies = _take_stdio()
    out = Path.cwd()
    sys.path.insert(0, str(out / folder))
    server = ToolServer(resolve_name(target), out)
    for request in map(json.loads, requests):
        if "id" in request:
            reply = server.reply_to(request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}, default=str), file=replies)
            replies.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
