"""What differs between two workflows, counted in things. A hypothesis may change one."""

import re

from wsb.workflows.workflow import Stage, Workflow

_SETTINGS = ("feedback_to", "max_cycles", "tools", "steps", "max_tokens")
_FILES_BULLET = re.compile(r"^\W*(?:in|out)puts?\W*:.*", re.IGNORECASE | re.MULTILINE)


def things_changed(before: Workflow, after: Workflow) -> list[str]:
    """One setting is one thing, for however many stages. A stage may come or go with its handoffs."""
    old, new = ({stage.name: stage for stage in workflow.stages} for workflow in (before, after))
    pairs = [(old[name], new[name]) for name in old if name in new]
    things = ["the shared rules"] if before.rules.split() != after.rules.split() else []
    things += [f"the stage {name}" for name in sorted(old.keys() ^ new.keys())]
    if [name for name in old if name in new] != [name for name in new if name in old]:
        things.append("the order of the stages")
    differs = _section_differs if old.keys() == new.keys() else _prose_differs
    things += [f"the section of {a.name}" for a, b in pairs if differs(a, b)]
    changed = (key for key in _SETTINGS if any(getattr(a, key) != getattr(b, key) for a, b in pairs))
    return things + [f"the setting {key.replace('_', '-')}" for key in changed]


def _section_differs(a: Stage, b: Stage) -> bool:
    return (a.text.split(), a.inputs, a.outputs) != (b.text.split(), b.inputs, b.outputs)


def _prose_differs(a: Stage, b: Stage) -> bool:
    return _FILES_BULLET.sub("", a.text).split() != _FILES_BULLET.sub("", b.text).split()
