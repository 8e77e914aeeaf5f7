"""Read nodes and edges from node-link JSON and GraphML."""

import json
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError

Attributes = dict[str, Any]


def read_node_link(path: Path) -> tuple[list[Attributes], list[Attributes]]:
    try:
        graph = json.loads(path.read_bytes())
    except RecursionError:
        raise ArtifactError("is nested too deeply") from None
    nodes = graph.get("nodes") if isinstance(graph, dict) else None
    if not isinstance(nodes, list):
        raise ArtifactError("is not an object with a list `nodes`")
    nodes = [node if isinstance(node, dict) else {"id": node} for node in nodes]
    return nodes, graph.get("edges") or graph.get("links") or []


def read_graphml(path: Path) -> tuple[list[Attributes], list[Attributes]]:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    tree = etree.fromstring(path.read_bytes(), parser).getroottree()
    if tree.docinfo.doctype:
        raise ArtifactError("has a DOCTYPE, which can define entities. GraphML needs none")
    names = {key.get("id"): key.get("attr.name") or key.get("id") for key in tree.iter("{*}key")}

    def attributes(element: Any) -> Attributes:
        data = {
            names.get(item.get("key"), item.get("key")): item.text for item in element.iterfind("{*}data")
        }
        return data | dict(element.attrib)

    return list(map(attributes, tree.iter("{*}node"))), list(map(attributes, tree.iter("{*}edge")))
