"""Writes that a kill or a full disk cannot leave half done."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def cache_folder() -> Path:
    """Return the user's folder for what can be downloaded or computed again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wsb"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_beside(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        remove(partial)


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    with replacing(path) as partial:
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)


def remove(path: Path) -> None:
    """Delete a file or a tree, whatever modes a Builder left on its folders. Links are not followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    pending = [path]
    while pending:
        folder = pending.pop()
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(stat.S_IRWXU)
        with os.scandir(folder) as entries:
            pending += [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]
    shutil.rmtree(path)


def remove_at_once(path: Path) -> None:
    """Delete a tree so that a kill leaves either all of it, or a leftover for `remove_partials`."""
    remove(path.rename(_partial_beside(path)))


def _partial_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")


def remove_partials(folder: Path) -> list[Path]:
    """Delete what killed writers left in `folder`. The caller makes sure that none is still alive."""
    partials = list(folder.glob(f".*{PARTIAL_SUFFIX}"))
    for partial in partials:
        remove(partial)
    return partials
