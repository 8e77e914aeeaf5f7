"""A published result: an in-toto statement. Records are kept as the exact text that the ledger hashed."""

from typing import Literal

from pydantic import ConfigDict, Field

from wsb.protocol.answers import Serving
from wsb.protocol.builds import Revision
from wsb.protocol.challenges import Entry
from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.seal import Opening
from wsb.protocol.units import Track


class BundledTrial(Record):
    worker: str = Field(description="The key of a serving.")
    trial: int
    predictions: str
    scores: str
    traces: str | None = None


class BundledUnit(Record):
    unit: str
    build: str
    freeze: str | None = Field(description="Null if the Builder failed.")
    ledger: str
    trials: tuple[BundledTrial, ...]
    questions: Opening | None = None
    gold: Opening | None = None
    superseded: bool = Field(
        default=False,
        exclude_if=lambda superseded: not superseded,
        description="The signer's store had other questions or gold for the unit when this was exported.",
    )
    files_changed: bool = Field(
        default=False,
        exclude_if=lambda changed: not changed,
        description="Whether the unit had other files when this was exported.",
    )


class Claim(Record):
    """What must be equal for two results to be ranked together."""

    worker: str = Field(description="The key of a serving.")
    track: Track
    fingerprint: Sha256
    question_set: Sha256
    scorer: str


class Signed(Stored):
    """What every kind of bundle says of its origin."""

    wsb: str = Field(description="The version that wrote it.")
    signer: str = Field(description="The Ed25519 public key, as PEM.")


class Bundle(Signed):
    revision: Revision
    servings: tuple[Serving, ...]
    claims: tuple[Claim, ...]
    units: tuple[BundledUnit, ...]
    entry: Entry | None = Field(
        default=None, exclude_if=lambda entry: entry is None, description="Set if it is part of a challenge."
    )


class Subject(Record):
    name: str
    digest: dict[Literal["dirHash"], Sha256]


class InTotoStatement(Record):
    """The fields are named as in-toto names them."""

    model_config = ConfigDict(serialize_by_alias=True)

    type: Literal["https://in-toto.io/Statement/v1"] = Field(
        default="https://in-toto.io/Statement/v1", alias="_type"
    )
    subject: tuple[Subject, ...]


class Statement(InTotoStatement):
    """The results of a Builder's run."""

    predicateType: Literal["urn:worksurface-build:result:v1"] = "urn:worksurface-build:result:v1"
    predicate: Bundle
