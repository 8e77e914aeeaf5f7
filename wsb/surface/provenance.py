"""From the names that artifacts give their sources to the raw files that a Worker may cite."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import cached_property

from wsb.protocol.names import FileNames
from wsb.protocol.tools import Source
from wsb.surface.faults import unknown


def tidy(name: str) -> str:
    """A path as the workspace lists it, whether or not the Builder wrote the mount point before it."""
    return posixpath.normpath(name.removeprefix("/workspace/")) if name else name


class Provenance:
    """Drops claims that cannot be true. With no list of raw files, only the form of a path is checked."""

    def __init__(self, raw_files: Iterable[str]) -> None:
        self._raw_files = frozenset(raw_files)

    def is_raw(self, file: str) -> bool:
        if self._raw_files:
            return file in self._raw_files
        return bool(file) and not file.startswith(("/", "../"))

    def sources(
        self, files: Iterable[str], page: int | None = None, sheet: str | None = None
    ) -> list[Source]:
        return [Source(file, page, sheet) for file in dict.fromkeys(map(tidy, files)) if self.is_raw(file)]


class FileIndex:
    """The files that a `file` argument can stand for."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files: Sequence[str] = sorted(set(files))

    @cached_property
    def names(self) -> FileNames:
        return FileNames(self.files)

    def matching(self, name: str, folder: str) -> list[str]:
        """Those of that name, or else those in the folder of that name."""
        return self.names.candidates(name, folder) or self._under(name, folder)

    def select(self, name: str, folder: str) -> list[str]:
        if files := self.matching(name, folder):
            return files
        raise unknown("file", name, nearby_first(self.files, folder))

    def _under(self, name: str, folder: str) -> list[str]:
        place = tidy(name.strip()).casefold()
        if place in (".", "/", "/workspace"):
            return list(self.files)
        for prefix in (f"{folder.casefold()}/{place}/", f"{place}/"):
            if files := [file for file in self.files if file.casefold().startswith(prefix)]:
                return files
        return []


def is_nearby(file: str, folder: str) -> bool:
    return bool(folder) and file.startswith(f"{folder}/")


def nearby_first(files: Iterable[str], folder: str) -> list[str]:
    return sorted(files, key=lambda file: not is_nearby(file, folder))
