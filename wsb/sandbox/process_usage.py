"""Find, measure and kill a job's processes, from outside. Any of them may end while it is being read."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

Processes = Sequence[psutil.Process]


def process_tree(pid: int) -> list[psutil.Process]:
    """A process, then all its descendants."""
    try:
        head = psutil.Process(pid)
        return [head, *head.children(recursive=True)]
    except psutil.Error:
        return []


def kill_with_descendants(processes: Processes) -> None:
    for head in processes:
        with suppress(psutil.Error):  # psutil notices a process id that has been reused
            for process in [head, *head.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()


def count_threads(processes: Processes) -> int:
    return _total(processes, psutil.Process.num_threads)


def use_more_memory(processes: Processes, limit: int) -> bool:
    # Resident size is quick to read, but counts shared pages once for each process.
    return _total(processes, _resident) > limit and _total(processes, _proportional) > limit


def bytes_held_open(processes: Processes, folders: tuple[str, ...]) -> int:
    """Sum the files that were deleted from these folders but are still open, and so use disk. Linux only."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with suppress(OSError):
                    path = os.fspath(descriptor.readlink())
                    if path.endswith(" (deleted)") and path.startswith(folders):
                        status = descriptor.stat()
                        sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def _total(processes: Processes, measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += measure(process)
    return total


def _resident(process: psutil.Process) -> int:
    return int(process.memory_info().rss)


def _proportional(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().pss)
    except (psutil.AccessDenied, AttributeError):  # a process can hide it, and only Linux has it
        return _resident(process)
