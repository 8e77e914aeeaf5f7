"""The process in which `wsb.readers.pool` has files read: requests on stdin, documents on stdout."""

import os
import pickle
import resource
import signal
import sys
from contextlib import suppress

from wsb.protocol.startup import start_lean
from wsb.readers.read import read_file


def serve(seconds: float, memory: int) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not reach the answers.
    with suppress(ValueError):  # A lower limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Left to the kernel, the alarm ends even a loop in native code, and even if the parent has died.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    start_lean()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        path, relative = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        document = read_file(path, relative)
        signal.setitimer(signal.ITIMER_REAL, 0)
        pickle.dump(document, answers, protocol=pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del document


if __name__ == "__main__":
    serve(float(sys.argv[1]), int(sys.argv[2]))
