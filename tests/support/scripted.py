"""A scripted OpenAI-compatible server on loopback. It proves plumbing: its scores are never a model's.

    with ScriptedServer(by_turn(call("search", query="freight"), answer(412, "q3.xlsx"))) as server:
        prediction = ModelWorker(server.chat()).answer(question, toolbox, "scope")
    assert "freight" in server.requests[0].text

A script is one reply for every request, a list of replies in order of arrival (the last repeats), or a
function from `Request` to a reply. A reply is a `Turn`, a `Raw` response, or a string that the model says.
"""

import contextlib
import json
import socket
import socketserver
import threading
import time
import zlib
from dataclasses import dataclass, field, replace
from http import HTTPStatus

KEY = "sk-scripted-0123456789abcdef"
COUNTED = object()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict
    arrived: float  # on the monotonic clock

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def text(self):
        """All that the model can read in the messages."""
        parts = [str(message.get("content") or "") for message in self.messages]
        parts += [json.dumps(message["tool_calls"]) for message in self.messages if "tool_calls" in message]
        return "\n".join(parts)

    @property
    def last(self):
        """The newest message: a tool's result, once there has been a call."""
        return self.messages[-1]["content"]

    @property
    def turn(self):
        """How many times the model has already spoken in this conversation."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]


@dataclass(frozen=True)
class Turn:
    """What the model says. Arguments given as a dict are sent as JSON text, and text is sent as it is."""

    content: object = None
    calls: tuple = ()  # of (tool, arguments)
    usage: object = COUNTED  # or (prompt, completion), a dict to send as it is, or None to send none
    finish_reason: str | None = None
    model: str | None = None
    extra: dict = field(default_factory=dict)  # more fields of the message, or other values for them

    def but(self, **changes):
        return replace(self, **changes)

    def __add__(self, other):
        """Both turns' calls in one turn."""
        return self.but(calls=self.calls + other.calls)


@dataclass(frozen=True)
class Raw:
    """Any HTTP response. A body that is not bytes is sent as JSON."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Raw(b"", status=0)


def say(text, **details):
    return Turn(content=text, **details)


def call(tool, /, **arguments):
    return Turn(calls=((tool, arguments),))


def answer(value, *files, **more):
    """The call that ends a Worker's question."""
    return call("answer", answer=value, files=list(files), **more)


def fault(status, message="scripted fault", *, retry_after="0", code=None):
    """An error as OpenAI words it. By default it asks for no wait, which keeps tests of retries quick."""
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Raw({"error": {"message": message, "code": code}}, status, headers)


def by_turn(*replies):
    """The same replies in each conversation, however many run at once. Each may be a function."""

    def script(request):
        reply = replies[min(request.turn, len(replies) - 1)]
        return reply(request) if callable(reply) else reply

    return script


class ScriptedServer:
    """Requests for embeddings get small vectors that depend on the text, and do not use the script."""

    def __init__(self, script="ok", *, delay=0.0):
        self.script = script
        self.delay = delay
        self.requests = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.scripted = self
        self._server.connections = []
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in self._server.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @property
    def environment(self):
        """The variables that point `wsb` here."""
        return {"WSB_API_BASE": self.url, "WSB_API_KEY": KEY}

    @property
    def endpoint(self):
        from wsb.models.endpoint import Endpoint

        return Endpoint(self.url, KEY)

    def chat(self, model="scripted", **options):
        from wsb.models.chat import Chat

        return Chat(model, endpoint=self.endpoint, **options)

    def respond(self, request):
        with self._lock:
            number = len(self.requests)
            self.requests.append(request)
        if self.delay:
            time.sleep(self.delay)
        if request.path.endswith("/embeddings"):
            return _embeddings(request)
        reply = self.script
        if isinstance(reply, list):
            reply = reply[min(number, len(reply) - 1)]
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, str):
            reply = say(reply)
        return _completion(reply, request) if isinstance(reply, Turn) else reply


def _tokens(value):
    return len(json.dumps(value)) // 4 + 1


def _completion(turn, request):
    message = {"role": "assistant", "content": turn.content}
    for index, (tool, arguments) in enumerate(turn.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": tool, "arguments": text}
        entry = {"id": f"call_{request.turn}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(entry)
    reason = turn.finish_reason or ("tool_calls" if turn.calls else "stop")
    body = {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 0,
        "model": turn.model or request.body.get("model"),
        "choices": [{"index": 0, "message": message | turn.extra, "finish_reason": reason}],
    }
    usage = (_tokens(request.body), _tokens(message)) if turn.usage is COUNTED else turn.usage
    if isinstance(usage, tuple):
        usage = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Raw(body if usage is None else body | {"usage": usage})


def _embeddings(request):
    texts = request.body["input"]
    texts = [texts] if isinstance(texts, str) else texts
    vectors = [[byte / 255 for byte in zlib.crc32(str(text).encode()).to_bytes(4)] for text in texts]
    data = [{"object": "embedding", "index": at, "embedding": vector} for at, vector in enumerate(vectors)]
    usage = {"prompt_tokens": _tokens(texts), "total_tokens": _tokens(texts)}
    return Raw({"object": "list", "model": request.body.get("model"), "data": data, "usage": usage})


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256


class _Handler(socketserver.StreamRequestHandler):
    """Just enough HTTP/1.1, so that benchmarks time the client and not `http.server`."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with contextlib.suppress(ConnectionError):
            while request := self._read():
                response = self.server.scripted.respond(request)
                if response is HANG_UP:
                    return
                self._write(response)

    def _read(self):
        first_line = self.rfile.readline().decode()
        if not first_line:
            return None
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            headers[name.lower()] = value.strip()
        length = int(headers.get("content-length", 0))
        data = self.rfile.read(length)
        if len(data) < length:
            return None
        return Request(first_line.split()[1], headers, json.loads(data or b"{}"), time.monotonic())

    def _write(self, response):
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data)} | response.headers
        lines = [f"HTTP/1.1 {response.status} {HTTPStatus(response.status).phrase}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + data)
