"""The gateway's HTTP side, on a unix socket that is mounted into the sandbox."""

import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from wsb.protocol.errors import WsbError
from wsb.sandbox.gateway.rules import Refusal, parse

MAX_REQUEST_BYTES = 8 * 10**6
CALLS_AT_ONCE = 16

Answer = Callable[[str, Mapping[str, Any]], dict[str, Any]]


@contextmanager
def serving(path: Path, answer: Answer) -> Iterator[None]:
    try:
        server = _Server(path, answer)
    except OSError as error:
        raise WsbError(f"The model gateway cannot listen at {path} ({error}). Set TMPDIR to /tmp.") from None
    with server:
        path.chmod(0o666)  # the job is another user; the folder above keeps the rest out
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, path: Path, answer: Answer) -> None:
        super().__init__(str(path), _Handler)
        self.answer = answer
        self.free = threading.Semaphore(CALLS_AT_ONCE)

    def get_request(self) -> tuple[socket.socket, Any]:
        # Further connections wait in the kernel, where they cost the host no thread and no memory.
        if not self.free.acquire(timeout=0.05):
            raise BlockingIOError
        return super().get_request()

    def shutdown_request(self, request: Any) -> None:
        super().shutdown_request(request)
        self.free.release()


class _Handler(BaseHTTPRequestHandler):
    """One request for each connection, so that idle connections hold nothing."""

    server: _Server
    protocol_version = "HTTP/1.1"
    timeout = 60

    def handle(self) -> None:
        with suppress(OSError):  # the job hung up or was killed
            self.handle_one_request()

    def do_POST(self) -> None:
        try:
            body = parse(self._read_body())
            reply = self.server.answer(self.path.partition("?")[0].removeprefix("/v1/").strip("/"), body)
        except Refusal as refusal:
            self._send_refusal(refusal)
        except RecursionError:
            self._send_refusal(Refusal("The request is nested too deeply."))
        else:
            if body.get("stream") and "choices" in reply:
                self._send(HTTPStatus.OK, "text/event-stream", _as_events(reply, body.get("stream_options")))
            else:
                self._send(HTTPStatus.OK, "application/json", json.dumps(reply))

    def do_GET(self) -> None:
        message = "The gateway passes only POST to /v1/chat/completions and /v1/embeddings."
        self._send_refusal(Refusal(message, HTTPStatus.NOT_FOUND))

    def log_message(self, format: str, *args: Any) -> None:
        """A job must not write to the host's terminal."""

    def _read_body(self) -> bytes:
        try:
            if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
                return self._read(int(self.headers.get("Content-Length", "")), MAX_REQUEST_BYTES)
            body = bytearray()
            while size := int(self.rfile.readline(100), 16):
                body += self._read(size, MAX_REQUEST_BYTES - len(body))
                self.rfile.readline(2)
            return bytes(body)
        except ValueError:
            raise Refusal("The request does not say how long it is.", HTTPStatus.LENGTH_REQUIRED) from None

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            message = f"The gateway passes requests of up to {MAX_REQUEST_BYTES:,} bytes."
            raise Refusal(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return self.rfile.read(size)

    def _send_refusal(self, refusal: Refusal) -> None:
        error = {"message": str(refusal), "type": "gateway_error", "code": refusal.code}
        self._send(refusal.status, "application/json", json.dumps({"error": error}))

    def _send(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Connection", "close")
        self.send_header("X-Should-Retry", "false")  # the host has retried already
        self.end_headers()
        self.wfile.write(data)


def _as_events(reply: Mapping[str, Any], options: object) -> str:
    """A whole reply as a stream. It is counted before any of it is shown."""
    head = {name: reply.get(name) for name in ("id", "created", "model")} | {
        "object": "chat.completion.chunk"
    }
    chunks = []
    for choice in reply["choices"]:
        delta = dict(choice.get("message") or {})
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        said = {"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
        finished: dict[str, Any] = {
            "index": 0,
            "delta": {},
            "finish_reason": choice.get("finish_reason") or "stop",
        }
        chunks += [head | {"choices": [said]}, head | {"choices": [finished]}]
    if isinstance(options, dict) and options.get("include_usage"):
        chunks.append(head | {"choices": [], "usage": reply["usage"]})
    return "".join(f"data: {event}\n\n" for event in [*map(json.dumps, chunks), "[DONE]"])
