"""Open a frozen build for a Worker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wsb.pipeline.launch import builder_weights
from wsb.pipeline.runs import StoredBuild
from wsb.protocol.errors import ArtifactError
from wsb.protocol.tools import Fallback, Toolbox

ToolboxOf = Callable[[str], Toolbox]


@contextmanager
def open_build(build: StoredBuild, fallback: Fallback) -> Iterator[ToolboxOf]:
    """Yield a function from a source workspace's folder to the tools for one question about it."""
    from wsb.surface.surface import open_surface

    if build.record.status != "frozen":
        raise ArtifactError(f"The Builder {build.record.reason}.")
    with open_surface(
        build.folder.artifacts,
        workspace=build.store.workspace(build.unit.digest),
        files=build.unit.files,
        fallback=fallback,
        embedders=builder_weights(build.record.builder),
    ) as surface:
        yield surface.within
