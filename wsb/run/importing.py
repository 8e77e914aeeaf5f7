"""Step 1, import: copy a unit's files into the store, and seal its questions."""

import re
from collections.abc import Collection, Sequence

from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.origins import LockCheck
from wsb.protocol.units import Unit
from wsb.run.listing import ImportedUnit, Units, read_summary
from wsb.run.release import ImportedRelease, units_by_commits, warn_if_mixed, warn_if_moved
from wsb.store.paths import Store
from wsb.store.selection import select_units
from wsb.store.units import add_unit
from wsb.util.progress import log, progress


def import_drafts(store: Store, drafts: Sequence[UnitDraft]) -> Units:
    """Store each draft, which a function in `wsb.datasets` has made from a source's own files."""
    imported = []
    with progress("Importing", len(drafts)) as advance:
        for draft in drafts:
            add_unit(store, draft)
            imported.append(ImportedUnit(**read_summary(store, draft.id), warnings=tuple(draft.warnings)))
            for warning in draft.warnings:
                log.warning("%s: %s", draft.id, warning)
            advance()
    return Units(imported)


def import_release(store: Store, drafts: Sequence[UnitDraft]) -> ImportedRelease:
    """Store the benchmark's drafts, and warn if the store had, or still has, another revision."""
    origins = [draft.origin for draft in drafts if draft.origin and draft.track == "task"]
    commits = origins[0].revision, origins[0].tasks_revision
    before = units_by_commits(store)
    imported = import_drafts(store, drafts)
    warn_if_moved(before, commits, [draft.id for draft in drafts])
    warn_if_mixed(units_by_commits(store))
    return ImportedRelease(imported.units, *commits, LockCheck.total([origin.lock for origin in origins]))


def fetch_units(store: Store, patterns: Sequence[str]) -> list[Unit]:
    """Load the units named. The demo, and any `task_<id>` of the benchmark, is imported first."""
    known = store.unit_ids()
    if any(name == "demo" or (name.startswith("demo_") and name not in known) for name in patterns):
        from wsb.datasets.demo.units import demo_drafts

        import_drafts(store, demo_drafts())
    if missing := {name for name in patterns if re.fullmatch(r"task_\d+", name) and name not in known}:
        _fetch_tasks(store, missing)
        return select_units(store, patterns)
    units = select_units(store, patterns)
    warn_if_mixed(units_by_commits(store, units))
    return units


def _fetch_tasks(store: Store, tasks: Collection[str]) -> None:
    """Fetch them at the commits that the store's other units have, however far the Hub has moved since."""
    from wsb.datasets.worksurface import worksurface_drafts

    revision, tasks_revision = next(filter(any, units_by_commits(store)), (None, None))
    pinned = ", at the revision of the store's other units" if revision or tasks_revision else ""
    log.info("Fetching %s from the Hub%s", ", ".join(sorted(tasks)), pinned)
    drafts = worksurface_drafts(None, None, only=tasks, revision=revision, tasks_revision=tasks_revision)
    imported = import_release(store, drafts)
    for line in [*imported.revision_lines(), *imported.lock_lines()]:
        log.info("%s", line)


def with_questions(units: Sequence[Unit]) -> list[Unit]:
    """Keep the units that a Worker can be asked about, and name the others."""
    askable = [unit for unit in units if unit.can_be_served]
    if not askable:
        name = units[0].id
        if units[0].track == "ddr":
            raise InputError(f"{name} has a checklist and no questions. Use `wsb research {name}`.")
        raise InputError(
            f"{name} has no questions. Import it with --questions, or run `wsb questions {name}`."
        )
    if skipped := [unit.id for unit in units if not unit.can_be_served]:
        log.warning("Left out, having no questions: %s", ", ".join(skipped))
    return askable
