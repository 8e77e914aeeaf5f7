"""Workspaces that share a file are not independent samples, so statistics treat them as one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from wsb.protocol.units import Unit


def workspace_groups(units: Iterable[Unit]) -> dict[str, str]:
    """Each workspace's group, named after its first member. Sharing is transitive."""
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
    """Pairs of a workspace and the hash of one of its files. Empty files are equal by accident."""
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
