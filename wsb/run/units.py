"""Import units, and find the ones that a user names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import add_unit, load_unit
from wsb.util.progress import log, progress


def import_drafts(store: Store, drafts: Sequence[UnitDraft]) -> list[Unit]:
    units = []
    with progress("Importing", len(drafts)) as advance:
        for draft in drafts:
            units.append(add_unit(store, draft))
            for warning in draft.warnings:
                log.warning("%s: %s", draft.id, warning)
            advance()
    return units


def with_earlier_questions(store: Store, draft: UnitDraft) -> UnitDraft:
    """Updating a unit's files keeps its questions. Evidence in a file that is gone maps to nothing."""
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


def select_units(store: Store, patterns: Sequence[str], *, fetch: bool = False) -> list[Unit]:
    """The current version of each unit named. With `fetch`, the demo and `task_<id>` are imported first."""
    if fetch:
        _fetch_missing(store, patterns)
    known = store.unit_ids()
    selected: dict[str, Unit] = {}
    for pattern in patterns:
        matches = _matching(store, known, pattern)
        if not matches:
            raise InputError(_unknown(store, known, pattern))
        selected |= {unit.id: unit for unit in matches}
    return list(selected.values())


def select_unit(store: Store, name: str, *, fetch: bool = False) -> Unit:
    units = select_units(store, [name], fetch=fetch)
    if len(units) > 1:
        raise InputError(f"{name} stands for {len(units)} units. Name one, such as {units[0].id}.")
    return units[0]


def select_ids(store: Store, patterns: Sequence[str] | None) -> list[str] | None:
    """None, which stands for every unit, if none is named."""
    return [unit.id for unit in select_units(store, patterns)] if patterns else None


def can_be_served(unit: Unit) -> bool:
    """A research unit's sealed part is a checklist for a judge, not questions for a Worker."""
    return unit.questions > 0 and unit.track != "ddr"


def with_questions(units: Sequence[Unit]) -> list[Unit]:
    """Those that a Worker can be asked about."""
    askable = [unit for unit in units if can_be_served(unit)]
    if not askable:
        name = units[0].id
        if units[0].track == "ddr":
            raise InputError(f"{name} has a checklist and no questions. Use `wsb research {name}`.")
        raise InputError(
            f"{name} has no questions. Import it with --questions, or run `wsb questions {name}`."
        )
    if skipped := [unit.id for unit in units if not can_be_served(unit)]:
        log.warning("Left out, having no questions: %s", ", ".join(skipped))
    return askable


def _matching(store: Store, known: Sequence[str], pattern: str) -> list[Unit]:
    track = {"all": "task", "demo": "demo"}.get(pattern)
    units = [load_unit(store, unit) for unit in known if track or fnmatchcase(unit, pattern)]
    return [unit for unit in units if track in (None, unit.track)]


def _fetch_missing(store: Store, patterns: Sequence[str]) -> None:
    known = store.unit_ids()
    if any(
        pattern == "demo" or (pattern.startswith("demo_") and pattern not in known) for pattern in patterns
    ):
        from wsb.datasets.demo.units import demo_drafts

        import_drafts(store, demo_drafts())
    if missing := {name for name in patterns if re.fullmatch(r"task_\d+", name) and name not in known}:
        from wsb.datasets.worksurface import worksurface_drafts

        log.info("Fetching %s from the Hub", ", ".join(sorted(missing)))
        import_drafts(store, worksurface_drafts(None, None, only=missing))


def _unknown(store: Store, known: Sequence[str], pattern: str) -> str:
    if pattern == "all":
        return f"There are no task units in {store.home}. Import some with `wsb import`, or try `demo`."
    hint = "".join(f" Did you mean {name}?" for name in get_close_matches(pattern, known, n=1))
    return f"No unit matches {pattern!r} in {store.home}.{hint} `wsb units` lists them."
