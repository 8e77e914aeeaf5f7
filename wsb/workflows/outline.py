"""What `wsb workflow check` and `wsb workflow show` say of a workflow."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsb.util.output import ListOutput, Output
from wsb.util.text import aligned
from wsb.workflows.ignored import IgnoredKey, warning_lines
from wsb.workflows.workflow import Workflow


@dataclass(frozen=True)
class StageOutline:
    name: str
    in_builder: bool
    most_runs: int
    inputs: Sequence[str]
    findings_from: Sequence[str]  # the stages that may send work back to it
    outputs: Sequence[str]
    feedback_to: str | None
    derive_first: bool = False
    model: str | None = None  # None means the command's

    def cells(self) -> list[str]:
        runs = "once" if self.most_runs == 1 else f"up to {self.most_runs} times"
        sees = ["the question", *self.inputs, *(f"findings of {name}" for name in self.findings_from)]
        if self.in_builder:
            runs, sees = "in the Builder", ["no question"]
        elif self.derive_first:
            runs = f"derives once, reviews {runs}"
        hands_on = [*self.outputs, *(["a verdict"] if self.feedback_to else [])]
        return [self.name, runs, ", ".join(sees), ", ".join(hands_on)]

    def model_cell(self) -> str:
        return self.model or ("--builder-model" if self.in_builder else "--model")


@dataclass(frozen=True, repr=False)
class WorkflowOutline(ListOutput[StageOutline]):
    stages: Sequence[StageOutline]
    workflow: str
    mistakes: Sequence[str] = ()  # always empty: a workflow with mistakes raises `WorkflowError`
    warnings: Sequence[IgnoredKey] = ()

    def lines(self) -> list[str]:
        header, rows = ["stage", "runs", "sees", "hands on"], [stage.cells() for stage in self]
        if any(stage.model for stage in self):
            header, rows = [*header, "model"], [[*stage.cells(), stage.model_cell()] for stage in self]
        warnings = (f"Warning: {line}" for line in warning_lines(self.workflow, self.warnings))
        return [f"{self.workflow}: no mistakes.", *aligned(header, rows), *warnings]


@dataclass(frozen=True, repr=False)
class WorkflowText(Output):
    workflow: str
    text: str

    def lines(self) -> list[str]:
        return [self.text.rstrip("\n")]


def outline_of(workflow: Workflow) -> WorkflowOutline:
    stages = [
        StageOutline(
            name=stage.name,
            in_builder=stage.builds,
            most_runs=workflow.max_runs(stage),
            inputs=stage.inputs,
            findings_from=[other.name for other in workflow.stages if other.feedback_to == stage.name],
            outputs=stage.outputs,
            feedback_to=stage.feedback_to,
            derive_first=stage.derive_first,
            model=stage.model,
        )
        for stage in workflow.stages
    ]
    return WorkflowOutline(stages, workflow.name, warnings=workflow.ignored)
