"""Look for signs that the host, and not the job, caused its end.

A job can kill itself, or print what it likes. So such signs earn it another try and no more: the host is
blamed only on evidence from outside the job.
"""

import re
from pathlib import Path

from wsb.protocol.host_faults import HOST_FAILED, KILL_SIGNALS, has_less_room, speaks_of_no_room
from wsb.sandbox.job import Job, Suspicion
from wsb.sandbox.logs import last_lines

FULL_DISK_BYTES = 256 * 10**6  # a job that found no room may have deleted this much as it ended

_VMSTAT = Path("/proc/vmstat")


def oom_kills() -> int:
    """Count the processes that Linux has killed for lack of memory since it started; 0 elsewhere."""
    try:
        found = re.search(r"^oom_kill (\d+)", _VMSTAT.read_text(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0


def suspicion_of(job: Job, exit_code: int, oom_kills_before: int, *, isolated: bool) -> Suspicion | None:
    """Look for the host's hand in the end of a job that passed no limit."""
    if exit_code == 0:
        return None
    if exit_code < 0:  # the supervisor's own death, and an isolated job cannot reach it
        return Suspicion("the sandbox was killed from outside", is_proven=isolated)
    is_short_of_memory = oom_kills() > oom_kills_before
    if exit_code - 128 in KILL_SIGNALS:
        cause = "the system killed the job for lack of memory" if is_short_of_memory else "the job was killed"
        return Suspicion(cause, is_short_of_memory)
    said = last_lines(job.log, 5)
    is_full = job.writes_out and has_less_room(job.out, FULL_DISK_BYTES)
    if exit_code == HOST_FAILED:
        cause = said.rpartition("\n")[2] or "the job could not do its work"
        return Suspicion(cause, is_short_of_memory or is_full)
    if speaks_of_no_room(said) or (is_full and not said):  # on a full disk the log stays empty
        return Suspicion("no space left on device", is_full)
    if said.startswith("bwrap: "):
        return Suspicion(said, is_proven=False)
    return None
