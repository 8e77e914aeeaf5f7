"""A private temporary folder for each job. A lock in it shows whether its owner is still alive."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wsb.util.files import remove

PREFIX = "wsb-job-"
LOCK = "owner.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
    # Lock the file before giving it its name, or another process could take the folder for abandoned.
    unnamed = folder / f"{LOCK}.new"
    with unnamed.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            unnamed.rename(folder / LOCK)
            yield folder
        finally:
            remove(folder)


def is_abandoned(folder: Path) -> bool:
    try:
        with (folder / LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    return True


def remove_abandoned() -> list[str]:
    removed = []
    for lock in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        folder = lock.parent
        try:
            if folder.lstat().st_uid == os.getuid() and is_abandoned(folder):
                remove(folder)
                removed.append(f"folder {folder}")
        except FileNotFoundError:  # another process is tidying up too
            continue
    return removed


def write_public(path: Path, content: bytes) -> None:
    """Write a file that a sandbox's user can read, whatever the umask."""
    make_public_folder(path.parent)
    path.write_bytes(content)
    path.chmod(0o644)


def make_public_folder(folder: Path) -> None:
    if not folder.exists():
        make_public_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)
