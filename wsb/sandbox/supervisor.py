"""A script that runs a command, then kills all its descendants when it ends or stdin closes.

Stdin is a pipe from wsb, so it also closes when wsb is killed outright.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36
NOT_STARTED = 127
STDIO_VARIABLE = "WSB_STDIO"  # a descriptor to give the command as its stdin and stdout


def main(command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans become our children, so that no daemon slips away.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    stdio = int(os.environ.pop(STDIO_VARIABLE, 0)) or None
    try:
        child = subprocess.Popen(
            command, stdin=stdio or subprocess.DEVNULL, stdout=stdio, start_new_session=True
        )
    except OSError as error:
        print(error, file=sys.stderr)
        return NOT_STARTED
    threading.Thread(target=_kill_when_stdin_closes, args=(child.pid,), daemon=True).start()
    pid, status = os.wait()
    while pid != child.pid:
        pid, status = os.wait()
    _kill_group(child.pid)
    _kill_descendants()
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _kill_when_stdin_closes(group: int) -> None:
    os.read(sys.stdin.fileno(), 1)
    _kill_group(group)


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _kill_descendants() -> None:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:  # As is usual, none is left, and importing psutil would take most of our time.
        return
    import psutil

    while children := psutil.Process().children():
        for child in children:
            child.kill()
        for child in children:
            os.waitpid(child.pid, 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
