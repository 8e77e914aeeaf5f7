"""The chat client. It counts tokens and replays recorded replies, whatever the wire format."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from wsb.models.endings import ending_of
from wsb.models.endpoint import Endpoint
from wsb.models.errors import RefusedError
from wsb.models.loose_json import compact
from wsb.models.recorded import RecordedReplies, Recording
from wsb.models.reply import Reply, read_reply
from wsb.models.routing import endpoint_of
from wsb.models.spending import Spending
from wsb.models.wire.base import reply_limit, without
from wsb.options.model_options import REPLY_LIMITS
from wsb.protocol.digests import key_of
from wsb.protocol.model_labels import model_label
from wsb.protocol.tools import ToolSpec
from wsb.protocol.usage import Usage, estimate_tokens
from wsb.util.progress import log

if TYPE_CHECKING:
    from wsb.models.sender import Sender

Message = Mapping[str, Any]

COMPLETIONS = "chat/completions"
REPLY_TOKENS = 4096
SAY_OK = [{"role": "user", "content": "Say OK."}]
PLAIN_REPLY_TOKENS = 16

_WARNINGS = {
    "prompt_cut": "counted far fewer tokens than were sent, so it may be cutting prompts. "
    "Give it a larger context window.",
    "overflow": "refused a conversation as too long, which ends it. "
    "Give it a larger context window, or lower --reply-tokens.",
    "estimated": "did not count tokens, so they are estimated.",
    "default_temperature": "takes no temperature, so its own default applies.",
    "thinking_dropped": "refused the thinking that was sent back to it, and was asked without.",
}


class Chat:
    """One model at one endpoint. Safe to share between threads; it connects on the first real call.

    One that is `probing` gives up at the first fault, and warns of nothing.
    """

    def __init__(
        self,
        model: str,
        *,
        endpoint: Endpoint | None = None,
        options: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        replies: Path | None = None,
        spending: Spending | None = None,
        probing: bool = False,
    ) -> None:
        self.model = model
        self.options = dict(options or {})
        endpoint = endpoint or endpoint_of(model)
        self.endpoint = replace(endpoint, headers={**endpoint.headers, **(headers or {})})
        # Left out when unset, so that answers and replies which were stored without them keep their keys.
        self._terms = [
            term for term in (self.options, endpoint.format) if term not in ({}, None, endpoint.usual_format)
        ]
        self._recorded = RecordedReplies(replies) if replies else None
        self._spending, self._probing = spending, probing
        self._lock = threading.Lock()
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._sender: Sender | None = None
        self._unsaid_warnings = {} if probing else dict(_WARNINGS)

    @property
    def identity(self) -> str:
        """A hash of the endpoint, the model and its options. No key or header goes into it."""
        return key_of(self.endpoint.address, self.model, *self._terms)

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
        """Send a request for `chat/completions` or `embeddings`, as OpenAI's API has them, without streaming.

        Raises `RefusedError` if this request is the cause, or another `TransportError` if the endpoint is.
        """
        is_chat = path.strip("/") == COMPLETIONS
        key = key_of(self.endpoint.address, path.strip("/"), body, scope, *(self._terms if is_chat else ()))
        if self._recorded is None:
            return self._ask(body, is_chat)[1]
        with self._lock:
            asking = self._asking.setdefault(key, threading.Lock())
        with asking:  # an equal request waits for this one's reply, so that both get the same
            recording = self._recorded.get(key)
            # Earlier releases recorded replies that a server had broken off.
            if recording and ending_of(recording.body) != "abnormal":
                return read_reply(body, recording, replayed=True)
            recording, reply = self._ask(body, is_chat)
            self._recorded.put(key, recording)
            return reply

    def _ask(self, body: Mapping[str, Any], is_chat: bool) -> tuple[Recording, Reply]:
        recording = self.sender.complete(self._with_reply_limit(body)) if is_chat else self.sender.embed(body)
        reply = read_reply(body, recording, replayed=False)
        self._warn_of(*reply.flags, *(["estimated"] if reply.usage.estimated else []))
        return recording, reply

    def require_a_reply(self) -> None:
        """Raise `TransportError` unless the model takes the plainest of requests. Nothing is recorded."""
        request = {"model": self.model, "messages": SAY_OK, "max_tokens": PLAIN_REPLY_TOKENS}
        self.sender.complete(request)

    @property
    def reply_limit(self) -> int:
        """The limit that the options set for every reply, or 0."""
        return reply_limit(self.options)

    @property
    def sender(self) -> "Sender":
        with self._lock:
            if self._sender is None:
                from wsb.models.sender import Sender

                options = without(self.options, *REPLY_LIMITS)
                self._sender = Sender(self.endpoint, options, self._spending, retries=not self._probing)
            return self._sender

    def _with_reply_limit(self, request: Mapping[str, Any]) -> Mapping[str, Any]:
        """An option's limit replaces the request's. With none at all, the cost would have no bound."""
        if not self.reply_limit and reply_limit(request):
            return request
        return without(request, *REPLY_LIMITS) | {"max_tokens": self.reply_limit or REPLY_TOKENS}

    def _warn_of(self, *flags: str) -> None:
        with self._lock:
            for flag in flags:
                if warning := self._unsaid_warnings.pop(flag, None):
                    log.warning("The server of %s %s", self.model, warning)


def _as_function(tool: ToolSpec) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}
