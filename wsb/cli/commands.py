"""Each command parses its arguments, calls the `Harness` method of its name, and prints what that returns."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from wsb.api import Harness
from wsb.options.base import Options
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
from wsb.options.groups import SandboxOptions
from wsb.options.retry import RetryOptions
from wsb.options.update import CleanOptions, UpdateOptions
from wsb.util.output import Output
from wsb.util.text import printable

_UNITS_HELP = "A unit's id, a glob, `demo`, or `all` for the task track."
_DAB_HELP = "A checkout of DAB, or one query_<dataset> folder of it."

UnitArgument = Annotated[str, Argument(metavar="UNIT", help="A unit's id.")]
UnitsArgument = Annotated[list[str], Argument(metavar="UNIT", help=_UNITS_HELP)]
OptionalUnits = Annotated[list[str] | None, Argument(metavar="UNIT", help=_UNITS_HELP)]
RunArgument = Annotated[str, Argument(metavar="RUN[@REVISION][:WORKER]")]
FileArgument = Annotated[Path, Argument(metavar="FILE")]
FolderArgument = Annotated[Path, Argument(metavar="DIR")]
WorkflowArgument = Annotated[
    str, Argument(metavar="FILE", help="A workflow file, or single, self-review or model-analyze-verify.")
]


class Common(Options):
    """The flags that every command takes."""

    home: Annotated[Path, Option(envvar="WSB_HOME", help="The store.")] = Path(".wsb")
    as_json: Annotated[bool, Option("--json", help="Print one JSON document on stdout.")] = False

    @property
    def harness(self) -> Harness:
        return Harness(self.home)

    def show(self, output: Output) -> None:
        """Print it, and end with the exit code that it calls for."""
        self.print(output)
        raise Exit(output.exit_code)

    def print(self, output: Output, *, in_one_line: bool = False) -> None:
        if self.as_json:
            print_json(output.as_json(), indent=None if in_one_line else 2)
        else:
            output.print_to(sys.stdout)
        for remark in output.remarks(beside_json=self.as_json):
            complain(remark)
        sys.stdout.flush()


def print_json(document: object, indent: int | None = 2) -> None:
    print(json.dumps(document, indent=indent, allow_nan=False))


def complain(text: str) -> None:
    sys.stdout.flush()  # so that the two streams keep their order in one pipe
    print(printable(text), file=sys.stderr)


def run(units: UnitsArgument, *, options: RunOptions, common: Common) -> None:
    common.show(common.harness.run(units, **vars(options)))


def build(units: UnitsArgument, *, options: BuildOptions, common: Common) -> None:
    common.show(common.harness.build(units, **vars(options)))


def serve(units: OptionalUnits = None, *, options: ServeOptions, common: Common) -> None:
    common.show(common.harness.serve(units, **vars(options)))


def score(units: OptionalUnits = None, *, options: ScoreOptions, common: Common) -> None:
    common.show(common.harness.score(units, **vars(options)))


def retry(units: OptionalUnits = None, *, options: RetryOptions, common: Common) -> None:
    common.show(common.harness.retry(units, **vars(options)))


def verify(units: OptionalUnits = None, *, options: VerifyOptions, common: Common) -> None:
    common.show(common.harness.verify(units, **vars(options)))


def report(units: OptionalUnits = None, *, options: ReportOptions, common: Common) -> None:
    common.show(common.harness.report(units, **vars(options)))


def compare(a: RunArgument, b: RunArgument, *, options: CompareOptions, common: Common) -> None:
    common.show(common.harness.compare(a, b, **vars(options)))


def ask(
    unit: UnitArgument,
    question: Annotated[str, Argument(metavar="QUESTION")],
    *,
    options: AskOptions,
    common: Common,
) -> None:
    common.show(common.harness.ask(unit, question, **vars(options)))


def mcp(unit: UnitArgument, *, options: McpOptions, common: Common) -> None:
    common.harness.mcp(unit, on_listening=partial(common.print, in_one_line=True), **vars(options))


def update(unit: UnitArgument, *, options: UpdateOptions, common: Common) -> None:
    each = partial(common.print, in_one_line=options.watch)
    updated = common.harness.update(unit, on_update=each, **vars(options))
    each(updated)
    raise Exit(updated.exit_code)


def import_folder(
    directory: FolderArgument,
    name: Annotated[str, Option(metavar="UNIT", help="Importing again under this name makes a new version.")],
    questions: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines, CSV or xlsx, with questions and answers.")
    ] = None,
    role: Annotated[str, Option(help="Whose workspace it is. Builders are told.")] = "",
    *,
    common: Common,
) -> None:
    common.show(common.harness.import_folder(directory, name=name, questions=questions, role=role))


def import_worksurface(
    workspaces: Annotated[
        Path | None, Option(metavar="DIR", help="A local copy, in either upstream layout. Default: the Hub.")
    ] = None,
    tasks: Annotated[
        Path | None, Option(metavar="FILE", help="WorkSurface-Bench's tasks.jsonl. Default: the Hub.")
    ] = None,
    revision: Annotated[
        str | None,
        Option(
            metavar="REV", help="A commit, branch or tag, for each Hub dataset that has it. Default: main."
        ),
    ] = None,
    tasks_revision: Annotated[
        str | None, Option(metavar="REV", help="One for the questions alone, which are a dataset apart.")
    ] = None,
    ignore_lock: Annotated[
        bool, Option("--ignore-lock", help="Import raw files that differ from the release's wsb_lock.json.")
    ] = False,
    *,
    common: Common,
) -> None:
    imported = common.harness.import_worksurface(
        workspaces=workspaces,
        tasks=tasks,
        revision=revision,
        tasks_revision=tasks_revision,
        ignore_lock=ignore_lock,
    )
    common.show(imported)


def import_dab(
    directory: Annotated[Path, Argument(metavar="DIR", help=_DAB_HELP)],
    hints: Annotated[bool, Option("--hints", help="Add DAB's hints to each description.")] = False,
    *,
    common: Common,
) -> None:
    common.show(common.harness.import_dab(directory, hints=hints))


def import_ddr(
    directory: Annotated[
        Path, Argument(metavar="DIR", help="It holds the data, entity_ids.json and qa.json.")
    ],
    scenario: Annotated[
        Literal["10k", "mimic", "globem"] | None,
        Option(case_sensitive=False, help="Needed only if the files do not show it."),
    ] = None,
    *,
    common: Common,
) -> None:
    common.show(common.harness.import_ddr(directory, scenario=scenario))


def units(common: Common) -> None:
    common.show(common.harness.units())


def questions(unit: UnitArgument, *, options: QuestionsOptions, common: Common) -> None:
    common.show(common.harness.questions(unit, **vars(options)))


def audit(units: OptionalUnits = None, *, common: Common) -> None:
    common.show(common.harness.audit(units))


def agreement(
    file: Annotated[
        Path, Argument(help="JSON Lines, CSV or xlsx with question, gold_answer, prediction and correct.")
    ],
    *,
    options: AgreementOptions,
    common: Common,
) -> None:
    common.show(common.harness.agreement(file, **vars(options)))


def init(folder: FolderArgument, common: Common) -> None:
    common.show(common.harness.init(folder))


def check(units: OptionalUnits = None, *, options: CheckOptions, common: Common) -> None:
    common.show(common.harness.check(units, **vars(options)))


def export(run: RunArgument, file: FileArgument, *, options: ExportOptions, common: Common) -> None:
    common.show(common.harness.export(run, file, **vars(options)))


def leaderboard(
    files: Annotated[list[Path], Argument(metavar="FILE", help="Bundles, or folders of them.")],
    *,
    options: LeaderboardOptions,
    common: Common,
) -> None:
    common.show(common.harness.leaderboard(files, **vars(options)))


def challenge(
    file: Annotated[Path, Argument(metavar="FILE", help="The terms, as TOML.")],
    submissions: Annotated[
        Path | None,
        Argument(metavar="SUBMISSIONS", help="A folder, with a file or a folder for each entrant."),
    ] = None,
    *,
    options: ChallengeOptions,
    common: Common,
) -> None:
    common.show(common.harness.challenge(file, submissions, **vars(options)))


def dab_export(run: RunArgument, file: FileArgument, common: Common) -> None:
    common.show(common.harness.dab_export(run, file))


def dab_score(
    file: Annotated[Path, Argument(metavar="FILE", help="A submission, in the leaderboard's JSON.")],
    dab: Annotated[Path, Option(metavar="DIR", help=f"{_DAB_HELP} Only its validators are needed.")],
    *,
    options: SandboxOptions,
    common: Common,
) -> None:
    common.show(common.harness.dab_score(file, dab=dab, **vars(options)))


def workflow_check(file: WorkflowArgument, common: Common) -> None:
    from wsb.workflows.file import WorkflowError

    try:
        common.show(common.harness.workflow_check(file))
    except WorkflowError as error:  # here the mistakes are the result, so they are listed one by one
        complain(str(error))
        if common.as_json:
            mistakes = [{"line": line, "message": message} for line, message in error.problems]
            print_json({"error": str(error), "exit_code": error.exit_code, "mistakes": mistakes})
        raise Exit(error.exit_code) from None


def workflow_show(file: WorkflowArgument, common: Common) -> None:
    common.show(common.harness.workflow_show(file))


def experiment(units: UnitsArgument, *, options: ExperimentOptions, common: Common) -> None:
    common.show(common.harness.experiment(units, **vars(options)))


def research(unit: UnitArgument, *, options: ResearchOptions, common: Common) -> None:
    common.show(common.harness.research(unit, **vars(options)))


def doctor(*, options: DoctorOptions, common: Common) -> None:
    common.show(common.harness.doctor(**vars(options)))


def clean(*, options: CleanOptions, common: Common) -> None:
    common.show(common.harness.clean(**vars(options)))
