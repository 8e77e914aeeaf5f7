"""Research: a model explores a workspace with no question, and its insights meet a sealed checklist."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue

from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.replies import AnyReplies, Replies
from wsb.protocol.units import Unit
from wsb.protocol.usage import Usage

NO_ENTITY = ""  # the whole of a unit

InsightKind = Literal["rounds", "summary"]
INSIGHT_KINDS: tuple[InsightKind, ...] = ("rounds", "summary")
Verdict = Literal["correct", "contradicted", "insufficient"]
Stop = Literal["itself", "round_limit", "token_limit", "stalled", "overflow"]


class Explorer(Record):
    """A model, and the limits within which it explores."""

    model: str
    model_options: dict[str, JsonValue] = Field(
        default={}, exclude_if=lambda options: not options, description="What goes into each request to it."
    )
    rounds: int = 100
    context_tokens: int = Field(default=32_000, description="Beyond this, the oldest results are dropped.")
    reply_tokens: int = 4096
    tool_calls: Literal["native", "json"] = "native"


class Insight(Record):
    """What one result showed, with that result."""

    round: int
    text: str
    tool: str
    query: str
    result: str
    files: tuple[str, ...] = Field(description="The raw files behind the result.")
    unsupported: tuple[str, ...] = Field(description="Its figures that its round does not bear out.")

    @property
    def flagged_text(self) -> str:
        return _flagged(self.text, self.unsupported)


class Claim(Record):
    """One sentence of a summary, with the white space before it."""

    text: str
    insights: tuple[int, ...] = Field(description="The insights whose evidence is behind it, counted from 0.")
    unsupported: tuple[str, ...]

    @property
    def flagged_text(self) -> str:
        return _flagged(self.text, self.unsupported)


class Coverage(Record):
    """How much of the tables was named in calls that worked."""

    tables: int
    tables_touched: int
    columns: int
    columns_touched: int


class Findings(Stored):
    """`insights.json`: all that one exploration found, and what it took."""

    entity: str
    insights: tuple[Insight, ...]
    summary: str
    summary_unsupported: tuple[str, ...]
    claims: tuple[Claim, ...] = Field(default=(), description="The summary, sentence by sentence.")
    stop: Stop
    tokens_by_round: tuple[int, ...] = Field(description="Spent by the end of each round.")
    failed_calls: int
    coverage: Coverage
    usage: Usage
    models: tuple[str, ...] = Field(description="The models that answered, as the server named them.")

    @property
    def rounds(self) -> int:
        return len(self.tokens_by_round)

    @property
    def has_output(self) -> bool:
        return bool(self.insights or self.summary)

    @property
    def summary_claims(self) -> tuple[Claim, ...]:
        """Findings that were frozen without claims have their summary as one."""
        whole = Claim(text=self.summary, insights=(), unsupported=self.summary_unsupported)
        return self.claims or ((whole,) if self.summary else ())

    @property
    def flagged_summary(self) -> str:
        return _flagged(self.summary, self.summary_unsupported)


class Exploration(Stored):
    """How one entity's findings were made, and their freeze."""

    entity: str
    explorer: Explorer
    tables: str = Field(description="The id of the build that was explored.")
    gaps: tuple[str, ...] = Field(description="Raw files that the tables do not hold in full, and why.")
    digest: Sha256
    sandbox: str | None = Field(description="Where the model's Python ran; null if no sandbox worked.")
    isolated: bool
    post_release: bool = Field(description="Made after the entity's checklist was first released.")
    replies: AnyReplies = Replies()


class NamedJudge(Record):
    model: str
    key: str = Field(
        description="A hash of the model, its endpoint and its prompts. It names the marks file."
    )


class Study(Stored):
    """One explorer on one version of a unit, with every entity that it was asked to explore."""

    run: str
    unit: str
    unit_version: str
    key: str
    explorer: Explorer
    entities: tuple[str, ...]
    judge: NamedJudge | None = Field(default=None, description="The last one that was named.")
    at: str


class Mark(Record):
    """A judge's verdict on one checklist item, from one kind of insight."""

    item: str
    kind: InsightKind
    verdict: Verdict
    reason: str = ""
    insights: tuple[int, ...] = Field(default=(), description="The insights that decided it, counted from 0.")


class Marks(Stored):
    """One judge's verdicts on one entity."""

    insights: Sha256 = Field(description="The digest of the freeze that was judged.")
    marks: tuple[Mark, ...]
    usage: Usage
    replies: AnyReplies = Replies()


@dataclass(frozen=True)
class Item:
    """One line of a checklist, once it is released."""

    id: str
    question: str
    answer: str


@dataclass(frozen=True)
class Explored:
    """One entity's frozen findings. `items` are given only where they were asked for, and are marked."""

    record: Exploration
    findings: Findings
    path: Path
    marks: Marks | None = None
    items: tuple[Item, ...] = ()


@dataclass(frozen=True)
class StudyResult:
    study: Study
    unit: Unit
    explored: tuple[Explored, ...]
    problems: tuple[str, ...] = ()  # why it is incomplete

    @property
    def complete(self) -> bool:
        return not self.problems


def entities_of(unit: Unit) -> tuple[str, ...]:
    """List the entities that were imported with a checklist. Other units have none."""
    listed = unit.facts.get("entities")
    return tuple(map(str, listed)) if isinstance(listed, list) else ()


def item_id(entity: str, number: int) -> str:
    return f"{entity}/{number}"


def entity_of(item: str) -> str:
    return item.rpartition("/")[0]


def _flagged(text: str, unsupported: tuple[str, ...]) -> str:
    return f"{text} (Not in the evidence: {'; '.join(unsupported)}.)" if unsupported else text
