"""Decide whether a hypothesis may be tried: it must change one thing and hold no gold. No model is called."""

import re
from dataclasses import dataclass

from wsb.experiment.edits import added_text, diff_of
from wsb.experiment.hypotheses import Hypothesis
from wsb.experiment.leaks import MASK, GoldGuard, masked
from wsb.experiment.mentions import Span
from wsb.protocol.errors import InputError
from wsb.workflows.file import parse_workflow
from wsb.workflows.workflow import Stage, Workflow

HOLDS_GOLD = f"It contains a gold answer, shown as {MASK}. Say it in other words."

_SETTINGS = ("feedback_to", "max_cycles", "derive_first", "tools", "steps", "max_tokens", "model")
_FILES_BULLET = re.compile(r"^\W*(?:in|out)puts?\W*:.*", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Admission:
    workflow: Workflow | None  # the changed workflow, or None if the change is refused
    diff: str = ""
    problem: str = ""


def admit(hypothesis: Hypothesis, current: Workflow, guard: GoldGuard) -> Admission:
    diff = ""
    try:
        text = hypothesis.edit.applied_to(current)
        diff = diff_of(current.text, text)
        if gold := guard.found_in(added_text(diff)):
            return Admission(None, _with_gold_masked(diff, gold), HOLDS_GOLD)
        changed = parse_workflow(text, current.name, origin="The changed workflow")
    except InputError as error:
        return Admission(None, diff, guard.masked(str(error)))
    if hypothesis.proposed and not changed.models <= current.models:
        return Admission(None, diff, "It names a model that the workflow does not. Only the user may.")
    changes = _changes(current, changed)
    if not changes:
        return Admission(None, diff, "It changes nothing that a stage is told or allowed.")
    if len(changes) > 1:
        return Admission(None, diff, f"It changes {len(changes)} things, not one: {'; '.join(changes)}.")
    return Admission(changed, diff)


def _changes(before: Workflow, after: Workflow) -> list[str]:
    """List what differs between two workflows.

    A setting is one change, however many stages it changes in. Adding or removing a stage is one change,
    together with the inputs and outputs that connect it.
    """
    old, new = ({stage.name: stage for stage in workflow.stages} for workflow in (before, after))
    pairs = [(old[name], new[name]) for name in old if name in new]
    changes = ["the shared rules"] if before.rules.split() != after.rules.split() else []
    changes += [f"the stage {name}" for name in sorted(old.keys() ^ new.keys())]
    if [name for name in old if name in new] != [name for name in new if name in old]:
        changes.append("the order of the stages")
    differs = _section_differs if old.keys() == new.keys() else _prose_differs
    changes += [f"the section of {a.name}" for a, b in pairs if differs(a, b)]
    changed = (key for key in _SETTINGS if any(getattr(a, key) != getattr(b, key) for a, b in pairs))
    return changes + [f"the setting {key.replace('_', '-')}" for key in changed]


def _section_differs(a: Stage, b: Stage) -> bool:
    return (a.text.split(), a.inputs, a.outputs) != (b.text.split(), b.inputs, b.outputs)


def _prose_differs(a: Stage, b: Stage) -> bool:
    return _FILES_BULLET.sub("", a.text).split() != _FILES_BULLET.sub("", b.text).split()


def _with_gold_masked(diff: str, gold: set[Span]) -> str:
    """Mask gold in a diff's added lines only, so that line numbers are not taken for answers."""
    added = iter(masked(added_text(diff), gold).split("\n"))
    return "\n".join(f"+{next(added)}" if line.startswith("+") else line for line in diff.split("\n"))
