"""Find the units and runs that a user names. A run is a Builder's, or a research run."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from wsb.protocol.answers import Serving
from wsb.protocol.builds import Revision
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.servings import keyed_servings, last_servings, named_servings, servings_of
from wsb.store.units import load_unit


@dataclass(frozen=True)
class Selection:
    """What `score`, `report`, `verify`, `compare` and `export` work on. Naming nothing selects everything."""

    store: Store
    unit_ids: Sequence[str] | None  # None for every unit
    runs: Sequence[str] | None  # the Builders' runs that were named; None if no run of any kind was
    research: Collection[tuple[str, str]]  # each research run, with a unit that it explored

    @classmethod
    def of(cls, store: Store, units: Sequence[str], selectors: Sequence[str]) -> "Selection":
        unit_ids = [unit.id for unit in select_units(store, units)] or None
        explored = store.explored_units()
        research = {(run, unit) for run, unit in explored if unit_ids is None or unit in unit_ids}
        if not selectors:
            return cls(store, unit_ids, None, research)
        research = {(run, unit) for run, unit in research if run in selectors}
        research_only = {run for run, _ in explored if run in selectors} - set(store.run_names())
        if elsewhere := research_only - {run for run, _ in research}:
            raise InputError(f"{min(elsewhere)} has explored none of these units. Run `wsb research UNIT`.")
        return cls(store, unit_ids, [run for run in selectors if run not in research_only], research)

    @property
    def is_research(self) -> bool:
        """Whether only research runs were named."""
        return self.runs == []

    def builds(self) -> list[tuple[str, str, str]]:
        """List the run, unit and id of each build. Raises `InputError` if nothing at all is selected."""
        if self.is_research or (self._may_lack_builds and not self.store.run_names()):
            return []
        builds = [
            (revision.run, unit_id, build_id)
            for revision in select_revisions(self.store, self.runs or [])
            for unit_id, build_id in sorted(revision.builds.items())
            if self.unit_ids is None or unit_id in self.unit_ids
        ]
        if not (builds or self._may_lack_builds):
            raise InputError("None of these units is frozen. Run `wsb build UNIT`.")
        return builds

    def current_revisions(self) -> list[Revision]:
        """List those of the selected runs for which no revision is named."""
        named = self.store.run_names() if self.runs is None else self.runs
        runs = dict.fromkeys(selector.partition(":")[0] for selector in named)
        return [_revision(self.store, run) for run in runs if "@" not in run]

    def servings(self, *, or_earlier: bool = True) -> list[tuple[Revision, Serving]]:
        """List each run with a Worker that served it. Raises `InputError` if nothing at all is selected.

        With `or_earlier`, the last answers stand in for an update that has not been served yet.
        """
        try:
            return (
                []
                if self.is_research
                else select_servings(self.store, self.runs or [], self.unit_ids, or_earlier)
            )
        except InputError:
            if self._may_lack_builds:
                return []
            raise

    def stood_in_for(self, revision: Revision) -> int | None:
        """Give the number of the current revision, if `servings` chose this earlier one in its place."""
        current = self.store.revision_numbers(revision.run)[-1]
        is_named = any(
            each.partition(":")[0] == f"{revision.run}@{revision.number}" for each in self.runs or ()
        )
        return None if is_named or current == revision.number else current

    @property
    def _may_lack_builds(self) -> bool:
        return self.runs is None and bool(self.research)


def select_units(store: Store, patterns: Sequence[str]) -> list[Unit]:
    """Load the current version of each unit named by an id, a glob, `demo`, or `all` for the task track."""
    known = store.unit_ids()
    selected: dict[str, Unit] = {}
    for pattern in patterns:
        track = {"all": "task", "demo": "demo"}.get(pattern)
        units = [load_unit(store, unit) for unit in known if track or fnmatchcase(unit, pattern)]
        matches = {unit.id: unit for unit in units if track in (None, unit.track)}
        if not matches:
            raise InputError(_unknown_unit(store, known, pattern))
        selected |= matches
    return list(selected.values())


def only_unit(units: Sequence[Unit], name: str) -> Unit:
    if len(units) > 1:
        raise InputError(f"{name} stands for {len(units)} units. Name one, such as {units[0].id}.")
    return units[0]


def _unknown_unit(store: Store, known: Sequence[str], pattern: str) -> str:
    if pattern == "all":
        return f"There are no task units in {store.home}. Import some with `wsb import`, or try `demo`."
    if pattern in store.run_names():
        return f"{pattern} is a run, not a unit. Name it with --run."
    hint = "".join(f" Did you mean {name}?" for name in get_close_matches(pattern, known, n=1))
    return f"No unit matches {pattern!r} in {store.home}.{hint} `wsb units` lists them."


def select_revisions(store: Store, selectors: Sequence[str]) -> list[Revision]:
    """Find the revisions named as RUN[@REVISION], else the current revision of every run."""
    return [_revision(store, selector.partition(":")[0]) for selector in _or_every_run(store, selectors)]


def select_servings(
    store: Store, selectors: Sequence[str], unit_ids: Sequence[str] | None, or_earlier: bool
) -> list[tuple[Revision, Serving]]:
    """Find the Workers' answers named as RUN[@REVISION][:WORKER], else all of them."""
    selected = []
    for selector in _or_every_run(store, selectors):
        run, _, worker = selector.partition(":")
        revision = _revision(store, run)
        find = last_servings if or_earlier and "@" not in run else servings_of
        servings = find(store, revision, unit_ids)
        matching = named_servings(servings, worker) if worker else list(servings.values())
        matching = matching or keyed_servings(store, revision, worker, unit_ids)
        if servings and not matching:
            raise InputError(f"No Worker {worker!r} has served {run}. These have: {', '.join(servings)}.")
        if selectors and not matching:
            raise InputError(
                f"{run} has not been served. Run `wsb serve --frozen --run {run}`.{_earlier(store, [run])}"
            )
        selected += matching
    if not selected:
        raise InputError(
            f"None of this has been served yet. Run `wsb serve --frozen`.{_earlier(store, store.run_names())}"
        )
    return selected


def _earlier(store: Store, runs: Sequence[str]) -> str:
    """Point to the last revision that was served, so that its scores do not seem lost."""
    for run in runs:
        for number in reversed(store.revision_numbers(run)[:-1]):
            if servings_of(store, Revision.read(store.revision(run, number))):
                return f" An earlier revision has scores: name it as {run}@{number}."
    return ""


def _or_every_run(store: Store, selectors: Sequence[str]) -> Sequence[str]:
    names = list(dict.fromkeys(selectors or store.run_names()))
    if not names and store.explored_units():
        raise InputError(f"{store.home} holds research, but no Builder's run. Run `wsb build UNIT`.")
    if not names:
        raise InputError(f"Nothing is frozen in {store.home}. Run `wsb build UNIT`, or `wsb run demo`.")
    return names


def _revision(store: Store, selector: str) -> Revision:
    run, _, number = selector.partition("@")
    if run not in store.run_names():
        if any(run == name for name, _ in store.explored_units()):
            raise InputError(f"{run} is a research run: it has insights, and no surface for a Worker.")
        known = ", ".join(store.run_names()) or "none; run `wsb build UNIT`"
        raise InputError(f"There is no run {run!r} in {store.home}. Runs: {known}.")
    numbers = store.revision_numbers(run)
    if number and not (re.fullmatch("[0-9]+", number) and int(number) in numbers):
        raise InputError(f"{run} has no revision {number!r}; its last is {numbers[-1]}.")
    return Revision.read(store.revision(run, int(number or numbers[-1])))
