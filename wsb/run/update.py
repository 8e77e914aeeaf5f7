"""Import a unit's folder again, and bring each of its runs up to date. Nothing is released or scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wsb.options.update import UpdateOptions
from wsb.protocol.changes import Changes, hashes_of
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.units import Unit
from wsb.run.build import build_all
from wsb.run.build_task import BuildTask
from wsb.run.builders import builder_of_run
from wsb.run.context import Context
from wsb.run.folders import import_again
from wsb.run.outputs import Builds, UnbuiltSummary
from wsb.store.builds import StoredBuild
from wsb.store.carrying import looks_the_same_to_a_builder
from wsb.store.paths import Store
from wsb.store.runs import builds_of
from wsb.store.selection import only_unit, select_revisions, select_units
from wsb.util.output import Output
from wsb.util.progress import log


@dataclass(frozen=True, repr=False)
class Updated(Output):
    """How the folder had changed, and the builds that were made for that."""

    unit: str
    version: str
    added: Sequence[str]
    changed: Sequence[str]
    removed: Sequence[str]
    questions_changed: bool
    builds: Builds
    unbuilt: Sequence[UnbuiltSummary]
    questions_problem: str | None = None  # why the questions file was not read
    _how_to_score: Sequence[str] = ()

    omitted_if_empty = ("unbuilt", "questions_problem")

    @property
    def has_news(self) -> bool:
        return any(
            (self.added, self.changed, self.removed, self.questions_changed, self.builds, self.unbuilt)
        )

    @property
    def exit_code(self) -> int:
        return self.builds.exit_code

    def rows(self) -> list[dict[str, Any]]:
        kinds = {"added": self.added, "changed": self.changed, "removed": self.removed}
        return [{"file": path, "change": kind} for kind, paths in kinds.items() for path in paths]

    def lines(self) -> Iterator[str]:
        if not self.has_news:
            yield (
                f"The files of {self.unit} are up to date."
                if self.questions_problem
                else f"{self.unit} is up to date."
            )
            return
        changes = Changes(added=self.added, changed=self.changed, removed=self.removed)
        yield f"{self.unit}: {changes.describe() or 'no file has changed'}."
        if self.questions_changed:
            yield " ".join(["Its questions have changed.", *self._how_to_score])
        if self.builds or self.unbuilt:
            yield from self.builds.lines()
        if self.exit_code:
            yield "A run that was not updated goes on serving its last freeze."

    def remarks(self, *, beside_json: bool) -> Sequence[str]:
        problems = [f"Warning: {self.questions_problem}"] if self.questions_problem else []
        return [*problems, *self.builds.remarks(beside_json=beside_json)]


def update(context: Context, name: str, options: UpdateOptions) -> Updated:
    store = context.store
    unit_id = only_unit(select_units(store, [name]), name).id
    with store.lock("update", unit_id):
        current = _builds_to_follow(context, unit_id, options)
        earlier, unit, questions_changed, questions_problem = import_again(store, unit_id, options)
        outdated = [build for build in current if not looks_the_same_to_a_builder(build.unit, unit)]
        tasks, refused = _plan(context, outdated, unit)
        made = Builds.of(*build_all(context, tasks))
    # The files may have come in earlier: by `wsb import`, or by an update that was killed.
    before = outdated[0].unit if outdated and earlier.digest == unit.digest else earlier
    changes = Changes.between(hashes_of(before.files), hashes_of(unit.files))
    builds = Builds(made.builds, [*made.unbuilt, *refused])
    return Updated(
        unit.id,
        unit.version,
        changes.added,
        changes.changed,
        changes.removed,
        questions_changed,
        builds,
        builds.unbuilt,
        questions_problem,
        _how_to_score(store, unit, options.runs) if questions_changed else (),
    )


def _how_to_score(store: Store, unit: Unit, runs: Sequence[str]) -> list[str]:
    from wsb.run.rescoring import how_to_score_again  # slow to import, and most updates do without it

    return list(how_to_score_again(unit, _current_builds(store, unit.id, runs)))


def _builds_to_follow(context: Context, unit_id: str, options: UpdateOptions) -> list[StoredBuild]:
    """Find each run's current build of the unit, and refuse to watch one whose spending has no end."""
    builds = _current_builds(context.store, unit_id, options.runs)
    paid = [build.run for build in builds if build.record.builder.model]
    if paid and options.watch and options.max_cost is None:
        raise InputError(
            f"{', '.join(paid)} may call a model at every change. Give --max-cost "
            "to set a limit for the whole watch, or name other runs with --run."
        )
    return builds


def _current_builds(store: Store, unit_id: str, runs: Sequence[str]) -> list[StoredBuild]:
    if pinned := [run for run in runs if "@" in run or ":" in run]:
        raise InputError(f"{pinned[0]} cannot be updated. Name the run alone.")
    revisions = select_revisions(store, runs) if runs or store.run_names() else []
    if lacking := [revision.run for revision in revisions if runs and unit_id not in revision.builds]:
        raise InputError(
            f"{lacking[0]} does not hold {unit_id}. Run `wsb build {unit_id} --run {lacking[0]}`."
        )
    return [build for revision in revisions for build in builds_of(store, revision, [unit_id])]


def _plan(
    context: Context, outdated: Sequence[StoredBuild], unit: Unit
) -> tuple[list[BuildTask], list[UnbuiltSummary]]:
    """One run whose Builder cannot be found does not hold up the others."""
    tasks, refused = [], []
    for last in outdated:
        try:
            builder = builder_of_run(context.store, last.run)
        except WsbError as error:
            log.warning("%s is left as it was. %s", last.run, error)
            refused.append(UnbuiltSummary(last.run, unit.id, str(error)))
            continue
        is_same = builder.but(reference="") == last.record.builder.but(reference="")
        previous = last if is_same and last.digest else None
        tasks.append(BuildTask(context, last.run, unit, builder, last.record.budget, previous=previous))
    return tasks, refused
