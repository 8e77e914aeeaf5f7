"""Serve tools over MCP's streamable HTTP: on loopback only, and only to a client that has the token."""

import hmac
import logging
import os
import socket
from contextlib import AbstractContextManager, nullcontext

import uvicorn
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from wsb.protocol.errors import InputError
from wsb.surface.mcp import ServedTools, ToolServer

ADDRESS = "127.0.0.1"
PATH = "/mcp"
MAX_BODY_BYTES = 2**20

# With any port, since a tunnel may bring the server to another.
_HOSTS = [f"{name}{port}" for name in (ADDRESS, "localhost", "[::1]") for port in ("", ":*")]
_LOOPBACK_ONLY = TransportSecuritySettings(
    allowed_hosts=_HOSTS, allowed_origins=[f"http://{host}" for host in _HOSTS]
)


def listen(port: int) -> socket.socket:
    """Take a port on loopback. With 0, the system chooses one."""
    try:
        return socket.create_server((ADDRESS, port))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot listen on port {port}: {reason}. Choose another, or give --http 0 for any that is free."
        ) from None


def url_of(listener: socket.socket) -> str:
    return f"http://{ADDRESS}:{listener.getsockname()[1]}{PATH}"


def serve_http(toolbox: ServedTools, listener: socket.socket, token: str) -> None:
    """Serve until the process is stopped."""
    http_server(toolbox, token).run([listener])


def http_server(toolbox: ServedTools, token: str) -> uvicorn.Server:
    app = ToolServer(toolbox).streamable_http_app(
        streamable_http_path=PATH, max_request_body_size=MAX_BODY_BYTES, transport_security=_LOOPBACK_ONLY
    )
    config = uvicorn.Config(
        _Guard(app, token), log_config=None, log_level=logging.ERROR, ws="none", proxy_headers=False
    )
    return _Server(config)


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Leave signals to the program. Uvicorn would wait for streams that a client never closes."""
        return nullcontext()


class _Guard:
    """Checks each request's headers before its body is read or a session is opened for it."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._origins = TransportSecurityMiddleware(_LOOPBACK_ONLY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            request = Request(scope)
            refusal = await self._origins.validate_request(request) or self._without_token(request)
        await (refusal or self._app)(scope, receive, send)

    def _without_token(self, request: Request) -> Response | None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        if is_bearer and hmac.compare_digest(given.strip().encode("latin-1"), self._token):
            return None
        challenge = 'Bearer realm="wsb"' + (', error="invalid_token"' if is_bearer else "")
        message = "Send the token of this `wsb mcp` in the header `Authorization: Bearer TOKEN`."
        return PlainTextResponse(message, 401, {"WWW-Authenticate": challenge})
