"""Say what the agent did to a workspace, from the surface before and after, and what that cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from wsb.agent_builder.cards import Card, read_cards
from wsb.agent_builder.draft import UNDONE, Draft
from wsb.agents.loop import MAX_WASTED_TURNS, AgentResult
from wsb.protocol.answers import Prediction, Step
from wsb.protocol.usage import estimate_tokens
from wsb.surface.formatting import counted
from wsb.surface.table_sources import TracedTable
from wsb.util.text import some_of

ENDINGS = {
    "finished": "finished",
    "out_of_steps": "used up its turns or tokens",
    "out_of_time": "ran out of time",
    "overflow": "filled its model's context window",
    "no_answer": "stopped calling tools",
}


def ending_of(result: AgentResult) -> str:
    """Name the cause. A last turn is forced by a limit, or by several turns with no call."""
    if not result.forced or result.ending == "overflow":
        return result.ending
    before_last = [step.tool for step in result.steps[-1 - MAX_WASTED_TURNS : -1]]
    return "no_answer" if before_last == [None] * MAX_WASTED_TURNS else "out_of_steps"


@dataclass(frozen=True)
class Inventory:
    tables: Mapping[str, TracedTable]
    cards: frozenset[Card]
    notes: str

    @classmethod
    def of(cls, draft: Draft, folder: str) -> Self:
        tables = {table.name: table for table in draft.surface.sql_tables if not table.is_grid}
        return cls(tables, frozenset(read_cards(draft.out)), draft.surface.within(folder).notes)


@dataclass(frozen=True)
class Account:
    folder: str
    ending: str
    summary: str
    steps: Sequence[Step]
    tried: Sequence[Prediction]
    tokens: int
    before: Inventory
    after: Inventory

    def lines(self) -> list[str]:
        lines = [self._effort(), self._changes(), self.summary and f"In its words: {self.summary}"]
        return [f"{self.folder}: {line}" if self.folder else line for line in lines if line]

    def _effort(self) -> str:
        turns = sum(step.usage.calls for step in self.steps)
        line = f"The agent {ENDINGS[self.ending]} after {counted(turns, 'turn')} and {self.tokens:,} tokens"
        if self.tried:
            tokens = sum(each.usage.tokens for each in self.tried)
            line += f", of which {tokens:,} went on trying {counted(len(self.tried), 'question')} of its own"
        undone = sum(step.error and UNDONE in step.result for step in self.steps)
        return f"{line}." + f" Checks undid {counted(undone, 'change')}." * bool(undone)

    def _changes(self) -> str:
        return " ".join(self._each_change()) or "It changed no table, card or map."

    def _each_change(self) -> Iterator[str]:
        before, after = self.before, self.after
        # A table may get other values, and keep its columns and its number of rows.
        stored = {str(step.args["name"]) for step in self.steps if step.tool == "table" and not step.error}
        kept = [name for name in after.tables if name in before.tables]
        tables = {
            "made": [name for name in after.tables if name not in before.tables],
            "mended": [name for name in kept if name in stored or before.tables[name] != after.tables[name]],
            "dropped": [name for name in before.tables if name not in after.tables],
        }
        yield from (f"Tables {verb}: {some_of(names, 5)}." for verb, names in tables.items() if names)
        if before.cards != after.cards:
            written, removed = len(after.cards - before.cards), len(before.cards - after.cards)
            yield f"Cards: {written:,} written, {removed:,} removed."
        if before.notes != after.notes:
            yield f"Map: from {estimate_tokens(before.notes)} to {estimate_tokens(after.notes)} tokens."
