"""The sandbox for Linux without Docker, which isolates a job in namespaces through bubblewrap."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from wsb.sandbox import output
from wsb.sandbox.base import SPARE_BYTES, SPARE_PROCESSES, RunningJob, Sandbox, largest_file
from wsb.sandbox.job import OUT, TMP, Job
from wsb.sandbox.local import SupervisedJob, command_of, supervised
from wsb.sandbox.logs import JobLog
from wsb.sandbox.process_usage import Processes
from wsb.sandbox.view import JobView, host_python_view

_MEMORY_FOLDERS = (TMP, "/dev/shm")
_PROGRAM_FOLDERS = ("/usr", "/bin", "/lib", "/lib64", "/etc")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
)


class BubblewrapSandbox(Sandbox):
    name = "bubblewrap"
    isolated = True

    def problem(self) -> str | None:
        program = shutil.which("bwrap")
        if program is None:
            return "There is no bwrap on PATH. Install bubblewrap 0.8 or later (Linux only)."
        if failure := self._trial_failure():
            return (
                f"A trial job under {program} failed: {failure}. It needs bubblewrap 0.8 or later, "
                "util-linux, and user namespaces for ordinary users, which an administrator can allow."
            )
        return None

    @contextmanager
    def _started(self, job: Job, scratch: Path, log: JobLog) -> Iterator[RunningJob]:
        view = host_python_view(job, scratch)
        if job.writes_out:
            output.lend(job.out)
        command = _as_nobody(job, view) if os.getuid() == 0 else _sandboxed(job, view)
        with supervised(command, {"PATH": os.defpath}, scratch, log, job.stdio) as supervisor:
            yield SupervisedJob(supervisor, job.budget, _bytes_in_memory_folders)


def _bwrap() -> str:
    return os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap")


def _sandboxed(job: Job, view: JobView) -> list[str]:
    command = [_bwrap(), *_ISOLATION]
    for folder in _MEMORY_FOLDERS:
        command += ["--size", str(job.budget.memory + SPARE_BYTES), "--tmpfs", folder]
    for target, source in view.mounts.items():
        command += ["--ro-bind", str(source), target]
    for target, hidden in view.masks.items():
        as_folder = ["--tmpfs", target, "--remount-ro", target]
        command += as_folder if hidden.is_dir() else ["--ro-bind", os.devnull, target]
    command += ["--bind" if job.writes_out else "--ro-bind", str(job.out), OUT]
    command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", job.working_folder, "--clearenv"]
    for name, value in view.env.items():
        command += ["--setenv", name, value]
    limits = [f"--nproc={job.budget.processes + SPARE_PROCESSES}", f"--fsize={largest_file(job.budget)}"]
    return [*command, "--", "prlimit", "--core=0", *limits, "--", *command_of(job)]


def _as_nobody(job: Job, view: JobView) -> list[str]:
    """Build the command that runs the job as `nobody`, since root stays root inside a user namespace.

    An outer bubblewrap mounts the sources where `nobody` can reach them, and that user starts the real one.
    """
    command = [_bwrap(), "--die-with-parent", "--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", TMP]
    # Not all of /: bubblewrap fails if a mount below it, such as a container's, goes away as it starts.
    for folder in dict.fromkeys((*_PROGRAM_FOLDERS, f"/{Path(_bwrap()).parts[1]}")):
        command += ["--ro-bind-try", folder, folder]
    moved = {}
    for number, (target, source) in enumerate({**view.mounts, OUT: job.out}.items()):
        moved[target] = Path(TMP, str(number))
        command += ["--bind", str(source), str(moved[target])]
    user, group = output.job_user()
    command += ["--", "setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups", "--inh-caps=-all"]
    out = moved.pop(OUT)
    return [*command, "--", *_sandboxed(replace(job, out=out), replace(view, mounts=moved))]


def _bytes_in_memory_folders(processes: Processes) -> int:
    """Measure the job's /tmp and /dev/shm through a process inside. The outer ones see other folders."""
    for process in reversed(processes):
        root = Path(f"/proc/{process.pid}/root")
        with suppress(OSError):
            if (root / "run/wsb/python").is_dir():
                return sum(shutil.disk_usage(f"{root}{folder}").used for folder in _MEMORY_FOLDERS)
    return 0
