"""The options of each command. A record's last base comes first in `--help`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from wsb.options.base import Flag, Options
from wsb.options.groups import (
    AnswerOptions,
    AnyWorkerOptions,
    BudgetOptions,
    BuilderArguments,
    BuilderModelArguments,
    BuilderOptions,
    JudgeArguments,
    JudgeModel,
    JudgePrice,
    LiveOptions,
    MaxCost,
    ModelArguments,
    ModelPrice,
    PageOptions,
    ParallelOptions,
    PriceOptions,
    RawAccess,
    ReplyTokens,
    Runs,
    SandboxOptions,
    SpendingOptions,
    ToolCallStyle,
    TrustedKeys,
    WorkerOptions,
)

OneRun = Annotated[
    str | None,
    Flag(
        "`best` is the run that scored best on the unit. Default: `adaptive`, or the only run with it.",
        "RUN[@REVISION]",
    ),
]


class CheckOptions(AnyWorkerOptions, BudgetOptions, BuilderOptions):
    pass


class BuildOptions(ParallelOptions, SpendingOptions, BudgetOptions, BuilderOptions):
    pass


class RunOptions(ParallelOptions, SpendingOptions, BudgetOptions, AnswerOptions, BuilderOptions):
    pass


class ServeOptions(SandboxOptions, ParallelOptions, SpendingOptions, AnswerOptions):
    frozen: Annotated[bool, Flag("Never build: serve only what is frozen.")] = False
    runs: Annotated[
        Sequence[str], Flag("Default: every run that has the units.", "RUN[@REVISION]", repeats="run")
    ] = ()


class ScoreOptions(SandboxOptions, SpendingOptions):
    runs: Runs = ()
    judge: JudgeModel = None
    judge_options: JudgeArguments = ()


class ReportOptions(PriceOptions, PageOptions):
    csv: Annotated[Path | None, Flag("Write a row for each answer.", "FILE")] = None
    parquet: Annotated[Path | None, Flag("Write the same rows, typed.", "FILE")] = None
    runs: Runs = ()


class CompareOptions(PriceOptions):
    track: Annotated[str | None, Flag("Needed when both ran on several tracks or, for research, units.")] = (
        None
    )


class AskOptions(SandboxOptions, WorkerOptions):
    run: OneRun = None


class McpOptions(SandboxOptions, LiveOptions):
    run: OneRun = None
    http: Annotated[
        int | None,
        Flag(
            "Serve HTTP on 127.0.0.1, with a token: $WSB_MCP_TOKEN, or a new one. 0 takes a free port.",
            "PORT",
            min=0,
            max=65535,
        ),
    ] = None
    fallback: RawAccess = "allow"


class QuestionsOptions(Options):
    count: Annotated[int, Flag("How many to make. 0 drops the generated ones.", min=0, max=10_000)] = 30
    seed: Annotated[int, Flag("The same files and seed give the same table questions.")] = 0
    model: Annotated[str | None, Flag("Have this model write half of them, about documents.", "M")] = None
    model_options: ModelArguments = ()
    replace: Annotated[bool, Flag("Drop the questions that were imported.")] = False


class AgreementOptions(Options):
    judge: Annotated[str | None, Flag("Without it, the rule for unjudged answers is measured.", "MODEL")] = (
        None
    )
    judge_options: JudgeArguments = ()


class DoctorOptions(Options):
    model: Annotated[str | None, Flag("Try this model with a tool call and a structured one.", "M")] = None
    model_options: ModelArguments = ()
    reply_tokens: ReplyTokens = None
    tool_calls: ToolCallStyle = None


class VerifyOptions(Options):
    runs: Runs = ()
    bundle: Annotated[Path | None, Flag("Verify this file, not the store.", "FILE")] = None
    keys: TrustedKeys = ()


class ExportOptions(Options):
    with_questions: Annotated[bool, Flag("Publish the questions.")] = False
    with_gold: Annotated[bool, Flag("Publish the gold, so scores can be recomputed.")] = False
    with_traces: Annotated[bool, Flag("Publish traces, which quote raw files.")] = False
    key: Annotated[Path | None, Flag("An Ed25519 key. Default: the store's own.", "PRIVATE")] = None
    scores_only: Annotated[bool, Flag("Publish the figures alone, to keep the questions private.")] = False


class LeaderboardOptions(Options):
    keys: TrustedKeys = ()
    markdown: Annotated[Path, Flag("Where to write the board as Markdown.", "FILE")] = Path("leaderboard.md")
    html: Annotated[Path, Flag("Where to write it as a page.", "FILE")] = Path("leaderboard.html")


class ResearchOptions(PageOptions, SandboxOptions):
    model: Annotated[str, Flag("A model by its name, or one at WSB_API_BASE.", "M")]
    model_options: ModelArguments = ()
    entities: Annotated[
        Sequence[str | int],
        Flag("Repeat it for several. Default: all that the unit lists.", "ID", repeats="entity"),
    ] = ()
    rounds: Annotated[
        int | None, Flag("After this many, a summary is forced. Default: 100.", min=1, max=10_000)
    ] = None
    context_tokens: Annotated[
        int | None, Flag("Beyond this, the oldest results are dropped. Default: 32000.", min=1)
    ] = None
    reply_tokens: ReplyTokens = None
    tool_calls: ToolCallStyle = None
    judge: JudgeModel = None
    judge_options: JudgeArguments = ()
    run: Annotated[str | None, Flag("The run's name. Default: research-M.", "NAME")] = None
    concurrency: Annotated[int, Flag("Model calls at once, shared among entities.", min=1, max=1024)] = 8
    rebuild: Annotated[bool, Flag("Load the tables anew. Frozen insights stay.")] = False
    price: ModelPrice = None
    judge_price: JudgePrice = None
    max_cost: MaxCost = None


class ExperimentOptions(PageOptions, SpendingOptions, BudgetOptions, AnswerOptions):
    hypotheses: Annotated[
        Sequence[Path],
        Flag(
            "An edited copy of the workflow, a YAML list of edits, or a folder of them.",
            "FILE",
            repeats="hypothesis",
        ),
    ] = ()
    rounds: Annotated[int, Flag("Hypotheses for the model to propose, in all.", min=0, max=1000)] = 0
    trials: Annotated[int, Flag("Of each question, in a full run.", min=1, max=1000)] = 5
    hold_out: Annotated[
        float, Flag("Of the units, to be scored only at the end.", "SHARE", min=0, max=0.9)
    ] = 0.25
    name: Annotated[str | None, Flag("Another name starts afresh. Default: the workflow's.", "NAME")] = None
    builder: Annotated[
        str | None, Flag("Default: modeler if the workflow has a model stage, else adaptive.", "B")
    ] = None
    builder_model: Annotated[str | None, Flag("Default: --model.", "M")] = None
    builder_model_options: BuilderModelArguments = ()
    builder_options: BuilderArguments = ()
    jobs: Annotated[int, Flag("Units built side by side.", min=1, max=1024)] = 1
    dry_run: Annotated[bool, Flag("Check the hypotheses, and state the most that one full run can cost.")] = (
        False
    )
