"""Workers, and what they answered."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol

from pydantic import Field, JsonValue

from wsb.protocol.digests import canonical, sha256
from wsb.protocol.model_labels import option_pairs
from wsb.protocol.questions import Question
from wsb.protocol.record import Record, Sha256, Stored
from wsb.protocol.tools import Fallback, Source, Toolbox, ToolResult
from wsb.protocol.usage import TokenSplit, Usage

# Only the first two are answers. The others score 0 in every part.
AnswerStatus = Literal["answered", "abstained", "no_answer", "out_of_steps", "overflow", "no_surface"]


class Step(Record):
    """One turn of a trace: what was said, the call that was made, and what came back."""

    stage: str = ""
    said: str = ""
    tool: str | None = None
    args: dict[str, JsonValue] = {}
    result: str = ""
    sources: tuple[Source, ...] = ()
    fallback: bool = False
    error: bool = False
    usage: Usage = Usage()
    seconds: float = 0
    model: str = Field(default="", exclude_if=lambda name: not name, description="As the server named it.")
    replayed: bool = Field(
        default=False, exclude_if=lambda replayed: not replayed, description="Its reply came from the store."
    )


def tool_step(result: ToolResult, **fields: Any) -> Step:
    """Record a tool's result. `fields` are the step's others."""
    return Step(
        result=result.text, sources=result.sources, fallback=result.fallback, error=result.error, **fields
    )


class Prediction(Stored):
    """One Worker's try at one question."""

    question: str
    trial: int = 1
    status: AnswerStatus
    answer: JsonValue = None
    named: tuple[str, ...] = Field(default=(), description="Files that the Worker gave as its sources.")
    cited: tuple[str, ...] = Field(
        default=(), description="The named files that a tool result really showed."
    )
    fallback: bool = False
    usage: Usage = Usage()
    token_split: TokenSplit | None = Field(default=None, description="Null if the Worker recorded none.")
    seconds: float = 0
    models: tuple[str, ...] = Field(
        default=(), description="The models that answered, as the server named them."
    )
    replayed: int = Field(
        default=0, exclude_if=lambda count: not count, description="Replies that came from the store."
    )
    flags: tuple[str, ...] = Field(default=(), description="Such as `unverified` or `prompt_cut`.")
    trace: tuple[Step, ...] = ()


class WorkerSpec(Record):
    """All that decides how a Worker behaves."""

    kind: Literal["offline", "model", "staged"]
    model: str | None = None
    workflow: str | None = Field(default=None, description="The staged Worker's workflow, by name.")
    prompt: Sha256 = Field(description="A hash of the prompt template, the workflow, or the offline rules.")
    tools: Sha256 = Field(description="A hash of the whole tool catalogue.")
    limits: dict[str, JsonValue] = {}
    fallback: Fallback = "allow"

    @property
    def label(self) -> str:
        name = "/".join(part for part in (self.kind, self.workflow, self.model) if part)
        terms = option_pairs(options) if isinstance(options := self.limits.get("model_options"), dict) else []
        terms += [] if self.fallback == "allow" else ["no fallback"]
        return f"{name} ({', '.join(terms)})" if terms else name

    def fingerprint(self, reported_models: Iterable[str]) -> str:
        """Hash what must be equal for results to be ranked together. Names that a user chose are left out."""
        facts = self.model_dump(mode="json", exclude={"model", "workflow"})
        return sha256(canonical(facts | {"models": sorted(set(reported_models))}))


class RetrievalSpec(WorkerSpec):
    """A class apart, because the offline Worker's fingerprint covers the code of `WorkerSpec`."""

    kind: Literal["retrieval"]  # type: ignore[assignment]


class StageModelsSpec(WorkerSpec):
    """A staged Worker with more than one model. A class apart for the same reason."""

    stage_models: dict[str, str] = Field(description="For each stage that does not run on `model`.")

    @property
    def label(self) -> str:
        return "".join([super().label, *(f"+{stage}={name}" for stage, name in self.stage_models.items())])


def stage_models_of(spec: WorkerSpec) -> dict[str, str]:
    return spec.stage_models if isinstance(spec, StageModelsSpec) else {}


class OutsideSpec(WorkerSpec):
    """A Worker that someone else wrote: `path.py:function`, or an image."""

    kind: Literal["function", "image"]  # type: ignore[assignment]
    prompt: Sha256 = Field(description="The digest of its code and packages, or its image id.")
    name: str = Field(description="After its file or image. Two Workers that differ only in this are one.")
    requirements: tuple[str, ...] = Field(default=(), description="Its own packages, each as name==version.")

    @property
    def label(self) -> str:
        return f"outside/{self.name}{super().label.removeprefix(self.kind)}"

    def fingerprint(self, reported_models: Iterable[str]) -> str:
        """If it never chatted, as one that only embeds, its model goes by the name that was asked for."""
        models = list(reported_models) or ([self.model] if self.model else [])
        return WorkerSpec.fingerprint(self.but(name=""), models)


class Serving(Stored):
    """A Worker that was asked to serve a run, and what it was asked for."""

    key: str = Field(description="A hash of the spec and the endpoint. It names the answers' folder.")
    worker: WorkerSpec | RetrievalSpec | StageModelsSpec | OutsideSpec
    units: tuple[str, ...]
    trials: int
    at: str


class Worker(Protocol):
    @property
    def spec(self) -> WorkerSpec: ...

    @property
    def worst_case(self) -> Usage:
        """The most that one question can ask of a model."""

    def answer(self, question: Question, toolbox: Toolbox, scope: str) -> Prediction:
        """Answer one question. It is called from many threads.

        `scope` is unique to the build, question and trial. Recorded replies are replayed only within it.
        Only `TransportError` and `CostLimitError` may escape: they leave the question unanswered.
        """
