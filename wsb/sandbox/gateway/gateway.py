"""Forward a job's requests to the host's model, within the job's token budget."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp

from wsb.models.chat import COMPLETIONS, REPLY_TOKENS, Chat
from wsb.models.errors import RefusedError
from wsb.models.reply import Reply
from wsb.models.watched import WatchedChat
from wsb.models.wire.base import as_reported
from wsb.protocol.digests import key_of
from wsb.protocol.errors import WsbError
from wsb.protocol.replies import ReplyTally
from wsb.protocol.usage import Usage
from wsb.sandbox.gateway.budget import TokenBudget, prompt_tokens, thinking_budgets
from wsb.sandbox.gateway.hints import Concessions
from wsb.sandbox.gateway.routes import gateway_app
from wsb.sandbox.gateway.rules import MODELS, GatewayError, permitted
from wsb.sandbox.gateway.server import serving


class Gateway:
    """One job's access to `chat`'s model, or to `embedding_model`, whichever model the job names."""

    def __init__(
        self,
        chat: Chat,
        *,
        tokens: int,
        scope: str,
        embedding_model: str | None = None,
        replies: ReplyTally | None = None,
        is_builtin: bool = False,
    ) -> None:
        self._is_builtin = is_builtin
        self.replies = replies or ReplyTally()
        self._chat = chat
        self._scope = scope
        self._embedding_model = embedding_model or chat.model
        listing = chat.listing if isinstance(chat, WatchedChat) else None
        self._budget = TokenBudget(tokens, listing)
        self._times_asked: Counter[str] = Counter()
        self._own_refusals: set[str] = set()
        self._concessions = Concessions()
        self._lock = threading.Lock()
        self._host_failure: Exception | None = None

    @property
    def usage(self) -> Usage:
        return self._budget.usage

    @property
    def exhausted(self) -> bool:
        return self._budget.exhausted

    def raise_host_failure(self) -> None:
        """Raise the host's own error, such as an outage or the cost limit, so that the job is not blamed."""
        if self._host_failure:
            raise self._host_failure

    def app(self) -> ASGIApp:
        return gateway_app(self.answer)

    @contextmanager
    def listening(self, socket: Path) -> Iterator[None]:
        with serving(socket, self.app()):
            try:
                yield
            finally:
                self.close()

    def close(self) -> None:
        self._budget.close()

    def answer(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        if path == MODELS:
            return _model_list(self._chat.model, self._embedding_model)
        request = permitted(path, body)
        is_chat = path == COMPLETIONS
        request["model"] = self._chat.model if is_chat else self._embedding_model
        field = "max_completion_tokens" if "max_completion_tokens" in request else "max_tokens"
        wanted = request.get(field, REPLY_TOKENS + max(thinking_budgets(request).values())) if is_chat else 0
        with self._budget.reserving(prompt_tokens(request), wanted) as granted:
            if is_chat:
                request.pop("max_tokens", None)
                request[field] = granted
            reply = self._post(path, request)
            self.replies.add(reply.model if is_chat else "", replayed=reply.replayed)
            self._budget.charge(reply.usage)
            possible = min(wanted, self._concessions.highest_limit or wanted)
            if granted < possible and "reply_cut" in reply.flags:
                raise self._budget.exhaust()
        # What the host charged, so that a job can keep count even if the server does not.
        return reply.body | {"usage": as_reported(reply.usage)}

    def _post(self, path: str, request: Mapping[str, Any]) -> Reply:
        key = key_of(path, request)
        with self._lock:
            # Asking twice gives two samples, and a resumed build replays each of them.
            self._times_asked[key] += 1
            scope = f"{self._scope}/{self._times_asked[key]}"
        try:
            return self._forward(path, request, scope)
        except (WsbError, OSError) as error:
            self._host_failure = self._host_failure or error
            raise GatewayError(
                "The host cannot reach the model.", HTTPStatus.BAD_GATEWAY, "unavailable"
            ) from None

    def _forward(self, path: str, request: Mapping[str, Any], scope: str) -> Reply:
        """Pass a refusal on only if the job's own request caused it, not the key, the name or an option."""
        try:
            return self._ask(request, scope) if path == COMPLETIONS else self._chat.post(path, request, scope)
        except RefusedError as error:
            failure = error.failure
            if path == COMPLETIONS and failure.kind == "refused" and failure.detail not in self._own_refusals:
                if self._is_builtin:  # its requests are wsb's own
                    raise
                self._chat.require_a_reply()
                self._own_refusals.add(failure.detail)
            raise GatewayError(
                failure.detail, max(failure.status, HTTPStatus.BAD_REQUEST), failure.kind
            ) from None

    def _ask(self, request: Mapping[str, Any], scope: str) -> Reply:
        concessions = known = self._concessions
        while True:
            try:
                reply = self._chat.post(COMPLETIONS, concessions.applied_to(request), scope)
            except RefusedError as error:
                if not (more := concessions.after(error.failure, request)):
                    raise
                concessions = more
            else:
                if concessions is not known:  # they are kept only once they have helped
                    self._concessions = concessions
                return reply


def _model_list(*names: str) -> dict[str, Any]:
    """List models with the fields that OpenAI's clients want, and those that Anthropic's do."""
    for_openai = {"object": "model", "created": 0, "owned_by": "wsb"}
    for_anthropic = {"type": "model", "created_at": "1970-01-01T00:00:00Z", "lifecycle": "active"}
    models = [
        {"id": name, "display_name": name} | for_openai | for_anthropic for name in dict.fromkeys(names)
    ]
    return {"object": "list", "data": models, "has_more": False, "first_id": names[0], "last_id": names[-1]}
