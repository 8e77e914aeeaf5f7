"""The `graph` tool."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.engines.pool import Engine
from wsb.surface.formatting import counted, join_first, next_page_hint
from wsb.surface.provenance import FileIndex, Provenance

MAX_DEPTH = 3
FILES_OF_AN_EDGE = 2
MAX_DESCRIBED_NODES = 5
STRUCTURE_TYPES = ("file", "table", "view", "column")


class GraphTool:
    def __init__(self, engine: Engine, provenance: Provenance) -> None:
        self._engine, self._provenance = engine, provenance
        self.index = FileIndex(filter(provenance.is_raw, engine.describe()))

    def graph(
        self,
        folder: str,
        node: str = "",
        text: str = "",
        relation: str = "",
        depth: int = 1,
        page: int | None = None,
    ) -> ToolResult:
        name = node or text
        if not name and not relation and page is None:
            found = self._engine.call("overview", folder=folder)
            return self._result(found, _overview(found), 1)
        found = self._engine.call(
            "around",
            name=name,
            files=self.index.matching(name, folder) if name else [],
            relation=relation,
            depth=min(depth, MAX_DEPTH),
            page=page or 1,
            folder=folder,
        )
        starts = [found["nodes"][key] for key in found["starts"]]
        return self._result(found, _described(starts), page or 1)

    def named_in(self, folder: str, text: str, *, skip_structure: bool) -> ToolResult | None:
        """Show some edges of the nodes that a text names. `skip_structure` skips files and tables."""
        skipped = STRUCTURE_TYPES if skip_structure else ()
        found = self._engine.call("named_in", text=text, skipped_types=skipped, folder=folder)
        if not (found["starts"] or found["edges"]):
            return None
        starts = [found["nodes"][key] for key in found["starts"]]
        result = self._result(found | {"left": 0}, _described(starts), 1)
        more = f"\n{found['left']} more edges: read a node" if found["left"] else ""
        return replace(result, text=result.text + more)

    def _result(self, found: dict[str, Any], lines: list[str], page: int) -> ToolResult:
        nodes = found["nodes"]
        edges = [
            edge | {end: nodes[edge[end]]["label"] for end in ("source", "target")} for edge in found["edges"]
        ]
        for (source, relation, remark), group in groupby(edges, key=self._line_of):
            lines.append(f"{source} -{relation}-> {'; '.join(edge['target'] for edge in group)}{remark}")
        if not edges:
            lines.append("No edges.")
        # An edge's own sources come first: they are where it is stated, while a node may be in many files.
        sources = dict.fromkeys(
            source for part in (*edges, *nodes.values()) for source in self._sources(part)
        )
        shown = "\n".join(lines)
        if unnamed := list(dict.fromkeys(source.file for source in sources if source.file not in shown)):
            lines.append(f"[from {join_first(unnamed, 20)}]")
        data = [{key: edge[key] for key in ("source", "relation", "target")} for edge in edges]
        return ToolResult("\n".join(lines + next_page_hint(found["left"], page)), tuple(sources), data)

    def _sources(self, part: dict[str, Any]) -> list[Source]:
        return self._provenance.sources(part["files"], part["page"], part["sheet"])

    def _line_of(self, edge: dict[str, Any]) -> tuple[str, str, str]:
        """Give what edges must have in common to share a line: their start, relation, words and files."""
        remark = f": {edge['about']}" if edge["about"] else ""
        if files := [source.file for source in self._sources(edge)]:
            remark += f" [{join_first(files, FILES_OF_AN_EDGE)}]"
        return edge["source"], edge["relation"], remark


def _overview(found: dict[str, Any]) -> list[str]:
    def tally(counts: list[tuple[str, int]]) -> str:
        return ", ".join(f"{name} {count}" for name, count in counts)

    types = f" ({tally(found['types'])})" if found["types"] else ""
    return [
        f"{counted(found['node_count'], 'node')}{types}. Relations: {tally(found['relations']) or 'none'}",
        f"Best connected: {'; '.join(found['hubs'])}",
    ]


def _described(nodes: list[dict[str, Any]]) -> list[str]:
    if len(nodes) > MAX_DESCRIBED_NODES:
        return [f"Nodes: {'; '.join(node['label'] for node in nodes)}"]
    details = [", ".join(f"{key}={value}" for key, value in node["details"].items()) for node in nodes]
    return [
        f"{node['label']} ({text})" if text else node["label"]
        for node, text in zip(nodes, details, strict=True)
    ]
