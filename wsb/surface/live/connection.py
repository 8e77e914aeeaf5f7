"""The client's side of MCP on stdio.

The SDK's client trusts its server: it buffers a line of any length, and runs the server's output schemas.
"""

import json
import time
from collections import deque
from collections.abc import Mapping
from itertools import count
from socket import socket
from textwrap import indent
from typing import Any

from wsb.protocol.errors import ArtifactError
from wsb.sandbox.job import Suspicion

MAX_BYTES_FOR_A_REPLY = 8 * 10**6  # with all else that is printed before it

_CLIENT = {"name": "wsb", "version": "1"}
_HANDSHAKE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": _CLIENT}
# From this version on there is no handshake, and each request says the same.
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _CLIENT,
}
_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}


class ServerError(ArtifactError):
    """A server broke the contract. The message is ours; `log` is the server's, and may quote a question."""

    def __init__(self, message: str = "", log: str = "") -> None:
        super().__init__(message)
        self.log = log


def with_log(error: ArtifactError) -> str:
    """Word an error for the terminal, which may show the end of a server's log."""
    log = error.log if isinstance(error, ServerError) else ""
    return f"{error} Its log ends:\n{indent(log, '  ')}" if log else str(error)


class HungUpError(ServerError):
    pass


class InterruptedServerError(ServerError):
    """A server ended in a way that may have been the host's doing."""

    def __init__(self, message: str, log: str, suspicion: Suspicion) -> None:
        super().__init__(message, log)
        self.suspicion = suspicion


class RefusalError(Exception):
    """A server answered a request with an error."""


class Connection:
    """One request at a time. Between them nothing is read, so a server that keeps printing only blocks."""

    def __init__(self, stdio: socket) -> None:
        self.tools_changed = False
        self._socket = stdio
        self._ids = count(1)
        self._envelope: dict[str, Any] = {}
        self._lines: deque[bytes] = deque()
        self._unfinished = bytearray()
        self._deadline = 0.0
        self._bytes_left = 0

    def allow(self, seconds: float) -> None:
        """Set the time for the requests that follow. They raise `TimeoutError` once it has passed."""
        self._deadline = time.monotonic() + seconds

    def greet(self) -> None:
        try:
            self.request("initialize", _HANDSHAKE)
        except RefusalError:
            self._envelope = {"_meta": _ENVELOPE}
        else:
            self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        number, self._bytes_left = next(self._ids), MAX_BYTES_FOR_A_REPLY
        self._send({"id": number, "method": method, "params": {**params, **self._envelope}})
        while "method" in (message := self._receive()) or message.get("id") != number:
            self._attend_to(message)
        if isinstance(result := message.get("result"), dict):
            return result
        error = message.get("error")
        raise RefusalError(error.get("message") if isinstance(error, dict) else "The reply has no result.")

    def _attend_to(self, message: Mapping[str, Any]) -> None:
        method = message.get("method")
        if method == "notifications/tools/list_changed":
            self.tools_changed = True
        elif method and isinstance(message.get("id"), str | int):
            reply = {"result": {}} if method == "ping" else {"error": _NO_SUCH_METHOD}
            self._send({"id": message["id"], **reply})

    def _send(self, message: Mapping[str, Any]) -> None:
        self._wait_no_longer_than_allowed()
        try:
            self._socket.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        except ConnectionError:
            raise HungUpError from None

    def _receive(self) -> dict[str, Any]:
        """Return the next message. Other lines are passed over, since libraries print to stdout."""
        while True:
            while not self._lines:
                self._read()
            try:
                return dict(json.loads(self._lines.popleft().decode(errors="replace")))
            except (ValueError, RecursionError):
                continue

    def _read(self) -> None:
        self._wait_no_longer_than_allowed()
        try:
            data = self._socket.recv(2**16)
        except ConnectionError:
            data = b""
        if not data:
            raise HungUpError
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise ServerError(f"printed more than {MAX_BYTES_FOR_A_REPLY // 10**6} MB for one reply")
        self._unfinished += data
        if b"\n" in data:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            self._lines.extend(bytes(line) for line in lines if line.lstrip().startswith(b"{"))

    def _wait_no_longer_than_allowed(self) -> None:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
