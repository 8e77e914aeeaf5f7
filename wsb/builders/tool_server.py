"""Serve the functions that `add_tools` declared: `python -m wsb.builders.tool_server FOLDER MODULE:FUNCTION`.

It runs in the Builder's own environment, which has pydantic but no MCP library.
"""

import asyncio
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call

_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}


class ToolServer:
    def __init__(self, load: Callable[[Path], Any], out: Path) -> None:
        self._loop = asyncio.Runner()  # one for all calls, since clients and queues are bound to theirs
        tools = self._awaited(load(out))
        if tools is None:
            sys.exit(f"`{load.__name__}` returned nothing. End it with a list of functions: return [search]")
        self._tools = {tool.__name__: tool for tool in ([tools] if callable(tools) else tools)}
        self._checked = {name: validate_call(tool) for name, tool in self._tools.items()}

    def reply_to(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "wsb-tools", "version": "1"}}
            return {"result": {"protocolVersion": params["protocolVersion"], **about}}
        if method == "tools/list":
            return {"result": {"tools": [_definition(name, tool) for name, tool in self._tools.items()]}}
        if method == "tools/call":
            return {"result": self._call(params["name"], params.get("arguments") or {})}
        return {"result": {}} if method == "ping" else {"error": _NO_SUCH_METHOD}

    def _call(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return _result(self._awaited(self._checked[name](**arguments)))
        except ValidationError as error:
            said = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        except Exception as error:
            traceback.print_exc()
            said = f"{type(error).__name__}: {error}"
        return {"content": [{"type": "text", "text": said}], "isError": True}

    def _awaited(self, value: Any) -> Any:
        return self._loop.run(value) if inspect.iscoroutine(value) else value


def _definition(name: str, tool: Any) -> dict[str, Any]:
    schema = TypeAdapter(tool).json_schema()
    return {"name": name, "description": inspect.getdoc(tool) or "", "inputSchema": schema}


def _result(returned: Any) -> dict[str, Any]:
    """Show each hit under its place, as our `search` does. Anything else is shown as text or JSON."""
    items = list(returned) if isinstance(returned, list | tuple | Iterator) else [returned]
    blocks, sources = [], []
    for item in items:
        if isinstance(item, Mapping) and isinstance(item.get("text"), str):
            source = {name: item.get(name) for name in ("file", "page", "sheet")}
            source["file"] = str(source["file"] or "").removeprefix("/workspace/")
            sources.append(source | {"text": item["text"]})
            blocks.append(f"{_place(source)}{item['text']}")
        else:
            blocks.append(
                item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, default=str)
            )
    content = [{"type": "text", "text": block} for block in blocks or ["No match."]]
    return {"content": content, "structuredContent": {"sources": sources}}


def _place(source: Mapping[str, Any]) -> str:
    parts = [source["file"], *(f"{name} {source[name]}" for name in ("page", "sheet") if source[name])]
    return f"[{', '.join(parts)}] " if source["file"] else ""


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
