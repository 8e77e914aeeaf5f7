"""The engine for `graph` artifacts. It merges them, and nodes with the same id become one."""

from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError
from wsb.surface.engines.exports import RawNames
from wsb.surface.engines.graph_files import Attributes, read_graphml, read_node_link
from wsb.surface.engines.graph_parts import Edge, GraphNode, PartMaker
from wsb.surface.errors import as_artifact_error, unknown_name
from wsb.surface.provenance import is_in_folder
from wsb.surface.search.words import STOP_WORDS, split_words
from wsb.surface.text.finding import is_inside_word

EDGES_ON_A_PAGE = 40
MAX_STARTS = 20
SHOWN_IN_OVERVIEW = 12
NAMED_NODES, NAMED_EDGES = 3, 10
DESCRIBED_EDGES = 5
DESCRIBED_SHARE = 0.5  # of a text's words, for an edge to be shown though no node is named


class GraphEngine:
    def __init__(self, root: str, artifacts: list[dict[str, Any]], raw_files: list[str]) -> None:
        names = RawNames(raw_files)
        self._nodes: dict[str, GraphNode] = {}
        self._edges: dict[Edge, None] = {}
        for artifact in artifacts:
            with as_artifact_error(artifact["path"]):
                read = read_graphml if artifact["format"] == "graphml" else read_node_link
                self._add(*read(Path(root, artifact["path"])), PartMaker(artifact["sources"], names))
        self._edges_at: dict[str, list[Edge]] = {key: [] for key in self._nodes}
        for edge in self._edges:
            for end in {edge.source, edge.target}:
                self._edges_at[end].append(edge)

    def _add(self, nodes: list[Attributes], edges: list[Attributes], maker: PartMaker) -> None:
        for position, node in enumerate(nodes):
            self._nodes.setdefault(str(node.get("id", position)), maker.node(node))
        for edge in edges:
            if not isinstance(edge, dict) or "source" not in edge or "target" not in edge:
                raise ArtifactError("has an edge without `source` and `target`")
            made = maker.edge(edge)
            for end in made.ends:
                if end not in self._nodes:
                    self._nodes[end] = maker.node({"id": end})
            self._edges[made] = None

    def describe(self) -> list[str]:
        return sorted({file for part in (*self._nodes.values(), *self._edges) for file in part.files})

    def overview(self, folder: str) -> dict[str, Any]:
        """Return counts, the best-connected nodes, and the edges (only examples if there are many)."""
        edges = self._folder_first(self._edges, folder)
        relations = Counter(edge.relation for edge in edges).most_common(SHOWN_IN_OVERVIEW)
        if len(edges) > SHOWN_IN_OVERVIEW:
            edges = [next(edge for edge in edges if edge.relation == name) for name, _ in relations[:5]]
        types = Counter(node.type for node in self._nodes.values())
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
        starts, described = self._starts(name, files, folder)
        reached = dict.fromkeys(edge for edge in described if edge.relation in relations)
        seen, frontier = set(starts), starts
        for _ in range(depth):
            step = [edge for key in frontier for edge in self._edges_at[key] if edge.relation in relations]
            reached |= dict.fromkeys(_by_relation(step))
            ends = dict.fromkeys(end for edge in step for end in edge.ends)
            frontier = [end for end in ends if end not in seen]
            seen.update(frontier)
        return self._page(starts, list(reached), page)

    def named_in(self, text: str, skipped_types: list[str], folder: str) -> dict[str, Any]:
        """List a few edges of the nodes whose labels stand in a text, or else those that speak of it."""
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
        words = {word for word in split_words(text) if word not in STOP_WORDS}

        def share(edge: Edge) -> float:
            return sum(word in edge.folded for word in words) / len(words) if edge.about and words else 0

        if starts:
            at_each = (_by_relation(self._edges_at[key]) for key in starts)
            turns = zip_longest(*(sorted(edges, key=share, reverse=True) for edges in at_each))
            edges = list(dict.fromkeys(edge for turn in turns for edge in turn if edge))
        else:
            likely = sorted(
                (edge for edge in self._edges if share(edge) >= DESCRIBED_SHARE), key=share, reverse=True
            )
            edges = self._folder_first(likely, folder)[:DESCRIBED_EDGES]
        return self._page(starts, edges[:NAMED_EDGES], 1) | {"left": len(edges[NAMED_EDGES:])}

    def _relations_like(self, relation: str) -> set[str]:
        known = dict.fromkeys(edge.relation for edge in self._edges)
        wanted = relation.casefold()
        matching = {name for name in known if name.casefold() == wanted}
        matching = matching or {name for name in known if wanted in name.casefold()}
        if relation and not matching:
            raise unknown_name("relation", relation, known)
        return matching

    def _starts(self, name: str, files: list[str], folder: str) -> tuple[list[str], list[Edge]]:
        """Find the nodes that the closest spelling matches, preferring those in `folder`.

        If it is no node's name, find also the edges that it describes or is the source of.
        """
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
            keys = [key for key, node in self._nodes.items() if test(key, node)]
            edges = self._described(words, named_files, folder) if test is tests[-1] else []
            if keys or edges:
                return ([key for key in keys if self._is_in_folder(key, folder)] or keys)[:MAX_STARTS], edges
        raise unknown_name("node", name, (node.label for node in self._nodes.values()))

    def _described(self, words: list[str], files: set[str], folder: str) -> list[Edge]:
        edges = (
            edge
            for edge in self._edges
            if not files.isdisjoint(edge.files) or (edge.about and all(word in edge.folded for word in words))
        )
        return self._folder_first(edges, folder)

    def _is_in_folder(self, key: str, folder: str) -> bool:
        return any(is_in_folder(file, folder) for file in self._nodes[key].files)

    def _folder_first(self, edges: Iterable[Edge], folder: str) -> list[Edge]:
        def is_elsewhere(edge: Edge) -> bool:
            parts = (edge, self._nodes[edge.source], self._nodes[edge.target])
            return not any(is_in_folder(file, folder) for part in parts for file in part.files)

        return sorted(edges, key=is_elsewhere)

    def _page(self, starts: list[str], edges: list[Edge], page: int) -> dict[str, Any]:
        shown = edges[(page - 1) * EDGES_ON_A_PAGE : page * EDGES_ON_A_PAGE]
        keys = [*starts, *(end for edge in shown for end in edge.ends)]
        return {
            "starts": starts,
            "nodes": {key: self._nodes[key].shown() for key in keys},
            "edges": [edge.shown() for edge in shown],
            "left": len(edges[page * EDGES_ON_A_PAGE :]),
        }

    def close(self) -> None:
        """The files were closed once they were read."""


def _by_relation(edges: list[Edge]) -> list[Edge]:
    """Sort rare relations first, so that a hundred column edges do not push one reference off the page."""
    counts = Counter(edge.relation for edge in edges)
    return sorted(edges, key=lambda edge: (counts[edge.relation], edge.relation))
