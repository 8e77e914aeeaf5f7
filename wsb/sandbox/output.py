"""Measure a job's output folder while the job runs, and restore its ownership afterwards."""

import os
import stat
import subprocess
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from wsb.protocol.builds import BuildBudget, Limit

NOBODY = 65534
MAX_DEPTH = 64
MAX_PATH_BYTES = 2048


class _TooDeepError(Exception):
    pass


def job_user() -> tuple[int, int]:
    """The user and group of an isolated job: the invoking user's, unless that is root."""
    return (os.getuid(), os.getgid() or NOBODY) if os.getuid() else (NOBODY, NOBODY)


def exceeded_by(folder: Path, budget: BuildBudget, deleted_bytes: int = 0) -> Limit | None:
    """Return the output limit that the folder exceeds, if any. Folders and links count as files."""
    size = deleted_bytes
    try:
        with closing(_sizes(str(folder))) as sizes:
            for count, entry_size in enumerate(sizes, start=1):
                size += entry_size
                if size > budget.bytes:
                    return "bytes"
                if count > budget.files:
                    return "files"
    except _TooDeepError:
        return "files"
    return "bytes" if size > budget.bytes else None


def size_of(folder: Path) -> int:
    with suppress(_TooDeepError):
        return sum(_sizes(str(folder)))
    return 0


def _sizes(name: str, parent: int | None = None, path: str = "") -> Generator[int, None, None]:
    """Yield each entry's size. It walks by descriptors, as the job may be changing the paths."""
    with suppress(OSError), _opened(name, parent) as folder, os.scandir(folder) as entries:
        for entry in entries:
            inner_path = f"{path}/{entry.name}"
            if inner_path.count("/") > MAX_DEPTH or len(os.fsencode(inner_path)) > MAX_PATH_BYTES:
                raise _TooDeepError
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            yield status.st_size if stat.S_ISREG(status.st_mode) else 0
            if stat.S_ISDIR(status.st_mode):
                yield from _sizes(entry.name, folder, inner_path)


@contextmanager
def _opened(name: str, parent: int | None) -> Iterator[int]:
    if not os.access(name, os.R_OK | os.X_OK, dir_fd=parent):
        # A job must not be able to hide files by making their folder unreadable.
        with suppress(NotImplementedError, ValueError):
            os.chmod(name, stat.S_IRWXU, dir_fd=parent, follow_symlinks=False)
    descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def lend(folder: Path) -> None:
    """Let an isolated job's user write to the folder."""
    if os.getuid() == 0:
        os.chown(folder, *job_user())


def show_to_job(folder: Path) -> None:
    """Let a job read frozen output. Its user may not be the one who owns that now."""
    _walk_with("chmod", "-R", "a+rX", str(folder))


def take_back(folder: Path) -> None:
    """Make an ended job's output readable and removable by the invoking user, and writable by no other."""
    if os.getuid() == 0:
        _walk_with("chown", "-RhP", f"0:{os.getgid()}", str(folder))
    _walk_with("chmod", "-R", "u+rwX,go-w,ug-s", str(folder))


def empty(folder: Path) -> None:
    _walk_with("find", str(folder), "-mindepth", "1", "-delete")


def _walk_with(*command: str) -> None:
    # Unlike Python's, the system's tools walk trees of any depth. The freeze reports what they miss.
    subprocess.run(command, env={"PATH": os.defpath + ":/usr/sbin"}, capture_output=True, check=False)
