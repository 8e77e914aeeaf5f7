"""What is sealed at import: the questions, and apart from them, the gold."""

from pydantic import Field, JsonValue

from wsb.protocol.record import Record

ABSTAIN = "INSUFFICIENT_EVIDENCE"


class Question(Record):
    """All that a Worker is told."""

    id: str
    text: str
    workspace: str = Field(description="The id of its source workspace.")


class Gold(Record):
    """All that scoring needs for the question of the same id."""

    id: str
    answer: JsonValue
    answer_type: str = "string"
    files: tuple[str, ...] = Field(default=(), description="Raw files that are evidence, each once.")
    unmapped: tuple[str, ...] = Field(default=(), description="Evidence that names no raw file.")
    budget_tokens: int | None = None
    task_type: str = ""
    anchors: tuple[str, ...] = ()
    generated: bool = False
    validator: str | None = Field(default=None, description="Python source that decides the answer.")
    details: dict[str, JsonValue] = Field(default={}, description="Source fields kept for audits.")
