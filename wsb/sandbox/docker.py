"""The `docker` sandbox, which runs each job in its own locked-down container, on Docker or Podman."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from docker.errors import APIError

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.errors import HostError, WsbError
from wsb.sandbox import containers, daemon, output, podman, relay_container, runtime
from wsb.sandbox.base import RunningJob, Sandbox
from wsb.sandbox.client_variables import gateway_variables
from wsb.sandbox.containers import Container
from wsb.sandbox.engine import MEMORY_REMEDY, engine
from wsb.sandbox.engine_trial import require_sound_engine
from wsb.sandbox.job import OUT, Job
from wsb.sandbox.logs import JobLog
from wsb.sandbox.process_usage import Processes
from wsb.sandbox.relay_container import RelayContainer
from wsb.sandbox.runtime_image import built_runtime_image, named_image
from wsb.sandbox.scratch import is_abandoned
from wsb.sandbox.stopping import StoppedError
from wsb.sandbox.supervisor import NOT_STARTED
from wsb.sandbox.view import GATEWAY_FOLDER, GATEWAY_SOCKET, host_python_view, own_env, own_mounts, view_of

PACKAGE_IN_RUNTIME_IMAGE = "/opt/wsb/wsb"
_HELPER_BUDGET = BuildBudget(memory=2**28)
_CLEAN = "from wsb.sandbox.docker import DockerSandbox; DockerSandbox().clean()"


class DockerSandbox(Sandbox):
    name = "docker"
    isolated = True
    kernel_limits_memory = True

    def problem(self) -> str | None:
        try:
            described = f"{engine()} answered at {daemon.connected_address()}"
        except WsbError as error:
            return str(error)
        try:
            self._try()
        except StoppedError:
            raise
        except (WsbError, OSError) as error:
            return f"{described}, but cannot run jobs. {error}"
        return None

    def engine(self) -> str | None:
        try:
            return str(engine())
        except WsbError:
            return None

    def _try(self) -> None:
        with daemon.explained("look for the image of Python jobs", HostError):
            image = built_runtime_image()
        if failure := self._trial_failure():
            if MEMORY_REMEDY not in failure:
                failure = f"A trial job failed: {failure.rstrip('.')}. {_remedy(image)}"
            raise HostError(failure)
        require_sound_engine(self)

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
                if engine().is_rootless:
                    job.out.chmod(0o777)
                stack.callback(_claim_foreign_files, job.out, scratch)
            relay = _started_relay(job, scratch) if job.gateway else None
            request = _request_beside(relay, job, scratch) if relay else _request(job, scratch)
            kind = podman.PodmanContainer if engine().is_podman else Container
            container = kind(request, job.budget, job.stdio)
            try:
                container.start()
            except APIError as error:
                if job.image is None:
                    raise
                log.append(f"The command could not be started: {error.explanation}\n".encode())
                yield _NeverStarted()
                return
            container.print_to(log)
            stack.callback(container.stop)
            yield container
            if relay:
                relay.raise_if_ended()


class _NeverStarted:
    def wait(self, seconds: float) -> bool:
        return True

    def processes(self) -> Processes:
        return []

    def exceeded(self, processes: Processes) -> Limit | None:
        return None

    def stop(self) -> int:
        return NOT_STARTED


def _remedy(image: str | None) -> str:
    if named_image():
        return f"Unset WSB_RUNTIME_IMAGE, or build it from wsb's Dockerfile: docker build -t {image} ."
    if image:
        return f"The engine's machine must share {tempfile.gettempdir()} (TMPDIR) and the store."
    return "The engine must see this machine's files, and Python must be readable by all users."


def _request(job: Job, scratch: Path, *, has_out: bool = True) -> dict[str, Any]:
    image = job.image or built_runtime_image()
    if image:
        # A named image may hold another wsb. The code that runs must be the code that was pinned.
        code = {PACKAGE_IN_RUNTIME_IMAGE: runtime.PACKAGE} if named_image() and not job.image else {}
        view = view_of(code | own_mounts(job, scratch), own_env(job), job.hidden)
    else:
        image, view = daemon.empty_image(), host_python_view(job, scratch)
    request = containers.settings(image, job, view, has_out=has_out, scratch=scratch)
    return podman.adapted(request, scratch) if engine().is_podman else request


def _started_relay(job: Job, scratch: Path) -> RelayContainer:
    request = _request(_helper(relay_container.COMMAND, job.out), scratch, has_out=False)
    return RelayContainer(request, job.mounts[GATEWAY_FOLDER] / Path(GATEWAY_SOCKET).name)


def _request_beside(relay: RelayContainer, job: Job, scratch: Path) -> dict[str, Any]:
    """The job shares the relay's loopback network, so its own image needs nothing from wsb."""
    mounts = {target: source for target, source in job.mounts.items() if target != GATEWAY_FOLDER}
    env = {**job.env, **gateway_variables(relay.url, job.env)}
    request = _request(replace(job, mounts=mounts, env=env), scratch)
    request["HostConfig"]["NetworkMode"] = f"container:{relay.id}"
    return request


def _claim_foreign_files(out: Path, scratch: Path) -> None:
    """Give the invoking user the output files that another user owns, using a root container.

    That is all output under a rootless engine, and else the folders made for a WORKDIR or VOLUME in /out.
    """
    out.chmod(0o755)  # the job may have locked it
    if os.getuid() == 0 or all(path.lstat().st_uid == os.getuid() for path in out.iterdir()):
        return
    invoking_user = "0:0" if engine().is_rootless else f"{os.getuid()}:{os.getgid()}"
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
