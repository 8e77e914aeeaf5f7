"""The terms of a challenge, and an entry to it. Both are public: they hold no path, endpoint or secret."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from wsb.protocol.builds import BuildBudget
from wsb.protocol.digests import canonical, sha256
from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.servers import ServerLifetime
from wsb.protocol.tools import Fallback
from wsb.protocol.units import Commitment, Unit


class ChallengeUnit(Record):
    id: str
    digest: Sha256 = Field(description="The raw workspace's directory hash.")
    questions: int
    commitment: Commitment

    @classmethod
    def of(cls, unit: Unit) -> Self:
        return cls(id=unit.id, digest=unit.digest, questions=unit.questions, commitment=unit.commitment)


class ChallengeWorker(Record):
    """What the organiser chose. The prompts of wsb's own Workers are in each result's fingerprint."""

    kind: str
    model: str | None = None
    limits: dict[str, JsonValue] = Field(default={}, description="With its model's options.")
    fallback: Fallback = "allow"
    pin: Sha256 | None = Field(default=None, description="Of a workflow, or of an outside Worker's code.")


class Terms(Stored):
    """All that is equal for every entrant. A new field must be left out at its default, or digests change."""

    name: str
    units: tuple[ChallengeUnit, ...] = Field(description="In the order of their ids.")
    budget: BuildBudget = BuildBudget()
    builder_model: str | None = None
    builder_model_options: dict[str, JsonValue] = {}
    builder_options: dict[str, str] = {}
    worker: ChallengeWorker
    judge: str | None = Field(default=None, description="With its options, as scorecards name it.")
    trials: int = Field(default=1, ge=1)
    attempts: int = Field(default=1, ge=1, description="The most that one entrant may make.")
    private: bool = Field(default=True, description="Whether the questions are kept from the entrants.")
    server_lifetime: ServerLifetime = "question"
    live_chat: bool = False
    live_seconds: float = 60

    @property
    def digest(self) -> str:
        # Read back first, so that a default of 60 and a given 60.0 are spelled alike.
        return sha256(canonical(self.model_validate(self.model_dump()).as_json()))


class Entry(Record):
    """One attempt of one entrant."""

    terms: Terms
    terms_digest: Sha256 = Field(default_factory=lambda entry: entry["terms"].digest)
    entrant: str
    attempt: int = Field(ge=1)

    @model_validator(mode="after")
    def _digest_agrees(self) -> Self:
        if self.terms_digest != self.terms.digest:
            raise ValueError("the digest is not that of the terms")
        return self
