"""How many cores a process may use."""

import os


def thread_count() -> int:
    """Return OMP_NUM_THREADS if it is set, or else the number of usable cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
