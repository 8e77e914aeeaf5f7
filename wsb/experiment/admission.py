"""May a hypothesis be tried? Deciding that calls no model."""

from dataclasses import dataclass

from wsb.experiment.changes import things_changed
from wsb.experiment.edits import added_text, diff_of
from wsb.experiment.hypotheses import Hypothesis
from wsb.experiment.leaks import MASK, GoldGuard, Words, masked
from wsb.protocol.errors import InputError
from wsb.workflows.file import parse_workflow
from wsb.workflows.workflow import Workflow


@dataclass(frozen=True)
class Admission:
    workflow: Workflow | None  # with the change, unless it is refused
    diff: str = ""
    objection: str = ""


def admit(hypothesis: Hypothesis, current: Workflow, guard: GoldGuard) -> Admission:
    diff = ""
    try:
        text = hypothesis.edit.applied_to(current)
        diff = diff_of(current.text, text)
        if gold := guard.found_in(added_text(diff)):
            return Admission(
                None,
                _with_gold_masked(diff, gold),
                f"It contains a gold answer, shown as {MASK}. Say it in other words.",
            )
        changed = parse_workflow(text, current.name, origin="The changed workflow")
    except InputError as error:
        return Admission(None, diff, str(error))
    things = things_changed(current, changed)
    if not things:
        return Admission(None, diff, "It changes nothing that a stage is told or allowed.")
    if len(things) > 1:
        return Admission(None, diff, f"It changes {len(things)} things, not one: {'; '.join(things)}.")
    return Admission(changed, diff)


def _with_gold_masked(diff: str, gold: set[Words]) -> str:
    """Only in added lines: a hunk's line numbers are no answers."""
    added = iter(masked(added_text(diff), gold).split("\n"))
    return "\n".join(f"+{next(added)}" if line.startswith("+") else line for line in diff.split("\n"))
