"""The chat client. It counts tokens, retries failed calls and replays recorded replies."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsb.models.endpoint import Endpoint
from wsb.models.errors import RefusedError, RequestFailure
from wsb.models.loose_json import compact
from wsb.models.recorded import RecordedReplies, Recording
from wsb.models.reply import Reply, read_reply
from wsb.models.spending import Spending
from wsb.protocol.digests import key_of
from wsb.protocol.model_labels import model_label
from wsb.protocol.tools import ToolSpec
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.util.progress import log

if TYPE_CHECKING:
    from wsb.models.transport import Transport

Message = Mapping[str, Any]

COMPLETIONS = "chat/completions"
REPLY_TOKENS = 4096

# Reasoning models refuse these settings by name. Each is then sent under its other name, or left out.
_SUBSTITUTES = {"max_tokens": "max_completion_tokens", "temperature": None}

_WARNINGS = {
    "prompt_cut": "counted far fewer tokens than were sent, so it may be cutting prompts. "
    "Give it a larger context window.",
    "overflow": "refused a conversation as too long, which ends it. "
    "Give it a larger context window, or lower --reply-tokens.",
    "estimated": "did not count tokens, so they are estimated.",
    "default_temperature": "refused the temperature, so its own default applies.",
}


class Chat:
    """One model at one endpoint. Safe to share between threads; it connects on the first real call."""

    def __init__(
        self,
        model: str,
        *,
        endpoint: Endpoint | None = None,
        options: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        replies: Path | None = None,
        spending: Spending | None = None,
    ) -> None:
        self.model = model
        self.options = dict(options or {})
        self.endpoint = endpoint or Endpoint.from_environment()
        self._recorded = RecordedReplies(replies) if replies else None
        self._spending = spending
        self._lock = threading.Lock()
        self._transport: Transport | None = None
        self._refused_settings: set[str] = set()
        self._unsaid_warnings = dict(_WARNINGS)

    @property
    def identity(self) -> str:
        """A hash of the endpoint and the model. No secret goes into it."""
        return key_of(self.endpoint.address, self.model)

    @property
    def label(self) -> str:
        return model_label(self.model, self.options)

    def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSpec] = (),
        schema: Mapping[str, Any] | None = None,
        scope: str = "",
        max_tokens: int = REPLY_TOKENS,
        temperature: float | None = 0,
    ) -> Reply:
        """Ask for one turn. `schema` asks for JSON of that shape; each `scope` records its own replies.

        A conversation that the server cannot take gives an empty reply with a flag that says why.
        """
        request: dict[str, Any] = {"model": self.model, "messages": list(messages), "max_tokens": max_tokens}
        if temperature is not None:
            request["temperature"] = temperature
        if tools:
            request["tools"] = [_as_function(tool) for tool in tools]
        if schema is not None:
            request["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        try:
            return self.post(COMPLETIONS, request, scope)
        except RefusedError as error:
            if error.failure.kind == "refused":
                raise
            self._warn_of(error.failure.kind)
            # The model did run before its server failed to parse its call, so that turn is not free.
            unparsed = Usage(prompt_tokens=estimate_tokens(compact(request)), calls=1, estimated=True)
            usage = unparsed if error.failure.kind == "broken_call" else Usage()
            return Reply(usage=usage, flags=(error.failure.kind,))

    def post(self, path: str, body: Mapping[str, Any], scope: str = "") -> Reply:
        """Send a non-streaming request to a path below the base URL, such as `embeddings`.

        Raises `RefusedError` if this request is the cause, or another `TransportError` if the endpoint is.
        """
        path = path.strip("/")
        key = key_of(self.endpoint.address, path, body, scope)
        if self._recorded and (recording := self._recorded.get(key)):
            return read_reply(body, recording, replayed=True)
        if self._spending is None:
            return self._ask(path, body, key)
        if path == COMPLETIONS and not _reply_limit(body):
            body = {**body, "max_tokens": REPLY_TOKENS}  # or its cost would have no bound
        with self._spending.allowing(_most_usage(body)) as charge:
            reply = self._ask(path, body, key)
            charge(reply.usage)
        return reply

    def _ask(self, path: str, request: Mapping[str, Any], key: str) -> Reply:
        recording = self._send(path, request)
        if self._recorded:
            self._recorded.put(key, recording)
        reply = read_reply(request, recording, replayed=False)
        self._warn_of(*reply.flags, *(["estimated"] if reply.usage.estimated else []))
        return reply

    def _send(self, path: str, request: Mapping[str, Any]) -> Recording:
        while True:
            sent = self._without_refused_settings(request)
            try:
                body, seconds = self._connected().send(path, sent)
            except RefusedError as error:
                refused = {name for name in _SUBSTITUTES if name in sent and _refuses(error.failure, name)}
                if not refused:
                    raise
                self._refused_settings.update(refused)
            else:
                dropped = "temperature" in request and "temperature" not in sent
                return Recording(
                    body=body, seconds=seconds, flags=("default_temperature",) if dropped else ()
                )

    def _without_refused_settings(self, request: Mapping[str, Any]) -> dict[str, Any]:
        sent = dict(request)
        for name, substitute in _SUBSTITUTES.items():
            if name in self._refused_settings and name in sent:
                value = sent.pop(name)
                if substitute:
                    sent[substitute] = value
        return sent

    def _connected(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                from wsb.models.transport import Transport

                self._transport = Transport(self.endpoint)
            return self._transport

    def _warn_of(self, *flags: str) -> None:
        with self._lock:
            for flag in flags:
                if warning := self._unsaid_warnings.pop(flag, None):
                    log.warning("The server of %s %s", self.model, warning)


def _as_function(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}


def _refuses(failure: RequestFailure, setting: str) -> bool:
    # A limit that is merely too large names `max_tokens` too, but not its substitute.
    return failure.kind == "refused" and (_SUBSTITUTES[setting] or setting) in failure.detail.lower()


def _reply_limit(request: Mapping[str, Any]) -> int:
    limits = [request.get(name) for name in ("max_tokens", "max_completion_tokens")]
    return max([0, *(limit for limit in limits if isinstance(limit, int))])


def _most_usage(request: Mapping[str, Any]) -> Usage:
    # No token is shorter than a byte.
    prompt = len(compact(request).encode(errors="replace"))
    choices = request.get("n")
    completion = _reply_limit(request) * (max(choices, 1) if isinstance(choices, int) else 1)
    return Usage(prompt_tokens=prompt, completion_tokens=completion)
