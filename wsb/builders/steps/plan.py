"""Which steps a Builder takes, and why."""

from typing import Self

from pydantic import Field, model_validator

from wsb.protocol.record import Record

PLAN_NAME = "plan.json"


class Choice(Record):
    why: str = Field(min_length=1, max_length=200)
    build: bool


class Plan(Record):
    """Full-text search is always built. Each other step is a choice."""

    structure: Choice = Field(description="Chunks follow pages and sections, and carry file and heading.")
    vectors: Choice = Field(description="Search by meaning as well as by words.")
    tables: Choice = Field(description="Every table becomes a typed SQL table.")
    cards: Choice = Field(description="Search finds a table by its columns and values. Needs tables.")
    unions: Choice = Field(description="One SQL view over tables with the same columns. Needs tables.")
    joins: Choice = Field(description="Join keys are found by their shared values. Needs tables.")
    graph: Choice = Field(description="A graph ties documents to the files and tables that they mention.")
    map: Choice = Field(description="A short map of the workspace, paid for in tokens on every turn.")

    @model_validator(mode="after")
    def _tables_come_first(self) -> Self:
        dependent = [step for step in ("cards", "unions", "joins") if getattr(self, step).build]
        if dependent and not self.tables.build:
            raise ValueError(f"{' and '.join(dependent)} cannot be built without tables")
        return self

    @classmethod
    def always(cls, *steps: str) -> Self:
        """Make a plan with exactly these steps, for a Builder that does not look at the workspace."""
        why = "The same for every workspace."
        return cls(**{step: Choice(why=why, build=step in steps) for step in cls.model_fields})
