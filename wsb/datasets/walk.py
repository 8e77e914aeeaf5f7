"""List the files of a folder that belong in a workspace, and say why the others are left out."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.util.clutter import clutter_kind
from wsb.util.text import some_of

MAX_FILES = 100_000
LFS_POINTER = b"version https://git-lfs."


@dataclass
class Listing:
    files: dict[str, Path] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)  # reason -> paths in the folder

    def skip(self, name: str, reason: str) -> None:
        self.files.pop(name, None)
        self.skipped.setdefault(reason, []).append(name)

    def warnings(self) -> list[str]:
        return [f"Left out ({reason}): {some_of(sorted(names))}" for reason, names in self.skipped.items()]


def is_store(folder: Path) -> bool:
    return os.path.isfile(folder / "store.json") and os.path.isdir(folder / "units")  # noqa: PTH112, PTH113


def refuse_lfs_pointer(path: Path) -> None:
    with path.open("rb") as stream:
        if stream.read(len(LFS_POINTER)) == LFS_POINTER:
            raise InputError(f"{path} is a Git LFS pointer, not the file. Run `git lfs pull` there.")


def list_files(root: Path, private: Collection[Path] = ()) -> Listing:
    """List the files under `root`. Links to files are kept, and links to folders are skipped."""
    listing = Listing()
    pending = [root]
    while pending:
        for path in _children(pending.pop()):
            name = path.relative_to(root).as_posix()
            if reason := _reason_to_skip(path, private):
                listing.skip(os.fsencode(name).decode(errors="replace"), reason)
            elif path.is_dir():
                pending.append(path)
            else:
                listing.files[name] = path
        if len(listing.files) > MAX_FILES:
            raise InputError(f"{root} holds over {MAX_FILES:,} files. Import a smaller folder.")
    listing.files = dict(sorted(listing.files.items()))
    return listing


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from None


def _reason_to_skip(path: Path, private: Collection[Path]) -> str | None:
    if path in private or is_store(path):
        return "a wsb store or key"
    if kind := clutter_kind(path.name):
        return kind
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in path.name):
        return "the name has a control character or is not UTF-8"
    if not os.access(path, os.R_OK):
        return "broken link" if path.is_symlink() else "no permission to read"
    if path.is_dir():
        return "link to a folder" if path.is_symlink() else None
    return None if path.is_file() else "not a regular file"
