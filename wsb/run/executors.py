"""Where each unit's work runs."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Protocol, TypeVar

from wsb.models.threads import thread_count

MOST_DEFAULT_JOBS = 4
BYTES_FOR_A_JOB = 3 * 10**9

Task = TypeVar("Task")
Done = TypeVar("Done")


class Executor(Protocol):
    def threads_each(self, tasks: int) -> int:
        """How many cores each of so many tasks may keep busy."""

    def at_least(self, jobs: int) -> "Executor":
        """The same, with room for this many tasks that mostly wait for a model."""

    def run(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], on_done: Callable[[Done], None]
    ) -> list[Done]:
        """Results in the order of `tasks`. `on_done` is called in this thread, as each one finishes."""


def default_jobs() -> int:
    """A unit for each core, as far as memory allows, since much of a build can use only one."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return max(1, min(thread_count(), memory // BYTES_FOR_A_JOB, MOST_DEFAULT_JOBS))


@dataclass(frozen=True)
class Threads:
    """Threads are enough on one machine: Builders and tools run in processes of their own."""

    jobs: int = 1

    def threads_each(self, tasks: int) -> int:
        return max(1, thread_count() // min(self.jobs, tasks))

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
