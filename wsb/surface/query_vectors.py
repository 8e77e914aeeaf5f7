"""Embed queries on the host, with the model that embedded a Builder's passages through the gateway."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from wsb.models.errors import RefusedError
from wsb.protocol.errors import InputError, TransportError
from wsb.surface.meter import current_meter

if TYPE_CHECKING:
    from wsb.models.chat import Chat
    from wsb.models.reply import Reply


class GatewayEmbedder:
    """One embedding model at the user's endpoint. `connect` is first called when a query needs it."""

    def __init__(self, model: str, connect: Callable[[], "Chat"]) -> None:
        self._model, self._connect = model, connect
        self._own_width: int | None = None
        self._takes_dimensions = True

    def embed(self, query: str, width: int) -> list[float] | None:
        """Give a vector of a table's width, at the question's cost. None if the model cannot give one."""
        try:
            vector, reply = self._fitted(query, width)
        except RefusedError as error:
            if error.failure.kind == "refused":
                raise
            return None  # this query is too long or was filtered, and would be so again
        current_meter().usage += reply.usage
        current_meter().replayed += reply.replayed
        return vector[:width] if len(vector) >= width else None

    def _fitted(self, query: str, width: int) -> tuple[list[float], "Reply"]:
        """Send `dimensions` only if the width calls for it, since most models refuse that field.

        Learning the model's own width is the harness's cost, or the first question would pay twice.
        """
        plain = None
        if self._own_width is None:
            plain = self._ask(query)
            self._own_width = len(plain[0])
        if self._own_width != width and self._takes_dimensions:
            try:
                return self._ask(query, dimensions=width)
            except RefusedError as error:
                if error.failure.kind != "refused":
                    raise
                self._takes_dimensions = False  # so the Builder cut its vectors itself
        return plain or self._ask(query)

    def _ask(self, query: str, **more: int) -> tuple[list[float], "Reply"]:
        try:
            chat = self._connect()
        except InputError as error:
            raise TransportError(f"Searching these vectors needs the model {self._model}. {error}") from None
        reply = chat.post(
            "embeddings", {"model": self._model, "input": [query], **more}, current_meter().scope
        )
        match reply.body:
            case {"data": [{"embedding": [_, *_] as vector}]} if all(
                isinstance(x, int | float) for x in vector
            ):
                return list(vector), reply
        raise TransportError(f"The reply of {self._model} holds no embedding.")


GatewayEmbedders = Mapping[str, GatewayEmbedder]
"""By the name that an artifact's `embedder` may give."""
