"""The host's chat client, which prices each reply, and warns when another model gives it."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from wsb.models.chat import COMPLETIONS, Chat
from wsb.models.price_table import Listing, find_listing
from wsb.models.reply import Reply
from wsb.models.spending import Spending
from wsb.protocol.errors import InputError
from wsb.util.progress import log
from wsb.util.text import printable


class WatchedChat(Chat):
    """A class apart, because a built-in Builder is pinned by the code of `Chat`."""

    def __init__(self, model: str, *, priced_as: str, spending: Spending | None, **settings: Any) -> None:
        super().__init__(model, spending=spending, **settings)
        self.embedder: WatchedChat | None = None  # the same client, at the price of an embedding model
        self.priced_as, self._limit = priced_as, spending
        self._reported: dict[str, list[str]] = {}  # by path, as embeddings may be another model's
        self._reported_lock = threading.Lock()

    @cached_property
    def listing(self) -> Listing | None:
        return find_listing(self.priced_as, self.endpoint.address, self.options)

    def require_price(self) -> None:
        """Refuse a cost limit that could not be kept."""
        if self._limit and isinstance(self._limit.price, str):
            raise InputError(self._limit.price)
        if self.embedder:
            self.embedder.require_price()

    def complete(self, *args: Any, **kwargs: Any) -> Reply:
        return self._priced(super().complete(*args, **kwargs))

    def post(self, path: str, body: Mapping[str, Any], scope: str = "") -> Reply:
        if self.embedder and path == "embeddings":
            return self.embedder.post(path, body, scope)
        reply = super().post(path, body, scope)
        self.note_model(reply.model, path)
        return self._priced(reply)

    def note_model(self, name: str, path: str = COMPLETIONS) -> None:
        """Take note of a name that the server gave, and warn of the first change."""
        with self._reported_lock:
            known = self._reported.setdefault(path, [])
            if not name or name in known:
                return
            known.append(name)
            if len(known) == 2:
                first, second = map(printable, known)
                log.warning(
                    "The model behind %s changed: its server named %s, and now %s.",
                    self.priced_as,
                    first,
                    second,
                )

    def _priced(self, reply: Reply) -> Reply:
        if self.listing is None or reply.usage.listed:
            return reply
        return replace(reply, usage=self.listing.priced(reply.usage))
