"""Cope with the 16 hex digits that Workspace-Bench-Lite puts before the name of a stored file."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from wsb.surface.file_names import FileNames, has_prefix, without_prefix


def drop_prefixes(files: Mapping[str, Path]) -> tuple[dict[str, Path], list[str]]:
    """Rename the files, and warn of different files that would share a name. Those keep their prefixes."""
    namesakes = defaultdict(list)
    for name in files:
        namesakes[without_prefix(name)].append(name)
    folders = {parent.as_posix() for name in files for parent in Path(name).parents}
    renamed, warnings = {}, []
    for bare, (first, *others) in namesakes.items():
        are_copies = all(filecmp.cmp(files[first], files[other], shallow=False) for other in others)
        if are_copies and bare not in folders:
            renamed[bare] = files[first]
        else:
            renamed |= {name: files[name] for name in (first, *others)}
            warnings.append(f"Kept as {', '.join([first, *others])}, since the name {bare} is not unique.")
    return renamed, warnings


class EvidenceNames(FileNames):
    """Also finds a file when only it, or only the name that is given, has a prefix."""

    def __init__(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        super().__init__(paths)
        self._prefixed: dict[str, list[str]] = {}
        for path in filter(has_prefix, paths):
            self._prefixed.setdefault(without_prefix(path), []).append(path)
        self._by_bare_name = FileNames(self._prefixed)

    def candidates(self, name: str, folder: str = "") -> list[str]:
        if found := super().candidates(name, folder):
            return found
        if not has_prefix(name):
            bare_names = self._by_bare_name.candidates(name, folder)
            return [path for bare in bare_names for path in self._prefixed[bare]]
        bare = without_prefix(name)
        return super().candidates(bare, folder) or super().candidates(_as_view(bare), folder)


def _as_view(name: str) -> str:
    """Mend the start of a view's name that has lost its prefix. It has `t_` only before a digit."""
    return re.sub(r"^(t\d+__)(?:t_)?_*(?=(\d)?)", lambda start: start[1] + "t_" * bool(start[2]), name)
