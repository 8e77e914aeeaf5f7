"""Say why a Builder runs on a unit that its run has built before."""

from collections.abc import Iterator, Sequence

from wsb.protocol.builds import BuilderSpec
from wsb.run.build_task import BuildTask
from wsb.store.carrying import looks_the_same_to_a_builder
from wsb.store.runs import current_build
from wsb.util.progress import log
from wsb.util.text import some_of

UNITS_NAMED = 3


def say_why_again(tasks: Sequence[BuildTask]) -> None:
    """Write a line for each reason, with the runs and units that it holds for."""
    units: dict[tuple[str, str], list[str]] = {}
    for task in tasks:
        if reason := why_again(task):
            units.setdefault((reason, task.run), []).append(task.unit.id)
    runs: dict[tuple[str, str], list[str]] = {}
    for (reason, run), own in units.items():
        runs.setdefault((reason, some_of(own, UNITS_NAMED)), []).append(run)
    for (reason, named), own in runs.items():
        log.info("Building %s on %s again: %s.", ", ".join(own), named, reason)


def why_again(task: BuildTask) -> str:
    """Explain a task that has no reusable build. A first build and an update need no explanation."""
    last = None if task.previous else current_build(task.context.store, task.run, task.unit.id)
    if last is None:
        return ""
    if task.rebuild:
        return "--rebuild was given"
    reasons = list(_builder_changes(last.record.builder, task.builder))
    if last.unit.digest != task.unit.digest:
        reasons.append("the files changed")
    elif not looks_the_same_to_a_builder(last.unit, task.unit):
        reasons.append("the unit's role or examples changed")
    if last.record.budget != task.budget:
        reasons.append("the budget changed")
    if task.context.sandbox not in ("auto", last.record.sandbox):
        reasons.append(f"the last build was in the {last.record.sandbox} sandbox")
    if not reasons and not last.digest:
        reasons.append("the last build failed")
    if not reasons and task.builder.model:
        reasons.append("the model's endpoint changed")
    return ", and ".join(reasons)


def _builder_changes(old: BuilderSpec, new: BuilderSpec) -> Iterator[str]:
    if (old.kind, old.name) != (new.kind, new.name):
        yield f"the Builder was {old.name}"
        return
    if old.requirements != new.requirements:  # they are part of the pin
        yield "the Builder's packages changed"
    elif old.pin != new.pin:
        yield f"the Builder's {'image' if new.kind == 'image' else 'code'} changed"
    keys = sorted({key for key, _ in old.options.items() ^ new.options.items()})
    if keys:
        yield f"the Builder's options changed ({some_of(keys)})"
    if old.model != new.model:
        yield "the Builder's model changed"
    elif old.model_options != new.model_options:
        yield "the options of the Builder's model changed"
