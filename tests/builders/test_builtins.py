"""The Builders that need no model, judged through the tools that a Worker gets."""

import json

import duckdb
import lancedb
import pytest

from tests.support.builders import run_builder
from tests.support.documents import write_pdf, write_xlsx
from wsb.protocol.tools import Source
from wsb.surface.manifest import read_manifest
from wsb.surface.surface import open_surface

MINUTES = " ".join(f"Item {number} was agreed." for number in range(300))
TEXT_FILES = {
    "orders_jan.csv": "order,depot,kg\nA-1,D-7,400\n" + "".join(f"A-{n},D-9,12\n" for n in range(2, 201)),
    "orders_feb.csv": "order,depot,kg\nB-1,D-7,58\nB-2,D-7,30\n",
    "handbook.md": "# Claims\nDepot D-9 is flooded. Totals are in orders_jan.csv.\n\n# Food\nSoup at noon.\n",
    "minutes.txt": MINUTES,
    "会议.txt": "本季度的运费比去年高了很多。",
    "empty.txt": "",
    "broken.pdf": "not a PDF",
}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def kinds(out):
    return [artifact.kind for artifact in read_manifest(out).artifacts]


def plan(out):
    return json.loads((out / "plan.json").read_text())


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("workspace"), TEXT_FILES)
    depots = [["Depot list"], [], ["code", "city", "bays"], ["D-7", "Porto", 4], ["D-9", "Faro", 2]]
    write_xlsx(folder / "depots.xlsx", {"Sites": depots})
    write_pdf(folder / "policy.pdf", ["Welcome aboard.", "Staff may take 25 days of paid leave."])
    return folder


@pytest.fixture(scope="module")
def adaptive(workspace, tmp_path_factory):
    return run_builder("adaptive", workspace, tmp_path_factory.mktemp("adaptive") / "out")


@pytest.fixture(scope="module")
def surface(adaptive):
    with open_surface(adaptive) as surface:
        yield surface


def test_raw_builds_nothing(workspace, tmp_path):
    assert not list(run_builder("raw", workspace, tmp_path / "out").iterdir())


def test_rag_builds_only_search_by_words_and_meaning(workspace, tmp_path):
    out = run_builder("rag", workspace, tmp_path / "out")

    assert {path.name for path in out.iterdir()} == {"documents.lance", "memory", "plan.json", "surface.json"}
    with open_surface(out) as surface:
        assert surface.call("search", query="holiday allowance", k=1).sources == (Source("policy.pdf", 2),)
        assert surface.call("find", text="B-2").sources == (Source("orders_feb.csv"),)


def test_fixed_adds_tables_and_a_graph_and_needs_no_weights_without_an_embedder(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("WSB_MODELS", str(tmp_path / "models"))

    out = run_builder("fixed", workspace, tmp_path / "out", embedder="none")

    assert kinds(out) == ["documents", "sql", "graph"]
    assert [table.name for table in read_manifest(out).artifacts[1].tables] == [
        "depots",
        "orders_feb",
        "orders_jan",
    ]
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("holiday allowance", Source("policy.pdf", page=2)),
        ("运费", Source("会议.txt")),
        ("bays in each city", Source("depots.xlsx", sheet="Sites")),
    ],
)
def test_search_finds_the_page_or_sheet(surface, query, source):
    assert surface.call("search", query=query, k=1).sources == (source,)


def test_a_card_tells_enough_to_write_the_query_and_is_not_the_files_own_text(surface):
    found = surface.call("search", query="table of kg for each order", file="orders_jan.csv").text

    assert "SQL table orders_jan, 200 rows" in found
    assert "kg: 12 to 400, 2 distinct" in found
    assert "depot: 2 distinct: D-9 (199), D-7 (1)" in found
    assert "Join all_orders.depot = depots.code" in found
    assert not surface.call("find", text="SQL table").sources


def test_a_table_that_is_shorter_than_its_card_is_found_by_its_rows(surface):
    (hit,) = surface.call("search", query="kg for each order", file="orders_feb.csv").data

    assert "B-1" in hit["text"]


def test_a_file_that_is_part_of_a_view_is_listed_with_its_own_table_alone(surface):
    assert [table["name"] for table in surface.call("tables", filter="orders_feb.csv").data] == ["orders_feb"]


def test_the_map_tells_enough_to_write_the_query(surface):
    query = "SELECT sum(kg) FROM all_orders JOIN depots ON depot = code WHERE city = 'Porto'"

    assert "View all_orders(order, depot=D-7|D-9, kg)" in surface.notes
    assert "depots.xlsx: (code, city, bays) 2 rows (4 before cleaning)" in surface.notes
    assert surface.call("sql", query=query).data["rows"] == [[488]]


def test_the_grid_is_kept_as_saved_beside_the_cleaned_table(surface):
    saved = surface.call("sql", query='SELECT "Depot list" FROM depots__grid')

    assert saved.data["rows"] == [[None], ["code"], ["D-7"], ["D-9"]]
    assert saved.sources == (Source("depots.xlsx", sheet="Sites"),)


def test_the_graph_ties_a_document_to_the_files_and_values_that_it_mentions(surface):
    edges = surface.call("graph", node="handbook.md", depth=2).data

    assert {"source": "handbook.md", "relation": "mentions", "target": "orders_jan.csv"} in edges
    assert {"source": "D-9", "relation": "value of", "target": "depots.code"} in edges


def test_no_phrase_is_lost_at_a_border_between_chunks(surface):
    for start in range(0, len(MINUTES) - 600, 500):
        assert surface.call("find", text=MINUTES[start : start + 600]).sources == (Source("minutes.txt"),)


def test_the_report_lists_each_file_that_gave_nothing_and_why(adaptive):
    report = read_manifest(adaptive).report

    assert [(gap.file, gap.status) for gap in report] == [("broken.pdf", "unread"), ("empty.txt", "empty")]
    assert all(gap.reason for gap in report)


def test_a_second_build_holds_the_same(workspace, adaptive, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    again = run_builder("adaptive", workspace, tmp_path / "out")

    for name in ("surface.json", "plan.json", "graph.json", "map.md"):
        assert (again / name).read_bytes() == (adaptive / name).read_bytes()
    first, second = (lancedb.connect(out).open_table("documents").to_arrow() for out in (adaptive, again))
    assert first.equals(second)


def test_adaptive_leaves_out_what_the_workspace_has_no_use_for_and_says_why(adaptive, tmp_path):
    workspace = write_files(tmp_path / "in", {"会议.txt": TEXT_FILES["会议.txt"]})

    out = run_builder("adaptive", workspace, tmp_path / "out")

    assert kinds(out) == ["documents", "notes"]
    assert plan(out)["vectors"]["build"] is False
    assert "knows English" in plan(out)["vectors"]["why"]
    assert plan(adaptive)["unions"] == {"build": True, "why": "Tables with the same columns as another: 2."}


def test_the_listing_tells_of_copies_spellings_and_a_files_own_source_column(tmp_path):
    orders = TEXT_FILES["orders_jan.csv"]
    files = {
        "orders_jan.csv": orders,
        "orders_feb.csv": TEXT_FILES["orders_feb.csv"],
        "sent/january.csv": orders,
        "votes.csv": "vote,_Source_File\nno,orders_feb.csv\nyes,a.csv\nYes,b.csv\nno,c.csv\n",
    }
    out = run_builder("adaptive", write_files(tmp_path / "in", files), tmp_path / "out", embedder="none")

    (sql,) = (artifact for artifact in read_manifest(out).artifacts if artifact.kind == "sql")
    described = {table.name: table.description for table in sql.tables}
    assert described["all_orders"] == "Unites 2 tables. Leaves out january (a copy of a table in it)."
    assert described["january"] == "Is a copy of orders_jan."
    assert "'yes'/'Yes'" in described["votes"]
    assert 'is named "source_file" here' in described["votes"]
    with open_surface(out) as surface:
        for table in ("votes", "votes__grid"):
            result = surface.call("sql", query=f"SELECT source_file FROM {table}")
            assert result.sources == (Source("votes.csv"),)


def test_a_workspace_of_unreadable_files_still_builds(tmp_path):
    workspace = write_files(tmp_path / "in", {"broken.xlsx": "\0\1"})

    out = run_builder("adaptive", workspace, tmp_path / "out")

    assert kinds(out) == ["notes"]
    assert [gap.file for gap in read_manifest(out).report] == ["broken.xlsx"]


def test_nothing_is_united_joined_or_linked_across_source_workspaces(tmp_path):
    files = {
        "t1/orders.csv": TEXT_FILES["orders_jan.csv"],
        "t2/orders.csv": TEXT_FILES["orders_jan.csv"],
        "t2/note.md": "See orders.csv.",
    }
    workspace = write_files(tmp_path / "in", files)

    out = run_builder("adaptive", workspace, tmp_path / "out", folders=("t1", "t2"), embedder="none")

    with duckdb.connect(out / "tables.duckdb", read_only=True) as database:
        assert database.sql("FROM duckdb_views() WHERE NOT internal").fetchall() == []
    edges = json.loads((out / "graph.json").read_text())["edges"]
    assert [edge["target"] for edge in edges if edge["relation"] == "mentions"] == ["t2/orders.csv"]
    assert not [edge for edge in edges if edge["relation"].startswith("joins")]
    assert "note.md" not in (out / "t1" / "map.md").read_text()
    assert "orders.csv: orders_2(" in (out / "t2" / "map.md").read_text()
