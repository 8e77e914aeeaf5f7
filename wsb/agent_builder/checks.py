"""The rules for a change, beyond the contract: no raw file is lost, and all that is new has a source."""

from dataclasses import dataclass

from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import ArtifactError
from wsb.surface.manifest import Manifest
from wsb.surface.provenance import workspace_path
from wsb.surface.surface import Surface
from wsb.util.text import some_of


@dataclass(frozen=True)
class Holdings:
    raw_files: frozenset[str]
    untraced: frozenset[str]  # tables and passages that name no raw file
    failing_views: frozenset[str]
    search_errors: frozenset[str]  # a damaged index may open, and fail only when it is searched


def holdings_of(surface: Surface, manifest: Manifest, unit: UnitSpec) -> Holdings:
    raw = {file.path for file in unit.files}
    with_sources = [
        f"/out/{artifact.path.removeprefix('/out/').strip('/')}/"
        for artifact in manifest.artifacts
        if artifact.kind == "notes" or raw.intersection(map(workspace_path, artifact.sources))
    ]
    strays = [
        name for name in surface.held_files if name not in raw and not f"{name}/".startswith((*with_sources,))
    ]
    tables = surface.sql_tables
    searches = [surface.call("search", query="any words") for tool in surface.tools if tool.name == "search"]
    return Holdings(
        raw_files=frozenset(raw.intersection(surface.held_files)),
        untraced=frozenset([*strays, *(table.name for table in tables if not table.sources and table.rows)]),
        failing_views=frozenset(table.name for table in tables if table.rows is None),
        search_errors=frozenset(result.text for result in searches if result.error),
    )


def require_no_worse(before: Holdings, after: Holdings) -> None:
    faults = {
        "A search would fail": after.search_errors - before.search_errors,
        "These views would fail, or take seconds": after.failing_views - before.failing_views,
        "Nothing would come from these raw files any more": before.raw_files - after.raw_files,
        "These are traced to no raw file. Give their paths in the workspace": after.untraced
        - before.untraced,
    }
    for fault, names in faults.items():
        if names:
            raise ArtifactError(f"{fault}: {some_of(sorted(names))}")
