"""One Builder to run on one unit, and the stored build that may stand for it."""

from dataclasses import dataclass

from wsb.protocol.builds import BuildBudget, BuilderSpec
from wsb.protocol.digests import key_of
from wsb.protocol.units import Unit
from wsb.run.context import Context
from wsb.store.builds import StoredBuild
from wsb.store.carrying import looks_the_same_to_a_builder
from wsb.store.runs import current_build, recipe


@dataclass(frozen=True)
class BuildTask:
    """One Builder to run on one unit."""

    context: Context
    run: str
    unit: Unit
    builder: BuilderSpec
    budget: BuildBudget
    rebuild: bool = False
    previous: StoredBuild | None = None  # makes it an update of that freeze, by the same Builder
    shown_as: str = ""  # is recorded in place of the Builder's path, where that must not be published
    # These two are settled for all tasks together, once it is known which are left to do.
    backend: str = ""
    threads: int = 1

    @property
    def key(self) -> str:
        """Identifies all that the build depends on. A build's id is this, and the number of the attempt."""
        return self.key_for(self.unit.version)

    def key_for(self, unit_version: str) -> str:
        endpoint = self.context.builder_chat(self.builder).identity if self.builder.model else None
        return key_of(recipe(self.builder, self.budget), unit_version, endpoint)


def reusable_build(task: BuildTask) -> StoredBuild | None:
    """Find the task's stored build. One that passed its budget stands; one that crashed is tried again.

    It may have been made for other questions, and is then yet to be carried over.
    """
    build = None if task.rebuild else _last_attempt(task) or _made_for_other_questions(task)
    if build is None or task.context.sandbox not in ("auto", build.record.sandbox):
        return None
    # An update's failure says nothing of a cold build, and the other way round.
    stands = build.record.status != "failed" and not (build.record.update or task.previous)
    return build if build.digest or stands else None


def _last_attempt(task: BuildTask) -> StoredBuild | None:
    number = attempts(task)
    return (
        StoredBuild.load(task.context.store, task.run, task.unit.id, f"{task.key}-{number}")
        if number
        else None
    )


def _made_for_other_questions(task: BuildTask) -> StoredBuild | None:
    build = current_build(task.context.store, task.run, task.unit.id)
    if build is None or not looks_the_same_to_a_builder(build.unit, task.unit):
        return None
    origin = build.record.origin
    return build if origin.build.startswith(f"{task.key_for(origin.unit_version)}-") else None


def attempts(task: BuildTask) -> int:
    """Give the number of the last attempt, or 0. Earlier ones may have been cleaned away."""
    prefix = f"{task.key}-"
    numbers = (build.removeprefix(prefix) for build in task.context.store.build_ids(task.run, task.unit.id))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)
