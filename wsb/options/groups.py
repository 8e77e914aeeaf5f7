"""The options that several commands share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from wsb.options.base import Flag, Options

LIVE_SECONDS = 60.0

SandboxName = Literal["auto", "docker", "bubblewrap", "process"]
ExecutorName = Literal["local", "ray"]
PriceText = str | tuple[float, float] | None
OptionPairs = Mapping[str, Any] | Sequence[str]

Runs = Annotated[
    Sequence[str],
    Flag("Repeat it for several. Default: every run.", "RUN[@REVISION][:WORKER]", repeats="run"),
]
TrustedKeys = Annotated[
    Sequence[Path], Flag("A public key that you trust. Repeat it for several.", "PUBLIC", repeats="key")
]
BuilderArguments = Annotated[
    Mapping[str, str | int | float | Path] | Sequence[str],
    Flag("Passed to the Builder, as embedder=none.", "KEY=VALUE", repeats="builder_option"),
]
ModelArguments = Annotated[
    OptionPairs,
    Flag("Goes into each request, as reasoning_effort=low.", "KEY=VALUE", repeats="model_option"),
]
BuilderModelArguments = Annotated[
    OptionPairs, Flag("Goes into each request of the Builder's.", "KEY=VALUE", repeats="builder_model_option")
]
JudgeArguments = Annotated[
    OptionPairs, Flag("Goes into each request to the judge.", "KEY=VALUE", repeats="judge_option")
]
ModelPrice = Annotated[
    PriceText, Flag("For a million tokens, as 1/5 or 1/5,cached=0.1,write=1.25. Default: listed.", "IN/OUT")
]
JudgePrice = Annotated[PriceText, Flag("The same for the judge. Default: --price.", "IN/OUT")]
MaxCost = Annotated[float | None, Flag("Stop before spending more; rerun to resume.", min=0)]
JudgeModel = Annotated[str | None, Flag("A model that scores freeform answers and checklists.", "MODEL")]
ReplyTokens = Annotated[int | None, Flag("The longest reply. Default: 4096.", min=1)]
ToolCallStyle = Annotated[
    Literal["native", "json"] | None, Flag("`json` is for servers with no tool calling.")
]
RawAccess = Annotated[Literal["allow", "deny"], Flag("May raw files be read, beside the artifacts?")]


class SandboxOptions(Options):
    sandbox: Annotated[
        SandboxName, Flag("`auto` takes the first that works. `process` isolates nothing.")
    ] = "auto"


class ParallelOptions(Options):
    jobs: Annotated[
        int | None, Flag("Units side by side. Default: one a core, up to 4.", min=1, max=1024)
    ] = None
    executor: Annotated[ExecutorName, Flag("`ray` spreads units over a cluster.")] = "local"


class PriceOptions(Options):
    price: ModelPrice = None
    builder_price: Annotated[
        PriceText, Flag("The same for the Builder's model. Default: --price.", "IN/OUT")
    ] = None
    judge_price: JudgePrice = None
    stage_prices: Annotated[
        OptionPairs,
        Flag("The same for a model that a workflow's stage names.", "MODEL=IN/OUT", repeats="stage_price"),
    ] = ()


class SpendingOptions(PriceOptions):
    max_cost: MaxCost = None


class BuilderOptions(Options):
    builders: Annotated[
        Sequence[str | Path],
        Flag(
            "raw, rag, fixed, adaptive (the default), `baselines` for those four, planned, modeler, "
            "research, agent, a plugin, or path.py:function. Repeat it to compare.",
            "B",
            repeats="builder",
        ),
    ] = ()
    images: Annotated[
        Sequence[str | Path],
        Flag("A Builder as an image or a `docker save` archive.", "REF", repeats="image"),
    ] = ()
    run: Annotated[
        str | None, Flag("The run's name. Default: the Builder's. A run keeps its Builder.", "NAME")
    ] = None
    builder_model: Annotated[str | None, Flag("The model that the Builder may call.", "M")] = None
    builder_model_options: BuilderModelArguments = ()
    builder_options: BuilderArguments = ()


class BudgetOptions(SandboxOptions):
    build_seconds: Annotated[float, Flag("Time for each unit.", min=0.001, max=1e9)] = 1800
    build_memory: Annotated[str | int, Flag("Memory.", "SIZE")] = "8GB"
    build_bytes: Annotated[str | int, Flag("Size of all artifacts.", "SIZE")] = "10GB"
    build_tokens: Annotated[int, Flag("Model tokens.", min=0)] = 1_000_000
    build_files: Annotated[int, Flag("Number of artifact files.", min=0)] = 100_000
    build_processes: Annotated[int, Flag("Processes and threads.", min=1)] = 512
    build_log: Annotated[str | int, Flag("Printed output; 2 MB is kept.", "SIZE")] = "200MB"
    rebuild: Annotated[bool, Flag("Build again, as a new revision. Its model is asked again.")] = False


class LiveOptions(Options):
    live_chat: Annotated[bool, Flag("Let a Builder's server chat with the Builder's model.")] = False
    live_seconds: Annotated[
        float, Flag("Time for a call to a Builder's server; twice that to start.", min=0.001, max=1e6)
    ] = LIVE_SECONDS


class AnyWorkerOptions(LiveOptions):
    worker: Annotated[
        str | Path | None,
        Flag(
            "offline, retrieval, model, staged, or your own path.py:function. Default: staged with "
            "--workflow, model with --model, else offline. `retrieval` scores `search` alone, with no model.",
            "W",
        ),
    ] = None
    worker_image: Annotated[
        str | Path | None, Flag("Your own Worker as an image or a `docker save` archive.", "REF")
    ] = None
    model: Annotated[str | None, Flag("A model by its name, or one at WSB_API_BASE.", "M")] = None
    model_options: ModelArguments = ()
    fallback: RawAccess = "allow"
    steps: Annotated[int | None, Flag("Model turns for a question. Default: 8.", min=1)] = None
    max_tokens: Annotated[int | None, Flag("Stops a question's loop. Default: 64000.", min=1)] = None
    worker_calls: Annotated[
        int | None, Flag("Your own Worker's tool calls for a question. Default: 200.", min=0, max=10_000)
    ] = None
    worker_seconds: Annotated[
        float | None, Flag("Its time for a question, without waits. Default: 300.", min=0.001, max=1e6)
    ] = None
    worker_memory: Annotated[str | int | None, Flag("Its memory. Default: 2GB.", "SIZE")] = None


class WorkerOptions(AnyWorkerOptions):
    workflow: Annotated[
        str | Path | None, Flag("The staged Worker's workflow: a file or a shipped name.", "FILE")
    ] = None
    reply_tokens: ReplyTokens = None
    temperature: Annotated[float | None, Flag("Default: 0.", min=0, max=2)] = None
    tool_calls: ToolCallStyle = None
    python: Annotated[bool, Flag("Give the Worker Python, in a sandbox. On raw files it is a fallback.")] = (
        False
    )


class AnswerOptions(WorkerOptions):
    trials: Annotated[int, Flag("Ask each question this many times.", min=1, max=1000)] = 1
    concurrency: Annotated[int, Flag("Questions at the model at once.", min=1, max=1024)] = 8
    judge: JudgeModel = None
    judge_options: JudgeArguments = ()
    live_fresh: Annotated[bool, Flag("Start a Builder's server afresh for each question.")] = False
    dry_run: Annotated[bool, Flag("State the calls and the most they can cost.")] = False


def changed_live_terms(options: AnswerOptions) -> dict[str, float]:
    """List how servers are run, where that is not the default. Answers on other terms are kept apart."""
    terms = {name: getattr(options, name) for name in ("live_chat", "live_seconds", "live_fresh")}
    return {name: value for name, value in terms.items() if value != getattr(AnswerOptions, name)}


class PageOptions(Options):
    html: Annotated[Path | None, Flag("Write one page that works offline. It may show gold.", "FILE")] = None
    markdown: Annotated[Path | None, Flag("Write Markdown, with no question or gold text.", "FILE")] = None
