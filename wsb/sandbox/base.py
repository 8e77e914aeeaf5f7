"""The base class of all sandboxes. It times a job, enforces its limits and cleans up after it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Protocol

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.errors import WsbError
from wsb.protocol.host_faults import HOST_TRIES, host_error
from wsb.protocol.usage import Usage
from wsb.sandbox import output
from wsb.sandbox.faults import oom_kills, suspicion_of
from wsb.sandbox.job import OUT, Job, Outcome, Suspicion
from wsb.sandbox.logs import JobLog, last_lines
from wsb.sandbox.process_usage import Processes, bytes_held_open
from wsb.sandbox.scratch import make_public_folder, remove_abandoned, scratch_folder
from wsb.sandbox.stopping import StoppedError, raise_if_stopped, stoppable
from wsb.sandbox.view import GATEWAY_FOLDER, GATEWAY_SOCKET

POLL_SECONDS = 0.05
LONGEST_PAUSE = 1.0
# The kernel's limits are a little above the budget, so that `_watch` sees the excess first and can name it.
SPARE_PROCESSES = 512
SPARE_BYTES = 2**29


class RunningJob(Protocol):
    """A job that a backend has started."""

    def wait(self, seconds: float) -> bool:
        """Wait up to `seconds`, and return whether the job has ended."""

    def processes(self) -> Processes:
        """List the job's processes that the host can see."""

    def exceeded(self, processes: Processes) -> Limit | None:
        """Return the limit on memory or processes that the job has exceeded, if any."""

    def stop(self) -> int:
        """Kill every process of the job, and return its exit code."""


class Sandbox(ABC):
    """Runs jobs. Several threads may each run one at the same time."""

    name: ClassVar[str]
    isolated: ClassVar[bool]
    kernel_limits_memory: ClassVar[bool] = False

    @abstractmethod
    def problem(self) -> str | None:
        """Say why this sandbox cannot run here and how to mend that; None if it can."""

    @abstractmethod
    def _started(self, job: Job, scratch: Path, log: JobLog) -> AbstractContextManager[RunningJob]:
        """Start the job. However the block ends, nothing of the job outlives it."""

    def engine(self) -> str | None:
        """Name the container engine that answers, with its version, whether or not it can run jobs."""
        return None

    def clean(self) -> list[str]:
        """Remove what the jobs of a killed wsb left behind, and list what was removed."""
        return remove_abandoned()

    def run(self, job: Job) -> Outcome:
        """Run a job until all its processes are dead. Output that exceeds the budget is discarded."""
        job = replace(job, out=job.out.resolve())
        log = JobLog(job.log, job.budget.log_bytes, job.on_progress)
        oom_kills_before = oom_kills()
        with stoppable(), scratch_folder() as scratch, ExitStack() as stack:
            self.clean()
            if job.gateway:
                socket = scratch / "gateway" / Path(GATEWAY_SOCKET).name
                make_public_folder(socket.parent)
                stack.enter_context(job.gateway.listening(socket))
                job = replace(job, mounts={**job.mounts, GATEWAY_FOLDER: socket.parent})
            if job.writes_out:
                stack.callback(output.take_back, job.out)
            else:
                output.show_to_job(job.out)
            with self._started(job, scratch, log) as running:
                started = time.monotonic()
                limit = _watch(job, running, log, started + job.budget.seconds)
                seconds = time.monotonic() - started
                exit_code = running.stop()
                log.finish()
                limit = limit or running.exceeded([])
        limit = limit or _exceeded_on_host(job, log, [])
        if limit and job.writes_out and output.exceeded_by(job.out, job.budget):
            output.empty(job.out)
        suspicion = None if limit else suspicion_of(job, exit_code, oom_kills_before, isolated=self.isolated)
        usage = job.gateway.usage if job.gateway else Usage()
        return Outcome(exit_code, limit, seconds, usage, suspicion, self.engine())

    def run_despite_faults(self, new_job: Callable[[], Job], *, is_ours: bool = False) -> Outcome:
        """Run a job, and start it afresh if the host seems to have ended it. See `wsb.sandbox.faults`."""
        job = new_job()
        outcome = self.run(job)
        for tries in range(1, HOST_TRIES):
            # Docker calls it the same whether the container or the whole machine ran out of memory.
            if outcome.suspicion or (tries == 1 and outcome.limit == "memory" and self.kernel_limits_memory):
                output.empty(job.out)
                outcome = self.run(new_job())
        self.raise_if_at_fault(outcome.suspicion, is_ours=is_ours)
        return outcome

    def raise_if_at_fault(self, suspicion: Suspicion | None, *, is_ours: bool = False) -> None:
        """After a job's last try, raise `HostError` if the host is to blame. A job of ours feigns nothing."""
        if suspicion and (suspicion.is_proven or is_ours):
            raise host_error(suspicion.cause)
        if suspicion and (problem := self.problem()):
            raise host_error(problem.rstrip("."))

    def _trial_failure(self) -> str | None:
        """Run a trial job that imports the host's packages, and say what went wrong, if anything."""
        with scratch_folder() as folder:
            make_public_folder(folder / "out")
            command = ("python", "-c", "import wsb.sandbox, blake3")
            job = Job(command, folder / "out", folder / "log", BuildBudget(seconds=60))
            try:
                outcome = self.run(job)
            except StoppedError:
                raise
            except (WsbError, OSError) as error:
                return str(error)
            return None if outcome.ok else last_lines(job.log, 1) or f"exit code {outcome.exit_code}"


def largest_file(budget: BuildBudget) -> int:
    """The size at which the kernel refuses to grow a file, in /out or in /tmp."""
    return max(budget.bytes, budget.memory) + SPARE_BYTES


def _watch(job: Job, running: RunningJob, log: JobLog, deadline: float) -> Limit | None:
    pause = POLL_SECONDS
    while not running.wait(min(pause, max(0.0, deadline + job.seconds_waited() - time.monotonic()))):
        raise_if_stopped()
        if job.stdio and job.stdio.over.is_set():
            return None
        if time.monotonic() >= deadline + job.seconds_waited():
            return "time"
        before = time.thread_time()
        processes = running.processes()
        if limit := running.exceeded(processes) or _exceeded_on_host(job, log, processes):
            return limit
        # Poll less often when counting is slow, so that it takes about a twentieth of a core.
        pause = min(LONGEST_PAUSE, max(POLL_SECONDS, 20 * (time.thread_time() - before)))
    return None


def _exceeded_on_host(job: Job, log: JobLog, processes: Processes) -> Limit | None:
    if job.gateway:
        job.gateway.raise_host_failure()
        if job.gateway.exhausted:
            return "tokens"
    if log.size > job.budget.log_bytes:
        return "log"
    if not job.writes_out:
        return None
    deleted = bytes_held_open(processes, (f"{OUT}/", f"{job.out}/"))
    return output.exceeded_by(job.out, job.budget, deleted)
