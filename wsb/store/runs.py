"""Runs: their revisions, the Workers that served them, and how a user names them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wsb.protocol.answers import Serving, WorkerSpec
from wsb.protocol.builds import Build, BuildBudget, BuilderSpec, Revision
from wsb.protocol.errors import InputError
from wsb.protocol.record import now
from wsb.protocol.units import Unit
from wsb.store.paths import BuildFolder, Store
from wsb.store.units import load_unit


@dataclass(frozen=True)
class StoredBuild:
    """A build, with its place in the store and the version of the unit that it was made from."""

    store: Store
    run: str
    unit: Unit
    record: Build

    @classmethod
    def load(cls, store: Store, run: str, unit_id: str, build_id: str) -> "StoredBuild":
        record = Build.read(store.build(run, unit_id, build_id).record)
        return cls(store, run, load_unit(store, unit_id, record.unit_version), record)

    @property
    def folder(self) -> BuildFolder:
        return self.store.build(self.run, self.unit.id, self.record.id)


def recipe(builder: BuilderSpec, budget: BuildBudget) -> object:
    """What a build depends on, apart from its unit. The spelling of the Builder's path is left out."""
    return [builder.model_dump(exclude={"reference"}), budget.as_json()]


def current_revision(store: Store, run: str) -> Revision | None:
    numbers = store.revision_numbers(run)
    return Revision.read(store.revision(run, numbers[-1])) if numbers else None


class RevisionWriter:
    """Adds one command's builds to their runs. Replacing anything starts a new revision, but only one."""

    def __init__(self) -> None:
        self._started: set[tuple[str, int]] = set()

    def add(self, build: StoredBuild) -> None:
        store, run, record = build.store, build.run, build.record
        with store.lock("revisions", run):
            last = current_revision(store, run)
            number, builds = (last.number, last.builds) if last else (0, {})
            same_recipe = last and recipe(last.builder, last.budget) == recipe(record.builder, record.budget)
            if same_recipe and builds.get(record.unit) == record.id:
                return
            if not same_recipe or (record.unit in builds and (run, number) not in self._started):
                number += 1
                self._started.add((run, number))
            builds = (builds if same_recipe else {}) | {record.unit: record.id}
            revision = Revision(
                run=run, number=number, builder=record.builder, budget=record.budget, builds=builds
            )
            revision.write(store.revision(run, number))


def builds_of(store: Store, revision: Revision, unit_ids: Sequence[str] | None = None) -> list[StoredBuild]:
    wanted = set(revision.builds if unit_ids is None else unit_ids)
    return [
        StoredBuild.load(store, revision.run, unit_id, build_id)
        for unit_id, build_id in sorted(revision.builds.items())
        if unit_id in wanted
    ]


def add_serving(
    store: Store, run: str, key: str, worker: WorkerSpec, builds: Sequence[StoredBuild], trials: int
) -> Serving:
    path = store.servings(run) / f"{key}.json"
    with store.lock("revisions", run):
        earlier = Serving.read(path).units if path.exists() else ()
        units = sorted({*earlier, *(build.unit.id for build in builds)})
        serving = Serving(key=key, worker=worker, units=tuple(units), trials=trials, at=now())
        serving.write(path)
    return serving


def select_revisions(store: Store, selectors: Sequence[str] | None) -> list[Revision]:
    """Those named as RUN[@REVISION], else the current revision of every run."""
    return [_revision(store, selector.partition(":")[0]) for selector in _or_every_run(store, selectors)]


def select_servings(
    store: Store, selectors: Sequence[str] | None, unit_ids: Sequence[str] | None = None
) -> list[tuple[Revision, Serving]]:
    """Those named as RUN[@REVISION][:WORKER], else all."""
    selected = []
    for selector in _or_every_run(store, selectors):
        run, _, worker = selector.partition(":")
        revision = _revision(store, run)
        servings = [s for s in _servings(store, revision) if unit_ids is None or set(unit_ids) & set(s.units)]
        matching = _named(servings, worker) if worker else servings
        if servings and not matching:
            labels = ", ".join(serving.worker.label for serving in servings)
            raise InputError(f"No Worker {worker!r} has served {run}. These have: {labels}.")
        if selectors and not matching:
            raise InputError(f"{run} has not been served. Run `wsb serve --frozen --run {run}`.")
        selected += [(revision, serving) for serving in matching]
    if not selected:
        raise InputError("None of this has been served yet. Run `wsb serve --frozen`.")
    return selected


def _or_every_run(store: Store, selectors: Sequence[str] | None) -> Sequence[str]:
    names = list(dict.fromkeys(selectors or store.run_names()))
    if not names and store.research_run_names():
        raise InputError(f"{store.home} holds research, but no Builder's run. Run `wsb build UNIT`.")
    if not names:
        raise InputError(f"Nothing is frozen in {store.home}. Run `wsb build UNIT`, or `wsb run demo`.")
    return names


def _revision(store: Store, selector: str) -> Revision:
    run, _, number = selector.partition("@")
    if run not in store.run_names():
        if run in store.research_run_names():
            raise InputError(f"{run} is a research run, which only `score`, `report` and `verify` take.")
        known = ", ".join(store.run_names()) or "none; run `wsb build UNIT`"
        raise InputError(f"There is no run {run!r} in {store.home}. Runs: {known}.")
    numbers = store.revision_numbers(run)
    if number and not (re.fullmatch("[0-9]+", number) and int(number) in numbers):
        raise InputError(f"{run} has no revision {number!r}; its last is {numbers[-1]}.")
    return Revision.read(store.revision(run, int(number or numbers[-1])))


def _servings(store: Store, revision: Revision) -> list[Serving]:
    """The latest under each label, among the Workers that were given a build of this revision."""
    folders = [store.build(revision.run, unit, build) for unit, build in revision.builds.items()]
    servings = sorted(map(Serving.read, store.servings(revision.run).glob("*.json")), key=lambda s: s.at)
    latest = {
        serving.worker.label: serving
        for serving in servings
        if any(folder.trial(serving.key, 1).path.exists() for folder in folders)
    }
    return [latest[label] for label in sorted(latest)]


def _named(servings: Sequence[Serving], name: str) -> list[Serving]:
    exact = [serving for serving in servings if name in (serving.worker.label, serving.key)]
    return exact or [s for s in servings if name in (s.worker.kind, s.worker.model, s.worker.workflow)]
