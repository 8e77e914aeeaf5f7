"""What the store remembers of a challenge: who sent which code, and what became of it."""

from collections.abc import Collection
from pathlib import Path
from typing import Self

from pydantic import Field

from wsb.challenge.submissions import Submission
from wsb.protocol.challenges import Terms
from wsb.protocol.record import Record, Stored, now
from wsb.store.paths import Store
from wsb.util.progress import log


class Sent(Record):
    """One version of an entrant's code. With neither an attempt nor a failure, it is still to be taken."""

    entrant: str
    code: str
    attempt: int | None = Field(default=None, description="Set once it is scored and signed.")
    pin: str = Field(default="", description="The Builder's. Two archives of one image have the same.")
    worker: str = Field(default="", description="A hash of the Worker that answered, with wsb's prompts.")
    failure: str = Field(default="", description="Why what it built broke the contract on every unit.")


class HistoryRecord(Stored):
    terms: Terms
    started: str
    signer: str = Field(default="", description="The public key, as PEM.")
    sent: tuple[Sent, ...] = ()
    renamed: dict[str, str] = Field(default={}, description="The entrant behind each later name.")


class History:
    """Hold the challenge's lock while this is open. Only `save` writes."""

    def __init__(self, store: Store, record: HistoryRecord) -> None:
        self.record, self.terms = record, record.terms
        self._store, self._path = store, store.challenge(record.terms.digest)

    @classmethod
    def of(cls, store: Store, terms: Terms) -> Self:
        path = store.challenge(terms.digest)
        return cls(
            store, HistoryRecord.read(path) if path.exists() else HistoryRecord(terms=terms, started=now())
        )

    @classmethod
    def all_named(cls, store: Store, name: str) -> list[Self]:
        """List the challenges of this name, the earliest first."""
        records = sorted(map(HistoryRecord.read, store.challenges()), key=lambda record: record.started)
        return [cls(store, record) for record in records if record.terms.name == name]

    @property
    def is_new(self) -> bool:
        return not self._path.exists()

    def save(self) -> None:
        self.record.write(self._path)

    def entrant_of(self, submission: Submission, names_present: Collection[str]) -> str:
        """Go by its name, unless it has the code of an entrant who used attempts and whose file has gone."""
        name, renamed = submission.name, self.record.renamed
        if name in renamed or any(sent.entrant == name for sent in self.record.sent):
            return renamed.get(name, name)
        present = {renamed.get(each, each) for each in names_present}
        for sent in self.record.sent:
            if sent.code == submission.code and sent.entrant not in present and self.attempts(sent.entrant):
                self.record = self.record.but(renamed=renamed | {name: sent.entrant})
                log.warning("%s has the code of %s, so it counts as that entrant's.", name, sent.entrant)
                return sent.entrant
        return name

    def find(self, entrant: str, code: str) -> Sent:
        found = (sent for sent in self.record.sent if (sent.entrant, sent.code) == (entrant, code))
        return next(found, Sent(entrant=entrant, code=code))

    def put(self, sent: Sent) -> None:
        others = (each for each in self.record.sent if (each.entrant, each.code) != (sent.entrant, sent.code))
        self.record = self.record.but(sent=(*others, sent))

    def attempts(self, entrant: str | None = None) -> list[Sent]:
        """List one entrant's attempts, or everyone's."""
        scored = (sent for sent in self.record.sent if sent.attempt and entrant in (None, sent.entrant))
        by_number = {(sent.entrant, sent.attempt or 0): sent for sent in scored}
        return [by_number[key] for key in sorted(by_number)]

    def bundle(self, entrant: str, attempt: int | None) -> Path:
        return self._store.challenge_bundle(self.terms.digest, entrant, attempt)
