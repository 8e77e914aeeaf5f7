"""Where a unit of the benchmark came from. It is no part of the unit's version or digest."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from wsb.protocol.record import Record, Stored


class LockCheck(Record):
    """How raw files compare with the release's lock. A file is named as `task_<id>/<path>`."""

    matched: int = 0
    changed: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    unlisted: tuple[str, ...] = Field(default=(), description="Files that the lock does not name.")
    unchecked: str | None = Field(default=None, description="Why there was no check.")

    @classmethod
    def total(cls, checks: Sequence[Self]) -> Self:
        return cls(
            matched=sum(check.matched for check in checks),
            changed=tuple(name for check in checks for name in check.changed),
            missing=tuple(name for check in checks for name in check.missing),
            unlisted=tuple(name for check in checks for name in check.unlisted),
            unchecked=next((check.unchecked for check in checks if check.unchecked), None),
        )


class Origin(Stored):
    """The Hub's commits that an import read. A part that came from a local copy has none."""

    revision: str | None = Field(default=None, description="The commit of the workspaces.")
    tasks_revision: str | None = Field(default=None, description="The commit of the questions.")
    lock: LockCheck
