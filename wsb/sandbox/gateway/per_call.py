"""The gateway of a server. It is open only during a call, so that every token belongs to some question."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from wsb.models.chat import COMPLETIONS, Chat
from wsb.protocol.usage import Usage
from wsb.sandbox.gateway.gateway import Gateway
from wsb.sandbox.gateway.routes import gateway_app
from wsb.sandbox.gateway.rules import GatewayError
from wsb.sandbox.gateway.server import serving
from wsb.util.progress import log

TOKENS_FOR_A_CALL = 100_000


@functools.cache
def _warn_of_chat() -> None:
    log.warning("A Builder's server asked for a chat model, and was refused. Allow that with --live-chat.")


class PerCallGateway:
    # Each call has a budget and an account of its own, so the job as a whole has neither.
    usage = Usage()
    exhausted = False

    def __init__(self, chat: Chat, embedding_model: str | None, *, may_chat: bool) -> None:
        self._chat, self._embedding_model, self._may_chat = chat, embedding_model, may_chat
        self._open: Gateway | None = None

    def raise_host_failure(self) -> None:
        """Raise nothing: `opened` gives the host's errors to the call that met them."""

    def listening(self, socket: Path) -> AbstractContextManager[None]:
        return serving(socket, gateway_app(self._answer))

    @contextmanager
    def opened(self, scope: str) -> Iterator[Gateway]:
        gateway = self._open = Gateway(
            self._chat, tokens=TOKENS_FOR_A_CALL, scope=scope, embedding_model=self._embedding_model
        )
        try:
            yield gateway
        finally:
            self._open = None
            gateway.close()
            gateway.raise_host_failure()  # in place of whatever the outage made the server do

    def _answer(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        gateway = self._open
        if gateway is None:
            raise GatewayError("A server may use a model only as it starts or answers.", HTTPStatus.FORBIDDEN)
        if path == COMPLETIONS and not self._may_chat:
            _warn_of_chat()  # libraries often swallow the refusal, and then answer worse
            raise GatewayError("A server may chat only with --live-chat.", HTTPStatus.FORBIDDEN)
        return gateway.answer(path, body)
