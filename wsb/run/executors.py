"""Where each unit's work runs."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Protocol, TypeVar

from wsb.models.threads import thread_count
from wsb.sandbox.stopping import stop_all

MOST_DEFAULT_JOBS = 4
BYTES_FOR_A_JOB = 3 * 10**9

Task = TypeVar("Task")
Done = TypeVar("Done")


class Executor(Protocol):
    def threads_each(self, tasks: int) -> int:
        """Say how many cores each task may keep busy, when there are this many tasks."""

    def at_least(self, jobs: int) -> "Executor":
        """Return an executor with room for this many tasks, which mostly wait for a model."""

    def run(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], on_done: Callable[[Done], None]
    ) -> list[Done]:
        """Do the tasks, and return their results in order. `on_done` runs in this thread, as each ends."""


def default_jobs() -> int:
    """Work on one unit for each core, as far as memory allows, since much of a build can use only one."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return max(1, min(thread_count(), memory // BYTES_FOR_A_JOB, MOST_DEFAULT_JOBS))


@dataclass(frozen=True)
class Threads:
    """Runs tasks on this machine. Threads are enough, as Builders and tools have processes of their own."""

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
        except KeyboardInterrupt:  # in a notebook, which would otherwise wait for every running Builder
            stop_all()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
