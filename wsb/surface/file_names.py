"""Resolve the names that WorkSurface-Bench's questions and evidence use for raw files."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

MAX_PATH_CHARS = 4_096

_LISTS_MORE = re.compile(r"[,;|\n]|\.\w+ ")
_TASK_PREFIX = re.compile(r"^t\d+(?:__|::)")
# Workspace-Bench-Lite puts it before a base name, which may be within a graph node or a view's name.
_HEX_PREFIX = re.compile(r"(?i)(^|/|^t\d+::|^t\d+__(?:t_)?)[0-9a-f]{16}_(?=[^/]+$)")


def without_prefix(name: str) -> str:
    return _HEX_PREFIX.sub(r"\1", name, count=1)


def has_prefix(name: str) -> bool:
    return bool(_HEX_PREFIX.search(name))


def view_stem(path: str) -> str:
    """Spell a file's stem as WorkSurface-Bench does in the name of a SQL view."""
    stem = re.sub(r"[^a-z0-9]+", "_", PurePosixPath(path).stem.lower()).strip("_")
    return f"t_{stem}" if stem[:1].isdigit() else stem


class FileNames:
    """Finds the raw files that a path, bare name, canonical name or view name stands for."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_spelling: dict[tuple[str, str], list[str]] = {}
        for path in paths:
            folded = PurePosixPath(path.casefold())
            spellings = [("exact", path), ("stem", folded.stem), ("view", view_stem(path))]
            spellings += [("tail", "/".join(folded.parts[start:])) for start in range(len(folded.parts))]
            for spelling in spellings:
                self._by_spelling.setdefault(spelling, []).append(path)

    def candidates(self, name: str, folder: str = "") -> list[str]:
        """List the files that the closest spelling matches, preferring those in `folder`."""
        name = name.strip().removeprefix("/workspace/").removeprefix("./")
        bare = _TASK_PREFIX.sub("", name.casefold())
        spellings = [
            ("exact", f"{folder}/{name}" if folder else name),
            ("exact", name),
            ("tail", name.casefold()),
            ("tail", bare),
            ("stem", bare.removesuffix(".md")),
            ("view", bare),
            ("view", bare.partition("__")[0]),
        ]
        matches = [self._by_spelling.get(spelling, []) for spelling in spellings if spelling[1]]
        nearby = [[path for path in paths if path.startswith(f"{folder}/")] for paths in matches]
        return next((paths for paths in nearby + matches if paths), [])

    def around(self, name: str, folder: str = "") -> tuple[list[str], str]:
        """Split the path of an inner file, such as `mail.eml/rates.csv`, into outer files and the rest."""
        for slash in () if self.candidates(name, folder) else re.finditer("/", name[:MAX_PATH_CHARS]):
            outer = name[: slash.start()]
            found = self.candidates(outer, folder)  # A folder may have the name of a file's stem.
            if files := [
                each for each in found if outer.casefold().endswith(PurePosixPath(each).name.casefold())
            ]:
                return files, name[slash.end() :]
        return [], ""

    def resolve(self, name: str, folder: str = "") -> str | None:
        """The one file that `name` stands for or is inside; None if there is none, or several."""
        outer, inner = self.around(name, folder)
        candidates = outer if outer and not _LISTS_MORE.search(inner) else self.candidates(name, folder)
        return candidates[0] if len(candidates) == 1 else None
