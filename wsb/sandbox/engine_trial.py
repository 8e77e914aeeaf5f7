"""Try what a container engine may get wrong in silence: the masks, the gateway and the memory limit."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wsb.protocol.builds import BuildBudget
from wsb.protocol.digests import key_of
from wsb.protocol.errors import HostError
from wsb.protocol.usage import Usage
from wsb.sandbox.base import Sandbox
from wsb.sandbox.daemon import connected_address
from wsb.sandbox.engine import MEMORY_REMEDY, engine
from wsb.sandbox.job import Job
from wsb.sandbox.logs import last_lines
from wsb.sandbox.scratch import make_public_folder, scratch_folder, write_public
from wsb.util.files import cache_folder, write_atomically

_MEMORY = 48 * 2**20
_REPLY = "the gateway answered"
_SCRIPT = f"""
import os, socket
print("hidden:", os.listdir("/trial/hidden"))
port = int(os.environ["OPENAI_BASE_URL"].split(":")[2].split("/")[0])
with socket.create_connection(("127.0.0.1", port), timeout=30) as gateway:
    gateway.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
    print(gateway.makefile().read())
held = b"x" * {2 * _MEMORY}
"""


class _TrialGateway:
    usage = Usage()
    exhausted = False

    def raise_host_failure(self) -> None:
        pass

    @contextmanager
    def listening(self, socket: Path) -> Iterator[None]:
        from starlette.responses import PlainTextResponse

        from wsb.sandbox.gateway.server import serving

        with serving(socket, PlainTextResponse(_REPLY)):
            yield


def require_sound_engine(sandbox: Sandbox) -> None:
    """Raise `HostError` with the remedy. A pass is remembered until the engine or its set-up changes."""
    passed = cache_folder() / "engine-trials" / key_of(connected_address(), repr(engine()), _SCRIPT)
    with suppress(OSError):
        passed.read_bytes()
        return
    _try(sandbox)
    with suppress(OSError):
        write_atomically(passed, f"{engine()}\n".encode())


def _try(sandbox: Sandbox) -> None:
    with scratch_folder() as folder:
        make_public_folder(folder / "out")
        write_public(folder / "shown/hidden/secret", b"small enough for any mask")
        job = Job(
            ("python", "-I", "-S", "-u", "-c", _SCRIPT),
            folder / "out",
            folder / "log",
            BuildBudget(seconds=60, memory=_MEMORY),
            mounts={"/trial": folder / "shown"},
            hidden=[folder / "shown/hidden"],
            gateway=_TrialGateway(),
        )
        outcome = sandbox.run(job)
        printed, last_line = job.log.read_text(errors="replace"), last_lines(job.log, 1)
    if "hidden: ['secret']" in printed:
        raise HostError("It shows a job the folders that must be hidden. Use Docker or Podman 5.8 or later.")
    if _REPLY not in printed:
        raise HostError(
            f"A job could not reach the model gateway ({last_line or outcome.limit or 'no reply'}). "
            "The engine must let two containers share a loopback, as runc and crun do."
        )
    if outcome.limit != "memory":
        raise HostError(f"It did not stop a job at its memory limit. {MEMORY_REMEDY}")
