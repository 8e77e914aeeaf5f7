import json

import networkx
import pytest

from tests.support.artifacts import files_of, write, write_graph
from wsb.surface.surface import open_surface

NODES = [
    {"id": "f1", "label": "plan.docx", "type": "file", "file": "docs/plan.docx"},
    {"id": "f2", "label": "budget.xlsx", "type": "file", "file": "budget.xlsx"},
    {"id": "s1", "label": "Travel costs", "type": "sheet", "file": "budget.xlsx", "sheet": "Travel"},
    {"id": "p1", "label": "Depot", "type": "place", "file": "sites.md", "city": "Bergen"},
]
EDGES = [("f1", "mentions", "f2"), ("f2", "has_sheet", "s1"), ("f1", "mentions", "p1")]


@pytest.fixture(params=["node-link", "graphml"])
def graph(request, out):
    if request.param == "node-link":
        write_graph(out / "graph.json", NODES, EDGES)
    else:
        built = networkx.DiGraph()
        built.add_nodes_from((node["id"], {key: node[key] for key in node.keys() - {"id"}}) for node in NODES)
        built.add_edges_from((source, target, {"relation": name}) for source, name, target in EDGES)
        networkx.write_graphml(built, out / "graph.graphml")
    with open_surface(out) as surface:
        yield surface


def triples(result):
    return {(edge["source"], edge["relation"], edge["target"]) for edge in result.data}


@pytest.mark.parametrize("name", ["f1", "PLAN.docx", "docs/plan.docx", "t7::plan.docx", "t7__plan.md"])
def test_a_node_is_found_by_any_of_its_names(graph, name):
    result = graph.call("graph", node=name)

    assert "plan.docx -mentions-> budget.xlsx; Depot" in result.text
    assert files_of(result) == ["docs/plan.docx", "budget.xlsx", "sites.md"]
    assert "sites.md" in result.text


def test_text_finds_a_node_by_its_attributes_and_edges_lead_both_ways(graph):
    result = graph.call("graph", text="bergen")

    assert triples(result) == {("plan.docx", "mentions", "Depot")}
    assert "city=Bergen" in result.text


def test_depth_and_relation_choose_the_edges(graph):
    sheet = ("budget.xlsx", "has_sheet", "Travel costs")

    assert sheet in triples(graph.call("graph", node="plan.docx", depth=2))
    assert triples(graph.call("graph", node="budget.xlsx", relation="sheet")) == {sheet}
    assert triples(graph.call("graph", relation="has_sheet")) == {sheet}


def test_no_node_gives_an_overview(graph):
    result = graph.call("graph")

    assert result.text.startswith("4 nodes (file 2, sheet 1, place 1). Relations: mentions 2, has_sheet 1")
    assert len(result.data) == 3


def test_an_unknown_name_gets_the_closest(graph):
    assert "Closest: budget.xlsx" in graph.call("graph", node="budgte.xlsx").text
    assert "mentions" in graph.call("graph", relation="mentioned").text


def test_a_crowded_node_comes_in_pages_with_rare_relations_first(out):
    write_graph(out / "g.json", [], [*(("hub", "column", f"c{n}") for n in range(60)), ("hub", "cites", "x")])

    with open_surface(out) as surface:
        first, second = (surface.call("graph", node="hub", page=page) for page in (1, 2))
        overview = surface.call("graph")

    assert first.data[0]["target"] == "x"
    assert first.text.endswith("21 more: page=2")
    assert len(triples(first) | triples(second)) == 61
    assert len(overview.data) == 2


@pytest.fixture
def lightrag(out, workspace):
    for name in ("deals/2030.pdf", "deals/2031.pdf", "sites.md"):
        write(workspace / name, name)
    built = networkx.MultiGraph()
    for name, kind in (("Kestrel", "organization"), ("Depot", "location")):
        built.add_node(
            name, entity_type=kind, description=f"A {kind}.", source_id="c-1", file_path="sites.md"
        )
    said = {
        "supply": ("Ships bolts weekly.<SEP>Is paid in kroner.", "2030.pdf<SEP>/workspace/deals/2031.pdf"),
        "dispute": ("Was sued over a late crane.", "deals/2031.pdf"),
    }
    for keywords, (description, files) in said.items():
        facts = {"keywords": keywords, "description": description, "file_path": files}
        built.add_edge("Kestrel", "Depot", weight=1.0, source_id="c-1", **facts)
    networkx.write_graphml(built, out / "graph.graphml")
    with open_surface(out, workspace=workspace) as surface:
        yield surface


def test_each_edge_shows_its_description_and_cites_its_sources(lightrag):
    result = lightrag.call("graph", node="kestrel")

    assert result.text.splitlines()[:3] == [
        "Kestrel (entity_type=organization, description=A organization.)",
        "Kestrel -dispute-> Depot: Was sued over a late crane. [deals/2031.pdf]",
        "Kestrel -supply-> Depot: Ships bolts weekly. Is paid in kroner. [deals/2030.pdf, deals/2031.pdf]",
    ]
    assert files_of(result) == ["deals/2031.pdf", "deals/2030.pdf", "sites.md"]
    assert "(organization 1, location 1)" in lightrag.call("graph").text


def test_an_edge_is_found_by_its_words_or_its_file(lightrag):
    assert triples(lightrag.call("graph", text="late crane")) == {("Kestrel", "dispute", "Depot")}
    assert triples(lightrag.call("graph", node="2030.pdf")) == {("Kestrel", "supply", "Depot")}
    assert "sued" in lightrag.lean().call("search", query="Who was sued about a crane?").text


def test_edges_of_one_relation_between_the_same_nodes_are_all_kept(out):
    edges = [{"source": "a", "target": "b", "relation": "paid", "year": year} for year in (2030, 2031, 2031)]
    write(out / "g.json", json.dumps({"nodes": [], "edges": edges}))

    with open_surface(out) as surface:
        assert surface.call("graph", node="a").text == "a\na -paid-> b: year=2030\na -paid-> b: year=2031"
