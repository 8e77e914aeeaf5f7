"""How one version of a workspace differs from an earlier one."""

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


def hashes_of(files: Iterable[HashedFile]) -> dict[str, str]:
    return {file.path: file.sha256 for file in files}
