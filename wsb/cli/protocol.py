"""The protocol's own commands: run, build, serve and score."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from wsb.cli.common import Common, OptionalUnits, RunsOption, UnitsArgument
from wsb.cli.options import (
    BuilderOptions,
    BuildOptions,
    Judge,
    MaxCost,
    Parallel,
    SandboxOption,
    ServeOptions,
    WorkerOptions,
)
from wsb.cli.prices import Prices
from wsb.cli.show import show_builds, show_estimate, show_results

if TYPE_CHECKING:
    from wsb.run.context import Models
    from wsb.run.serve import Service


def run(
    units: UnitsArgument,
    choice: BuilderOptions,
    building: BuildOptions,
    worker: WorkerOptions,
    serving: ServeOptions,
    prices: Prices,
    parallel: Parallel,
    common: Common,
    max_cost: MaxCost = None,
) -> None:
    """Build, freeze, release, answer, verify and score."""
    from wsb.run.build import plan_builds, try_builds
    from wsb.run.estimate import estimate
    from wsb.run.incomplete_results import held_back_results
    from wsb.run.serve import serve_all
    from wsb.run.units import select_units, with_questions
    from wsb.store.runs import select_revisions

    if units == ["demo"] and not (choice.builder or choice.image or choice.run):
        choice = choice._replace(builder=["baselines"])
    service = _service(_models(common, prices, max_cost), worker, serving, building.sandbox)
    builders = choice.builders(worker.model)
    selected = with_questions(select_units(common.store, units, fetch=True))
    tasks = plan_builds(service.models, builders, selected, building.settings())
    if serving.dry_run:
        show_estimate(common, estimate(service, tasks))
        return
    executor = parallel.make(max_cost)
    builds, unbuilt = try_builds(tasks, executor)
    if unbuilt:
        results = held_back_results(service, builds, unbuilt)
    else:
        revisions = select_revisions(common.store, list(builders))
        results = serve_all(service, revisions, [unit.id for unit in selected], executor)
    show_results(common, results, prices, builds, unbuilt)


def build(
    units: UnitsArgument,
    choice: BuilderOptions,
    building: BuildOptions,
    prices: Prices,
    parallel: Parallel,
    common: Common,
    max_cost: MaxCost = None,
) -> None:
    """Run Builders in a sandbox, and freeze what they write."""
    from wsb.run.build import plan_builds, try_builds
    from wsb.run.units import select_units

    builders, settings = choice.builders(), building.settings()
    selected = select_units(common.store, units, fetch=True)
    tasks = plan_builds(_models(common, prices, max_cost), builders, selected, settings)
    show_builds(common, *try_builds(tasks, parallel.make(max_cost)))


def serve(
    units: OptionalUnits = None,
    frozen: Annotated[bool, Option("--frozen", help="Never build: serve only what is frozen.")] = False,
    runs: Annotated[
        list[str] | None,
        Option("--run", metavar="RUN[@REVISION]", help="Default: every run that has the units."),
    ] = None,
    *,
    worker: WorkerOptions,
    serving: ServeOptions,
    prices: Prices,
    parallel: Parallel,
    common: Common,
    max_cost: MaxCost = None,
    sandbox: SandboxOption = "auto",
) -> None:
    """Release the questions to a Worker, then verify and score."""
    from wsb.run.build import try_builds
    from wsb.run.estimate import estimate
    from wsb.run.incomplete_results import held_back_results
    from wsb.run.plan import Lineup
    from wsb.run.serve import serve_all

    service = _service(_models(common, prices, max_cost), worker, serving, sandbox)
    lineup = Lineup(service.models, units or [], runs or [], frozen=frozen, sandbox=sandbox)
    if serving.dry_run:
        show_estimate(common, estimate(service, lineup.to_build, lineup.ready()))
        return
    executor = parallel.make(max_cost)
    builds, unbuilt = try_builds(lineup.to_build, executor)
    if unbuilt:
        results = held_back_results(service, [*lineup.ready(), *builds], unbuilt)
    else:
        results = serve_all(service, lineup.revisions(), lineup.unit_ids, executor)
    show_results(common, results, prices, builds, unbuilt)


def score(
    units: OptionalUnits = None,
    runs: RunsOption = None,
    judge: Judge = None,
    *,
    prices: Prices,
    common: Common,
    max_cost: MaxCost = None,
    sandbox: SandboxOption = "auto",
) -> None:
    """Verify and score stored predictions and insights. No Worker or explorer runs."""
    from wsb.research.score import score_studies
    from wsb.research.selection import Selection
    from wsb.run.score import score_all
    from wsb.run.units import select_ids

    models = _models(common, prices, max_cost)
    chosen = Selection.of(common.store, runs, select_ids(common.store, units))
    results = score_all(models, chosen.runs, chosen.unit_ids, judge, sandbox) if chosen.covers_answers else []
    show_results(common, results, prices, studies=score_studies(models, chosen.studies, judge))


def _models(common: Common, prices: Prices, max_cost: float | None) -> "Models":
    from wsb.run.context import Costs, Models

    return Models(common.store, Costs(prices.worker, prices.builder, max_cost))


def _service(models: "Models", worker: WorkerOptions, serving: ServeOptions, sandbox: str) -> "Service":
    from wsb.run.serve import ServeSettings, Service

    return Service(
        models, ServeSettings(worker.settings(), serving.trials, serving.concurrency, serving.judge, sandbox)
    )
