"""What is sealed at import: the questions, and apart from them, the gold."""

from typing import Literal

from pydantic import Field, JsonValue

from wsb.protocol.record import Record

ABSTAIN = "INSUFFICIENT_EVIDENCE"

# What a question takes digits for. A name, such as a code or a year, is exact. Empty if it does not say.
Asked = Literal["amount", "name", ""]


class Question(Record):
    """All that a Worker is told."""

    id: str
    text: str
    workspace: str = Field(description="The id of its source workspace.")


class Inferred(Record):
    """Gold with no stated type, and what its question says of it. A score must follow from the gold alone."""

    written: tuple[str, ...] = Field(description="The answer or each item of a list, with units and zeros.")
    asked: Asked = ""
    unit: str = Field(default="", description="The scale and unit that the question sets.")
    is_prose: bool = Field(
        default=False,
        exclude_if=lambda is_prose: not is_prose,
        description="It is short, but no name or value. An answer in other words goes to a judge.",
    )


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
    inferred: Inferred | None = Field(
        default=None,
        exclude_if=lambda inferred: inferred is None,
        description="Set if the type was inferred. Otherwise the benchmark's rules apply.",
    )
