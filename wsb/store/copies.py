"""Make up for what git, zip and object stores drop from a copy of the store: empty folders, and modes."""

import shutil
import stat
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from wsb.protocol.units import Unit
from wsb.sandbox.output import show_to_job
from wsb.store.paths import Store

_OPEN_TO_ALL = stat.S_IROTH | stat.S_IXOTH


def even_if_empty(folder: Path) -> Path:
    """Give a verified folder, or an empty one in its place. It can be missing only if it held no file."""
    return folder if folder.is_dir() else Path(_empty_folder().name)


@cache
def _empty_folder() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="wsb-empty-")
    Path(folder.name).chmod(0o755)
    return folder


def raw_files(store: Store, unit: Unit) -> Path:
    """Give a verified workspace so that a sandbox's user can read it, even if it was unpacked as private."""
    workspace = even_if_empty(store.workspace(unit.digest))
    if not store.is_read_only and workspace.stat().st_mode & _OPEN_TO_ALL != _OPEN_TO_ALL:
        show_to_job(workspace)
    return workspace


def with_runnable(artifacts: Path, program: str, stack: ExitStack) -> Path:
    """Give the artifacts or, if `program` is one of them and may not be run, a copy in which it may."""
    path = artifacts / program.removeprefix("/out/")
    is_artifact = "/" in program and path.resolve().is_relative_to(artifacts.resolve()) and path.is_file()
    if not is_artifact or path.stat().st_mode & stat.S_IXUSR:
        return artifacts
    copy = Path(stack.enter_context(TemporaryDirectory(prefix="wsb-artifacts-"))) / "out"
    shutil.copytree(artifacts, copy)
    (copy / path.resolve().relative_to(artifacts.resolve())).chmod(0o755)
    return copy
