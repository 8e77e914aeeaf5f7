"""Step 2, plan: decide what must be built, and which runs are then served."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from wsb.builders.registry import DEFAULT
from wsb.options.commands import BuildOptions, RunOptions, ServeOptions
from wsb.options.groups import BudgetOptions, WorkerOptions
from wsb.options.values import budget_of, budget_over
from wsb.protocol.builds import BuildBudget, BuilderSpec
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.run.build_task import BuildTask
from wsb.run.builders import BASELINES, builder_of_run, choose_builders
from wsb.run.context import Context
from wsb.run.folders import warn_of_edits
from wsb.run.importing import fetch_units, with_questions
from wsb.store.builds import StoredBuild
from wsb.store.carrying import as_carried, looks_the_same_to_a_builder
from wsb.store.paths import Store
from wsb.store.runs import builds_of, current_revision
from wsb.store.selection import select_revisions, select_units
from wsb.store.units import load_unit
from wsb.util.progress import log


@dataclass(frozen=True)
class RunPlan:
    runs: Sequence[str]  # to serve, each as RUN[@REVISION]
    unit_ids: Sequence[str] | None  # None for all that those runs hold
    to_build: Sequence[BuildTask]
    reused: Sequence[StoredBuild] = ()  # stored builds that are served as they are
    to_carry: Sequence[tuple[StoredBuild, Unit]] = ()  # each with the version that has new questions

    @property
    def builders(self) -> list[BuilderSpec]:
        return [*(task.builder for task in self.to_build), *(build.record.builder for build in self.reused)]


def _builders_and_budget(
    store: Store, options: BuildOptions | RunOptions, worker: WorkerOptions | None = None
) -> tuple[dict[str, BuilderSpec], BuildBudget]:
    """A run that is named without a Builder keeps the Builder, options and budget that it has."""
    run = options.run
    last = current_revision(store, run) if run and run in store.run_names() else None
    if last is None or options.builders or options.images:
        return choose_builders(options, worker), budget_of(options)
    return {last.run: builder_of_run(store, last.run, options)}, budget_over(last.budget, options)


def plan_builds(
    context: Context,
    builders: Mapping[str, BuilderSpec],
    units: Sequence[Unit],
    options: BudgetOptions,
    budget: BuildBudget | None = None,
) -> list[BuildTask]:
    """Make a task for each Builder and unit. `builders` are by the name of their run."""
    budget = budget or budget_of(options)
    return [
        BuildTask(context, run, unit, builder, budget, options.rebuild)
        for run, builder in builders.items()
        for unit in units
    ]


def plan_build(context: Context, patterns: Sequence[str], options: BuildOptions) -> list[BuildTask]:
    """Plan `wsb build`: every Builder that is named, on every unit."""
    builders, budget = _builders_and_budget(context.store, options)
    units = fetch_units(context.store, patterns)
    warn_of_edits(context.store, units)
    return plan_builds(context, builders, units, options, budget)


def plan_run(context: Context, patterns: Sequence[str], options: RunOptions) -> RunPlan:
    """Plan `wsb run`: every Builder that is named, on every unit that has questions."""
    if list(patterns) == ["demo"] and not (options.builders or options.images or options.run):
        options = replace(options, builders=[BASELINES])
    builders, budget = _builders_and_budget(context.store, options, options)
    units = with_questions(fetch_units(context.store, patterns))
    warn_of_edits(context.store, units)
    return RunPlan(
        list(builders), [unit.id for unit in units], plan_builds(context, builders, units, options, budget)
    )


def plan_serve(context: Context, patterns: Sequence[str], options: ServeOptions) -> RunPlan:
    """Plan `wsb serve`: what is frozen. Unless `options.frozen`, missing and outdated units are built too."""
    store = context.store
    if options.frozen or not patterns:
        select_revisions(store, options.runs)  # refuses a run that does not exist
    units = select_units(store, patterns) if options.frozen else fetch_units(store, patterns)
    warn_of_edits(store, units)
    unit_ids = [unit.id for unit in units] or None
    runs = {run: _builds_in(store, run, unit_ids) for run in options.runs or store.run_names()}
    if not options.runs:
        runs = {run: builds for run, builds in runs.items() if builds}
    in_no_run = [unit for unit in units if not any(unit.id in builds for builds in runs.values())]
    if in_no_run and options.frozen:
        name = in_no_run[0].id
        raise InputError(f"{name} is not frozen in any run asked for. Run `wsb build {name}`.")
    if in_no_run and not options.runs:
        runs.setdefault(DEFAULT, {})

    to_build: list[BuildTask] = []
    for run, builds in runs.items():
        wanted = [unit for unit in units if unit.id in builds and _is_outdated(builds[unit.id])]
        if options.runs:  # a run that the user names must hold every unit
            wanted += [unit for unit in units if unit.id not in builds]
        elif run == DEFAULT:
            wanted += in_no_run
        if wanted and not options.frozen and "@" not in run:
            to_build += _tasks_like_the_last(context, run, wanted, units)

    replaced = {(task.run, task.unit.id) for task in to_build}
    kept = [
        (run, b)
        for run, builds in runs.items()
        for b in builds.values()
        if (b.run, b.unit.id) not in replaced
    ]
    reused, to_carry = [], []
    for run, build in kept:
        unit = load_unit(store, build.unit.id)
        if unit.version == build.unit.version:
            reused.append(build)
        elif "@" not in run and looks_the_same_to_a_builder(build.unit, unit):
            to_carry.append((build, unit))
            reused.append(as_carried(build, unit))
        else:
            log.warning("%s was imported again after %s built it. Serving it as it was.", unit.id, build.run)
            reused.append(build)
    return RunPlan(list(runs), unit_ids, to_build, reused, to_carry)


def _tasks_like_the_last(
    context: Context, run: str, wanted: Sequence[Unit], units: Sequence[Unit]
) -> list[BuildTask]:
    """Build the wanted units with the Builder and budget that the run last had."""
    last, builder = current_revision(context.store, run), builder_of_run(context.store, run)
    if last and builder != last.builder:  # its code changed, so the new revision keeps no older build
        wanted = [unit for unit in units if unit in wanted or unit.id in last.builds]
    return [BuildTask(context, run, unit, builder, last.budget if last else BuildBudget()) for unit in wanted]


def _builds_in(store: Store, run: str, unit_ids: Sequence[str] | None) -> dict[str, StoredBuild]:
    if run.partition("@")[0] not in store.run_names():
        return {}
    return {build.unit.id: build for build in builds_of(store, select_revisions(store, [run])[0], unit_ids)}


def _is_outdated(build: StoredBuild) -> bool:
    return not looks_the_same_to_a_builder(build.unit, load_unit(build.store, build.unit.id))
