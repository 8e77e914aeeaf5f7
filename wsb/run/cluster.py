"""Spread units over a Ray cluster whose nodes share the store's file system."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsb.protocol.errors import InputError, WsbError
from wsb.run.executors import Done, Task

TRIES_AFTER_A_LOST_NODE = 3
TASKS_IN_FLIGHT = 1000
CORES_FOR_A_TASK = 1


@dataclass(frozen=True)
class Cluster:
    """Runs tasks on Ray. One that is lost with its node runs again elsewhere, and resumes from the store."""

    jobs: int = TASKS_IN_FLIGHT

    def threads_each(self, tasks: int) -> int:
        return CORES_FOR_A_TASK

    def at_least(self, jobs: int) -> "Cluster":
        return self

    def run(
        self, work: Callable[[Task], Done], tasks: Sequence[Task], on_done: Callable[[Done], None]
    ) -> list[Done]:
        # Ray prints its own news on stdout, which is kept for results.
        with redirect_stdout(sys.stderr):
            ray = _connected_ray()
            remote = ray.remote(
                num_cpus=CORES_FOR_A_TASK, max_retries=TRIES_AFTER_A_LOST_NODE, scheduling_strategy="SPREAD"
            )(_work_in)
            waiting = list(enumerate(tasks))[::-1]
            running: dict[Any, int] = {}
            done: dict[int, Done] = {}
            while waiting or running:
                while waiting and len(running) < self.jobs:
                    index, task = waiting.pop()
                    running[remote.remote(Path.cwd(), work, task)] = index
                (finished,), _ = ray.wait(list(running))
                done[running.pop(finished)] = result = _result_of(ray, finished)
                on_done(result)
        return [done[index] for index in range(len(tasks))]


def _work_in(folder: Path, work: Callable[[Task], Done], task: Task) -> Done:
    if folder.is_dir():  # a Builder's file may be named relative to it
        os.chdir(folder)
    return work(task)


def _result_of(ray: Any, reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayError as error:
        raise WsbError(
            f"The Ray cluster lost a task ({type(error).__name__}). Run the command again."
        ) from None


def _connected_ray() -> Any:
    # Under `uv run`, Ray would upload the working folder to the cluster, and the store's keys with it.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--executor ray needs: pip install 'worksurface-build[ray]'") from None
    try:
        ray.init(ignore_reinit_error=True, include_dashboard=False, logging_level=logging.ERROR)
    except ConnectionError as error:
        raise WsbError(f"No Ray cluster answers. Check RAY_ADDRESS. {error}") from None
    return ray
