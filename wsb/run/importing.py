"""Step 1, import: copy a unit's files into the store, and seal its questions."""

import re
from collections.abc import Sequence

from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.run.listing import ImportedUnit, Units, read_summary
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


def fetch_units(store: Store, patterns: Sequence[str]) -> list[Unit]:
    """Load the units named. The demo, and any `task_<id>` of the benchmark, is imported first."""
    known = store.unit_ids()
    if any(name == "demo" or (name.startswith("demo_") and name not in known) for name in patterns):
        from wsb.datasets.demo.units import demo_drafts

        import_drafts(store, demo_drafts())
    if missing := {name for name in patterns if re.fullmatch(r"task_\d+", name) and name not in known}:
        from wsb.datasets.worksurface import worksurface_drafts

        log.info("Fetching %s from the Hub", ", ".join(sorted(missing)))
        import_drafts(store, worksurface_drafts(None, None, only=missing))
    return select_units(store, patterns)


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
