"""The gateway's HTTP routes, as a Starlette app."""

import asyncio
import json
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from http import HTTPStatus
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wsb.models.chat import COMPLETIONS
from wsb.models.wire.base import Json
from wsb.sandbox.gateway.budget import prompt_tokens
from wsb.sandbox.gateway.formats.chat import CHAT
from wsb.sandbox.gateway.formats.messages import MESSAGES
from wsb.sandbox.gateway.formats.responses import RESPONSES
from wsb.sandbox.gateway.rules import EMBEDDINGS, MODELS, GatewayError, no_such_route, parse, permitted

MAX_REQUEST_BYTES = 8 * 10**6

Answer = Callable[[str, Json], dict[str, Any]]

_FORMATS = {COMPLETIONS: CHAT, "responses": RESPONSES, "messages": MESSAGES}
_COUNTING = {"responses/input_tokens": RESPONSES, "messages/count_tokens": MESSAGES}


def gateway_app(answer: Answer) -> Starlette:
    """`answer` takes `chat/completions`, `embeddings` or `models` with a request. It may block."""

    async def post(request: Request) -> Response:
        path, data = _path_of(request), await _read_body(request)
        if path not in (EMBEDDINGS, *_FORMATS, *_COUNTING):
            raise no_such_route()
        body = parse(data)
        return await _in_daemon_thread(lambda: _reply(answer, path, body))

    async def get(request: Request) -> Response:
        folder, _, name = _path_of(request).partition("/")
        if folder != MODELS:
            raise no_such_route()
        listing = answer(MODELS, {})
        # A request may name any model, and gets the host's.
        named = next((model for model in listing["data"] if model["id"] == name), listing["data"][0])
        return _as_json(named if name else listing)

    handlers = dict.fromkeys(
        (GatewayError, RecursionError, HTTPStatus.METHOD_NOT_ALLOWED, Exception), _error_reply
    )
    routes = [Route("/{path:path}", post, methods=["POST"]), Route("/{path:path}", get, methods=["GET"])]
    return Starlette(routes=routes, exception_handlers=handlers)


def _path_of(request: Request) -> str:
    """Anthropic's clients add a /v1 of their own, also to an address that ends in one."""
    return re.sub(r"^(v1/+)+", "", str(request.scope["path"]).strip("/"))


def _reply(answer: Answer, path: str, body: Json) -> Response:
    if path == EMBEDDINGS:
        return _as_json(answer(path, body))
    if path in _COUNTING:
        estimate = prompt_tokens(permitted(COMPLETIONS, _COUNTING[path].request(body)))
        return _as_json({"object": "response.input_tokens", "input_tokens": estimate})
    format = _FORMATS[path]
    request = format.request(body)
    reply = format.reply(body, request, answer(COMPLETIONS, request))
    if body.get("stream"):  # its tokens were counted before the job sees any
        return Response("".join(format.events(body, reply)), media_type="text/event-stream")
    return _as_json(reply)


def _as_json(value: Json, status: int = HTTPStatus.OK) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")


async def _read_body(request: Request) -> bytes:
    message = f"The gateway passes requests of up to {MAX_REQUEST_BYTES:,} bytes."
    too_large = GatewayError(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    if int(request.headers.get("Content-Length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large
    return bytes(body)


async def _in_daemon_thread(call: Callable[[], Response]) -> Response:
    """Await a blocking call. A thread pool would stop wsb from exiting while an abandoned call runs."""
    result: Future[Response] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


async def _error_reply(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = no_such_route()
    elif isinstance(error, RecursionError):
        error = GatewayError("The request is nested too deeply.")
    elif not isinstance(error, GatewayError):
        error = GatewayError(f"The gateway failed: {type(error).__name__}.", HTTPStatus.INTERNAL_SERVER_ERROR)
    usual = MESSAGES if "anthropic-version" in request.headers else CHAT
    format = (_FORMATS | _COUNTING).get(_path_of(request), usual)
    return _as_json(format.error(error), error.status)
