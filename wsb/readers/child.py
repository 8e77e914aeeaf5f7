"""The process in which `wsb.readers.pool` has files read: requests on stdin, answers on stdout."""

import os
import pickle
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wsb.readers.read import read_file, reason_for
from wsb.readers.records import Problem, Source
from wsb.util.startup import start_lean


def serve(memory: int) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not reach the answers.
    with suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Left to the kernel, the alarm ends even a loop in native code, and even if the parent has died.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    start_lean()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        request, seconds = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        for answer in _answers(request):
            signal.setitimer(signal.ITIMER_REAL, 0)  # The caller may take its time to listen.
            pickle.dump(answer, answers, protocol=pickle.HIGHEST_PROTOCOL)
            answers.flush()
            del answer
            signal.setitimer(signal.ITIMER_REAL, seconds)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _answers(request: tuple[Path, str] | Source) -> Iterator[object]:
    """A file's document; or a table's batches, and then None or the problem that ended them."""
    if isinstance(request, tuple):
        yield read_file(*request)
        return
    try:
        yield from request()
    except Exception as error:
        yield Problem("cut", reason_for(error))
    else:
        yield None


if __name__ == "__main__":
    serve(int(sys.argv[1]))
