"""The host's end of one child: start it, ask it with a deadline, kill it."""

import json
import os
import selectors
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError, WsbError
from wsb.surface.faults import CallError

MAX_REPLY_BYTES = 64 * 10**6
_CHILD = "wsb.surface.engines.child"

# Thread stacks and allocators' reserves count against the memory limit, and would grow with the cores.
_FEW_THREADS = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "LANCE_CPU_THREADS",
        "TOKIO_WORKER_THREADS",
        "RAYON_NUM_THREADS",
    ),
    "2",
) | {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "2"}


class CrashError(Exception):
    """The child died, or can no longer be trusted."""


_FAULTS = {"call": CallError, "artifact": ArtifactError, "host": WsbError, "crash": CrashError}


class Child:
    """Used by one thread at a time. Replies are JSON, never pickles: the child has parsed untrusted bytes."""

    def __init__(self, memory: int) -> None:
        self.opened: set[int] = set()
        self._scratch = tempfile.mkdtemp(prefix="wsb-surface-")
        import_path = os.pathsep.join(str(Path(place).absolute()) for place in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _CHILD, str(memory), self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _FEW_THREADS | {"PYTHONPATH": import_path},
            # Ctrl-C must stop the host, and not look like an artifact that crashed its parser.
            start_new_session=True,
        )
        try:
            self._receive(None)  # It has read no artifact yet, so only a busy machine can hold it up.
        except CrashError:
            self.kill()
            raise WsbError(
                "The process that reads artifacts did not start. "
                f"To see why, run: {sys.executable} -c 'import {_CHILD}'"
            ) from None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, seconds: float, **request: Any) -> Any:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps(request | {"seconds": seconds}).encode() + b"\n")
            self._process.stdin.flush()
            reply = self._receive(seconds)
        except BaseException as error:  # a reply may still come, and would answer the wrong request
            self.kill()
            raise CrashError("its parser has died") if isinstance(error, BrokenPipeError) else error from None
        if reply.get("fault") == "crash":
            self.kill()
        if "fault" in reply:
            raise _FAULTS[reply["fault"]](reply["message"])
        return reply["value"]

    def _receive(self, seconds: float | None) -> Any:
        assert self._process.stdout
        started = time.monotonic()
        line = bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if not selector.select(None if seconds is None else started + seconds - time.monotonic()):
                    raise TimeoutError(f"it took more than {seconds:g} s")
                chunk = os.read(self._process.stdout.fileno(), 2**20)
                if not chunk:
                    raise CrashError("it crashed its parser, or needs more memory than is allowed")
                line += chunk
                if len(line) > MAX_REPLY_BYTES:
                    raise CrashError(f"its result is larger than {MAX_REPLY_BYTES // 10**6} MB")
        # Half a surrogate pair is legal in JSON, but could be neither stored nor sent to a model.
        return json.loads(json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace"))

    def kill(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass  # leaving the block closes the pipes and reaps the process
        shutil.rmtree(self._scratch, ignore_errors=True)
