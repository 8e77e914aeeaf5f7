import networkx
import pytest

from tests.support.artifacts import files_of, write_graph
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
