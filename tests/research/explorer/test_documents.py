import pytest

from tests.support.builders import run_builder
from tests.support.research import researcher, role_of
from tests.support.scripted import ScriptedServer, call
from wsb.research.explorer.descriptions import MAX_CHARS
from wsb.research.explorer.explore import Topic, explore
from wsb.research.explorer.schema import Schema
from wsb.research.explorer.tools import ExplorerTools
from wsb.research.records import Explorer
from wsb.sandbox.process import ProcessSandbox
from wsb.surface.surface import open_surface

FILLER = "".join(f"Clause {number} of the licence says little of use.\n\n" for number in range(400))
FILES = {
    "sales.csv": "yr,rev,hc\n2020,1204,31\n2021,1377,35\n",
    "stock.csv": "sku,qoh\nA,4\nB,9\n",
    "product_descriptions.csv": "sku,words\nA,A sturdy kettle\nB,A lamp\n",
    "README.md": f"# Our data\n\n{FILLER}In sales, rev is in millions of euros.\n",
    "data_dictionary.csv": "column,meaning\nyr,fiscal year\nhc,headcount\n",
    "stock.txt": "Counted each Friday.",
    "handover.md": "The table sales has yr, rev and hc, and is final.",
    "memos/strike.md": "A strike closed the harbour for 19 days, which hurt sales.",
}


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    folder = tmp_path_factory.mktemp("described")
    (folder / "raw" / "memos").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / "raw" / name).write_text(text)
    with open_surface(run_builder("adaptive", folder / "raw", folder / "out", embedder="none")) as surface:
        yield surface


def run(surface, script):
    topic = Topic("", "Analyze it.", Schema.of(surface, FILES))
    with ScriptedServer(script) as server:
        tools = ExplorerTools(surface, ProcessSandbox, "scope")
        return explore(server.chat(), Explorer(model="m"), topic, tools, "scope")[0], server.requests


def test_what_describes_a_table_is_found_by_its_name_or_its_words(surface):
    schema = Schema.of(surface, FILES)

    assert set(schema.descriptions) == {"README.md", "data_dictionary.csv", "stock.txt", "handover.md"}
    assert sum(map(len, schema.descriptions.values())) <= MAX_CHARS
    assert set(schema.documents) == {"README.md", "stock.txt", "handover.md", "memos/strike.md"}


def test_the_explorer_the_writer_and_the_check_all_know_the_description(surface):
    query = call("sql", query="SELECT rev FROM sales")
    findings, requests = run(surface, researcher(query, "FINISH: Done.", insight="€1.2 billion, not 1,204k."))

    assert [role_of(each) for each in requests if "in millions of euros" in each.last] == ["round", "insight"]
    assert "headcount" in requests[0].last
    assert findings.insights[0].unsupported == ("1,204k",)


def test_a_look_at_a_document_is_evidence_like_a_query(surface):
    turns = [
        call("read"),
        call("find", text="zeppelin"),
        call("search", query="harbour strike", k=1),
        call("read", file="strike.md"),
    ]
    script = researcher(*turns, "FINISH: A strike lasted 19 days.", insight="The strike took 19 days.")
    findings, requests = run(surface, script)

    assert {"search", "find", "read", "sql"} <= set(requests[0].tools)
    assert "memos/strike.md" in requests[0].last
    assert [
        (each.round, each.tool, each.query, each.files, each.unsupported) for each in findings.insights
    ] == [
        (3, "search", "query: harbour strike\nk: 1", ("memos/strike.md",), ()),
        (4, "read", "file: strike.md", ("memos/strike.md",), ()),
    ]
    assert "closed the harbour" in findings.insights[0].result
    assert len(findings.claims[0].insights) == 1
