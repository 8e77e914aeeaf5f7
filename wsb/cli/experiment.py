"""The experiment command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Exit, Option

from wsb.cli.common import Common, UnitsArgument, complain, console, print_json, say
from wsb.cli.options import BuildOptions, Judge, MaxCost, WorkerOptions, parse_options
from wsb.cli.outputs import Outputs
from wsb.cli.prices import Prices
from wsb.cli.show import show_estimate
from wsb.protocol.errors import InputError

if TYPE_CHECKING:
    from wsb.experiment.bench import Bench
    from wsb.experiment.loop import Plan
    from wsb.experiment.records import Experiment
    from wsb.run.context import Models


class Design(NamedTuple):
    hypothesis: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="An edited copy of the workflow, a YAML list of edits, or a folder of them."
        ),
    ] = None
    rounds: Annotated[int, Option(min=0, max=1000, help="Hypotheses for the model to propose, in all.")] = 0
    trials: Annotated[int, Option(min=1, max=1000, help="Of each question, in a full run.")] = 5
    hold_out: Annotated[
        float, Option(min=0, max=0.9, metavar="SHARE", help="Of the units, to be scored only at the end.")
    ] = 0.25
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Another name starts afresh. Default: the workflow's."),
    ] = None


class Setup(NamedTuple):
    builder: Annotated[
        str | None,
        Option(metavar="B", help="Default: modeler if the workflow has a model stage, else adaptive."),
    ] = None
    builder_model: Annotated[str | None, Option(metavar="M", help="Default: --model.")] = None
    builder_option: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Passed to the Builder, as embedder=none.")
    ] = None
    concurrency: Annotated[int, Option(min=1, max=1024, help="Questions at the model at once.")] = 8
    jobs: Annotated[int, Option(min=1, max=1024, help="Units built side by side.")] = 1
    judge: Judge = None


def experiment(
    units: UnitsArgument,
    design: Design,
    worker: WorkerOptions,
    setup: Setup,
    building: BuildOptions,
    prices: Prices,
    common: Common,
    max_cost: MaxCost = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the hypotheses, and state the most that one full run can cost.")
    ] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="The report as one page.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="The report as Markdown.")] = None,
) -> None:
    """Try changes to a workflow one at a time, and keep those that help."""
    from wsb.experiment.loop import run_experiment
    from wsb.experiment.preview import preview
    from wsb.run.context import Costs, Models

    paths = Outputs(html, markdown).wanted()
    models = Models(common.store, Costs(prices.worker, prices.builder, max_cost))
    bench = _bench(models, worker, setup, building, design.trials)
    plan = _plan(bench, units, design)
    if dry_run:
        show_estimate(common, preview(bench, plan))
        return
    record = run_experiment(bench, plan)
    _show(common, record, paths)
    if not record.complete:
        raise Exit(1)


def _bench(
    models: "Models", worker: WorkerOptions, setup: Setup, building: BuildOptions, trials: int
) -> "Bench":
    from wsb.experiment.bench import Bench, BuilderChoice
    from wsb.run.executors import Threads
    from wsb.run.serve import ServeSettings

    if worker.worker not in (None, "staged") or not worker.model:
        raise InputError("An experiment runs workflows, so it needs --model and the staged Worker.")
    options = parse_options(setup.builder_option)
    choice = BuilderChoice(setup.builder, setup.builder_model or worker.model, options)
    staged = worker._replace(worker="staged").settings()
    serving = ServeSettings(staged, trials, setup.concurrency, setup.judge, building.sandbox)
    return Bench(models, choice, building.settings(), serving, Threads(setup.jobs))


def _plan(bench: "Bench", patterns: list[str], design: Design) -> "Plan":
    from wsb.experiment.hypotheses import read_hypotheses
    from wsb.experiment.loop import Plan
    from wsb.experiment.split import split_units
    from wsb.run.units import select_units, with_questions
    from wsb.store.paths import checked_name
    from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow

    if not (design.hypothesis or design.rounds):
        raise InputError(
            "There is nothing to try. Give --hypothesis FILE, or --rounds N for the model's own."
        )
    worker = bench.serving.worker
    baseline = worker.workflow or load_workflow(DEFAULT_WORKFLOW)
    hypotheses = read_hypotheses(design.hypothesis or [], baseline)
    units = with_questions(select_units(bench.models.store, patterns, fetch=True))
    return Plan(
        name=checked_name(design.name, "new experiment") if design.name else baseline.name,
        model=str(worker.model),
        baseline=baseline,
        split=split_units(units, design.hold_out),
        hypotheses=hypotheses,
        rounds=design.rounds,
    )


def _show(common: Common, record: "Experiment", paths: dict[str, Path]) -> None:
    from wsb.experiment.report import experiment_html, experiment_markdown, print_experiment
    from wsb.experiment.wording import conclusion
    from wsb.report.page import write_text

    for kind, path in paths.items():
        write_text(path, experiment_html(record) if kind == "html" else experiment_markdown(record))
        complain(f"Wrote {path}")
    workflow = common.store.final_workflow(record.id)
    if common.as_json:
        files = {kind: str(path) for kind, path in (paths | {"workflow": workflow}).items()}
        print_json({"experiment": record.as_json(), "conclusion": conclusion(record), "files": files})
        return
    print_experiment(record, console())
    if record.kept:
        say(f"Use it with: --workflow {workflow}")
