"""An artifact that was found in a Builder's folder."""

from dataclasses import dataclass

from wsb.surface.manifest import Artifact, ArtifactKind


@dataclass(frozen=True)
class FoundArtifact:
    """One file, or one LanceDB table, and what the manifest says about it."""

    path: str
    kind: ArtifactKind
    format: str
    declaration: Artifact
    embedder: str | None = None
    copy_of: tuple[str, ...] = ()
    """The raw files that it is a copy of, to the byte or nearly."""
