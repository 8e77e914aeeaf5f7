"""Choose which recorded replies a Builder may be given, so that `--rebuild` asks its model again.

A rebuild records its replies under a new name. Until every build of its command has ended, the same command
keeps that name, and so resumes without paying twice.
"""

import secrets
from collections.abc import Sequence
from pathlib import Path

from wsb.protocol.record import Stored
from wsb.run.build_task import BuildTask
from wsb.store.runs import current_build


class Rebuild(Stored):
    """The last rebuild of one task."""

    replies: str  # empty if there was nothing to build again
    ended: bool = False


def start_rebuilds(tasks: Sequence[BuildTask]) -> None:
    for task in _rebuilds(tasks):
        last = _last_rebuild(task)
        if last is None or last.ended:
            Rebuild(replies=secrets.token_hex(8) if last or _was_built(task) else "").write(_path(task))


def end_rebuilds(tasks: Sequence[BuildTask]) -> None:
    for task in _rebuilds(tasks):
        if last := _last_rebuild(task):
            last.but(ended=True).write(_path(task))


def reply_scope(task: BuildTask) -> str:
    """A build that is tried again gets the replies of the last rebuild, never those that it replaced."""
    last = _last_rebuild(task)
    return f"build/{task.key}" + (f"/again-{last.replies}" if last and last.replies else "")


def _rebuilds(tasks: Sequence[BuildTask]) -> list[BuildTask]:
    return [task for task in tasks if task.rebuild and task.builder.model]


def _was_built(task: BuildTask) -> bool:
    """Runs with the same Builder share its replies, so a build in any of them counts."""
    store, prefix = task.context.store, f"{task.key}-"
    in_any_run = any(path.parent.name.startswith(prefix) for path in store.build_records(task.unit.id))
    return in_any_run or current_build(store, task.run, task.unit.id) is not None


def _last_rebuild(task: BuildTask) -> Rebuild | None:
    return Rebuild.read(_path(task)) if _path(task).exists() else None


def _path(task: BuildTask) -> Path:
    return task.context.store.rebuild(task.run, task.unit.id, task.key)
