"""`Harness`: everything that a `wsb` command does, from Python.

The protocol's order stands in `Harness._build_then_serve`. Its steps are five files in `wsb/run/`:
importing, plan, build, serve and score. Each method imports what it needs, so `wsb --help` starts quickly.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wsb.options.base import Options, takes
from wsb.options.commands import (
    AskOptions,
    BuildOptions,
    CheckOptions,
    CompareOptions,
    ExperimentOptions,
    ExportOptions,
    LeaderboardOptions,
    McpOptions,
    QuestionsOptions,
    ReportOptions,
    ResearchOptions,
    RunOptions,
    ScoreOptions,
    ServeOptions,
    VerifyOptions,
)
from wsb.options.groups import ExecutorName, SandboxName, SandboxOptions
from wsb.protocol.errors import InputError
from wsb.store.paths import Store
from wsb.util.progress import show_notices

if TYPE_CHECKING:
    from wsb.experiment.command import ExperimentReport
    from wsb.publish.check import ContractCheck
    from wsb.publish.dab import Submission, SubmissionScore
    from wsb.publish.leaderboard import Leaderboard
    from wsb.publish.signing import Export
    from wsb.publish.starter import Starter
    from wsb.publish.verify import VerifiedBundle
    from wsb.questions.audit import Audit
    from wsb.questions.generate import Generation
    from wsb.report.agreement import JudgeAgreement
    from wsb.research.compare import ResearchComparison
    from wsb.research.report import ResearchResults
    from wsb.run.ask import Answer
    from wsb.run.context import Context
    from wsb.run.doctor import Cleanup, Diagnosis
    from wsb.run.listing import Units
    from wsb.run.outputs import Builds, Results
    from wsb.run.plan import RunPlan
    from wsb.run.reporting import Report, RunComparison
    from wsb.run.serve import WorkerRunner
    from wsb.run.verify import Verification
    from wsb.store.selection import Selection
    from wsb.workflows.outline import WorkflowOutline, WorkflowText

UnitNames = str | Sequence[str]  # each an id, a glob, `demo`, or `all` for the task track
FileName = str | os.PathLike[str]


class Harness:
    """Runs the protocol on one store.

        harness = wsb.Harness(home="store")
        harness.import_folder("team-drive", name="drive", questions="quiz.csv")
        results = harness.run(["drive"], builders=["rag", "adaptive"])
        harness.compare("adaptive", "rag").verdict

    Methods mirror the commands, and keywords mirror the flags; `wsb.options` declares them. What a method
    returns has the fields of `--json` as attributes, prints as the command does, and has `to_pandas()`.
    Bad input raises `InputError`. Work that is only incomplete is returned, with an `exit_code` of 1.
    """

    def __init__(
        self, home: FileName | None = None, *, sandbox: SandboxName = "auto", executor: ExecutorName = "local"
    ) -> None:
        """`home` is the store: by default $WSB_HOME, else ./.wsb. Any call may override the other two."""
        self.home = _path(home or os.environ.get("WSB_HOME") or ".wsb").absolute()
        self.defaults = {"sandbox": sandbox, "executor": executor}
        show_notices()

    def __repr__(self) -> str:
        return f"Harness({str(self.home)!r})"

    # The protocol

    def import_folder(
        self, directory: FileName, *, name: str, questions: FileName | None = None, role: str = ""
    ) -> Units:
        """Import a folder of your own."""
        from wsb.run.importing import import_folder

        return import_folder(
            self._store, _path(directory), name, _path(questions) if questions else None, role
        )

    @takes(RunOptions)
    def run(self, units: UnitNames, *, options: RunOptions) -> Results:
        """Build, freeze, release, answer, verify and score."""
        from wsb.run.plan import plan_run
        from wsb.run.serve import WorkerRunner

        context = self._context(options)
        runner = WorkerRunner(context, options)
        return self._build_then_serve(plan_run(context, _required(units), options), runner)

    @takes(BuildOptions)
    def build(self, units: UnitNames, *, options: BuildOptions) -> Builds:
        """Run Builders in a sandbox, and freeze what they write."""
        from wsb.run.build import build_all
        from wsb.run.builders import choose_builders
        from wsb.run.importing import fetch_units
        from wsb.run.outputs import Builds
        from wsb.run.plan import plan_builds

        context, builders = self._context(options), choose_builders(options)
        tasks = plan_builds(context, builders, fetch_units(context.store, _required(units)), options)
        return Builds.of(*build_all(context, tasks))

    @takes(ServeOptions)
    def serve(self, units: UnitNames = (), *, options: ServeOptions) -> Results:
        """Release the questions to a Worker, then verify and score."""
        from wsb.run.plan import plan_serve
        from wsb.run.serve import WorkerRunner

        context = self._context(options)
        runner = WorkerRunner(context, options)
        return self._build_then_serve(plan_serve(context, _listed(units), options), runner)

    def _build_then_serve(self, plan: RunPlan, runner: WorkerRunner) -> Results:
        """The protocol's main rule: no question is released until every Builder in the plan is frozen."""
        from wsb.run.build import build_all
        from wsb.run.estimate import estimate
        from wsb.run.incomplete_results import incomplete_results
        from wsb.run.outputs import Results
        from wsb.run.serve import serve_all

        if runner.options.dry_run:
            return Results([], dry_run=estimate(runner, plan.to_build, plan.frozen))
        builds, unbuilt = build_all(runner.context, plan.to_build)  # build and freeze
        if unbuilt:
            results = incomplete_results(runner, [*plan.frozen, *builds], unbuilt)
        else:
            results = serve_all(runner, plan)  # verify, release, answer, verify again, score
        return Results.of(runner.context, results, builds, unbuilt)

    @takes(ScoreOptions)
    def score(self, units: UnitNames = (), *, options: ScoreOptions) -> Results:
        """Verify and score stored answers and insights. No Worker or explorer runs."""
        from wsb.run.outputs import Results
        from wsb.run.score import score_all

        context, selection = self._context(options), self._select(units, options.runs)
        results = Results.of(context, score_all(context, selection, options.judge))
        if selection.research:
            from wsb.research.score import score_research

            return replace(results, research=score_research(context, selection, options.judge))
        return results

    @takes(VerifyOptions)
    def verify(self, units: UnitNames = (), *, options: VerifyOptions) -> Verification | VerifiedBundle:
        """Check that nothing changed since the freeze, in the store or in a bundle."""
        from wsb.run.verify import Verification, check_builds

        if options.bundle and (units or options.runs):
            raise InputError("--bundle is verified whole. Leave out UNIT and --run.")
        if options.bundle:
            return _verify_bundle(options.bundle, options.keys)
        if options.keys:
            raise InputError("--key is for --bundle FILE.")
        selection = self._select(units, options.runs)
        if selection.research:
            from wsb.research.studies import check_studies

            return Verification.of(builds=check_builds(selection), explorations=check_studies(selection))
        return Verification.of(builds=check_builds(selection))

    # Read the results, and use the winner

    @takes(ReportOptions)
    def report(self, units: UnitNames = (), *, options: ReportOptions) -> Report:
        """Rank the Builders, and write HTML, Markdown, CSV or Parquet."""
        from wsb.options.values import files_to_write
        from wsb.run.reporting import make_report

        paths, context, selection = (
            files_to_write(options),
            self._context(options),
            self._select(units, options.runs),
        )
        report = make_report(context, selection, paths)
        if selection.research:
            from wsb.research.report import add_research

            return add_research(report, selection, context.prices.worker, paths)
        return report

    @takes(CompareOptions)
    def compare(self, a: str, b: str, *, options: CompareOptions) -> RunComparison | ResearchComparison:
        """Is the first run better than the second, and when does its cost pay back?"""
        from wsb.run.reporting import compare_runs

        context, first, second = self._context(options), self._select((), [a]), self._select((), [b])
        if first.is_research or second.is_research:
            from wsb.research.compare import compare_research

            return compare_research(first, second, options.track, context.prices.worker)
        return compare_runs(context, first, second, options.track)

    @takes(AskOptions)
    def ask(self, unit: str, question: str, *, options: AskOptions) -> Answer:
        """Answer one question from a frozen surface, with sources."""
        from wsb.run.ask import ask

        return ask(self._context(options), unit, question, options)

    @takes(McpOptions)
    def mcp(self, unit: str, *, options: McpOptions) -> None:
        """Serve a frozen surface's read-only tools over MCP, on stdio."""
        from wsb.run.ask import choose_build, verified_tools
        from wsb.surface.mcp import serve_stdio

        with verified_tools(choose_build(self._store, unit, options.run), options.fallback) as toolbox:
            serve_stdio(toolbox)

    # Units and their questions

    def units(self) -> Units:
        """List the units in the store."""
        from wsb.run.listing import list_units

        return list_units(self._store)

    def import_worksurface(
        self, *, workspaces: FileName | None = None, tasks: FileName | None = None
    ) -> Units:
        """Import the benchmark, as task units and persona units."""
        from wsb.datasets.worksurface import worksurface_drafts
        from wsb.run.importing import import_drafts

        drafts = worksurface_drafts(
            _path(workspaces) if workspaces else None, _path(tasks) if tasks else None
        )
        return import_drafts(self._store, drafts)

    def import_dab(self, directory: FileName, *, hints: bool = False) -> Units:
        """Import the Data Agent Benchmark, as a unit dab_<dataset> for each dataset."""
        from wsb.datasets.dab.units import dab_drafts
        from wsb.run.importing import import_drafts

        return import_drafts(self._store, dab_drafts(_path(directory), hints=hints))

    def import_ddr(
        self, directory: FileName, *, scenario: Literal["10k", "mimic", "globem"] | None = None
    ) -> Units:
        """Import a scenario of DDR-Bench, and seal its checklist."""
        from wsb.research.ddr import ddr_drafts
        from wsb.run.importing import import_drafts

        return import_drafts(self._store, ddr_drafts(_path(directory), scenario, self._store.secret_paths))

    @takes(QuestionsOptions)
    def questions(self, unit: str, *, options: QuestionsOptions) -> Generation:
        """Generate a private, sealed set of questions from a unit's files."""
        from wsb.questions.generate import generate_questions

        return generate_questions(self._context(options), unit, options)

    def audit(self, units: UnitNames = ()) -> Audit:
        """Flag gold that disagrees with the raw files. It shows gold, and changes no score."""
        from wsb.questions.audit import audit_units

        return audit_units(self._store, _listed(units))

    def agreement(self, file: FileName, *, judge: str | None = None) -> JudgeAgreement:
        """Measure how often a judge agrees with labelled answers."""
        from wsb.report.agreement import JudgeAgreement
        from wsb.scoring.agreement import measure_agreement
        from wsb.scoring.judge import Judge
        from wsb.scoring.labels import read_labelled

        labelled = read_labelled(_path(file))
        measured = measure_agreement(labelled, Judge(self._context(Options()).chat(judge)) if judge else None)
        return JudgeAgreement(judge=judge, **vars(measured))

    # Submit and publish

    def init(self, directory: FileName) -> Starter:
        """Write a small working Builder, with its Dockerfile and a test."""
        from wsb.publish.starter import write_starter

        return write_starter(_path(directory))

    @takes(CheckOptions)
    def check(self, *, options: CheckOptions) -> ContractCheck:
        """Run a Builder on the demo, and explain where it breaks the contract."""
        from wsb.publish.check import check_builders

        return check_builders(options)

    @takes(ExportOptions)
    def export(self, run: str, file: FileName, *, options: ExportOptions) -> Export:
        """Write a run as one signed bundle that anyone can verify."""
        from wsb.options.values import output_file
        from wsb.publish.export import export_run

        target, selection = output_file(Path(file)), self._select((), [run])
        if selection.is_research:
            from wsb.research.bundle import export_research

            return export_research(selection, target, options)
        return export_run(selection, target, options)

    @takes(LeaderboardOptions)
    def leaderboard(
        self, files: FileName | Sequence[FileName], *, options: LeaderboardOptions
    ) -> Leaderboard:
        """Verify bundles, and rank the results that are comparable."""
        from wsb.publish.leaderboard import write_leaderboard

        return write_leaderboard(
            list(map(_path, [files] if isinstance(files, str | os.PathLike) else files)), options
        )

    def dab_export(self, run: str, file: FileName) -> Submission:
        """Write a run's answers as a submission to DAB's leaderboard."""
        from wsb.options.values import output_file
        from wsb.publish.dab import export_submission

        return export_submission(self._store, run, output_file(Path(file)))

    @takes(SandboxOptions)
    def dab_score(self, file: FileName, *, dab: FileName, options: SandboxOptions) -> SubmissionScore:
        """Score anyone's submission with DAB's own validators."""
        from wsb.publish.dab import score_submission

        return score_submission(self._context(options), _path(file), _path(dab))

    # Workflows and research

    def workflow_check(self, file: FileName) -> WorkflowOutline:
        """Name the line of each mistake in a workflow, or show what each stage sees."""
        from wsb.workflows.file import load_workflow
        from wsb.workflows.outline import outline_of

        return outline_of(load_workflow(os.fspath(file)))

    def workflow_show(self, file: FileName) -> WorkflowText:
        """Print a workflow, to start your own from."""
        from wsb.workflows.file import load_workflow
        from wsb.workflows.outline import WorkflowText

        workflow = load_workflow(os.fspath(file))
        return WorkflowText(workflow.name, workflow.text)

    @takes(ExperimentOptions)
    def experiment(self, units: UnitNames, *, options: ExperimentOptions) -> ExperimentReport:
        """Try changes to a workflow one at a time, and keep those that help."""
        from wsb.experiment.command import experiment

        return experiment(self._context(options), _required(units), options)

    @takes(ResearchOptions)
    def research(self, unit: str, *, options: ResearchOptions) -> ResearchResults:
        """Explore a unit's tables with no question, and freeze the insights."""
        from wsb.research.command import research

        return research(self._context(options), unit, options)

    # The machine

    def doctor(self, *, model: str | None = None) -> Diagnosis:
        """Say which sandboxes and models work, and how to mend the rest."""
        from wsb.run.doctor import diagnose

        return diagnose(model)

    def clean(self) -> Cleanup:
        """Remove containers and half-written files that killed commands left. Results stay."""
        from wsb.run.doctor import clean

        return clean(self._store)

    @property
    def _store(self) -> Store:
        return Store.open(self.home)

    def _context(self, options: Options) -> Context:
        from wsb.run.context import Context

        return Context.of(self._store, options)

    def _select(self, units: UnitNames, runs: Sequence[str]) -> Selection:
        from wsb.store.selection import Selection

        return Selection.of(self._store, _listed(units), runs)


def _verify_bundle(path: Path, keys: Sequence[Path]) -> VerifiedBundle:
    from wsb.publish.signing import open_signed
    from wsb.publish.verify import verify_bundle

    file = open_signed(path, keys)
    if file.is_research:
        from wsb.research.bundle import verify_research

        return verify_research(file)
    return verify_bundle(file)


def _path(name: FileName) -> Path:
    return Path(name).expanduser()


def _listed(units: UnitNames | None) -> list[str]:
    names = [units] if isinstance(units, str) else list(units or ())
    if not all(isinstance(name, str) for name in names):
        raise InputError('Give units by their ids, as in ["drive"]. `units()` lists them.')
    return names


def _required(units: UnitNames) -> list[str]:
    if not (names := _listed(units)):
        raise InputError("Name a unit, such as `demo`.")
    return names
