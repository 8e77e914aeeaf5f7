"""Map the sources that artifacts name to the raw files that a Worker may cite."""

import posixpath
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from wsb.protocol.errors import ArtifactError
from wsb.protocol.tools import Source
from wsb.surface.errors import unknown_name
from wsb.surface.file_names import FileNames

MAX_NAMES = 200_000
MAX_INDEX_CHARS = 100 * 10**6
MAX_CLAIMS = 1_000_000


def workspace_path(name: str) -> str:
    """Normalise a path, and remove `/workspace/` if the Builder wrote that before it."""
    return posixpath.normpath(name.removeprefix("/workspace/")) if name else name


class Provenance:
    """Keeps the claimed sources that are raw files. With no list of those, it checks only a path's form."""

    def __init__(self, raw_files: Iterable[str]) -> None:
        self._raw_files = frozenset(raw_files)

    def is_raw(self, file: str) -> bool:
        if self._raw_files:
            return file in self._raw_files
        return bool(file) and not file.startswith(("/", "../"))

    def sources(
        self, files: Iterable[str], page: int | None = None, sheet: str | None = None
    ) -> list[Source]:
        return [
            Source(file, page, sheet)
            for file in dict.fromkeys(map(workspace_path, files))
            if self.is_raw(file)
        ]


class FileIndex:
    """The files that a `file` argument can stand for."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files: Sequence[str] = sorted(set(files))

    @cached_property
    def names(self) -> FileNames:
        return FileNames(self.files)

    def matching(self, name: str, folder: str) -> list[str]:
        """List the files with that name, or else those in the folder with that name."""
        return self.names.candidates(name, folder) or self._under(name, folder)

    def select(self, name: str, folder: str) -> list[str]:
        if files := self.matching(name, folder):
            return files
        raise unknown_name("file", name, self.in_folder(folder) or self.files)

    def in_folder(self, folder: str) -> list[str]:
        return [file for file in self.files if is_in_folder(file, folder)]

    def scopes(self, name: str, folder: str) -> list[list[str] | None]:
        """List the sets of files to try in turn: the named ones, or those in `folder` and then all (None)."""
        if name:
            return [self.select(name, folder)]
        in_folder = self.in_folder(folder)
        return [in_folder, None] if in_folder else [None]

    def _under(self, name: str, folder: str) -> list[str]:
        place = workspace_path(name.strip()).casefold()
        if place in (".", "/", "/workspace"):
            return list(self.files)
        for prefix in (f"{folder.casefold()}/{place}/", f"{place}/"):
            if files := [file for file in self.files if file.casefold().startswith(prefix)]:
                return files
        return []


def is_in_folder(file: str, folder: str) -> bool:
    return bool(folder) and file.startswith(f"{folder}/")


def check_names(files: Collection[str]) -> None:
    """Refuse too many or too deep names. Every suffix of a path is indexed, which could fill the memory."""
    if len(files) > MAX_NAMES or sum(len(file) * (file.count("/") + 1) for file in files) > MAX_INDEX_CHARS:
        raise ArtifactError(f"The artifacts name too many files, or too deep ones ({len(files):,} in all).")


def check_claims(count: int) -> None:
    if count > MAX_CLAIMS:
        raise ArtifactError(f"The artifacts and their tables claim more than {MAX_CLAIMS:,} sources in all.")
