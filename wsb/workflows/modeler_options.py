"""The modeler's options, which the host checks and the Builder then reads."""

from collections.abc import Mapping

from wsb.protocol.errors import InputError
from wsb.workflows.file import DEFAULT_WORKFLOW, load_workflow, parse_workflow
from wsb.workflows.workflow import CONTEXT, Stage, Workflow


def pinned_options(options: Mapping[str, str], workflow: Workflow) -> dict[str, str]:
    """Replace a workflow's path with its text, since a sandbox cannot open it."""
    return {**options, "workflow": workflow.text} if "workflow" in options else dict(options)


def chosen_stage(options: Mapping[str, str]) -> tuple[Workflow, Stage]:
    """Load the `workflow` option (a shipped name, a path or the text itself) and find its model stage."""
    given = options.get("workflow", DEFAULT_WORKFLOW)
    workflow = parse_workflow(given) if "\n" in given else load_workflow(given)
    if workflow.build_stage is None:
        raise InputError(f"The workflow {workflow.name} has no stage that writes {CONTEXT} for the modeler.")
    return workflow, workflow.build_stage
