"""`Harness`: everything that a `wsb` command does, from Python.

The protocol's order stands in `Harness._build_then_serve`. Its steps are five files in `wsb/run/`:
importing, plan, build, serve and score. Each method imports what it needs, so `wsb --help` starts quickly.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from wsb.options.base import Options, command
from wsb.options.challenge import ChallengeOptions
from wsb.options.commands import (
    AgreementOptions,
    AskOptions,
    BuildOptions,
    CheckOptions,
    CompareOptions,
    DoctorOptions,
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
from wsb.options.retry import RetryOptions
from wsb.options.update import CleanOptions, UpdateOptions
from wsb.protocol.errors import InputError
from wsb.store.paths import Store
from wsb.util.progress import show_notices

if TYPE_CHECKING:
    from wsb.challenge.report import ChallengeReport, ChallengeStarter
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
    from wsb.run.release import ImportedRelease
    from wsb.run.reporting import Report, RunComparison
    from wsb.run.retried import Retried
    from wsb.run.serve import WorkerRunner
    from wsb.run.update import Updated
    from wsb.run.verify import Verification
    from wsb.store.selection import Selection
    from wsb.workflows.outline import WorkflowOutline, WorkflowText


class Harness:
    """Runs the protocol on one store.

        harness = wsb.Harness(home="store")
        harness.import_folder("team-drive", name="drive", questions="quiz.csv")
        results = harness.run(["drive"], builders=["rag", "adaptive"])
        harness.compare("adaptive", "rag").on_these_workspaces.verdict

    Methods mirror the commands, and keywords mirror the flags: `@command` turns each field of a method's
    `options` record into a keyword. `units` are ids, globs, `demo`, or `all` for the task track.

    What a method returns has the fields of `--json` as attributes, prints as the command does, and has
    `to_pandas()`. Bad input raises `InputError`. Failed or incomplete work is returned, with `exit_code` 1.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        sandbox: SandboxName = "auto",
        executor: ExecutorName = "local",
    ) -> None:
        """`home` is the store: by default $WSB_HOME, else ./.wsb. Any call may override the other two."""
        self.home = Path(home or os.environ.get("WSB_HOME") or ".wsb").expanduser().absolute()
        self.defaults = {"sandbox": sandbox, "executor": executor}
        show_notices()

    def __repr__(self) -> str:
        return f"Harness({str(self.home)!r})"

    # The protocol

    @command()
    def import_folder(
        self, directory: Path, *, name: str, questions: Path | None = None, role: str = ""
    ) -> "Units":
        """Import a folder of your own."""
        from wsb.run.folders import import_folder

        return import_folder(self._store_to_import, directory, name, questions, role)

    @command(RunOptions)
    def run(self, units: Sequence[str], *, options: RunOptions) -> "Results":
        """Build, freeze, release, answer, verify and score."""
        from wsb.run.plan import plan_run
        from wsb.run.serve import WorkerRunner

        context = self._context(options, writes=not options.dry_run)
        runner = WorkerRunner(context, options)
        return self._build_then_serve(plan_run(context, _required(units), options), runner)

    @command(BuildOptions)
    def build(self, units: Sequence[str], *, options: BuildOptions) -> "Builds":
        """Run Builders in a sandbox, and freeze what they write."""
        from wsb.run.build import build_all
        from wsb.run.outputs import Builds
        from wsb.run.plan import plan_build

        context = self._context(options, writes=True)
        return Builds.of(*build_all(context, plan_build(context, _required(units), options)))

    @command(ServeOptions)
    def serve(self, units: Sequence[str] = (), *, options: ServeOptions) -> "Results":
        """Release the questions to a Worker, then verify and score."""
        from wsb.run.plan import plan_serve
        from wsb.run.serve import WorkerRunner

        context = self._context(options, writes=not options.dry_run)
        runner = WorkerRunner(context, options)
        return self._build_then_serve(plan_serve(context, units, options), runner)

    def _build_then_serve(self, plan: "RunPlan", runner: "WorkerRunner") -> "Results":
        """Keep the protocol's order: no question is released until every build in the plan has ended.

        A build that failed has ended too, and scores 0. An outage or the spending limit leaves one unbuilt.
        """
        from wsb.run.build import build_all
        from wsb.run.estimate import estimate, require_a_price
        from wsb.run.incomplete_results import incomplete_results
        from wsb.run.outputs import Results
        from wsb.run.serve import serve_all
        from wsb.run.stage_models import warn_if_not_built_with
        from wsb.store.carrying import carry_all

        require_a_price(runner, plan)
        warn_if_not_built_with(runner.workflow, plan.builders)
        if runner.options.dry_run:
            return Results([], dry_run=estimate(runner, plan.to_build, plan.reused))
        carry_all(plan.to_carry)  # a freeze whose questions alone have changed is kept
        builds, unbuilt = build_all(runner.context, plan.to_build)  # build and freeze
        if unbuilt:
            results = incomplete_results(runner, [*plan.reused, *builds], unbuilt)
        else:
            results = serve_all(runner, plan)  # verify, release, answer, verify again, score
        return Results.of(runner.context, results, builds, unbuilt)

    @command(ScoreOptions)
    def score(self, units: Sequence[str] = (), *, options: ScoreOptions) -> "Results":
        """Verify and score stored answers and insights. No Worker or explorer runs."""
        from wsb.run.outputs import Results
        from wsb.run.score import score_all

        context, selection = self._context(options, writes=True), self._select(units, options.runs)
        results = Results.of(context, score_all(context, selection, options.judge))
        if selection.research:
            from wsb.research.score import score_research

            return replace(results, research=score_research(context, selection, options.judge))
        return results

    @command(RetryOptions)
    def retry(self, units: Sequence[str] = (), *, options: RetryOptions) -> "Retried":
        """Ask again what a fault left wrongly stored. The ledger and the scores say so.

        The Worker and the judge are those that gave the stored answers, which the store keeps.
        """
        from wsb.run.retry import retry

        if not options.dry_run:
            self._store.require_writable()
        return retry(self._select(units, options.runs), options)

    @command(VerifyOptions)
    def verify(self, units: Sequence[str] = (), *, options: VerifyOptions) -> "Verification | VerifiedBundle":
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

    @command(ReportOptions)
    def report(self, units: Sequence[str] = (), *, options: ReportOptions) -> "Report":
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

            return add_research(report, selection, context.prices, paths)
        return report

    @command(CompareOptions)
    def compare(self, a: str, b: str, *, options: CompareOptions) -> "RunComparison | ResearchComparison":
        """Is the first run better than the second, and when does its cost pay back?"""
        from wsb.run.reporting import compare_runs

        context, first, second = self._context(options), self._select((), [a]), self._select((), [b])
        if first.is_research or second.is_research:
            from wsb.research.compare import compare_research

            return compare_research(first, second, options.track, context.prices)
        return compare_runs(context, first, second, options.track)

    @command(UpdateOptions)
    def update(
        self, unit: str, *, on_update: Callable[[Any], None] = print, options: UpdateOptions
    ) -> "Updated":
        """Take in the changes to a unit's folder, and bring its runs up to date.

        With `watch`, each update goes to `on_update`, and only the cost limit makes it return.
        """
        from wsb.run.update import update
        from wsb.run.watch import watch

        context = self._context(options, writes=True)
        return watch(context, unit, options, on_update) if options.watch else update(context, unit, options)

    @command(AskOptions)
    def ask(self, unit: str, question: str, *, options: AskOptions) -> "Answer":
        """Answer one question from a frozen surface, with sources."""
        from wsb.run.ask import ask

        return ask(self._context(options), unit, question, options)

    @command(McpOptions)
    def mcp(self, unit: str, *, on_listening: Callable[[Any], None] = print, options: McpOptions) -> None:
        """Serve a frozen surface's read-only tools over MCP, on stdio or HTTP.

        With `http`, `on_listening` is given the `url` and the `token` once clients can connect.
        """
        from wsb.run.mcp import serve_mcp

        serve_mcp(self._context(options), unit, options, on_listening)

    # Units and their questions

    def units(self) -> "Units":
        """List the units in the store."""
        from wsb.run.listing import list_units

        return list_units(self._store)

    @command()
    def import_worksurface(
        self,
        *,
        workspaces: Path | None = None,
        tasks: Path | None = None,
        revision: str | None = None,
        tasks_revision: str | None = None,
        ignore_lock: bool = False,
    ) -> "ImportedRelease":
        """Import the benchmark, as task units and persona units."""
        from wsb.datasets.worksurface import worksurface_drafts
        from wsb.run.importing import import_release

        drafts = worksurface_drafts(
            workspaces, tasks, revision=revision, tasks_revision=tasks_revision, ignore_lock=ignore_lock
        )
        return import_release(self._store_to_import, drafts)

    @command()
    def import_dab(self, directory: Path, *, hints: bool = False) -> "Units":
        """Import the Data Agent Benchmark, as a unit dab_<dataset> for each dataset."""
        from wsb.datasets.dab.units import dab_drafts
        from wsb.run.importing import import_drafts

        return import_drafts(self._store_to_import, dab_drafts(directory, hints=hints))

    @command()
    def import_ddr(
        self, directory: Path, *, scenario: Literal["10k", "mimic", "globem"] | None = None
    ) -> "Units":
        """Import a scenario of DDR-Bench, and seal its checklist."""
        from wsb.research.ddr import ddr_drafts
        from wsb.run.importing import import_drafts

        return import_drafts(self._store_to_import, ddr_drafts(directory, scenario, self._store.secret_paths))

    @command(QuestionsOptions)
    def questions(self, unit: str, *, options: QuestionsOptions) -> "Generation":
        """Generate a private, sealed set of questions from a unit's files."""
        from wsb.questions.generate import generate_questions

        return generate_questions(self._context(options, writes=True), unit, options)

    @command()
    def audit(self, units: Sequence[str] = ()) -> "Audit":
        """Flag gold that disagrees with the raw files. It shows gold, and changes no score."""
        from wsb.questions.audit import audit_units

        return audit_units(self._store, units)

    @command(AgreementOptions)
    def agreement(self, file: Path, *, options: AgreementOptions) -> "JudgeAgreement":
        """Measure how often a judge agrees with labelled answers."""
        from wsb.report.agreement import JudgeAgreement
        from wsb.scoring.agreement import measure_agreement
        from wsb.scoring.judge import Judge
        from wsb.scoring.labels import read_labelled
        from wsb.scoring.models_used import ModelUse

        labelled = read_labelled(file)
        if not options.judge:
            return JudgeAgreement(judge=None, **vars(measure_agreement(labelled, None)))
        chat = self._context(options).judge_chat(options.judge)
        judge = Judge(chat)
        measured = measure_agreement(labelled, judge)
        model = ModelUse.of(chat.label, [judge.replies.take()])
        return JudgeAgreement(judge=chat.label, model=model, **vars(measured))

    # Submit and publish

    @command()
    def init(self, directory: Path) -> "Starter":
        """Write a small working Builder, with its Dockerfile and a test."""
        from wsb.publish.starter import write_starter

        return write_starter(directory)

    @command(CheckOptions)
    def check(self, units: Sequence[str] = (), *, options: CheckOptions) -> "ContractCheck":
        """Try a Builder or a Worker, by default on the demo, and name what breaks the contract."""
        from wsb.publish.check import check_contract

        return check_contract(self._store, units, options)

    @command(ExportOptions)
    def export(self, run: str, file: Path, *, options: ExportOptions) -> "Export":
        """Write a run as one signed bundle that anyone can verify."""
        from wsb.options.values import output_file
        from wsb.publish.export import check_secrecy, export_run

        target, selection = output_file(file), self._select((), [run])
        check_secrecy(options, is_research=selection.is_research)
        if selection.is_research:
            from wsb.research.bundle import export_research

            return export_research(selection, target, options)
        exported = export_run(selection, target, options)
        if not options.scores_only:
            from wsb.challenge.privacy import note_export

            note_export(selection)
        return exported

    @command(LeaderboardOptions)
    def leaderboard(self, files: Sequence[Path], *, options: LeaderboardOptions) -> "Leaderboard":
        """Verify bundles, and rank the results that are comparable."""
        from wsb.publish.leaderboard import write_leaderboard

        return write_leaderboard(files, options)

    @command(ChallengeOptions)
    def challenge(
        self, file: Path, submissions: Path | None = None, *, options: ChallengeOptions
    ) -> "ChallengeReport | ChallengeStarter":
        """Take a folder of submissions to a signed leaderboard, on the terms in a file."""
        from wsb.challenge.command import run_challenge, write_starter

        if options.init == (submissions is not None):
            raise InputError("Give FILE and the folder of submissions, or FILE and --init to write the file.")
        return (
            run_challenge(self._writable_store, file, submissions, options)
            if submissions
            else write_starter(file)
        )

    @command()
    def dab_export(self, run: str, file: Path) -> "Submission":
        """Write a run's answers as a submission to DAB's leaderboard."""
        from wsb.challenge.privacy import note_export
        from wsb.options.values import output_file
        from wsb.publish.dab import export_submission

        submission = export_submission(self._store, run, output_file(file))
        note_export(self._select((), [run]))
        return submission

    @command(SandboxOptions)
    def dab_score(self, file: Path, *, dab: Path, options: SandboxOptions) -> "SubmissionScore":
        """Score anyone's submission with DAB's own validators."""
        from wsb.publish.dab import score_submission

        return score_submission(self._context(options), file, dab)

    # Workflows and research

    @command()
    def workflow_check(self, file: str | Path) -> "WorkflowOutline":
        """Name the line of each mistake in a workflow, or show what each stage sees."""
        from wsb.workflows.file import load_workflow
        from wsb.workflows.outline import outline_of

        return outline_of(load_workflow(file))

    @command()
    def workflow_show(self, file: str | Path) -> "WorkflowText":
        """Print a workflow, to start your own from."""
        from wsb.workflows.file import load_workflow
        from wsb.workflows.outline import WorkflowText

        workflow = load_workflow(file)
        return WorkflowText(workflow.name, workflow.text)

    @command(ExperimentOptions)
    def experiment(self, units: Sequence[str], *, options: ExperimentOptions) -> "ExperimentReport":
        """Try changes to a workflow one at a time, and keep those that help."""
        from wsb.experiment.command import experiment

        return experiment(self._context(options, writes=True), _required(units), options)

    @command(ResearchOptions)
    def research(self, unit: str, *, options: ResearchOptions) -> "ResearchResults":
        """Explore a unit's tables with no question, and freeze the insights."""
        from wsb.research.command import research

        return research(self._context(options, writes=True), unit, options)

    # The machine

    @command(DoctorOptions)
    def doctor(self, *, options: DoctorOptions) -> "Diagnosis":
        """Say which sandboxes and models work, and how to mend the rest."""
        from wsb.run.doctor import diagnose

        return diagnose(options)

    @command(CleanOptions)
    def clean(self, *, options: CleanOptions) -> "Cleanup":
        """Remove what killed commands left and, if asked, earlier revisions."""
        from wsb.run.doctor import clean

        return clean(self._writable_store, revisions=options.revisions)

    @property
    def _store(self) -> Store:
        return Store.open(self.home)

    @property
    def _writable_store(self) -> Store:
        (store := self._store).require_writable()
        return store

    @property
    def _store_to_import(self) -> Store:
        from wsb.store.sealed import require_own_key

        require_own_key(store := self._writable_store)
        return store

    def _context(self, options: Options, *, writes: bool = False) -> "Context":
        from wsb.run.context import Context

        return Context.of(self._writable_store if writes else self._store, options)

    def _select(self, units: Sequence[str], runs: Sequence[str]) -> "Selection":
        from wsb.store.selection import Selection

        return Selection.of(self._store, units, runs)


def _verify_bundle(path: Path, keys: Sequence[Path]) -> "VerifiedBundle":
    from wsb.publish.signing import open_signed
    from wsb.publish.verify import verify_bundle

    file = open_signed(path, keys)
    if file.is_research:
        from wsb.research.bundle import verify_research

        return verify_research(file)
    return verify_bundle(file)


def _required(units: Sequence[str]) -> Sequence[str]:
    if not units:
        raise InputError("Name a unit, such as `demo`.")
    return units
