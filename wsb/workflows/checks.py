"""Find problems in how a workflow's stages fit together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from wsb.workflows.front_matter import YamlEntry, suggest
from wsb.workflows.prose import NumberedLine
from wsb.workflows.workflow import ANSWERS, CONTEXT, Stage, Workflow, argument_for


@dataclass(frozen=True)
class LocatedStage:
    """A stage, with the line numbers of its declaration, inputs and outputs."""

    stage: Stage
    line: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]


def order_problems(states: Sequence[YamlEntry], transitions: Sequence[YamlEntry]) -> Iterator[NumberedLine]:
    names = [state.values["name"] for state in states]
    for position, (name, state) in enumerate(zip(names, states, strict=True)):
        if name in names[:position]:
            yield state.line, f"The stage {name} is listed twice."
        if state.values.get("initial") and position > 0:
            yield state.lines["initial"], "Stages run in the order listed, so only the first can be initial."
        if state.values.get("terminal") and position < len(states) - 1:
            yield state.lines["terminal"], "Stages run in the order listed, so only the last can be terminal."
        target = state.values.get("feedback-to")
        if state.values.get("derive-first") and "feedback-to" not in state.lines:
            yield state.lines["derive-first"], f"Only a reviewer derives first. Give {name} feedback-to."
        if target and target not in names:
            yield state.lines["feedback-to"], _unknown(target, names)
        elif target and target not in names[:position]:
            yield state.lines["feedback-to"], f"feedback-to must name a stage before {name}, not {target}."
    allowed = {
        *pairwise(names),
        *((state.values["name"], state.values.get("feedback-to", "")) for state in states),
    }
    for transition in transitions:
        yield from _transition_problems(transition, names, allowed)


def _transition_problems(
    entry: YamlEntry, names: list[str], allowed: set[tuple[str, str]]
) -> Iterator[NumberedLine]:
    ends = {key: entry.values[key] for key in ("from", "to") if key in entry.values}
    yield from ((entry.lines[key], _unknown(name, names)) for key, name in ends.items() if name not in names)
    source, target = ends.get("from", ""), ends.get("to", "")
    if source not in names or target not in names or (source, target) in allowed:
        return
    if names.index(target) <= names.index(source):
        remedy = "Only feedback-to may go back, to an earlier stage: max-cycles bounds it."
        yield entry.line, f"Going from {source} back to {target} is a loop with no bound. {remedy}"
    else:
        yield entry.line, f"Stages run in the order listed, so {source} cannot skip to {target}."


def _unknown(name: str, names: Sequence[str]) -> str:
    return f"Unknown stage {name}. {suggest(name, names)}"


def role_problems(workflow: Workflow, stages: Sequence[LocatedStage]) -> Iterator[NumberedLine]:
    for located in stages:
        yield from _output_problems(workflow, located)
        if located.stage.feedback_to:
            yield from _review_problems(workflow, located)
    if not any(ANSWERS in stage.outputs for stage in workflow.stages):
        yield stages[-1].line if stages else 1, f"No stage answers. List `{ANSWERS}` in a stage's Outputs."


def input_problems(workflow: Workflow, located: LocatedStage) -> Iterator[NumberedLine]:
    stage = located.stage
    earlier = list(workflow.stages[: workflow.position(stage.name)])
    loops = [loop for loop in map(workflow.loop_of, workflow.stages) if stage in loop]
    at_hand = {CONTEXT, *(file for group in (earlier, *loops) for other in group for file in other.outputs)}
    written = {file for other in workflow.stages for file in other.outputs}
    for file, line in located.inputs.items():
        if file in at_hand:
            continue
        if file in written:
            yield line, f"{stage.name} reads {file} before any stage has written it."
        else:
            yield line, f"{stage.name} reads {file}, which no stage writes. {suggest(file, sorted(at_hand))}"


def _output_problems(workflow: Workflow, located: LocatedStage) -> Iterator[NumberedLine]:
    stage = located.stage
    if not stage.outputs and not stage.feedback_to:
        yield (
            located.line,
            f"{stage.name} hands nothing on. Name a file in its Outputs, or give it feedback-to.",
        )
    if stage.builds and (workflow.position(stage.name) > 0 or len(stage.outputs) > 1):
        rule = "so only the first stage can write it, and as its only output"
        yield located.outputs[CONTEXT], f"{CONTEXT} is frozen before any question is released, {rule}."
    taken = ["answer", "files", "sources"] if ANSWERS in stage.outputs else []
    for file, line in located.outputs.items():
        if stage.feedback_to and file == ANSWERS:
            yield line, f"{stage.name} has feedback-to, so it gives a verdict and cannot write {ANSWERS}."
        if argument_for(file) in taken or not re.search(r"[a-z0-9]", argument_for(file)):
            yield line, f"Give {file} a name of its own before the dot, in Latin letters."
        taken.append(argument_for(file))


def _review_problems(workflow: Workflow, located: LocatedStage) -> Iterator[NumberedLine]:
    stage = located.stage
    loop = workflow.loop_of(stage)
    reviewed = [file for other in loop[:-1] for file in other.outputs]
    if loop[0].builds:
        yield (
            located.line,
            f"{loop[0].name} runs before any question is released, so no feedback can reach it.",
        )
    elif reviewed and not set(reviewed) & set(stage.inputs):
        yield located.line, f"{stage.name} has nothing to review. List `{reviewed[0]}` in its Inputs."
