"""Open the artifacts of a frozen build that the host itself can read."""

from contextlib import AbstractContextManager

from wsb.protocol.errors import ArtifactError
from wsb.protocol.tools import Fallback
from wsb.run.context import Context
from wsb.run.launch import builder_weights
from wsb.store.builds import StoredBuild
from wsb.surface.surface import Surface, open_surface


def open_static(context: Context, build: StoredBuild, fallback: Fallback) -> AbstractContextManager[Surface]:
    if build.record.status != "frozen":
        raise ArtifactError(f"The Builder {build.record.reason}.")
    return open_surface(
        build.folder.artifacts,
        workspace=build.store.workspace(build.unit.digest),
        files=build.unit.files,
        fallback=fallback,
        embedders=builder_weights(build.record.builder),
    )
