"""How one version of a workspace differs from an earlier one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Self

from wsb.protocol.record import Stored
from wsb.protocol.units import HashedFile
from wsb.util.text import some_of


class Changes(Stored):
    """Paths in the workspace. A renamed file is removed under one name and added under the other."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @classmethod
    def between(cls, before: Mapping[str, str], after: Mapping[str, str]) -> Self:
        """Compare two maps from path to SHA-256."""
        return cls(
            added=tuple(sorted(after.keys() - before.keys())),
            changed=tuple(
                sorted(path for path in before.keys() & after.keys() if before[path] != after[path])
            ),
            removed=tuple(sorted(before.keys() - after.keys())),
        )

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def describe(self) -> str:
        kinds = {"changed": self.changed, "added": self.added, "removed": self.removed}
        return "; ".join(f"{kind}: {some_of(paths)}" for kind, paths in kinds.items() if paths)


def moves_between(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Map each removed path to the one added file that has its bytes or, failing that, its name.

    Files that are alike are told apart by the folders just above them.
    """
    removed = {path: digest for path, digest in before.items() if path not in after}
    added = {path: digest for path, digest in after.items() if path not in before}
    moves = {}
    for by_bytes, depth in [*((True, n) for n in (0, 1, 2, 3)), *((False, n) for n in (1, 2, 3))]:
        old, new = (_alike(files, depth, by_bytes=by_bytes) for files in (removed, added))
        for key, (path, *others) in old.items():
            if not others and len(new[key]) == 1:
                moves[path] = new[key][0]
                del removed[path], added[moves[path]]
    return moves


def _alike(files: Mapping[str, str], depth: int, *, by_bytes: bool) -> dict[tuple[str, ...], list[str]]:
    """Group paths by their last `depth` parts."""
    groups = defaultdict(list)
    for path, digest in files.items():
        groups[digest if by_bytes else "", *path.split("/")[::-1][:depth]].append(path)
    return groups


def hashes_of(files: Iterable[HashedFile]) -> dict[str, str]:
    return {file.path: file.sha256 for file in files}
