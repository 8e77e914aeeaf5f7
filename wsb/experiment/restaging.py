"""Changes to a workflow's stages: add, move or remove one, or change its settings."""

from dataclasses import dataclass
from typing import Any

import yaml

from wsb.experiment.edits import split_at_section
from wsb.protocol.errors import InputError
from wsb.workflows.front_matter import standard_key
from wsb.workflows.prose import Section
from wsb.workflows.workflow import ANSWERS, CONTEXT, Workflow

State = dict[str, Any]
Setting = str | tuple[str, ...]


@dataclass(frozen=True)
class Restaging:
    """Edits one state of the front matter. Whether the result is a workflow is left to the usual checks."""

    stage: str
    settings: tuple[tuple[str, Setting], ...] = ()  # an empty value gives the default back
    before: str = ""
    after: str = ""
    section: str = ""  # of a new stage
    remove: bool = False

    def applied_to(self, workflow: Workflow) -> str:
        text = self._with_sections(workflow)
        head, front, body = _split(text)
        states = front["stages"]["states"]
        state: State = {"name": self.stage} if self.section else _state(states, self.stage)
        for key, value in self.settings:
            state[key] = value
            if value == "":
                del state[key]
        if self.remove or self.before or self.after:
            states[:] = [each for each in states if each is not state]
            front["stages"].pop("transitions", None)  # they only restate the order
        if self.before or self.after:
            states.insert(states.index(_state(states, self.before or self.after)) + bool(self.after), state)
        for later in states[1:]:
            later.pop("initial", None)
        self._connect(workflow, states, state)
        return f"{head}{yaml.dump(front, Dumper=_Dumper, **_STYLE)}{body}"

    def _with_sections(self, workflow: Workflow) -> str:
        exists = any(stage.name == self.stage for stage in workflow.stages)
        if self.section and exists:
            raise InputError(f"The workflow has a stage {self.stage} already. Give the new one another name.")
        if self.section:
            return f"{workflow.text.rstrip()}\n\n### `{self.stage}`\n\n{self.section}\n"
        before, _, after = split_at_section(workflow, self.stage)
        if not self.remove:
            return workflow.text
        without_heading = before.rstrip("\n").rpartition("\n")[0]
        return f"{without_heading}\n{after}"

    def _connect(self, workflow: Workflow, states: list[State], state: State) -> None:
        """Hand a new stage's files to the next stage, and take a removed stage's from their readers."""
        old = {stage.name: stage for stage in workflow.stages}
        if self.remove:
            kept = {file for stage in workflow.stages if stage.name != self.stage for file in stage.outputs}
            gone = set(old.pop(self.stage).outputs) - kept - {CONTEXT, ANSWERS}
            for other in (stage for stage in old.values() if gone.intersection(stage.inputs)):
                _state(states, other.name)["inputs"] = [file for file in other.inputs if file not in gone]
        elif self.section:
            given = state.get("outputs") or _outputs_of(self.section)
            files = given.replace(",", " ").split() if isinstance(given, str) else given
            for following in states[states.index(state) + 1 :][:1]:
                reader = old.get(_name(following))
                if reader and (new := [file for file in files if file not in reader.inputs]):
                    following["inputs"] = [*reader.inputs, *new]


class _Dumper(yaml.BaseDumper, yaml.representer.SafeRepresenter):  # type: ignore[misc]
    """Writes every value as the bare text that it was read as, and each state on one indented line."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, dict):
            return self.represent_mapping(self.DEFAULT_MAPPING_TAG, data, flow_style="name" in data or None)
        if isinstance(data, list | tuple):
            return self.represent_sequence(self.DEFAULT_SEQUENCE_TAG, data)
        return self.represent_scalar(self.DEFAULT_SCALAR_TAG, data)


_STYLE: dict[str, Any] = {
    "default_flow_style": None,
    "sort_keys": False,
    "allow_unicode": True,
    "width": 10**6,
}


def _split(text: str) -> tuple[str, dict[str, Any], str]:
    """Split a workflow's text around its front matter, whose keys under `stages` are made standard."""
    lines = text.splitlines(keepends=True)
    start, end = [at for at, line in enumerate(lines) if line.rstrip() == "---"][:2]
    try:
        front = yaml.load("".join(lines[start + 1 : end]), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"The front matter cannot be edited: {getattr(error, 'problem', error)}.") from None
    front = _standard(front)
    stages = front["stages"] = _standard(front["stages"])
    stages["states"] = list(map(_standard, stages["states"]))
    return "".join(lines[: start + 1]), front, "".join(lines[end:])


def _standard(entry: State) -> State:
    return {standard_key(key): value for key, value in entry.items()}


def _name(state: State) -> str:
    return str(state["name"]).strip().casefold()


def _state(states: list[State], name: str) -> State:
    for state in states:
        if _name(state) == name:
            return state
    raise InputError(f"The workflow has no other stage {name}. Choose from: {', '.join(map(_name, states))}.")


def _outputs_of(section: str) -> list[str]:
    return list(Section(0, 0, list(enumerate(section.split("\n")))).files("output"))
