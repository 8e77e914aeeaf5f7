"""List the store's units. It reads plain JSON, as loading pydantic would double the time of `wsb units`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from wsb.protocol.errors import IntegrityError
from wsb.store.paths import Store
from wsb.util.output import ListOutput
from wsb.util.text import aligned, size_text, some_of


@dataclass(frozen=True)
class UnitSummary:
    format: int
    id: str
    version: str
    track: str
    role: str
    files: int
    bytes: int
    questions: int
    revision: str | None = field(default=None, kw_only=True)
    tasks_revision: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class ImportedUnit(UnitSummary):
    warnings: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Units(ListOutput[UnitSummary]):
    units: Sequence[UnitSummary]

    def lines(self) -> list[str]:
        if not self.units:
            return ["No units yet. Try `wsb run demo`, or `wsb import folder DIR --name UNIT`."]
        rows = ([u.id, u.track, u.files, size_text(u.bytes), u.questions, u.role] for u in self.units)
        return [
            *aligned(["unit", "track", "files", "size", "questions", "role"], rows),
            *self.revision_lines(),
        ]

    def revision_lines(self) -> list[str]:
        """Give the Hub's commits, as the flags that import them again."""
        units_by_flags: dict[str, list[str]] = {}
        for unit in self.units:
            commits = {"--revision": unit.revision, "--tasks-revision": unit.tasks_revision}
            if flags := " ".join(f"{flag} {commit}" for flag, commit in commits.items() if commit):
                units_by_flags.setdefault(flags, []).append(unit.id)
        return [f"From the Hub ({some_of(units, 3)}): {flags}" for flags, units in units_by_flags.items()]


def list_units(store: Store) -> Units:
    return Units([UnitSummary(**read_summary(store, unit)) for unit in store.unit_ids()])


def read_summary(store: Store, unit: str) -> dict[str, Any]:
    path = store.current_unit(unit)
    try:
        return vars(UnitSummary(**json.loads(path.read_bytes())))
    except (ValueError, TypeError):
        raise IntegrityError(f"The record {path} is damaged. Import the unit again.") from None
