"""The engine for `graph` artifacts. It merges them, and nodes with the same id become one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from wsb.protocol.errors import ArtifactError
from wsb.surface.engines.fields import parse_name, parse_page
from wsb.surface.engines.graph_files import Attributes, read_graphml, read_node_link
from wsb.surface.errors import as_artifact_error, unknown_name
from wsb.surface.provenance import is_in_folder, workspace_path
from wsb.surface.search.words import STOP_WORDS
from wsb.surface.text.finding import is_inside_word

EDGES_ON_A_PAGE = 40
MAX_LABEL_CHARS = 200
MAX_STARTS = 20
MAX_DETAILS = 8
SHOWN_IN_OVERVIEW = 12
NAMED_NODES, NAMED_EDGES = 3, 10

_KNOWN_KEYS = {"id", "label", "file", "page", "sheet"}


@dataclass(frozen=True)
class GraphNode:
    label: str
    files: list[str]
    page: int | None
    sheet: str | None
    details: dict[str, str]


class Edge(NamedTuple):
    source: str
    relation: str
    target: str


def _first(attributes: Attributes, *keys: str) -> str | None:
    value = next((attributes[key] for key in keys if parse_name(attributes.get(key))), None)
    return None if value is None else " ".join(str(value).split())[:MAX_LABEL_CHARS]


def _node(attributes: Attributes, default_files: list[str]) -> GraphNode:
    files = attributes.get("file") or default_files
    plain = [key for key, value in attributes.items() if isinstance(value, str | int | float)]
    details = {str(key)[:40]: _first(attributes, key) for key in plain if key not in _KNOWN_KEYS}
    return GraphNode(
        label=_first(attributes, "label", "name", "id") or "",
        files=[
            workspace_path(parse_name(file) or "") for file in (files if isinstance(files, list) else [files])
        ],
        page=parse_page(attributes.get("page")),
        sheet=parse_name(attributes.get("sheet")),
        details=dict([(key, value) for key, value in details.items() if value][:MAX_DETAILS]),
    )


class GraphEngine:
    def __init__(self, root: str, artifacts: list[dict[str, Any]]) -> None:
        self._nodes: dict[str, GraphNode] = {}
        self._edges: dict[Edge, None] = {}
        for artifact in artifacts:
            with as_artifact_error(artifact["path"]):
                read = read_graphml if artifact["format"] == "graphml" else read_node_link
                self._add(*read(Path(root, artifact["path"])), artifact["sources"])
        self._edges_at: dict[str, list[Edge]] = {key: [] for key in self._nodes}
        for edge in self._edges:
            for end in {edge.source, edge.target}:
                self._edges_at[end].append(edge)

    def _add(self, nodes: list[Attributes], edges: list[Attributes], sources: list[str]) -> None:
        # If several sources are declared, there is no telling which one a node came from.
        default_files = sources if len(sources) == 1 else []
        for position, node in enumerate(nodes):
            self._nodes.setdefault(str(node.get("id", position)), _node(node, default_files))
        for edge in edges:
            if not isinstance(edge, dict) or "source" not in edge or "target" not in edge:
                raise ArtifactError("has an edge without `source` and `target`")
            source, target = str(edge["source"]), str(edge["target"])
            for end in (source, target):
                if end not in self._nodes:
                    self._nodes[end] = _node({"id": end}, default_files)
            relation = _first(edge, "relation", "label", "type", "kind") or "linked"
            self._edges[Edge(source, relation, target)] = None

    def describe(self) -> list[str]:
        return sorted({file for node in self._nodes.values() for file in node.files})

    def overview(self, folder: str) -> dict[str, Any]:
        """Return counts, the best-connected nodes, and the edges (only examples if there are many)."""
        edges = self._folder_first(self._edges, folder)
        relations = Counter(edge.relation for edge in edges).most_common(SHOWN_IN_OVERVIEW)
        if len(edges) > SHOWN_IN_OVERVIEW:
            edges = [next(edge for edge in edges if edge.relation == name) for name, _ in relations[:5]]
        types = Counter(node.details.get("type") or node.details.get("kind") for node in self._nodes.values())
        hubs = sorted(
            self._nodes, key=lambda key: (not self._is_in_folder(key, folder), -len(self._edges_at[key]))
        )
        return self._page([], edges, 1) | {
            "node_count": len(self._nodes),
            "types": [(kind, count) for kind, count in types.most_common(SHOWN_IN_OVERVIEW) if kind],
            "relations": relations,
            "hubs": [self._nodes[key].label for key in hubs[:3]],
        }

    def around(
        self, name: str, files: list[str], relation: str, depth: int, page: int, folder: str
    ) -> dict[str, Any]:
        """List the edges around a node, nearest first. With no name, list all edges of the relation."""
        relations = self._relations_like(relation)
        if not name:
            edges = [edge for edge in self._edges if edge.relation in relations]
            return self._page([], self._folder_first(edges, folder), page)
        starts = self._starts(name, files, folder)
        reached: dict[Edge, None] = {}
        seen, frontier = set(starts), starts
        for _ in range(depth):
            step = [edge for key in frontier for edge in self._edges_at[key] if edge.relation in relations]
            reached |= dict.fromkeys(_by_relation(step))
            ends = dict.fromkeys(end for edge in step for end in (edge.source, edge.target))
            frontier = [end for end in ends if end not in seen]
            seen.update(frontier)
        return self._page(starts, list(reached), page)

    def named_in(self, text: str, skipped_types: list[str], folder: str) -> dict[str, Any]:
        """List a few edges of the nodes whose labels stand in a text, the longest labels first."""
        wanted = text.casefold()
        named = [
            key
            for key, node in self._nodes.items()
            if len(label := node.label.casefold()) > 1
            and label not in STOP_WORDS
            and (at := wanted.find(label)) >= 0
            and not is_inside_word(wanted, at, at + len(label))
            and node.details.get("type") not in skipped_types
        ]
        named = [key for key in named if self._is_in_folder(key, folder)] or named
        starts = sorted(named, key=lambda key: -len(self._nodes[key].label))[:NAMED_NODES]
        turns = zip_longest(*(_by_relation(self._edges_at[key]) for key in starts))
        edges = list(dict.fromkeys(edge for turn in turns for edge in turn if edge))
        return self._page(starts, edges[:NAMED_EDGES], 1) | {"left": len(edges[NAMED_EDGES:])}

    def _relations_like(self, relation: str) -> set[str]:
        known = dict.fromkeys(edge.relation for edge in self._edges)
        wanted = relation.casefold()
        matching = {name for name in known if name.casefold() == wanted}
        matching = matching or {name for name in known if wanted in name.casefold()}
        if relation and not matching:
            raise unknown_name("relation", relation, known)
        return matching

    def _starts(self, name: str, files: list[str], folder: str) -> list[str]:
        """Find the nodes that the closest spelling matches, preferring those in `folder`."""
        wanted, named_files = name.casefold(), set(files)
        words = wanted.split()
        tests = (
            lambda key, node: key == name,
            lambda key, node: wanted in (key.casefold(), node.label.casefold()),
            lambda key, node: key in named_files or node.label in named_files,
            lambda key, node: not named_files.isdisjoint(node.files),
            lambda key, node: all(word in node.label.casefold() for word in words),
            lambda key, node: all(
                word in " ".join([key, *node.details.values()]).casefold() for word in words
            ),
        )
        for test in tests:
            if keys := [key for key, node in self._nodes.items() if test(key, node)]:
                return ([key for key in keys if self._is_in_folder(key, folder)] or keys)[:MAX_STARTS]
        raise unknown_name("node", name, (node.label for node in self._nodes.values()))

    def _is_in_folder(self, key: str, folder: str) -> bool:
        return any(is_in_folder(file, folder) for file in self._nodes[key].files)

    def _folder_first(self, edges: Iterable[Edge], folder: str) -> list[Edge]:
        return sorted(edges, key=lambda edge: not any(self._is_in_folder(end, folder) for end in edge[::2]))

    def _page(self, starts: list[str], edges: list[Edge], page: int) -> dict[str, Any]:
        shown = edges[(page - 1) * EDGES_ON_A_PAGE : page * EDGES_ON_A_PAGE]
        keys = [*starts, *(end for edge in shown for end in (edge.source, edge.target))]
        return {
            "starts": starts,
            "nodes": {key: asdict(self._nodes[key]) for key in keys},
            "edges": shown,
            "left": len(edges[page * EDGES_ON_A_PAGE :]),
        }

    def close(self) -> None:
        """The files were closed once they were read."""


def _by_relation(edges: list[Edge]) -> list[Edge]:
    """Sort rare relations first, so that a hundred column edges do not push one reference off the page."""
    counts = Counter(edge.relation for edge in edges)
    return sorted(edges, key=lambda edge: (counts[edge.relation], edge.relation))
