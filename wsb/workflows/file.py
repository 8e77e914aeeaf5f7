"""Read workflow files in Spacedock's format: YAML front matter, shared rules, and a section per stage."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.readers.text import decode
from wsb.workflows.checks import LocatedStage, input_problems, order_problems, role_problems
from wsb.workflows.front_matter import YamlEntry, read_front_matter
from wsb.workflows.prose import NumberedLine, Prose, Section, file_name, read_prose
from wsb.workflows.workflow import DEFAULT_CYCLES, FINDINGS, Stage, Workflow

SHIPPED = Path(__file__).with_name("shipped")
DEFAULT_WORKFLOW = "model-analyze-verify"
MAX_BYTES = 200_000

# Inputs that no stage has to write: the harness supplies the question and findings, and tools reach the data.
_GIVEN = re.compile(
    rf"{re.escape(FINDINGS)}|(query|queries|question).*|connections\.yaml|db_(config|description).*|readme\.md"
)


class WorkflowError(InputError):
    """Every problem in a workflow file, each with its line number."""

    def __init__(self, origin: str, problems: Iterable[NumberedLine]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(f"{origin}, line {number}: {text}" for number, text in self.problems))


def shipped_workflows() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.md"))


def load_workflow(name_or_path: str | Path) -> Workflow:
    """Load a shipped workflow by name, a file, or a folder's README.md."""
    if str(name_or_path) in shipped_workflows():
        return parse_workflow(_read(SHIPPED / f"{name_or_path}.md"), str(name_or_path))
    path = Path(name_or_path).expanduser()
    if path.is_dir():
        path /= "README.md"
    name = path.resolve().parent.name if path.stem.casefold() == "readme" else path.stem
    return parse_workflow(_read(path), name, origin=str(path))


def parse_workflow(text: str, name: str = "workflow", *, origin: str | None = None) -> Workflow:
    """Parse and check a workflow, or raise `WorkflowError`. `origin` names the text in its messages."""
    origin = origin or name
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    front_text, body = _split(text, origin)
    front = read_front_matter(front_text)
    if not front.states:
        raise WorkflowError(origin, front.problems)
    prose = read_prose(body, [state.values["name"] for state in front.states])
    located, sectionless = _locate_all(front.states, prose)
    stages = tuple(each.stage for each in located)
    workflow = Workflow(name, text, prose.rules, stages, tuple(sorted(set(front.ignored))), origin)
    problems = [*front.problems, *order_problems(front.states, front.transitions), *sectionless]
    # Skip a check when one that it depends on has failed, so that one problem is not reported as several.
    if not problems:
        problems += role_problems(workflow, located)
    if not sectionless:
        problems += [problem for each in located for problem in input_problems(workflow, each)]
    if problems or prose.problems:
        raise WorkflowError(origin, [*problems, *prose.problems])
    return workflow


def _read(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"it is over {MAX_BYTES:,} bytes, and a model pays for it on every turn")
        return decode(data)
    except OSError as error:
        reason = f"{error.strerror}. Give a file, or one of: {', '.join(shipped_workflows())}"
    except InputError as error:
        reason = str(error)
    raise InputError(f"The workflow {path} cannot be read: {reason}.")


def _split(text: str, origin: str) -> tuple[str, list[NumberedLine]]:
    """Split a file into its front matter (padded to start at line 2) and the numbered lines after it."""
    lines = text.split("\n")
    fences = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    if not fences or "".join(lines[: fences[0]]).strip():
        raise WorkflowError(origin, [(1, "A workflow starts with YAML front matter between two --- lines.")])
    if len(fences) < 2:
        raise WorkflowError(origin, [(fences[0] + 1, "The front matter has no closing --- line.")])
    start, end = fences[:2]
    return "\n" * start + "\n".join(lines[start + 1 : end]), list(enumerate(lines, 1))[end + 1 :]


def _shipped_section(stage: str, line: int) -> Section | None:
    """Give the default workflow's section for a stage. A file may omit `model`, `analyze` and `verify`."""
    _, body = _split(_read(SHIPPED / f"{DEFAULT_WORKFLOW}.md"), DEFAULT_WORKFLOW)
    section = read_prose(body, [stage]).sections.get(stage)
    return section and Section(line, section.level, [(line, text) for _, text in section.lines])


def _locate_all(states: Iterable[YamlEntry], prose: Prose) -> tuple[list[LocatedStage], list[NumberedLine]]:
    """Make a stage of each state that is not terminal, and list a problem for each that has no section."""
    located, problems = [], []
    for state in (state for state in states if not state.values.get("terminal")):
        stage = state.values["name"]
        if section := prose.sections.get(stage):
            located.append(_locate(state, section))
        elif section := _shipped_section(stage, state.line):
            # The shipped reviewer's section is written for one that derives first.
            values = {"derive-first": "feedback-to" in state.values} | state.values
            located.append(_locate(replace(state, values=values), section))
        else:
            problems.append((state.line, f"The stage {stage} has no section. Add one under ### `{stage}`."))
    return located, problems


def _locate(state: YamlEntry, section: Section) -> LocatedStage:
    values = state.values
    inputs = {
        file: line for file, line in _files(state, section, "input").items() if not _GIVEN.fullmatch(file)
    }
    outputs = _files(state, section, "output")
    stage = Stage(
        name=values["name"],
        text=section.text,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        feedback_to=values.get("feedback-to"),
        max_cycles=values.get("max-cycles", DEFAULT_CYCLES),
        tools=values.get("tools"),
        steps=values.get("steps"),
        max_tokens=values.get("max-tokens"),
        derive_first=values.get("derive-first", False),
        model=values.get("model"),
    )
    return LocatedStage(stage, state.line, inputs, outputs)


def _files(state: YamlEntry, section: Section, label: str) -> Mapping[str, int]:
    """Give a stage's input or output files with their lines. The front matter overrides the section."""
    key = f"{label}s"
    if key in state.values:
        return {file_name(path): state.lines[key] for path in state.values[key]}
    return section.files(label)
