"""Builders, what they are told, and what they left behind."""

from typing import Literal

from pydantic import Field, JsonValue

from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.replies import AnyReplies, Replies
from wsb.protocol.units import Episode, HashedFile, Track, Workspace
from wsb.protocol.usage import Usage

BuildStatus = Literal["frozen", "failed", "timeout", "over_budget"]
Limit = Literal["time", "memory", "processes", "bytes", "files", "log", "tokens"]


class BuildBudget(Record):
    """Limits that are enforced while a Builder runs."""

    seconds: float = 1800
    memory: int = Field(default=8 * 10**9, description="Bytes.")
    bytes: int = Field(default=10 * 10**9, description="The size of all files in /out.")
    tokens: int = 1_000_000
    files: int = 100_000
    processes: int = Field(default=512, description="Processes and threads.")
    log_bytes: int = 200 * 10**6


class UnitSpec(Stored):
    """`/spec/unit.json`: all that a Builder is told."""

    id: str
    track: Track
    role: str
    budget: BuildBudget
    files: tuple[HashedFile, ...]
    workspaces: tuple[Workspace, ...]
    calibration: tuple[Episode, ...] = ()
    options: dict[str, str] = Field(default={}, description="From --builder-option.")
    model: str | None = Field(default=None, description="The chat model behind OPENAI_BASE_URL.")


class BuilderSpec(Record):
    """One Builder, pinned: equal specs are expected to build equal surfaces."""

    name: str
    kind: Literal["builtin", "plugin", "function", "image"]
    reference: str = Field(description="The Builder, as the user named it.")
    pin: str = Field(description="The digest of its code, or its image id.")
    options: dict[str, str] = {}
    model: str | None = None
    # These two are not written when empty, so that other Builders' keys and signatures stay as they are.
    model_options: dict[str, JsonValue] = Field(
        default={}, exclude_if=lambda options: not options, description="What goes into each request to it."
    )
    requirements: tuple[str, ...] = Field(
        default=(),
        exclude_if=lambda requirements: not requirements,
        description="Each package of its own environment, as name==version. Without any, it has wsb's.",
    )


class Freeze(Stored):
    """What a Builder left behind, fixed before any question is released."""

    digest: Sha256
    files: tuple[HashedFile, ...]


class Origin(Record):
    """The build in which a Builder really ran."""

    build: str
    unit_version: str


class Update(Record):
    """What an incremental build started from."""

    previous: Sha256 = Field(description="The digest of the artifacts that its Builder was shown.")
    cold_seconds: float = Field(description="The time of the cold build that the updates began with.")
    cold_usage: Usage
    earlier_replies: AnyReplies = Field(default=Replies(), description="Of that build, and of updates since.")


class Build(Stored):
    """How one Builder did on one version of one unit."""

    id: str
    unit: str
    unit_version: str
    builder: BuilderSpec
    budget: BuildBudget
    status: BuildStatus
    limit: Limit | None = Field(default=None, description="The limit that ended it.")
    reason: str = Field(default="", description="Why it is not frozen.")
    digest: Sha256 | None = None
    sandbox: str
    engine: str | None = Field(
        default=None,
        exclude_if=lambda engine: engine is None,
        description="The container engine of the `docker` sandbox, with its version.",
    )
    isolated: bool
    post_release: bool = Field(
        description="Its cold build was made after the unit's questions were first released."
    )
    seconds: float
    bytes: int = 0
    usage: Usage = Usage()
    replies: AnyReplies = Replies()
    update: Update | None = Field(
        default=None, exclude_if=lambda update: update is None, description="Set if it is incremental."
    )
    carried: Origin | None = Field(
        default=None,
        exclude_if=lambda origin: origin is None,
        description="Set if it holds the freeze of a build that was made before the questions changed.",
    )

    @property
    def origin(self) -> Origin:
        return self.carried or Origin(build=self.id, unit_version=self.unit_version)

    @property
    def cold_seconds(self) -> float:
        return self.update.cold_seconds if self.update else self.seconds

    @property
    def cold_usage(self) -> Usage:
        return self.update.cold_usage if self.update else self.usage

    @property
    def all_replies(self) -> Replies:
        """With those of the builds that it is an update of."""
        return Replies.total([self.replies, self.update.earlier_replies]) if self.update else self.replies


class Revision(Stored):
    """One state of a run: a Builder, its budget, and the id of its build for each unit."""

    run: str
    number: int
    builder: BuilderSpec
    budget: BuildBudget
    builds: dict[str, str]
