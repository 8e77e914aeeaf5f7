"""Decide which artifacts are copies of raw files, for the built-in tools and for a Builder's server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wsb.protocol.units import HashedFile
from wsb.surface.found import FoundArtifact
from wsb.surface.manifest import ArtifactKind
from wsb.surface.notes import fit_in_notes
from wsb.surface.prose import is_named_as_map

_PLAIN_FORMATS = ("text", "csv")  # the others are indexes and databases, which are a Builder's work


class Copies:
    def __init__(
        self,
        root: Path,
        stored: Mapping[str, HashedFile],
        raw_files: Sequence[HashedFile],
        workspace: Path | None,
    ) -> None:
        self._root, self._stored, self._raw_files, self._workspace = root, stored, raw_files, workspace
        self._by_hash: dict[str, list[str]] = {}
        for file in raw_files:
            self._by_hash.setdefault(file.sha256, []).append(file.path)
        self._compared: dict[tuple[str, ArtifactKind], list[str]] = {}

    def same_bytes(self, path: str) -> list[str]:
        return self._by_hash.get(self._stored[path].sha256, []) if self._has_content(path) else []

    def exact(self, entry: FoundArtifact) -> FoundArtifact:
        return entry if entry.kind == "mcp" else _as_copy(entry, self.same_bytes(entry.path))

    def near(self, entries: Sequence[FoundArtifact]) -> list[FoundArtifact]:
        """Mark the copies whose bytes differ. No file is read unless an artifact could be one."""
        suspects = [e for e in entries if self._could_be_one(e) and (e.path, e.kind) not in self._compared]
        if suspects and self._workspace and self._raw_files:
            from wsb.surface.near_copies import NearCopies

            self._compared |= NearCopies(self._root, suspects, self._workspace, self._raw_files).originals()
        marked: dict[tuple[str, ArtifactKind], FoundArtifact] = {}
        for entry in entries:
            entry = _as_copy(entry, self._compared.get((entry.path, entry.kind), []))
            marked.setdefault((entry.path, entry.kind), entry)
        return list(marked.values())

    def _has_content(self, path: str) -> bool:
        return path in self._stored and self._stored[path].size > 0

    def _could_be_one(self, entry: FoundArtifact) -> bool:
        if entry.copy_of or entry.format not in _PLAIN_FORMATS or not self._has_content(entry.path):
            return False
        # Nearly every surface has a short map, and only so much of the notes is shown.
        return not (entry.kind == "notes" and is_named_as_map(entry) and fit_in_notes(self._root, [entry]))


def _as_copy(entry: FoundArtifact, originals: list[str]) -> FoundArtifact:
    """Mark an artifact that is a copy of a raw file. Using it is a fallback, and it is never notes."""
    if not originals:
        return entry
    named = [
        path
        for path in originals
        if path in entry.declaration.sources or f"/{entry.path}".endswith(f"/{path}")
    ]
    keeps_its_kind = entry.kind == "sql" or (entry.kind, entry.format) == ("documents", "text")
    kind: ArtifactKind = entry.kind if keeps_its_kind else "files"
    return replace(entry, kind=kind, copy_of=tuple(named or originals))
