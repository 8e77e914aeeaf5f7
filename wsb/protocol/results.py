"""Scores, and all that is known about a run under one Worker."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from wsb.protocol.answers import Prediction, RetrievalSpec, WorkerSpec
from wsb.protocol.builds import Build, BuilderSpec
from wsb.protocol.digests import canonical, sha256
from wsb.protocol.outside import WORKER_NOT_ISOLATED
from wsb.protocol.questions import Gold, Question
from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.replies import AnyReplies, Replies
from wsb.protocol.retrieval import RETRIEVAL_METRICS, RetrievalMarks
from wsb.protocol.servers import SERVER_NOT_ISOLATED, server_terms
from wsb.protocol.units import Track, Unit
from wsb.protocol.usage import TokenSplit, Usage

Cause = Literal[
    "no_surface",
    "unread",
    "not_retrieved",
    "wrong_answer",
    "wrong_form",
    "out_of_steps",
    "unjudged",
    "worker_failed",
]


class StageUse(Record):
    """What one stage of a workflow used for one answer."""

    usage: Usage
    models: tuple[str, ...] = Field(description="As the server named them.")
    replayed: int


class Score(Record):
    """One prediction's marks. It holds no question or gold text, so it can be published."""

    question: str
    trial: int = 1
    workspace: str
    task_type: str = ""
    answer: float
    evidence: float | None = Field(description="Null when no evidence maps to a raw file.")
    recall: float | None
    efficiency: float
    utility: float
    usage: Usage
    seconds: float
    fallback: bool
    cause: Cause | None = Field(default=None, description="Why the answer missed.")
    flags: tuple[str, ...] = Field(default=(), description="Such as `generated` or `unjudged`.")
    anchors_met: tuple[bool, ...] | None = Field(default=None, description="A judge's verdicts.")
    token_split: TokenSplit | None = None
    budgeted: bool | None = Field(
        default=None, description="Whether the question had a token budget. Null in older scores."
    )
    retrieval: RetrievalMarks | None = Field(
        default=None, exclude_if=lambda marks: marks is None, description="For the retrieval Worker only."
    )
    support: float | None = Field(
        default=None,
        exclude_if=lambda share: share is None,
        description="The share of the text shown for its cited files that they support. Null if unchecked.",
    )
    failure: str = Field(
        default="",
        exclude_if=lambda text: not text,
        description="Why there was no surface, or why an outside Worker failed.",
    )
    stages: dict[str, StageUse] = Field(
        default={},
        exclude_if=lambda stages: not stages,
        description="A staged Worker's usage, by stage. What the tools used is under the empty name.",
    )

    @property
    def origin(self) -> Literal["own", "generated"]:
        """Whether its question was imported, or made by `wsb questions`."""
        return "generated" if "generated" in self.flags else "own"

    def mark(self, metric: str) -> float | None:
        """Give a mark by its name, or None if this score has no such mark."""
        is_its_kind = (metric in RETRIEVAL_METRICS) == (self.retrieval is not None)
        mark: float | None = getattr(self.retrieval or self, metric) if is_its_kind else None
        return mark


class Scorecard(Stored):
    """One trial of one unit, scored."""

    trial: int
    predictions: Sha256 = Field(description="A hash of the predictions file that was scored.")
    question_set: Sha256 = Field(description="A hash of the raw workspace, questions and gold; unsalted.")
    scorer: str = Field(description="The version of the rules, and the judge if there was one.")
    scores: tuple[Score, ...]
    models: tuple[str, ...] = Field(default=(), description="The Worker's, as the server reported them.")
    judge_usage: Usage = Usage()
    replies: AnyReplies = Replies()
    judge_replies: AnyReplies = Replies()


class UnreadFile(Record):
    """A raw file that the Builder says it could not read."""

    unit: str
    file: str
    reason: str = Field(description="In the Builder's words. The built-in ones give the remedy too.")


class BuilderWork(Record):
    """What a Builder says it did on one unit, and what the host saw that cost."""

    unit: str
    lines: tuple[str, ...] = Field(description="In the Builder's words.")
    seconds: float
    usage: Usage


@dataclass(frozen=True)
class UnitResult:
    """Questions and predictions are filled only for reports that show them; gold, once there are scores."""

    unit: Unit
    build: Build
    scorecards: tuple[Scorecard, ...]
    questions: tuple[Question, ...] = ()
    gold: tuple[Gold, ...] = ()
    predictions: tuple[Prediction, ...] = ()
    superseded: bool = False  # the unit now has other questions or gold
    files_changed: bool = False  # it now has other files
    unread: tuple[UnreadFile, ...] = ()
    work: BuilderWork | None = None
    attempts: int = 1  # how often this Worker was put to the build

    @property
    def scores(self) -> list[Score]:
        return [score for card in self.scorecards for score in card.scores]


@dataclass(frozen=True)
class Result:
    """One run under one Worker, on one track."""

    run: str
    revision: int
    builder: BuilderSpec
    worker: WorkerSpec
    track: Track
    trials: int
    units: tuple[UnitResult, ...]
    problems: tuple[str, ...] = ()  # why it is incomplete
    unbuilt: tuple[Unit, ...] = ()  # asked for, but with no build yet
    unserved_revision: int | None = None  # the run's current revision, if this result stands in for it
    is_earlier: bool = False  # the run has a later revision

    @property
    def is_retrieval(self) -> bool:
        return isinstance(self.worker, RetrievalSpec)

    @property
    def questions(self) -> int:
        return sum(unit.questions for unit in (*(part.unit for part in self.units), *self.unbuilt))

    @property
    def scorecards(self) -> list[Scorecard]:
        return [card for part in self.units for card in part.scorecards]

    @property
    def scores(self) -> list[Score]:
        return [score for part in self.units for score in part.scores]

    @property
    def flags(self) -> set[str]:
        return {flag for score in self.scores for flag in score.flags}

    @property
    def worker_name(self) -> str:
        """The WORKER of RUN:WORKER that selects it."""
        return self.worker.label + server_terms(self.flags)

    @property
    def builder_isolated(self) -> bool:
        return all(part.build.isolated for part in self.units) and SERVER_NOT_ISOLATED not in self.flags

    @property
    def isolated(self) -> bool:
        return self.builder_isolated and WORKER_NOT_ISOLATED not in self.flags

    @property
    def complete(self) -> bool:
        return not self.unbuilt and len(self.scores) == self.questions * self.trials

    @property
    def fingerprint(self) -> str:
        return self.worker.fingerprint(model for card in self.scorecards for model in card.models)

    @property
    def question_set(self) -> str:
        return sha256(canonical(sorted({card.question_set for card in self.scorecards})))

    @property
    def scorer(self) -> str:
        return ", ".join(sorted({card.scorer for card in self.scorecards}))
