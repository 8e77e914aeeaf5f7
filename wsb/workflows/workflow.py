"""A workflow: stages that each start from an empty context and hand each other files."""

import re
from dataclasses import asdict, dataclass, field
from itertools import dropwhile
from pathlib import PurePosixPath

from wsb.protocol.digests import canonical, sha256
from wsb.workflows.ignored import IgnoredKey

# Files are known by their names alone: `_artifacts/context.md` is `context.md`.
CONTEXT = "context.md"
ANSWERS = "answers.json"
FINDINGS = "findings.md"
DERIVATION = "your-derivation.json"
EARLIER = "your-earlier-{file}"

DEFAULT_CYCLES = 3


@dataclass(frozen=True)
class Stage:
    name: str
    text: str  # its section of the workflow file
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    feedback_to: str | None = None
    max_cycles: int = DEFAULT_CYCLES
    tools: tuple[str, ...] | None = None  # None means all that the surface offers
    steps: int | None = None
    max_tokens: int | None = None
    derive_first: bool = False  # a reviewer that answers the question before it is shown the work
    model: str | None = None  # None means the command's

    @property
    def builds(self) -> bool:
        """Whether it writes the context document, and so runs in the Builder, before any release."""
        return CONTEXT in self.outputs


@dataclass(frozen=True)
class Workflow:
    name: str
    text: str  # the whole file
    rules: str  # the prose outside the stages' sections, which every stage is given
    stages: tuple[Stage, ...]  # in order, without the terminal state
    ignored: tuple[IgnoredKey, ...] = ()
    origin: str = field(default="", compare=False)  # names it in messages

    @property
    def build_stage(self) -> Stage | None:
        return next((stage for stage in self.stages if stage.builds), None)

    @property
    def question_stages(self) -> list[Stage]:
        return [stage for stage in self.stages if not stage.builds]

    @property
    def models(self) -> set[str]:
        return {stage.model for stage in self.stages if stage.model}

    @property
    def digest(self) -> str:
        """A hash of all that decides how a question is answered, but for models: a Worker's spec has them."""
        stages = [
            {key: value for key, value in asdict(stage).items() if key != "model"}
            for stage in self.question_stages
        ]
        return sha256(canonical([self.rules, stages]))

    def position(self, name: str) -> int:
        return [stage.name for stage in self.stages].index(name)

    def loop_of(self, reviewer: Stage) -> tuple[Stage, ...]:
        """The stages that run again when `reviewer` rejects, itself included."""
        earlier = self.stages[: self.position(reviewer.name) + 1]
        return tuple(dropwhile(lambda stage: stage.name != reviewer.feedback_to, earlier))

    def unreviewed_inputs(self, reviewer: Stage) -> tuple[str, ...]:
        """The inputs that are no part of the work under review."""
        work = {file for stage in self.loop_of(reviewer) for file in stage.outputs}
        return tuple(file for file in reviewer.inputs if file not in work)

    def max_runs(self, stage: Stage) -> int:
        """How often a stage can run for one question."""
        return 1 + sum(other.max_cycles - 1 for other in self.stages if stage in self.loop_of(other))


def argument_for(file: str) -> str:
    """Name the finish tool's argument that holds this output file."""
    return re.sub(r"\W", "_", PurePosixPath(file).stem, flags=re.ASCII)
