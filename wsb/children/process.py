"""The parent's side of one child: start it, send it requests, wait for replies, kill it."""

import io
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from wsb.children.messages import HOST_FAULT, ChildMessage, read_message, write_message
from wsb.protocol.errors import HostError
from wsb.protocol.host_faults import KILL_SIGNALS, host_error

_POLL_SECONDS = 0.1
_STARVED_SHARE = 0.5  # of one core


class CrashError(Exception):
    """The child died, or can no longer be trusted."""

    def __init__(self, message: str, exit_status: int = -signal.SIGKILL) -> None:
        super().__init__(message)
        self.exit_status = exit_status


class TooSlowError(TimeoutError):
    """The child did not reply in time. If it `was_starved`, it was hardly running during that time."""

    def __init__(self, seconds: float, *, was_starved: bool) -> None:
        super().__init__(f"it took more than {seconds:g} s")
        self.was_starved = was_starved


@dataclass(frozen=True)
class ChildSpec:
    """What a child runs, and its limits."""

    module: str  # one that calls `serve_requests`
    memory: int
    environment: Mapping[str, str]
    max_reply_bytes: float = inf
    own_session: bool = False  # if so, Ctrl-C does not reach it


class Child:
    """A running child, used by one thread at a time."""

    def __init__(self, spec: ChildSpec) -> None:
        self._spec, self._scratch = spec, ""
        try:
            self._scratch = tempfile.mkdtemp(prefix="wsb-child-")
            self.process = self._start()
        except OSError as error:
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise host_error(f"no process could be started to read files ({error.strerror})") from None
        assert self.process.stdout
        self._pipe = _LimitedPipe(self.process.stdout.fileno(), spec.max_reply_bytes)
        self._replies = io.BufferedReader(self._pipe, 2**16)
        try:
            self.receive(inf)  # It has opened no file yet, so only a busy machine can hold it up.
        except CrashError:
            raise HostError(
                "The process that reads files did not start. "
                f"To see why, run: {sys.executable} -c 'import {spec.module}'"
            ) from None

    def _start(self) -> subprocess.Popen[bytes]:
        spec = self._spec
        # The child finds this package as its parent did, and with -P nothing in the current folder.
        import_path = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", spec.module, str(spec.memory), self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **spec.environment, "PYTHONPATH": os.pathsep.join(import_path)},
            start_new_session=spec.own_session,
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def ask(self, request: Any, seconds: float, cancelled: threading.Event | None = None) -> ChildMessage:
        """Send a request and return its first reply."""
        assert self.process.stdin
        try:
            with suppress(BrokenPipeError):  # `receive` reports the death.
                write_message(self.process.stdin, ChildMessage([request, seconds]))
            return self.receive(seconds, cancelled)
        except BaseException:
            self.close()
            raise

    def receive(self, seconds: float, cancelled: threading.Event | None = None) -> ChildMessage:
        """Return the next reply, or kill the child and raise `TooSlowError`, `CrashError` or `HostError`."""
        self._pipe.start_reply(seconds, cancelled)
        try:
            return self._read(seconds)
        except BaseException:  # The reply may still come, and would be taken for that of the next request.
            self.close()
            raise

    def _read(self, seconds: float) -> ChildMessage:
        computed_before = self._cpu_seconds()
        try:
            reply = read_message(self._replies)
        except EOFError:
            raise self._death(seconds) from None
        except TimeoutError:
            computed = self._cpu_seconds() - computed_before
            raise TooSlowError(seconds, was_starved=computed < _STARVED_SHARE * seconds) from None
        if isinstance(reply.value, dict) and HOST_FAULT in reply.value:
            raise HostError(*reply.value[HOST_FAULT])
        return reply

    def _death(self, seconds: float) -> Exception:
        crashed = "it crashed its parser, or needs more memory than is allowed"
        try:
            status = self.process.wait(1)
        except subprocess.TimeoutExpired:
            return CrashError(crashed)
        if status == -signal.SIGALRM:  # Its alarm is later than our deadline, so we were held up too.
            return TooSlowError(seconds, was_starved=True)
        if -status in KILL_SIGNALS:
            return host_error(
                f"something keeps killing the process that reads files ({signal.Signals(-status).name}), "
                f"as the system does if memory runs out; it needs up to {self._spec.memory / 1e9:g} GB"
            )
        return CrashError(crashed, status)

    def _cpu_seconds(self) -> float:
        import psutil

        try:
            times = psutil.Process(self.process.pid).cpu_times()
        except (psutil.Error, OSError):
            return 0
        return float(times.user + times.system)

    def close(self) -> None:
        """Kill the process and remove its temporary files."""
        self.process.kill()
        self._replies.close()
        with suppress(BrokenPipeError), self.process:
            pass  # Leaving the block closes the pipes.
        self.process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


class _LimitedPipe(io.RawIOBase):
    """A child's stdout, which raises an error when a reply is late, too large or cut short."""

    def __init__(self, descriptor: int, max_bytes: float) -> None:
        self._descriptor, self._max_bytes = descriptor, max_bytes
        self._selector = selectors.PollSelector()
        self._selector.register(descriptor, selectors.EVENT_READ)

    def start_reply(self, seconds: float, cancelled: threading.Event | None) -> None:
        self._deadline, self._cancelled = time.monotonic() + seconds, cancelled
        self._received = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._selector.select(min(_POLL_SECONDS, self._deadline - time.monotonic())):
            if self._cancelled and self._cancelled.is_set():
                raise CancelledError
            if time.monotonic() >= self._deadline:
                raise TimeoutError
        if not (size := os.readv(self._descriptor, [buffer])):
            raise EOFError
        self._received += size
        if self._received > self._max_bytes:
            raise CrashError(f"its result is larger than {self._max_bytes // 10**6} MB")
        return size
