"""Say which runs and scores a report does not show, and how to see them."""

from collections.abc import Iterator, Sequence

from wsb.protocol.answers import Serving
from wsb.protocol.builds import Revision
from wsb.protocol.results import Result
from wsb.store.paths import Store
from wsb.store.runs import builds_of
from wsb.store.selection import Selection
from wsb.store.servings import SHORT_KEY, servings_by_name
from wsb.util.text import some_of

UNITS_NAMED = 3


def left_out(selection: Selection, results: Sequence[Result]) -> list[str]:
    notes = []
    for current in selection.current_revisions():
        run, units = current.run, selection.unit_ids
        own = [result for result in results if result.run == run]
        if not own and (units is None or current.builds.keys() & units):
            notes.append(
                f"{run} is left out, as it has not been served. Run `wsb serve --frozen --run {run}`."
            )
        if any(selector.startswith(f"{run}:") for selector in selection.runs or ()):
            continue  # one Worker was asked for
        shown = {(result.worker.label, part.unit.id) for result in own for part in result.units}
        for number, worker, dropped in _earlier_scores(selection.store, run, units, shown):
            notes.append(
                f"{run}@{number}, an earlier revision, has scores that are left out: {worker} on "
                f"{some_of(dropped, UNITS_NAMED)}. See `wsb report --run {run}@{number}`."
            )
    return notes + list(namesakes(selection, selection.servings()))


def namesakes(selection: Selection, shown: Sequence[tuple[Revision, Serving]]) -> Iterator[str]:
    """Name the scores of Workers that have a shown one's name, but other code, limits or another endpoint."""
    store, unit_ids = selection.store, selection.unit_ids
    for run, number in dict.fromkeys((revision.run, revision.number) for revision, _ in shown):
        revision = Revision.read(store.revision(run, number))
        keys = {serving.key for each, serving in shown if each == revision}
        selector = run if number == store.revision_numbers(run)[-1] else f"{run}@{number}"
        for name, servings in servings_by_name(store, revision, unit_ids).items():
            if keys.isdisjoint(serving.key for serving in servings):
                continue
            others = [
                (f"{selector}:{each.key[:SHORT_KEY]}", each.at[:16].replace("T", " "))
                for each in servings
                if each.key not in keys
                and any(b.folder.scored_trials(each.key, 1) for b in builds_of(store, revision, unit_ids))
            ]
            if others:
                listed = ", ".join(f"{other} (served {at} UTC)" for other, at in others)
                yield (
                    f"{selector} has scores that are left out, from {name} with other code or settings: "
                    f"{listed}. See `wsb report --run {others[0][0]}`."
                )


def _earlier_scores(
    store: Store, run: str, unit_ids: Sequence[str] | None, shown: set[tuple[str, str]]
) -> Iterator[tuple[int, str, list[str]]]:
    """Find the last revision that has scores for each Worker and unit that is not shown."""
    servings = [Serving.read(path) for path in sorted(store.servings(run).glob("*.json"))]
    missing = {
        (serving.worker.label, unit)
        for serving in servings
        for unit in serving.units
        if unit_ids is None or unit in unit_ids
    } - shown
    for number in reversed(store.revision_numbers(run)[:-1] if missing else []):
        builds = Revision.read(store.revision(run, number)).builds
        for serving in servings:
            worker = serving.worker.label
            units = [
                unit
                for unit, build in builds.items()
                if (worker, unit) in missing and store.build(run, unit, build).scored_trials(serving.key, 1)
            ]
            if units:
                missing -= {(worker, unit) for unit in units}
                yield number, worker, units
