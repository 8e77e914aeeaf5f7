"""The `tools` of a Python Worker. It uses only the standard library, as a Worker has its own packages."""

import json
from collections.abc import Iterator, KeysView, Sequence, ValuesView
from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from http.client import HTTPConnection
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from wsb.protocol.tools import Source, ToolResult, ToolSpec

LEAN = "/lean"  # below the URL of the tools
FIRST_LOOK = "look"  # a tool that is not listed. No Builder may give one this name
WHOLE_RESULT = "wsb/result"  # in `_meta`: asks for the `ToolResult`, and brings it as JSON text


@dataclass(frozen=True)
class ToolClient:
    """Calls the host's tools, as those of `open_surface` are called."""

    _url: str
    notes: str
    folder: str

    @cached_property
    def tools(self) -> Sequence[ToolSpec]:
        listed = self._ask("tools/list", {})["tools"]
        return [ToolSpec(each["name"], each["description"], each["inputSchema"]) for each in listed]

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        """Call a tool. A bad call gives a result with `error` set, never an exception."""
        try:
            reply = self._ask("tools/call", {"name": tool, "arguments": args, "_meta": {WHOLE_RESULT: True}})
        except (OSError, TypeError, ValueError, RecursionError) as error:
            return ToolResult(f"The call could not be sent: {error}", error=True)
        fields = json.loads(reply["_meta"][WHOLE_RESULT])
        return ToolResult(**fields | {"sources": tuple(Source(**each) for each in fields["sources"])})

    def lean(self) -> "ToolClient":
        """Give the few tools of the model Worker."""
        return replace(self, _url=self._url.removesuffix(LEAN) + LEAN)

    def first_look(self, question: str) -> ToolResult:
        """Give what the model Worker is sent with a question. Its text may be empty."""
        return self.call(FIRST_LOOK, question=question)

    def _ask(self, method: str, params: dict[str, Any]) -> Any:
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, default=plain)
        address = urlsplit(self._url)
        connection = HTTPConnection(address.netloc)
        try:
            connection.request("POST", address.path, request)
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        if response.status != 200 or "result" not in (reply := json.loads(body)):
            raise ValueError(body[:300].decode(errors="replace"))
        return reply["result"]


def plain(value: Any) -> Any:
    """Turn the values that data libraries give into those of JSON."""
    if isinstance(value, Source):
        return asdict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Iterator | KeysView | ValuesView):
        return list(value)
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, date | PurePath):
        return str(value)
    if str(getattr(value, "dtype", "")) == "datetime64[ns]":  # `tolist` would give counts of nanoseconds
        value = value.astype("datetime64[us]")
    if hasattr(value, "tolist"):  # NumPy's and pandas'
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")
