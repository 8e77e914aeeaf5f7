"""Which models really replied, and how many replies were replayed from the store."""

import threading
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from wsb.protocol.record import Record


class Replies(Record):
    models: dict[str, int] = Field(
        default={}, description="By the name that the server gave: its replies, or a Worker's answers."
    )
    replayed: int = Field(default=0, description="Replies that had been recorded, and were not asked again.")

    @classmethod
    def total(cls, parts: Iterable["Replies"]) -> "Replies":
        models, replayed = Counter[str](), 0
        for part in parts:
            models.update(part.models)
            replayed += part.replayed
        return cls(models=dict(sorted(models.items())), replayed=replayed)


# Not written when it is empty, so that records which were hashed or signed without it stay as they are.
AnyReplies = Annotated[Replies, Field(exclude_if=lambda replies: not (replies.models or replies.replayed))]


class ReplyTally:
    """Counts replies from many threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._models, self._replayed = Counter[str](), 0

    def add(self, model: str, *, replayed: bool) -> None:
        with self._lock:
            self._models.update([model] if model else [])
            self._replayed += replayed

    def take(self) -> Replies:
        """Give what was counted, and start again."""
        with self._lock:
            taken = Replies(models=dict(sorted(self._models.items())), replayed=self._replayed)
            self._models, self._replayed = Counter(), 0
        return taken
