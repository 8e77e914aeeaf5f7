"""Find the Workers that served a run, and the revision in which each left its latest answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from wsb.protocol.answers import OutsideSpec, Prediction, RetrievalSpec, Serving, WorkerSpec
from wsb.protocol.builds import Build, Revision
from wsb.protocol.errors import WsbError
from wsb.protocol.servers import server_terms
from wsb.store.paths import Store, TrialFolder
from wsb.store.runs import recipe

Served = dict[str, tuple[Revision, Serving]]  # by the Worker's name

SHORT_KEY = 8  # characters of a serving's key that are enough to select it


def last_servings(store: Store, current: Revision, unit_ids: Sequence[str] | None = None) -> Served:
    """Where an update or new questions have not been served yet, a Worker's earlier answers stand in."""
    found = servings_of(store, current, unit_ids)
    keys = {path.stem for path in store.servings(current.run).glob("*.json")}
    for earlier in led_up_to(store, current):
        if keys <= {serving.key for each, serving in found.values() if _is_whole(store, each, serving)}:
            break
        for name, served in servings_of(store, earlier, unit_ids).items():
            if name not in found or (not _is_whole(store, *found[name]) and _is_whole(store, *served)):
                found[name] = served
    return dict(sorted(found.items()))


def led_up_to(store: Store, revision: Revision) -> Iterator[Revision]:
    """Go back through the revisions for as long as the later one only follows new files or questions."""
    for number in sorted(
        (n for n in store.revision_numbers(revision.run) if n < revision.number), reverse=True
    ):
        earlier = Revision.read(store.revision(revision.run, number))
        replaced = [
            (unit, build)
            for unit, build in revision.builds.items()
            if earlier.builds.get(unit, build) != build
        ]
        records = (Build.read(store.build(revision.run, *pair).record) for pair in replaced)
        is_same_builder = recipe(earlier.builder, earlier.budget) == recipe(revision.builder, revision.budget)
        if not is_same_builder or not all(record.update or record.carried for record in records):
            return
        yield (revision := earlier)


def _is_whole(store: Store, revision: Revision, serving: Serving) -> bool:
    """Whether the Worker has begun on each build of the revision whose unit it was ever given."""
    builds = ((unit, build) for unit, build in revision.builds.items() if unit in serving.units)
    return all(store.build(revision.run, *pair).trial(serving.key, 1).path.exists() for pair in builds)


def servings_of(store: Store, revision: Revision, unit_ids: Sequence[str] | None = None) -> Served:
    """Name the Workers that were given a build of this revision, keeping the latest under each name."""
    return {name: (revision, own[0]) for name, own in servings_by_name(store, revision, unit_ids).items()}


def servings_by_name(
    store: Store, revision: Revision, unit_ids: Sequence[str] | None = None
) -> dict[str, list[Serving]]:
    """List the latest first. Workers share a name when only their code, limits or endpoint differ."""
    folders = [store.build(revision.run, unit, build) for unit, build in revision.builds.items()]
    servings = sorted(map(Serving.read, store.servings(revision.run).glob("*.json")), key=lambda s: s.at)
    found = defaultdict(list)
    for serving in reversed(servings):
        trials = [folder.trial(serving.key, 1) for folder in folders]
        is_selected = unit_ids is None or set(unit_ids) & set(serving.units)
        if is_selected and any(trial.path.exists() for trial in trials):
            found[serving.worker.label + server_terms(_first_flags(trials))].append(serving)
    return dict(sorted(found.items()))


def keyed_servings(
    store: Store, revision: Revision, key: str, unit_ids: Sequence[str] | None
) -> list[tuple[Revision, Serving]]:
    """Find a serving by the start of its key, even if a later one has taken its name."""
    servings = (each for own in servings_by_name(store, revision, unit_ids).values() for each in own)
    return [(revision, each) for each in servings if len(key) >= SHORT_KEY and each.key.startswith(key)]


def named_servings(servings: Served, name: str) -> list[tuple[Revision, Serving]]:
    exact = [(each, s) for own, (each, s) in servings.items() if name in (own, s.key)]
    return exact or [(each, s) for each, s in servings.values() if name in _names_of(s.worker)]


def _names_of(worker: WorkerSpec) -> tuple[str | None, ...]:
    outside = ("outside", worker.name) if isinstance(worker, OutsideSpec) else ()
    return worker.label, worker.kind, worker.model, worker.workflow, *outside


def _first_flags(trials: Sequence[TrialFolder]) -> set[str]:
    """Gather the flags of each trial's first answer. They say how its server ran, if it had one."""
    flags: set[str] = set()
    for trial in trials:
        # A missing or damaged record is for verification to report.
        with suppress(OSError, WsbError), trial.predictions.open("rb") as lines:
            flags.update(Prediction.parse(lines.readline(), trial.predictions).flags)
    return flags


def is_retrieval(store: Store, run: str, key: str) -> bool:
    """Whether the answers under a key are the retrieval Worker's."""
    path = store.servings(run) / f"{key}.json"
    return path.exists() and isinstance(Serving.read(path).worker, RetrievalSpec)
