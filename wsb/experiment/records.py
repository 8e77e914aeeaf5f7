"""The record of an experiment. It holds no question or gold text, so it can be published."""

from typing import Literal

from pydantic import Field

from wsb.protocol.record import Record, Stored
from wsb.protocol.replies import AnyReplies, Replies
from wsb.protocol.results import Cause
from wsb.protocol.usage import Usage

Fate = Literal["kept", "discarded", "stopped", "refused"]
# What a trace shows of a miss, beside its cause.
TraceSign = Literal["gave_up", "last_turn", "no_lookup", "tool_error", "passed_review", "failed_review"]
FailureClass = Cause | TraceSign


class PairedTest(Record):
    """The 95% interval of a gain, and how often chance would give as large a one."""

    samples: int = Field(description="The questions, or groups of workspaces, taken as independent.")
    low: float | None
    high: float | None
    p_value: float | None
    verdict: Literal["better", "worse", "unclear", "too_few"]


class Gain(Record):
    """Two workflows' answer marks on the same questions."""

    before: float
    after: float
    won: tuple[str, ...] = Field(description="Questions, as workspace/id.")
    lost: tuple[str, ...]
    by_question: PairedTest
    by_workspace: PairedTest
    new_builds: bool = Field(description="If the change needed new builds, `by_workspace` decides.")

    @property
    def deciding(self) -> PairedTest:
        return self.by_workspace if self.new_builds else self.by_question


class FullRun(Record):
    """One workflow on every question of the loop, in every trial."""

    score: float
    missed: int = Field(description="Questions that were not right in every trial.")
    failures: dict[str, int] = Field(description="Missed answers by failure class. One may be in several.")
    usage: Usage = Field(description="What the answers used.")
    replies: AnyReplies = Replies()
    stage_replies: dict[str, Replies] = Field(
        default={},
        exclude_if=lambda replies: not replies,
        description="By the name of each model that a stage names. They are not in `replies`.",
    )


class Attempt(Record):
    """One hypothesis, and what became of it."""

    name: str
    key: str = Field(description="A hash of the change as it was given.")
    proposed: bool = Field(description="Whether the model proposed it.")
    why: str
    fate: Fate
    reason: str
    diff: str = Field(default="", description="Against what was kept until then, with any gold masked.")
    usage: Usage = Field(default=Usage(), description="What its answers and any new builds used.")
    run: FullRun | None = None
    gain: Gain | None = None
    workflow: str | None = Field(default=None, description="The whole file, if the change was kept.")


class Experiment(Stored):
    """A baseline workflow, and every hypothesis that was tried on it, in order."""

    id: str
    name: str
    model: str
    measure: Literal["answer", "pass_at_1"]
    trials: int
    units: tuple[str, ...] = Field(description="The units that the loop works on.")
    questions: int
    held_out_units: tuple[str, ...]
    groups: int = Field(description="Sets of units that share no file, held out or not.")
    released_before: tuple[str, ...] = Field(description="Held-out units that earlier work had asked about.")
    gold_in_baseline: int = Field(description="Questions whose answer the baseline's text contains.")
    workflow: str = Field(description="The baseline's file.")
    baseline: FullRun | None = None
    attempts: tuple[Attempt, ...] = ()
    held_out: Gain | None = Field(default=None, description="The final workflow against the baseline.")
    looks: int = Field(default=0, description="How many final workflows were scored on the held-out units.")
    complete: bool = False
    waiting: tuple[str, ...] = Field(default=(), description="Hypotheses that have no fate yet.")
    problem: str = Field(default="", description="Why it is not complete.")

    @property
    def kept(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.fate == "kept"]

    @property
    def lineage(self) -> list[str]:
        """The baseline's file, then the file after each change that was kept."""
        return [self.workflow, *(attempt.workflow for attempt in self.attempts if attempt.workflow)]
