"""Group the workspaces that share a file. They are not independent, so statistics treat them as one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from wsb.protocol.units import Unit


def workspace_groups(units: Iterable[Unit]) -> dict[str, str]:
    """Map each workspace to its group, which is named after its first member. Sharing is transitive."""
    leaders: dict[str, str] = {}

    def leader(workspace: str) -> str:
        while leaders[workspace] != workspace:
            leaders[workspace] = leaders[leaders[workspace]]
            workspace = leaders[workspace]
        return workspace

    first_holder: dict[str, str] = {}
    for unit in units:
        for workspace in unit.workspaces:
            leaders.setdefault(workspace.id, workspace.id)
        for holder, digest in _file_hashes(unit):
            first, second = sorted((leader(holder), leader(first_holder.setdefault(digest, holder))))
            leaders[second] = first
    return {workspace: leader(workspace) for workspace in leaders}


def _file_hashes(unit: Unit) -> Iterator[tuple[str, str]]:
    """Yield (workspace, file hash) pairs. Empty files are skipped, since they all have the same hash."""
    by_folder = defaultdict(list)
    for workspace in unit.workspaces:
        by_folder[workspace.folder].append(workspace.id)
    for file in unit.files:
        if not file.size:
            continue
        parts = file.path.split("/")
        for depth in range(len(parts)):
            for holder in by_folder.get("/".join(parts[:depth]), ()):
                yield holder, file.sha256
