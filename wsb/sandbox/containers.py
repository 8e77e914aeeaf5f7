"""Create, watch and remove the containers of jobs."""

import os
import posixpath
import re
import socket
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from docker.errors import APIError, NotFound

from wsb.protocol.builds import BuildBudget, Limit
from wsb.protocol.errors import HostError
from wsb.sandbox.base import SPARE_PROCESSES, largest_file
from wsb.sandbox.daemon import client
from wsb.sandbox.engine import MEMORY_REMEDY, engine
from wsb.sandbox.job import OUT, TMP, Job, Stdio
from wsb.sandbox.logs import Frame, JobLog, whole_lines
from wsb.sandbox.output import NOBODY, job_user
from wsb.sandbox.process_usage import Processes, count_threads, process_tree
from wsb.sandbox.view import JobView

OWNER_LABEL = "wsb.owner"
SCRATCH_LABEL = "wsb.scratch"
SMALLEST_MEMORY = 6 * 2**20  # Docker refuses less
RELAY_LABEL = "wsb.relay"
_CONFLICT = 409
_MEMORY_IS_IGNORED = re.compile(r"memory limit.*discarded", re.IGNORECASE)

Stdin = AbstractContextManager[socket.socket]


def owner() -> str:
    return f"{os.getuid()}@{socket.gethostname()}"


def settings(image: str, job: Job, view: JobView, *, has_out: bool, scratch: Path) -> dict[str, Any]:
    """Build the request that creates a container. It overrides any image setting that affects isolation."""
    budget = job.budget
    binds = {target: (source, True) for target, source in view.mounts.items()}
    binds |= {target: (Path(os.devnull), True) for target, path in view.masks.items() if not path.is_dir()}
    binds |= {OUT: (job.out, not job.writes_out)} if has_out else {}
    blanks = [target for target, path in view.masks.items() if path.is_dir()]
    blanks += [volume for volume in _volumes(image) if volume not in binds]
    memory = max(budget.memory, SMALLEST_MEMORY)
    # A rootless engine has only about 65,000 ids to map, and the invoking user's own may lie beyond them.
    user, group = (NOBODY, NOBODY) if engine().is_rootless else job_user()
    # /tmp needs no size of its own: its pages are charged to the container's memory.
    tmp = f"rw,exec,size=0,uid={user},gid={group}"
    limits = {"core": 0, "fsize": largest_file(budget)}
    return {
        "Image": image,
        **({"Entrypoint": list(job.command), "WorkingDir": job.working_folder} if job.command else {}),
        "OpenStdin": job.stdio is not None,
        "Env": [f"{name}={value}" for name, value in view.env.items()],
        "User": f"{user}:{group}",
        "StopSignal": "SIGKILL",  # Podman sends it, and waits, when it removes a running container
        "Healthcheck": {"Test": ["NONE"]},
        "Labels": {OWNER_LABEL: owner(), SCRATCH_LABEL: str(scratch)},
        "HostConfig": {
            "Mounts": [_bind(target, *bind) for target, bind in binds.items()],
            "Tmpfs": {folder: _blank(folder, binds) for folder in blanks} | {TMP: tmp},
            "ShmSize": memory,
            "Init": True,  # as process 1, the command would ignore signals from within
            "ReadonlyRootfs": True,
            "NetworkMode": "none",
            "IpcMode": "private",
            "UsernsMode": "host",
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "Memory": memory,
            "MemorySwap": memory,
            "PidsLimit": budget.processes + SPARE_PROCESSES,
            "Ulimits": [{"Name": name, "Soft": most, "Hard": most} for name, most in limits.items()],
            "LogConfig": {"Type": "none"},
        },
    }


def _volumes(image: str) -> list[str]:
    """List an image's VOLUME folders. They must be masked, or they would be writable disk with no limit."""
    config = client().inspect_image(image)["Config"] or {}
    return [posixpath.normpath("/" + volume.lstrip("/")) for volume in config.get("Volumes") or ()]


def _blank(folder: str, targets: Iterable[str]) -> str:
    """Return the tmpfs options of an empty folder. It is writable only if Docker must mount in it."""
    holds_a_mount = any(target.startswith(f"{folder}/") for target in targets)
    return f"{'rw' if holds_a_mount else 'ro'},size=4k,mode=755"


def _bind(target: str, source: Path, read_only: bool) -> dict[str, Any]:
    return {"Type": "bind", "Source": str(source), "Target": target, "ReadOnly": read_only}


def create(request: Mapping[str, Any]) -> str:
    """Create a container, and return its id. One whose memory would not be limited is never started."""
    created = client().create_container_from_config(request)
    for warning in created.get("Warnings") or ():
        if _MEMORY_IS_IGNORED.search(warning):
            raise HostError(f'{engine()} ignores memory limits: "{warning}" {MEMORY_REMEDY}')
    return str(created["Id"])


def attach_stdin(container: str) -> Stdin:
    """Attach now. The block that the result opens may run in another thread, and detaches as it ends."""
    # Unless told not to, Podman sends the output here too, and stalls since nobody reads it.
    streams = {"stdin": 1, "stdout": 0, "stderr": 0, "stream": 1}
    return _writable(client().attach_socket(container, params=streams))


@contextmanager
def _writable(attached: Any) -> Iterator[socket.socket]:
    stdin = getattr(attached, "_sock", attached)  # the client wraps a unix socket for reading only
    with closing(attached), closing(stdin):
        yield stdin


class Container:
    """A container that has been created."""

    def __init__(self, request: Mapping[str, Any], budget: BuildBudget, stdio: Stdio | None = None) -> None:
        self.id = create(request)
        self._budget = budget
        self._stdio = stdio
        self._printed: Iterator[bytes] = iter(())
        self._ended = threading.Event()
        self._pid: int | None = None

    def start(self) -> None:
        """Attach and start. Podman refuses an image that cannot start as early as the first."""
        frames = client().attach(self.id, stream=True, demux=True)
        if self._stdio:
            frames = _without_stdout(frames, self._stdio.socket)
            stdin = attach_stdin(self.id)
            threading.Thread(target=_forward, args=(self._stdio.socket, stdin), daemon=True).start()
        self._printed = whole_lines(frames)
        client().start(self.id)
        threading.Thread(target=self._await_end, daemon=True).start()
        pid = self._state()["Pid"]
        self._pid = pid if _is_visible(self.id, pid) else None

    def print_to(self, log: JobLog) -> None:
        log.follow(self._printed)

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(seconds)

    def processes(self) -> Processes:
        return process_tree(self._pid) if self._pid else []

    def exceeded(self, processes: Processes) -> Limit | None:
        if self._ended.is_set():
            return "memory" if self._state()["OOMKilled"] else None
        threads = count_threads(processes) if self._pid else self._threads_by_daemon()
        return "processes" if threads > self._budget.processes else None

    def stop(self) -> int:
        if not self._ended.is_set():
            with suppress(APIError):  # it may have just ended by itself
                client().kill(self.id)
        exit_code = client().wait(self.id, timeout=client().timeout)["StatusCode"]
        self._ended.set()
        return int(exit_code)

    def _await_end(self) -> None:
        with suppress(OSError):  # `stop` meets the same error, and reports it
            client().wait(self.id)
        self._ended.set()

    def _state(self) -> Any:
        return client().inspect_container(self.id)["State"]

    def _threads_by_daemon(self) -> int:
        stats = client().stats(self.id, stream=False, one_shot=True)
        return int(stats.get("pids_stats", {}).get("current", 0))


def _without_stdout(frames: Iterable[Frame], host: socket.socket) -> Iterator[Frame]:
    """Send a server's stdout to the host, and leave its stderr for the log."""
    for stdout, stderr in frames:
        if stdout:
            with suppress(OSError):  # the host has hung up
                host.sendall(stdout)
        yield None, stderr


def _forward(host: socket.socket, stdin: Stdin) -> None:
    with suppress(OSError), stdin as attached:
        while data := host.recv(2**16):
            attached.sendall(data)


def _is_visible(container: str, pid: int) -> bool:
    """Tell whether `pid` is the container's on this host. It is not if the daemon runs in a VM."""
    try:
        return container in Path(f"/proc/{pid}/cgroup").read_text()
    except OSError:
        return False


def own_containers() -> dict[str, Path]:
    """Map this user's containers on this machine to the scratch folders of their jobs.

    Relays come last, since Podman removes no container whose network another one shares.
    """
    found = client().containers(all=True, filters={"label": [f"{OWNER_LABEL}={owner()}", SCRATCH_LABEL]})
    found.sort(key=lambda container: RELAY_LABEL in container["Labels"])
    return {container["Id"]: Path(container["Labels"][SCRATCH_LABEL]) for container in found}


def remove(container: str) -> None:
    try:
        client().remove_container(container, force=True, v=True)
    except NotFound:
        return
    except APIError as error:
        if error.status_code != _CONFLICT:
            raise
        with suppress(NotFound):  # another process is removing it
            client().wait(container, timeout=client().timeout, condition="removed")
