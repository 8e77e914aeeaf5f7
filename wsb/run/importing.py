"""Step 1, import: copy a unit's files into the store, and seal its questions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.run.listing import ImportedUnit, Units, read_summary
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.selection import select_units
from wsb.store.units import add_unit, load_unit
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


def import_folder(store: Store, folder: Path, name: str, questions: Path | None, role: str) -> Units:
    """Import a user's folder. With no file of questions, a unit of that name keeps those that it has."""
    from wsb.datasets.folder import folder_draft

    draft = folder_draft(folder, name, questions=questions, role=role, exclude=store.secret_paths)
    return import_drafts(store, [draft if questions else _with_earlier_questions(store, draft)])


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


def _with_earlier_questions(store: Store, draft: UnitDraft) -> UnitDraft:
    """Give a draft the questions that its unit has. Evidence in a file that is gone maps to nothing."""
    from wsb.datasets.folder import still_withheld

    if draft.id not in store.unit_ids():
        return draft
    earlier = load_unit(store, draft.id)
    if not earlier.questions or [w.id for w in earlier.workspaces] != [w.id for w in draft.workspaces]:
        return draft
    draft = still_withheld(draft, earlier)
    gold = [
        item.but(
            files=tuple(file for file in item.files if file in draft.files),
            unmapped=(*item.unmapped, *(file for file in item.files if file not in draft.files)),
        )
        for item in open_gold(store, earlier)
    ]
    log.info("Keeping the %d questions of %s; `wsb audit` checks them against the files", len(gold), draft.id)
    return replace(draft, questions=open_questions(store, earlier), gold=gold, facts=earlier.facts)
