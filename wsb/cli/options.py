"""The options of `run`, `build` and `serve`, and the settings that they stand for."""

import re
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from typer import Option

from wsb.protocol.errors import InputError

if TYPE_CHECKING:
    from wsb.protocol.builds import BuilderSpec
    from wsb.run.build import BuildSettings
    from wsb.run.executors import Executor
    from wsb.run.workers import WorkerSettings

SandboxOption = Annotated[
    Literal["auto", "docker", "bubblewrap", "process"],
    Option(help="`auto` takes the first that works. `process` isolates nothing."),
]
MaxCost = Annotated[
    float | None, Option(min=0, help="Stop before this command spends more. Needs --price; rerun to resume.")
]
ReplyTokens = Annotated[int | None, Option(min=1, help="The longest reply. Default: 4096.")]
ToolCallsOption = Annotated[
    Literal["native", "json"] | None, Option(help="`json` is for servers with no tool calling.")
]
Judge = Annotated[
    str | None, Option(metavar="MODEL", help="A model that scores freeform answers and checklists.")
]


class BuilderOptions(NamedTuple):
    builder: Annotated[
        list[str] | None,
        Option(
            metavar="B",
            help="raw, rag, fixed, adaptive (the default), `baselines` for those four, planned, modeler, "
            "research, a plugin, or path.py:function. Repeat it to compare.",
        ),
    ] = None
    image: Annotated[
        list[str] | None, Option(metavar="REF", help="A Builder as an image or a `docker save` archive.")
    ] = None
    run: Annotated[str | None, Option(metavar="NAME", help="The run's name. Default: the Builder's.")] = None
    builder_model: Annotated[str | None, Option(metavar="M", help="The model that the Builder may call.")] = (
        None
    )
    builder_option: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Passed to the Builder, as embedder=none.")
    ] = None

    def builders(self, default_model: str | None = None) -> dict[str, "BuilderSpec"]:
        from wsb.run.builders import choose_builders

        options = parse_options(self.builder_option)
        model = self.builder_model or default_model
        return choose_builders(self.builder or [], self.image or [], options, model, self.run)


class BuildOptions(NamedTuple):
    sandbox: SandboxOption = "auto"
    build_seconds: Annotated[float, Option(min=0.001, max=1e9, help="Time for each unit.")] = 1800
    build_memory: Annotated[str, Option(metavar="SIZE", help="Memory.")] = "8GB"
    build_bytes: Annotated[str, Option(metavar="SIZE", help="Size of all artifacts.")] = "10GB"
    build_tokens: Annotated[int, Option(min=0, help="Model tokens.")] = 1_000_000
    build_files: Annotated[int, Option(min=0, help="Number of artifact files.")] = 100_000
    build_processes: Annotated[int, Option(min=1, help="Processes and threads.")] = 512
    build_log: Annotated[str, Option(metavar="SIZE", help="Printed output; 2 MB is kept.")] = "200MB"
    rebuild: Annotated[bool, Option("--rebuild", help="Build again, as a new revision.")] = False

    def settings(self) -> "BuildSettings":
        from wsb.protocol.builds import BuildBudget
        from wsb.run.build import BuildSettings

        budget = BuildBudget(
            seconds=self.build_seconds,
            memory=parse_size(self.build_memory, "--build-memory"),
            bytes=parse_size(self.build_bytes, "--build-bytes"),
            tokens=self.build_tokens,
            files=self.build_files,
            processes=self.build_processes,
            log_bytes=parse_size(self.build_log, "--build-log"),
        )
        return BuildSettings(budget, self.sandbox, self.rebuild)


class WorkerOptions(NamedTuple):
    worker: Annotated[
        Literal["offline", "model", "staged"] | None,
        Option(help="Default: staged with --workflow, model with --model, else offline."),
    ] = None
    model: Annotated[str | None, Option(metavar="M", help="A model at WSB_API_BASE.")] = None
    workflow: Annotated[
        str | None, Option(metavar="FILE", help="The staged Worker's workflow: a file or a shipped name.")
    ] = None
    fallback: Annotated[Literal["allow", "deny"], Option(help="May the Worker read raw files?")] = "allow"
    steps: Annotated[int | None, Option(min=1, help="Model turns for a question. Default: 8.")] = None
    max_tokens: Annotated[int | None, Option(min=1, help="Stops a question's loop. Default: 64000.")] = None
    reply_tokens: ReplyTokens = None
    temperature: Annotated[float | None, Option(min=0, max=2, help="Default: 0.")] = None
    tool_calls: ToolCallsOption = None

    def settings(self) -> "WorkerSettings":
        from wsb.run.workers import WorkerSettings

        workflow = None
        if self.workflow:
            from wsb.workflows.file import load_workflow

            workflow = load_workflow(self.workflow)
        kind = self.worker or ("staged" if self.workflow else "model" if self.model else "offline")
        names = ("steps", "max_tokens", "reply_tokens", "temperature", "tool_calls")
        overrides = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return WorkerSettings(kind, self.model, workflow, self.fallback, overrides)


class ServeOptions(NamedTuple):
    trials: Annotated[int, Option(min=1, max=1000, help="Ask each question this many times.")] = 1
    concurrency: Annotated[int, Option(min=1, max=1024, help="Questions at the model at once.")] = 8
    judge: Judge = None
    dry_run: Annotated[bool, Option("--dry-run", help="State the calls and the most they can cost.")] = False


class Parallel(NamedTuple):
    jobs: Annotated[
        int | None, Option(min=1, max=1024, help="Units side by side. Default: one a core, up to 4.")
    ] = None
    executor: Annotated[Literal["local", "ray"], Option(help="`ray` spreads units over a cluster.")] = "local"

    def make(self, max_cost: float | None = None) -> "Executor":
        from wsb.run.cluster import Cluster
        from wsb.run.executors import Threads, default_jobs

        if self.executor == "ray":
            if max_cost is not None:
                raise InputError("--max-cost cannot be kept across a cluster. Leave out --executor ray.")
            return Cluster(self.jobs) if self.jobs else Cluster()
        return Threads(self.jobs or default_jobs())


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--builder-option takes KEY=VALUE, not {pair!r}.")
        options[key.strip()] = value
    return options


def parse_size(text: str, flag: str) -> int:
    """Bytes, from `1500`, `500MB`, `8 GB` or `2GiB`."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?", text.strip().lower().replace("_", ""))
    if not match:
        raise InputError(f"{flag} takes a size such as 500MB or 8GB, not {text!r}.")
    number, prefix, binary = match.groups()
    power = " kmgt".index(prefix or " ")
    return int(float(number) * (1024 if binary else 1000) ** power)
