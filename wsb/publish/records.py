"""A published result: an in-toto statement. Records are kept as the exact text that the ledger hashed."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, FiniteFloat, PositiveInt

from wsb.protocol.answers import Serving
from wsb.protocol.builds import BuildBudget, Revision
from wsb.protocol.challenges import Entry
from wsb.protocol.origins import Origin
from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.seal import Opening
from wsb.protocol.units import Track
from wsb.scoring.summary import Summary

AnyEntry = Annotated[
    Entry | None,
    Field(exclude_if=lambda entry: entry is None, description="Set if it is part of a challenge."),
]


class Release(Record):
    """Where a unit of the benchmark came from. A part that came from a local copy has no commit."""

    revision: str | None = Field(description="The Hub's commit of the workspaces.")
    tasks_revision: str | None = Field(description="The Hub's commit of the questions.")
    lock: Literal["matched", "ignored", "unchecked"] = Field(description="Of the release's file hashes.")

    @classmethod
    def of(cls, origin: Origin) -> Self:
        lock = origin.lock
        differs = lock.changed or lock.missing
        return cls(
            revision=origin.revision,
            tasks_revision=origin.tasks_revision,
            lock="ignored" if differs else "unchecked" if lock.unchecked else "matched",
        )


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
    release: Release | None = Field(default=None, exclude_if=lambda release: release is None)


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
    entry: AnyEntry = None


class PairedMarks(Record):
    """The ranked figure, part by part. The parts have no names, and their order follows from a secret."""

    by: Literal["question", "workspace"] = Field(description="Workspaces that share a file are one part.")
    totals: tuple[FiniteFloat, ...] = Field(description="The sum of each part's marks, to two decimals.")
    sizes: tuple[PositiveInt, ...] = Field(description="The questions in each part.")


class Standing(Record):
    """All that a leaderboard needs of one result."""

    summary: Summary
    budget: BuildBudget
    sealed_set: Sha256 = Field(description="Names its files, questions and gold under one seal key.")
    paired: PairedMarks | None = Field(description="Null if it has no figure to rank by.")
    releases: tuple[Release, ...] = ()


class ScoresBundle(Signed):
    standings: tuple[Standing, ...]
    entry: AnyEntry = None


class Subject(Record):
    name: str
    digest: dict[Literal["dirHash", "sha256"], Sha256]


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


class ScoresStatement(InTotoStatement):
    """The figures of a Builder's run, without the records behind them."""

    predicateType: Literal["urn:worksurface-build:scores:v1"] = "urn:worksurface-build:scores:v1"
    predicate: ScoresBundle
