"""Find the servers that a Builder declares."""

from pathlib import Path

from wsb.protocol.errors import ArtifactError
from wsb.surface.manifest import Artifact, read_manifest


def declared_servers(artifacts: Path) -> list[Artifact]:
    """List the `mcp` artifacts; none if the manifest is broken, which opening the surface reports."""
    try:
        return [artifact for artifact in read_manifest(artifacts).artifacts if artifact.kind == "mcp"]
    except ArtifactError:
        return []
