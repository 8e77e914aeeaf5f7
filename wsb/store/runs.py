"""A run is one Builder's builds under a name. This keeps its revisions, and the Workers that served it."""

from collections.abc import Sequence

from wsb.protocol.answers import Serving, WorkerSpec
from wsb.protocol.builds import BuildBudget, BuilderSpec, Revision
from wsb.protocol.record import now
from wsb.store.builds import StoredBuild
from wsb.store.paths import Store
from wsb.store.sources import remember_builder


def recipe(builder: BuilderSpec, budget: BuildBudget) -> object:
    """Return what a build depends on, apart from its unit. How the Builder's path is spelled is left out."""
    return [builder.model_dump(exclude={"reference"}), budget.as_json()]


def current_revision(store: Store, run: str) -> Revision | None:
    numbers = store.revision_numbers(run)
    return Revision.read(store.revision(run, numbers[-1])) if numbers else None


def current_build(store: Store, run: str, unit_id: str) -> StoredBuild | None:
    revision = current_revision(store, run)
    return next(iter(builds_of(store, revision, [unit_id])), None) if revision else None


class RevisionWriter:
    """Adds one command's builds to their runs. Replacing a build starts a revision, once for each command."""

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
            remember_builder(store, run, record.builder)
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
