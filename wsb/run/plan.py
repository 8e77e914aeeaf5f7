"""Which runs and units `wsb serve` serves, and what it must build first."""

from collections.abc import Sequence

from wsb.builders.registry import DEFAULT
from wsb.protocol.builds import BuildBudget, Revision
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.run.build import BuildSettings, BuildTask, plan_builds
from wsb.run.builders import builder_of_run
from wsb.run.context import Models
from wsb.run.units import select_units
from wsb.store.runs import StoredBuild, builds_of, current_revision, select_revisions
from wsb.store.units import load_unit
from wsb.util.progress import log


class Lineup:
    """With no unit named, all that is frozen. Unless `frozen`, missing and outdated units are built."""

    def __init__(
        self, models: Models, patterns: Sequence[str], runs: Sequence[str], *, frozen: bool, sandbox: str
    ) -> None:
        self._models, self._store, self._sandbox = models, models.store, sandbox
        if frozen or not patterns:
            select_revisions(self._store, runs)
        units = select_units(self._store, patterns, fetch=not frozen)
        self.unit_ids = [unit.id for unit in units] or None
        self._runs = list(dict.fromkeys(runs)) or self._runs_that_hold(units)
        self.to_build: list[BuildTask] = []
        if not frozen:
            self._plan(units, runs_are_named=bool(runs))
        elif missing := self._unbuilt(units):
            raise InputError(
                f"{missing[0].id} is not frozen in any run asked for. Run `wsb build {missing[0].id}`."
            )

    def revisions(self) -> list[Revision]:
        revisions = select_revisions(self._store, self._runs)
        for build in (
            build for revision in revisions for build in builds_of(self._store, revision, self.unit_ids)
        ):
            if self._is_outdated(build):
                log.warning(
                    "%s was imported again after %s built it. Serving it as it was.", build.unit.id, build.run
                )
        return revisions

    def ready(self) -> list[StoredBuild]:
        replaced = {(task.run, task.unit.id) for task in self.to_build}
        builds = (build for run in self._runs for build in self._builds(run))
        return [build for build in builds if (build.run, build.unit.id) not in replaced]

    def _plan(self, units: Sequence[Unit], *, runs_are_named: bool) -> None:
        unbuilt = [] if runs_are_named else self._unbuilt(units)
        if unbuilt and DEFAULT not in self._runs:
            self._runs.append(DEFAULT)
        for run in (run for run in self._runs if "@" not in run):
            builds = {build.unit.id: build for build in self._builds(run)}
            wanted = [unit for unit in units if unit.id in builds and self._is_outdated(builds[unit.id])]
            wanted += [unit for unit in units if unit.id not in builds and runs_are_named]
            wanted += unbuilt if run == DEFAULT else []
            if wanted:
                self._add_tasks(run, wanted, units)

    def _add_tasks(self, run: str, wanted: Sequence[Unit], units: Sequence[Unit]) -> None:
        last, builder = current_revision(self._store, run), builder_of_run(self._store, run)
        if last and builder != last.builder:  # its code changed, so the new revision keeps no older build
            wanted = [unit for unit in units if unit in wanted or unit.id in last.builds]
        settings = BuildSettings(last.budget if last else BuildBudget(), self._sandbox)
        self.to_build += plan_builds(self._models, {run: builder}, wanted, settings)

    def _builds(self, run: str) -> list[StoredBuild]:
        if run.partition("@")[0] not in self._store.run_names():
            return []
        return builds_of(self._store, select_revisions(self._store, [run])[0], self.unit_ids)

    def _runs_that_hold(self, units: Sequence[Unit]) -> list[str]:
        return [run for run in self._store.run_names() if not units or self._builds(run)]

    def _unbuilt(self, units: Sequence[Unit]) -> list[Unit]:
        built = {build.unit.id for run in self._runs for build in self._builds(run)}
        return [unit for unit in units if unit.id not in built]

    def _is_outdated(self, build: StoredBuild) -> bool:
        return load_unit(self._store, build.unit.id).version != build.unit.version
