"""The child's side: set the limits, then answer the requests on stdin."""

import os
import resource
import shutil
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import IO, Any

from wsb.children.messages import HOST_FAULT, ChildMessage, read_message, write_message
from wsb.protocol.errors import HostError
from wsb.protocol.host_faults import OPEN_FILES
from wsb.util.startup import start_lean

# The parent enforces the time limit. The child's own alarm, a little later, ends it if the parent has died.
GRACE_SECONDS = 5

_send_early: ContextVar[Callable[[ChildMessage], None]] = ContextVar("send_early")


def reply_early(reply: ChildMessage) -> None:
    """Send a reply from deep inside the work on a request, where none can be yielded."""
    _send_early.get()(reply)


def serve_requests(replies_to: Callable[[Any], Iterable[ChildMessage]]) -> None:
    """Run until the parent closes stdin. A request's time limit applies to each of its replies."""
    memory, scratch = int(sys.argv[1]), sys.argv[2]
    os.environ["TMPDIR"] = scratch
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS refuses, and so does a stricter limit that is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES), hard))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # The default action ends even a loop in native code.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library that prints must not garble the replies.
    start_lean()
    try:
        write_message(replies, ChildMessage("ready"))
        while sys.stdin.buffer.peek():  # type: ignore[union-attr]
            request, seconds = read_message(sys.stdin.buffer).value
            signal.setitimer(signal.ITIMER_REAL, seconds + GRACE_SECONDS)
            _send_early.set(partial(_send, replies, seconds))
            for reply in _or_host_fault(replies_to(request)):
                _send(replies, seconds, reply)
                del reply  # Free a large table before the next one is read.
            signal.alarm(0)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)  # A parent that has died cannot remove it.


def _send(replies: IO[bytes], seconds: float, reply: ChildMessage) -> None:
    signal.alarm(0)  # The parent may take its time to read.
    write_message(replies, reply)
    signal.setitimer(signal.ITIMER_REAL, seconds + GRACE_SECONDS)


def _or_host_fault(replies: Iterable[ChildMessage]) -> Iterator[ChildMessage]:
    try:
        yield from replies
    except HostError as error:
        yield ChildMessage({HOST_FAULT: [str(error), error.cause]})
