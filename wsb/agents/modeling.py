"""The modeler's options, which the host checks and the Builder then reads."""

from collections.abc import Mapping

from wsb.agents.conversation import ToolCalls
from wsb.agents.workflow import CONTEXT, Stage, Workflow
from wsb.agents.workflow_file import DEFAULT_WORKFLOW, load_workflow, parse_workflow
from wsb.protocol.errors import InputError


def pinned_options(options: Mapping[str, str]) -> dict[str, str]:
    """Checked, and with a workflow file's text in place of its path, which a sandbox could not open."""
    chosen_tool_calls(options)
    workflow, _ = chosen_stage(options)
    return {**options, "workflow": workflow.text} if "workflow" in options else dict(options)


def chosen_stage(options: Mapping[str, str]) -> tuple[Workflow, Stage]:
    """The option `workflow` is a shipped name, a path, or the text itself."""
    given = options.get("workflow", DEFAULT_WORKFLOW)
    workflow = parse_workflow(given) if "\n" in given else load_workflow(given)
    if workflow.build_stage is None:
        raise InputError(f"The workflow {workflow.name} has no stage that writes {CONTEXT} for the modeler.")
    return workflow, workflow.build_stage


def chosen_tool_calls(options: Mapping[str, str]) -> ToolCalls:
    given = options.get("tool_calls", "native").strip().lower()
    if given not in ("native", "json"):
        raise InputError(f"tool_calls={given} is neither native nor json.")
    return "json" if given == "json" else "native"
