"""Map the sources that artifacts name to the raw files that a Worker may cite."""

import glob
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from wsb.protocol.errors import ArtifactError
from wsb.protocol.tools import Source
from wsb.surface.errors import unknown_name
from wsb.surface.file_names import FileNames

MAX_NAMES = 200_000
MAX_INDEX_CHARS = 100 * 10**6
MAX_CLAIMS = 1_000_000
SHORTEST_PART = 3
ROOT_SHARE = 0.9


def workspace_path(name: str) -> str:
    """Normalise a path, and remove `/workspace/` if the Builder wrote that before it."""
    return posixpath.normpath(name.removeprefix("/workspace/")) if name else name


class Provenance:
    """Keeps the claimed sources that are raw files. With no list of those, it checks only a path's form."""

    def __init__(self, raw_files: Iterable[str]) -> None:
        self.raw_files = frozenset(raw_files)

    def is_raw(self, file: str) -> bool:
        if self.raw_files:
            return file in self.raw_files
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

    @cached_property
    def root(self) -> str:
        """The deepest folder that holds nearly all the files, with its slash, if no name needs it."""
        folders = Counter(file[: at + 1] for file in self.files for at in _slashes(file))
        root = max(
            (name for name, count in folders.items() if count >= ROOT_SHARE * len(self.files)), default=""
        )
        inside = (file for file in self.files if root and file.startswith(root))
        return root if all(self.names.resolve(file.removeprefix(root)) == file for file in inside) else ""

    def matching(self, name: str, folder: str) -> list[str]:
        """List the files with that name, or else those in the folder with that name, or else around it."""
        return (
            self.names.candidates(name, folder)
            or self.under(name, folder)
            or self.names.around(name, folder)[0]
        )

    def partly_named(self, part: str, folder: str) -> list[str]:
        """List the files whose names fit a pattern with `*`, or else end with `part`, or else hold it."""
        part = part.strip().casefold()
        patterns = [f"*{part}"] if "*" in part else [f"*{glob.escape(part)}{end}" for end in ("", ".*", "*")]
        for files in (self.in_folder(folder), self.files) if len(part) >= SHORTEST_PART else ():
            for pattern in patterns:
                if fitting := [file for file in files if fnmatchcase(file.casefold(), pattern)]:
                    return fitting
        return []

    def named(self, name: str, folder: str) -> list[str]:
        return self.matching(name, folder) or self.partly_named(name, folder)

    def select(self, name: str, folder: str) -> list[str]:
        if files := self.named(name, folder):
            return files
        raise unknown_name("file", name, self.nearby(folder))

    def in_folder(self, folder: str) -> list[str]:
        return [file for file in self.files if is_in_folder(file, folder)]

    def nearby(self, folder: str) -> Sequence[str]:
        """List the files in the folder, or all if it has none."""
        return self.in_folder(folder) or self.files

    def scopes(self, name: str, folder: str) -> list[list[str] | None]:
        """List the sets of files to try in turn: the named ones, or those in `folder` and then all (None)."""
        if name:
            return [self.select(name, folder)]
        in_folder = self.in_folder(folder)
        return [in_folder, None] if in_folder else [None]

    def under(self, name: str, folder: str) -> list[str]:
        """List the files in the folder that a path, or the end of one, stands for."""
        place = workspace_path(name.strip()).casefold()
        if place in (".", "/", "/workspace"):
            return list(self.files)
        for prefix in (f"{folder.casefold()}/{place}/", f"{place}/"):
            if files := [file for file in self.files if file.casefold().startswith(prefix)]:
                return files
        return [file for file in self.files if f"/{place}/" in file.casefold()]


def _slashes(file: str) -> Iterator[int]:
    return (at for at, character in enumerate(file) if character == "/")


def is_in_folder(file: str, folder: str) -> bool:
    return bool(folder) and file.startswith(f"{folder}/")


def check_names(files: Collection[str]) -> None:
    """Refuse too many or too deep names. Every suffix of a path is indexed, which could fill the memory."""
    if len(files) > MAX_NAMES or sum(len(file) * (file.count("/") + 1) for file in files) > MAX_INDEX_CHARS:
        raise ArtifactError(f"The artifacts name too many files, or too deep ones ({len(files):,} in all).")


def check_claims(count: int) -> None:
    if count > MAX_CLAIMS:
        raise ArtifactError(f"The artifacts and their tables claim more than {MAX_CLAIMS:,} sources in all.")
