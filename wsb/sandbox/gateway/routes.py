"""The gateway's HTTP routes, as a Starlette app."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from http import HTTPStatus
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wsb.sandbox.gateway.rules import GatewayError, parse

MAX_REQUEST_BYTES = 8 * 10**6


def gateway_app(answer: Callable[[str, Mapping[str, Any]], dict[str, Any]]) -> Starlette:
    """Build the app. `answer` takes a path below /v1 and a request, and blocks until it has the reply."""

    async def post(request: Request) -> Response:
        body = parse(await _read_body(request))
        path = request.path_params["path"].removeprefix("v1/").strip("/")
        reply = await _in_daemon_thread(lambda: answer(path, body))
        if body.get("stream") and "choices" in reply:
            return Response(_as_events(reply, body.get("stream_options")), media_type="text/event-stream")
        return Response(json.dumps(reply), media_type="application/json")

    handlers = dict.fromkeys(
        (GatewayError, RecursionError, HTTPStatus.METHOD_NOT_ALLOWED, Exception), _error_reply
    )
    return Starlette(routes=[Route("/{path:path}", post, methods=["POST"])], exception_handlers=handlers)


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


async def _in_daemon_thread(call: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Await a blocking call. A thread pool would stop wsb from exiting while an abandoned call runs."""
    result: Future[dict[str, Any]] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


async def _error_reply(request: Request, error: Exception) -> Response:
    if request.method != "POST":
        message = "The gateway passes only POST to /v1/chat/completions and /v1/embeddings."
        error = GatewayError(message, HTTPStatus.NOT_FOUND)
    elif isinstance(error, RecursionError):
        error = GatewayError("The request is nested too deeply.")
    elif not isinstance(error, GatewayError):
        error = GatewayError(f"The gateway failed: {type(error).__name__}.", HTTPStatus.INTERNAL_SERVER_ERROR)
    fields = {"message": str(error), "type": "gateway_error", "code": error.code}
    return Response(json.dumps({"error": fields}), error.status, media_type="application/json")


def _as_events(reply: Mapping[str, Any], options: object) -> str:
    """Format a whole reply as a stream of events. Its tokens were counted before the job sees any."""
    head = {name: reply.get(name) for name in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"
    chunks = []
    for choice in reply["choices"]:
        delta = dict(choice.get("message") or {})
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        content = {"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
        reason = choice.get("finish_reason") or "stop"
        ending: dict[str, Any] = {"index": 0, "delta": {}, "finish_reason": reason}
        chunks += [head | {"choices": [content]}, head | {"choices": [ending]}]
    if isinstance(options, dict) and options.get("include_usage"):
        chunks.append(head | {"choices": [], "usage": reply["usage"]})
    return "".join(f"data: {event}\n\n" for event in [*map(json.dumps, chunks), "[DONE]"])
