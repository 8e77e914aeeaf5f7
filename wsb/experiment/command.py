"""`wsb experiment`: plan it, run or preview it, and report it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TextIO

from wsb.experiment.admission import admit
from wsb.experiment.hypotheses import read_hypotheses
from wsb.experiment.leaks import GoldGuard
from wsb.experiment.loop import ExperimentPlan, run_experiment, warn_if_too_small
from wsb.experiment.records import Experiment
from wsb.experiment.report import experiment_html, experiment_markdown, print_experiment
from wsb.experiment.runner import ExperimentRunner
from wsb.experiment.split import split_units
from wsb.experiment.wording import conclusion
from wsb.options.commands import ExperimentOptions
from wsb.options.values import files_to_write
from wsb.protocol.errors import InputError
from wsb.report.page import write_text
from wsb.run.context import Context
from wsb.run.estimate import estimate
from wsb.run.importing import fetch_units, with_questions
from wsb.run.outputs import Estimate
from wsb.run.stage_models import warn_of_ignored_keys
from wsb.store.paths import checked_name
from wsb.util.output import Output, console_on, written
from wsb.util.progress import log
from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow


@dataclass(frozen=True, repr=False)
class ExperimentReport(Output):
    """The experiment's record, and its files: the final workflow, and any report. A dry run has `dry_run`."""

    experiment: Experiment | None = None
    conclusion: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    dry_run: Estimate | None = None

    omitted_if_empty = ("experiment", "conclusion", "files", "dry_run")

    @property
    def exit_code(self) -> int:
        return int(self.experiment is not None and not self.experiment.complete)

    def rows(self) -> list[dict[str, Any]]:
        return [attempt.as_json() for attempt in self.experiment.attempts] if self.experiment else []

    def print_to(self, stream: TextIO) -> None:
        if self.experiment:
            print_experiment(self.experiment, console_on(stream))
        super().print_to(stream)

    def lines(self) -> list[str]:
        if self.experiment and self.experiment.kept:
            return [f"Use it with: --workflow {self.files['workflow']}"]
        return list(self.dry_run.lines()) if self.dry_run else []

    def remarks(self, *, beside_json: bool) -> list[str]:
        return written({kind: path for kind, path in self.files.items() if kind != "workflow"})


def experiment(context: Context, patterns: Sequence[str], options: ExperimentOptions) -> ExperimentReport:
    paths = files_to_write(options)
    plan = _plan(context, patterns, options)
    runner = ExperimentRunner(context, replace(options, worker="staged"))
    if options.dry_run:
        return ExperimentReport(dry_run=_preview(runner, plan))
    record = run_experiment(runner, plan)
    for kind, path in paths.items():
        write_text(path, experiment_html(record) if kind == "html" else experiment_markdown(record))
    paths["workflow"] = context.store.final_workflow(record.id)
    return ExperimentReport(record, conclusion(record), {kind: str(path) for kind, path in paths.items()})


def _plan(context: Context, patterns: Sequence[str], options: ExperimentOptions) -> ExperimentPlan:
    if options.worker not in (None, "staged") or options.worker_image or not options.model:
        raise InputError("An experiment runs workflows, so it needs --model and the staged Worker.")
    baseline = load_workflow(options.workflow or DEFAULT_WORKFLOW)
    warn_of_ignored_keys(baseline)
    if not (options.hypotheses or options.rounds):
        raise InputError(
            "There is nothing to try. Give --hypothesis FILE, or --rounds N for the model's own."
        )
    hypotheses = read_hypotheses(options.hypotheses, baseline)
    units = with_questions(fetch_units(context.store, patterns))
    return ExperimentPlan(
        name=checked_name(options.name, "new experiment") if options.name else baseline.name,
        model=options.model,
        baseline=baseline,
        split=split_units(units, options.hold_out),
        hypotheses=hypotheses,
        rounds=options.rounds,
    )


def _preview(runner: ExperimentRunner, plan: ExperimentPlan) -> Estimate:
    """Check each hypothesis against the baseline, and estimate the baseline's full run, with no model."""
    split = plan.split
    guard = GoldGuard.of(runner.context.store, split.loop + split.held_out, plan.baseline.text)
    warn_if_too_small(runner, plan, guard)
    for hypothesis in plan.hypotheses:
        admission = admit(hypothesis, plan.baseline, guard)
        problem = f"{admission.problem}\n{admission.diff}".rstrip() if admission.problem else ""
        log.info("%s: %s", hypothesis.name, f"would be refused. {problem}" if problem else "can be tried.")
    log.info("Held out: %s", ", ".join(unit.id for unit in split.held_out) or "none")
    log.info("This is for the baseline's full run. Each hypothesis that passes the smoke gate has one too.")
    baseline = runner.variant([plan.baseline])
    return estimate(baseline.worker, runner.tasks(baseline, split.loop))
