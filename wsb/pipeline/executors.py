"""Where each unit's work runs."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Done = TypeVar("Done")


class Executor(Protocol):
    @property
    def threads(self) -> int:
        """How many cores one task may keep busy."""

    def at_least(self, jobs: int) -> "Executor":
        """The same, with room for this many tasks that mostly wait for a model."""

    def run(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], on_done: Callable[[Done], None]
    ) -> list[Done]:
        """Results in the order of `tasks`. `on_done` is called in this thread, as each one finishes."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Threads:
    """Threads are enough on one machine: Builders and tools run in processes of their own."""

    jobs: int = 1

    @property
    def threads(self) -> int:
        return max(1, cores() // self.jobs)

    def at_least(self, jobs: int) -> "Threads":
        return Threads(max(self.jobs, jobs))

    def run(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], on_done: Callable[[Done], None]
    ) -> list[Done]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            futures = [pool.submit(work, task) for task in tasks]
            for future in as_completed(futures):
                on_done(future.result())
            return [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)
