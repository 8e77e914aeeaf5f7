"""Serve a run's surface to an assistant, on standard input and output or over HTTP."""

import json
import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from wsb.options.commands import McpOptions
from wsb.protocol.errors import InputError
from wsb.run.chosen_build import choose_build, is_pinned
from wsb.run.context import Context
from wsb.run.following import FollowingTools
from wsb.surface.mcp import serve_stdio
from wsb.util.output import Output

TOKEN_VARIABLE = "WSB_MCP_TOKEN"


@dataclass(frozen=True, repr=False)
class Listening(Output):
    """Where the server is, and what to paste into a client. A token of the user's own is not shown."""

    run: str
    unit: str
    url: str
    token: str | None

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | self._configuration()

    def lines(self) -> Iterator[str]:
        yield json.dumps(self._configuration(), indent=2, ensure_ascii=False)

    def remarks(self, *, beside_json: bool) -> Iterator[str]:
        yield f"Serving {self.run} on {self.unit} at {self.url}, to this machine only. Ctrl-C stops it."
        if self.token:
            yield f"Token: {self.token} (new at each start; set {TOKEN_VARIABLE} to keep one)"
        if not beside_json:
            own = "" if self.token else f" If it expands no variables, write out ${{{TOKEN_VARIABLE}}}."
            yield f"Paste the JSON into your client's MCP configuration.{own}"

    def _configuration(self) -> dict[str, Any]:
        token = self.token or f"${{{TOKEN_VARIABLE}}}"
        server = {"type": "http", "url": self.url, "headers": {"Authorization": f"Bearer {token}"}}
        return {"mcpServers": {self.unit: server}}


def serve_mcp(
    context: Context, unit: str, options: McpOptions, on_listening: Callable[[Listening], None]
) -> None:
    build = choose_build(context.store, unit, options.run)

    def open_tools() -> closing[FollowingTools]:
        return closing(FollowingTools(context, build, options.fallback, pinned=is_pinned(options.run)))

    if options.http is None:
        with open_tools() as tools:
            serve_stdio(tools)
        return
    from wsb.surface.mcp_http import listen, serve_http, url_of

    own_token = _own_token()
    token = own_token or secrets.token_urlsafe(32)
    # The port comes first, so that a taken one is reported before a large freeze is verified.
    with listen(options.http) as listener, open_tools() as tools:
        on_listening(Listening(build.run, build.unit.id, url_of(listener), None if own_token else token))
        serve_http(tools, listener, token)


def _own_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise InputError(
            f"{TOKEN_VARIABLE} cannot go in a header. Give the token alone, in ASCII and with no spaces."
        )
    return token
