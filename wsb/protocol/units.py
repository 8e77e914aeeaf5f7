"""Units: a raw workspace, and what may be known about it before its questions are released."""

from typing import Literal

from pydantic import Field, JsonValue

from wsb.protocol.record import Record, Sha256, Stored

Track = Literal["task", "persona", "demo", "dab", "ddr"]


class HashedFile(Record):
    """A raw file or an artifact. The path is relative, with `/` between its parts."""

    path: str
    sha256: Sha256
    size: int


class Workspace(Record):
    """A source workspace. A persona unit holds several, each in its own folder; other units hold one."""

    id: str
    persona: str = ""
    folder: str = ""


class Episode(Record):
    """A published example question, on the persona track only. It is never scored."""

    workspace: str
    question: str
    answer: JsonValue
    files: tuple[str, ...] = ()


class Commitment(Record):
    """Salted SHA-256 of the sealed questions and of the sealed gold."""

    questions: Sha256
    gold: Sha256


class Unit(Stored):
    """The public record of one import. Importing something different gives a new version."""

    id: str
    version: str
    track: Track
    role: str
    files: tuple[HashedFile, ...]
    digest: Sha256 = Field(description="The raw workspace's directory hash.")
    workspaces: tuple[Workspace, ...]
    questions: int
    commitment: Commitment
    calibration: tuple[Episode, ...] = ()
    facts: dict[str, JsonValue] = Field(default={}, description="Public facts from the importer.")

    @property
    def can_be_served(self) -> bool:
        """Whether it has questions for a Worker. What a research unit seals is a checklist for a judge."""
        return self.questions > 0 and self.track != "ddr"

    def workspace(self, workspace_id: str) -> Workspace:
        return next(workspace for workspace in self.workspaces if workspace.id == workspace_id)
