"""The sandbox for trusted code: an ordinary process, with limits and no isolation."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from wsb.sandbox import output, runtime
from wsb.sandbox.base import RunningJob, Sandbox
from wsb.sandbox.job import OUT, TMP, Job
from wsb.sandbox.local import SupervisedJob, command_of, supervised
from wsb.sandbox.logs import JobLog
from wsb.sandbox.view import own_env, own_mounts


class ProcessSandbox(Sandbox):
    name = "process"
    isolated = False

    def problem(self) -> str | None:
        return None

    @contextmanager
    def _started(self, job: Job, scratch: Path, log: JobLog) -> Iterator[RunningJob]:
        runtime.stage_venv(scratch / "python", job)
        tmp = scratch / "tmp"
        tmp.mkdir()
        # Nothing is read-only here, so a server gets a copy: its writes would break the freeze.
        out = job.out if job.writes_out else shutil.copytree(job.out, scratch / "out")
        links = _MountLinks(own_mounts(job, scratch) | {OUT: out}, scratch / "root")
        env = {"PATH": f"{scratch}/python/bin:{os.environ.get('PATH', os.defpath)}", "PYTHONUTF8": "1"}
        env |= {name: str(tmp) if value == TMP else links.real(value) for name, value in own_env(job).items()}
        command = [links.real(argument) for argument in command_of(job)]
        folder = tmp if job.writes_out else out
        with supervised(command, env, scratch, log, job.stdio, str(folder)) as supervisor:
            yield SupervisedJob(supervisor, job.budget, lambda _: output.size_of(tmp))


class _MountLinks:
    """Maps paths inside the job to real paths. The parent of a mount becomes a folder of links."""

    def __init__(self, mounts: Mapping[str, Path], root: Path) -> None:
        self._mounts = mounts
        self._root = root
        for target, source in mounts.items():
            link = root / target.lstrip("/")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)

    def real(self, text: str) -> str:
        for target, source in self._mounts.items():
            if text == target or text.startswith(f"{target}/"):
                return f"{source}{text.removeprefix(target)}"
        if text and any(target.startswith(f"{text}/") for target in self._mounts):
            return f"{self._root}{text}"
        return text
