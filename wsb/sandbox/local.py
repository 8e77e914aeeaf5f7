"""Jobs that are processes of this machine, as with bubblewrap and `process`."""

import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.errors import InputError
from wsb.sandbox.job import Job
from wsb.sandbox.logs import Log
from wsb.sandbox.runtime import PACKAGE
from wsb.sandbox.view import GATEWAY_SOCKET

ScratchBytes = Callable[[Sequence[psutil.Process]], int]


class Supervised:
    """A command under the supervisor script. Its memory includes the files in its /tmp."""

    def __init__(
        self, supervisor: subprocess.Popen[bytes], budget: BuildBudget, in_tmp: ScratchBytes
    ) -> None:
        self._supervisor = supervisor
        self._budget = budget
        self._in_tmp = in_tmp

    def wait(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(seconds)
        return self._supervisor.returncode is not None

    def exceeded(self) -> Limit | None:
        processes = descendants(self._supervisor.pid) if self._supervisor.returncode is None else []
        if count_threads(processes) > self._budget.processes:
            return "processes"
        room = self._budget.memory - self._in_tmp(processes)
        # Resident size is quick to read, but counts shared pages once for each process.
        if _total(processes, _resident) > room and _total(processes, _proportional) > room:
            return "memory"
        return None

    def stop(self) -> int:
        assert self._supervisor.stdin
        self._supervisor.stdin.close()
        return self._supervisor.wait()


@contextmanager
def supervised(
    command: Sequence[str], env: Mapping[str, str], scratch: Path, log: Log
) -> Iterator[subprocess.Popen[bytes]]:
    supervisor = subprocess.Popen(
        [scratch / "python/bin/python", "-I", PACKAGE / "sandbox/supervisor.py", *command],
        env=env,
        cwd=env.get("TMPDIR", "/"),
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
    relay = ["python", "-I", "-S", str(PACKAGE / "sandbox/relay.py"), GATEWAY_SOCKET] if job.gateway else []
    return [*relay, *job.command]


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def count_threads(processes: Sequence[psutil.Process]) -> int:
    return _total(processes, psutil.Process.num_threads)


def _total(processes: Sequence[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += measure(process)
    return total


def _resident(process: psutil.Process) -> int:
    return int(process.memory_info().rss)


def _proportional(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss)
    except (psutil.AccessDenied, AttributeError):  # a process can hide it, and only Linux has it
        return _resident(process)
