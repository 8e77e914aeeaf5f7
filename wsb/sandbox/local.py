"""Run a job as local processes under `supervisor.py`, for the bubblewrap and process sandboxes."""

import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.errors import InputError
from wsb.sandbox.job import Job, Stdio
from wsb.sandbox.logs import JobLog
from wsb.sandbox.process_usage import (
    Processes,
    count_threads,
    kill_with_descendants,
    process_tree,
    use_more_memory,
)
from wsb.sandbox.runtime import PACKAGE
from wsb.sandbox.supervisor import STDIO_VARIABLE
from wsb.sandbox.view import RELAY

ScratchBytes = Callable[[Processes], int]


class SupervisedJob:
    """A job running under the supervisor. The files in its /tmp count as memory."""

    def __init__(
        self, supervisor: subprocess.Popen[bytes], budget: BuildBudget, in_tmp: ScratchBytes
    ) -> None:
        self._supervisor = supervisor
        self._budget = budget
        self._in_tmp = in_tmp
        self._last_seen: Processes = []

    def wait(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(seconds)
        return self._supervisor.returncode is not None

    def processes(self) -> Processes:
        found = process_tree(self._supervisor.pid)[1:] if self._supervisor.returncode is None else []
        self._last_seen = found or self._last_seen
        return found

    def exceeded(self, processes: Processes) -> Limit | None:
        if count_threads(processes) > self._budget.processes:
            return "processes"
        return "memory" if use_more_memory(processes, self._budget.memory - self._in_tmp(processes)) else None

    def stop(self) -> int:
        assert self._supervisor.stdin
        self._supervisor.stdin.close()
        if self._supervisor.wait() < 0:  # it was killed, and what it leaves would write into the next try
            kill_with_descendants(self._last_seen)
        return self._supervisor.returncode


@contextmanager
def supervised(
    command: Sequence[str],
    env: Mapping[str, str],
    scratch: Path,
    log: JobLog,
    stdio: Stdio | None,
    folder: str = "/",
) -> Iterator[subprocess.Popen[bytes]]:
    passed = [stdio.socket.fileno()] if stdio else []
    supervisor = subprocess.Popen(
        [scratch / "python/bin/python", "-I", PACKAGE / "sandbox/supervisor.py", *command],
        env={**env, STDIO_VARIABLE: str(passed[0])} if passed else env,
        cwd=folder,
        pass_fds=passed,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    with supervisor:
        printed = supervisor.stdout
        assert printed and supervisor.stdin
        log.follow(iter(lambda: printed.read(2**16), b""))
        try:
            yield supervisor
        finally:
            supervisor.stdin.close()
            supervisor.wait()
            log.finish()


def command_of(job: Job) -> list[str]:
    """The job's command, behind the relay if it has a gateway."""
    if job.image:
        raise InputError("Only Docker can run an image. Use --sandbox docker.")
    return [*(RELAY if job.gateway else ()), *job.command]
