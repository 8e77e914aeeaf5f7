"""A hash chain of what happened to one build, in the order that the protocol requires."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.errors import IntegrityError
from wsb.protocol.record import Sha256, Stored, now, to_lines
from wsb.util.files import write_atomically

EventKind = Literal["built", "frozen", "released", "answered", "verified", "scored"]

ASKED_AGAIN = "asked_again"  # the flag of an answer whose question a ledger has released a second time
FIRST_LINK = "0" * 64
NEEDS: dict[EventKind, EventKind] = {
    "frozen": "built",
    "released": "frozen",
    "answered": "released",
    "verified": "answered",
    "scored": "verified",
}


class Event(Stored):
    """One line of a ledger."""

    event: EventKind
    at: str
    data: dict[str, JsonValue]
    previous: Sha256
    hash: Sha256 = Field(description="A hash of the other fields, as JSON with sorted keys and no spaces.")

    def expected_hash(self) -> str:
        return sha256(canonical(self.model_dump(mode="json", exclude={"hash"})))


class Ledger:
    """A checked chain of events. Whoever adds to it holds the build's lock."""

    def __init__(self, events: Sequence[Event], origin: Path) -> None:
        self.origin = origin
        self.events: list[Event] = []
        for event in events:
            self._link(event)

    @classmethod
    def read(cls, path: Path) -> "Ledger":
        return cls(Event.read_lines(path), path)

    def find(self, kind: EventKind, **data: JsonValue) -> Event | None:
        """Find the first event of this kind that records these values."""
        return next(self._matches(kind, data), None)

    def find_all(self, kind: EventKind, **data: JsonValue) -> list[Event]:
        return list(self._matches(kind, data))

    def _matches(self, kind: EventKind, data: dict[str, JsonValue]) -> Iterator[Event]:
        return (e for e in self.events if e.event == kind and data.items() <= e.data.items())

    def record(self, kind: EventKind, **data: JsonValue) -> None:
        """Add an event, unless a run that was killed has added it already."""
        if self.find(kind, **data):
            return
        draft = Event(event=kind, at=now(), data=data, previous=self._head, hash=FIRST_LINK)
        self._link(draft.but(hash=draft.expected_hash()))
        write_atomically(self.origin, to_lines(self.events))

    @property
    def _head(self) -> str:
        return self.events[-1].hash if self.events else FIRST_LINK

    def _link(self, event: Event) -> None:
        place = f"{self.origin}, event {len(self.events) + 1} ({event.event})"
        if event.previous != self._head or event.hash != event.expected_hash():
            raise IntegrityError(f"The ledger's chain is broken at {place}.")
        if event.event in NEEDS and not self.find(NEEDS[event.event]):
            raise IntegrityError(f"No `{NEEDS[event.event]}` event comes before {place}.")
        self.events.append(event)
