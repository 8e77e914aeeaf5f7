"""Open the artifacts of a frozen build that the host itself can read."""

from contextlib import AbstractContextManager
from functools import partial

from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import ArtifactError
from wsb.protocol.tools import Fallback
from wsb.run.context import Context
from wsb.run.launch import builder_weights
from wsb.store.builds import StoredBuild
from wsb.surface.discovery import Discovery, find_artifacts
from wsb.surface.query_vectors import GatewayEmbedder, GatewayEmbedders
from wsb.surface.surface import Surface, open_found
from wsb.surface.unusable import why_nothing_is_usable


def usable_artifacts(context: Context, build: StoredBuild) -> Discovery:
    """Raises `ArtifactError` for a build that failed, that breaks the contract, or that no tool can use."""
    if build.record.status != "frozen":
        raise ArtifactError(f"The Builder {build.record.reason}.")
    found = artifacts_of(build, gateway_embedders(context, build.record.builder))
    if found.problems:
        raise ArtifactError(found.problems[0])
    return found


def open_static(
    context: Context, build: StoredBuild, found: Discovery, fallback: Fallback
) -> AbstractContextManager[Surface]:
    gateway = gateway_embedders(context, build.record.builder)
    return open_found(build.artifacts, found.entries, build.workspace, build.unit.files, fallback, gateway)


def artifacts_of(build: StoredBuild, gateway: GatewayEmbedders) -> Discovery:
    """Find a frozen build's artifacts. That it wrote files of which none is of use is a problem too."""
    root, builder = build.artifacts, build.record.builder
    allowed = {*builder_weights(builder), *gateway}
    found = find_artifacts(root, build.unit.files, allowed.__contains__, build.workspace)
    if builder.kind == "builtin":  # what it leaves out is its plan, which is for people
        found = found._replace(left_out=[])
    if not found.problems and (reason := why_nothing_is_usable(root, found.entries, found.left_out)):
        found.problems.append(reason)
    return found


def gateway_embedders(context: Context, builder: BuilderSpec) -> GatewayEmbedders:
    """Give the model that the gateway embedded with, unless the Builder had the same one's weights."""
    if not builder.model:
        return {}
    model = builder.options.get("embedding_model") or builder.model
    if model == DEFAULT_EMBEDDER or model in builder_weights(builder):
        return {}
    return {model: GatewayEmbedder(model, partial(context.builder_chat, builder))}
