"""Commands for workflow files."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit

from wsb.cli.common import Common, complain, print_json, print_table, say

if TYPE_CHECKING:
    from wsb.workflows.workflow import Stage, Workflow

WorkflowArgument = Annotated[
    str,
    Argument(metavar="FILE", help="A workflow file, or single, self-review or model-analyze-verify."),
]


def check(file: WorkflowArgument, common: Common) -> None:
    """Name the line of each mistake in a workflow, or show what each stage sees."""
    from wsb.workflows.file import WorkflowError, load_workflow

    try:
        workflow = load_workflow(file)
    except WorkflowError as error:
        complain(str(error))
        if common.as_json:
            mistakes = [{"line": line, "message": message} for line, message in error.problems]
            print_json({"error": str(error), "exit_code": error.exit_code, "mistakes": mistakes})
        raise Exit(error.exit_code) from None
    stages = [_facts(workflow, stage) for stage in workflow.stages]
    if common.as_json:
        print_json({"workflow": workflow.name, "stages": stages, "mistakes": []})
        return
    say(f"{workflow.name}: no mistakes.")
    print_table(["stage", "runs", "sees", "hands on"], map(_row, stages))


def show(file: WorkflowArgument, common: Common) -> None:
    """Print a workflow, to start your own from."""
    from wsb.workflows.file import load_workflow

    workflow = load_workflow(file)
    if common.as_json:
        print_json({"workflow": workflow.name, "text": workflow.text})
    else:
        say(workflow.text.rstrip("\n"))


def _facts(workflow: "Workflow", stage: "Stage") -> dict[str, Any]:
    return {
        "name": stage.name,
        "in_builder": stage.builds,
        "most_runs": workflow.max_runs(stage),
        "inputs": stage.inputs,
        "findings_from": [other.name for other in workflow.stages if other.feedback_to == stage.name],
        "outputs": stage.outputs,
        "feedback_to": stage.feedback_to,
    }


def _row(facts: dict[str, Any]) -> list[str]:
    runs = "once" if facts["most_runs"] == 1 else f"up to {facts['most_runs']} times"
    sees = ["the question", *facts["inputs"], *(f"findings of {name}" for name in facts["findings_from"])]
    if facts["in_builder"]:
        runs, sees = "in the Builder", ["no question"]
    hands_on = [*facts["outputs"], *(["a verdict"] if facts["feedback_to"] else [])]
    return [facts["name"], runs, ", ".join(sees), ", ".join(hands_on)]
