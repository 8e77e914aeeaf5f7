"""Say which release of the benchmark was imported, and notice a store that mixes several."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from wsb.protocol.errors import IntegrityError
from wsb.protocol.origins import LockCheck
from wsb.protocol.units import Unit
from wsb.run.listing import Units
from wsb.store.paths import Store
from wsb.store.sources import unit_origin
from wsb.store.units import load_unit
from wsb.util.progress import log
from wsb.util.text import some_of

Commits = tuple[str | None, str | None]  # of the workspaces, and of the questions


@dataclass(frozen=True, repr=False)
class ImportedRelease(Units):
    revision: str | None
    tasks_revision: str | None
    lock: LockCheck

    def lines(self) -> list[str]:
        return [*super().lines(), *self.lock_lines()]

    def lock_lines(self) -> list[str]:
        lock = self.lock
        if lock.unchecked:
            return [f"Raw files were not checked: {lock.unchecked}"]
        files = lock.matched + len(lock.changed) + len(lock.unlisted)
        kinds = {"changed": lock.changed, "missing": lock.missing, "not in the lock": lock.unlisted}
        return [
            f"{lock.matched:,} of {files:,} raw files match the release's wsb_lock.json.",
            *(f"  {kind}: {some_of(names)}" for kind, names in kinds.items() if names),
        ]

    def remarks(self, *, beside_json: bool) -> list[str]:
        return self.lock_lines() if beside_json else []


def units_by_commits(store: Store, units: Iterable[Unit] | None = None) -> dict[Commits, list[str]]:
    """Group the benchmark's units, by default all in the store. The largest group comes first."""
    if units is None:
        units = _readable_units(store)
    groups = defaultdict(list)
    for unit in units:
        if unit.facts.get("source") == "worksurface":
            origin = unit_origin(store, unit)
            groups[(origin.revision, origin.tasks_revision) if origin else (None, None)].append(unit.id)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _readable_units(store: Store) -> Iterator[Unit]:
    for name in store.unit_ids():
        if name.startswith(("task_", "persona_")):
            with suppress(IntegrityError):  # importing is how a damaged unit is mended
                yield load_unit(store, name)


def warn_if_mixed(groups: Mapping[Commits, Sequence[str]]) -> None:
    if len(groups) > 1:
        log.warning(
            "These units may be of different releases. `wsb import worksurface` brings them to one.%s",
            "".join(f"\n  {some_of(units, 5)}: {commits_text(commits)}" for commits, units in groups.items()),
        )


def warn_if_moved(before: Mapping[Commits, Sequence[str]], now: Commits, imported: Sequence[str]) -> None:
    for commits, units in before.items():
        if any(commits) and commits != now and (moved := [unit for unit in units if unit in imported]):
            log.warning("%s had %s, and now %s.", some_of(moved, 5), commits_text(commits), commits_text(now))


def commits_text(commits: Commits) -> str:
    workspaces, questions = (f"at {commit}" if commit else "of no known revision" for commit in commits)
    return f"workspaces {workspaces} and questions {questions}"
