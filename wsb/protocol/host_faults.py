"""Tell a fault of this machine from a failure of the file, query or code that it was working on."""

import errno
import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

from wsb.protocol.errors import HostError

HOST_TRIES = 3
HOST_FAILED = 75  # the exit code of a Builder that met a `HostError`: EX_TEMPFAIL
# No limit of ours sends these unasked, and neither does a crash.
KILL_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
OPEN_FILES = 1024  # that one surface's artifacts may count on
SCRATCH_BYTES = 2 * 10**9  # that one query may count on

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def host_error(cause: str) -> HostError:
    return HostError(f"This machine failed: {cause}. Mend that, and run the same command again.", cause)


def raise_if_host_fault(error: BaseException, *, holds_artifacts: bool = False) -> None:
    """Raise `HostError` if a full disk, a broken one or a lack of descriptors is behind an error.

    A process that `holds_artifacts` and no other files can run out of descriptors through them alone.
    """
    codes = {*_NO_ROOM, errno.EIO, errno.ENFILE}
    if not holds_artifacts or 0 < resource.getrlimit(resource.RLIMIT_NOFILE)[0] < OPEN_FILES:
        codes.add(errno.EMFILE)
    behind: BaseException | None = error
    while behind:
        if isinstance(behind, HostError):
            raise behind
        for code in sorted(codes):
            if _is_caused_by(behind, code):
                raise host_error(os.strerror(code).lower()) from None
        behind = behind.__context__


def _is_caused_by(error: BaseException, code: int) -> bool:
    if isinstance(error, OSError) and error.errno:
        return error.errno == code
    # Native libraries give only words, which a query or an artifact can also put into an error.
    return os.strerror(code) in str(error) and _is_borne_out(code)


def _is_borne_out(code: int) -> bool:
    if code in _NO_ROOM:
        folders = filter(None, (tempfile.gettempdir(), os.environ.get("WSB_OUT")))
        return any(has_less_room(Path(folder), SCRATCH_BYTES) for folder in folders)
    if code == errno.ENFILE:
        try:
            os.close(os.open(os.devnull, os.O_RDONLY))
        except OSError:
            return True
    return code == errno.EMFILE


def speaks_of_no_room(text: str) -> bool:
    return any(os.strerror(code) in text for code in _NO_ROOM)


def has_less_room(folder: Path, size: int) -> bool:
    return shutil.disk_usage(folder).free < size
