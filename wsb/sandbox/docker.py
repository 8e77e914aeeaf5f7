"""The Docker sandbox, which runs each job in its own locked-down container."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from docker.errors import APIError

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.errors import HostError, WsbError
from wsb.sandbox import containers, daemon, output, runtime
from wsb.sandbox.base import RunningJob, Sandbox
from wsb.sandbox.client_variables import gateway_variables
from wsb.sandbox.containers import Container
from wsb.sandbox.job import OUT, Job
from wsb.sandbox.logs import JobLog
from wsb.sandbox.process_usage import Processes
from wsb.sandbox.scratch import is_abandoned
from wsb.sandbox.supervisor import NOT_STARTED
from wsb.sandbox.view import GATEWAY_FOLDER, RELAY, host_python_view, own_env, own_mounts, view_of

PACKAGE_IN_RUNTIME_IMAGE = "/opt/wsb/wsb"
_HELPER_BUDGET = BuildBudget(memory=2**28)
_CLEAN = "from wsb.sandbox.docker import DockerSandbox; DockerSandbox().clean()"


class DockerSandbox(Sandbox):
    name = "docker"
    isolated = True
    kernel_limits_memory = True

    def problem(self) -> str | None:
        try:
            daemon.client()
        except WsbError as error:
            return str(error)
        failure = self._trial_failure()
        if failure is None:
            return None
        if image := daemon.runtime_image():
            remedy = f"Build the image from wsb's Dockerfile: docker build -t {image} ."
        else:
            remedy = "The daemon must see this machine's files, and Python must be readable by all users."
        return f"Docker answered at {daemon.address()}, but a trial job failed: {failure}. {remedy}"

    def clean(self) -> list[str]:
        with daemon.explained("remove leftover containers", HostError):
            dead = [
                container
                for container, scratch in containers.own_containers().items()
                if is_abandoned(scratch)
            ]
            for container in dead:
                containers.remove(container)
        return [f"container {container[:12]}" for container in dead] + super().clean()

    @contextmanager
    def _started(self, job: Job, scratch: Path, log: JobLog) -> Iterator[RunningJob]:
        with daemon.explained("run the job", HostError), _guarded(), ExitStack() as stack:
            stack.callback(_remove_containers_of, scratch)
            if job.writes_out:
                output.lend(job.out)
                if daemon.is_rootless():
                    job.out.chmod(0o777)
                stack.callback(_claim_foreign_files, job.out, scratch)
            container = Container(_request_with_relay(job, scratch), job.budget, job.stdio)
            try:
                container.start()
            except APIError as error:
                if job.image is None:
                    raise
                log.append(f"The command could not be started: {error.explanation}\n".encode())
                yield _NeverStarted()
                return
            log.follow(container.printed)
            stack.callback(container.stop)
            yield container


class _NeverStarted:
    def wait(self, seconds: float) -> bool:
        return True

    def processes(self) -> Processes:
        return []

    def exceeded(self, processes: Processes) -> Limit | None:
        return None

    def stop(self) -> int:
        return NOT_STARTED


def _request(job: Job, scratch: Path, *, has_out: bool = True) -> dict[str, Any]:
    image = job.image or daemon.runtime_image()
    if image:
        # Mount the host's wsb over the image's copy, so that the code that runs is the code that was pinned.
        code = {} if job.image else {PACKAGE_IN_RUNTIME_IMAGE: runtime.PACKAGE}
        view = view_of(code | own_mounts(job, scratch), own_env(job), job.hidden)
    else:
        image, view = daemon.empty_image(), host_python_view(job, scratch)
    return containers.settings(image, job, view, has_out=has_out, scratch=scratch)


def _request_with_relay(job: Job, scratch: Path) -> dict[str, Any]:
    """Build the container request, and start a relay container if the job has a gateway.

    The job shares the relay's loopback network, so its own image needs nothing from wsb.
    """
    if job.gateway is None:
        return _request(job, scratch)
    mounts = dict(job.mounts)
    helper = replace(_helper(RELAY, job.out), mounts={GATEWAY_FOLDER: mounts.pop(GATEWAY_FOLDER)})
    relay = Container(_request(helper, scratch, has_out=False), helper.budget)
    relay.start()
    url = next(relay.printed, b"").decode(errors="replace").strip()
    if not url.startswith("http://"):
        raise HostError(f"The relay to the model gateway did not start: {url}")
    env = {**job.env, **gateway_variables(url, job.env)}
    request = _request(replace(job, mounts=mounts, env=env), scratch)
    request["HostConfig"]["NetworkMode"] = f"container:{relay.id}"
    return request


def _claim_foreign_files(out: Path, scratch: Path) -> None:
    """Give the invoking user the output files that another user owns, using a root container.

    That is all output under rootless Docker, and otherwise the folders made for a WORKDIR or VOLUME in /out.
    """
    out.chmod(0o755)  # the job may have locked it
    if os.getuid() == 0 or all(path.lstat().st_uid == os.getuid() for path in out.iterdir()):
        return
    invoking_user = "0:0" if daemon.is_rootless() else f"{os.getuid()}:{os.getgid()}"
    helper = _helper(["chown", "-RhP", invoking_user, OUT], out)
    request = _request(helper, scratch)
    request["User"] = "0:0"
    request["HostConfig"]["CapAdd"] = ["CHOWN", "DAC_OVERRIDE"]
    container = Container(request, helper.budget)
    container.start()
    container.wait(helper.budget.seconds)


def _helper(command: Sequence[str], out: Path) -> Job:
    return Job(command, out, Path(os.devnull), _HELPER_BUDGET)


def _remove_containers_of(scratch: Path) -> None:
    # Found by label, so that an interrupt between creating one and noting its id loses nothing.
    for container, its_scratch in containers.own_containers().items():
        if its_scratch == scratch:
            containers.remove(container)


@contextmanager
def _guarded() -> Iterator[None]:
    """Remove our containers even if wsb is killed: a shell waits on a pipe and cleans up when it breaks."""
    script = 'read -r finished || { sleep 0.2; exec "$@"; }'
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "guard", sys.executable, "-c", _CLEAN],
        cwd=runtime.PACKAGE.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as guard:
        try:
            yield
        finally:
            guard.communicate(b"finished\n")
