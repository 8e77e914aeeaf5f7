import json

import pytest

from tests.support.artifacts import declare, files_of, write, write_graph, write_passages
from tests.support.scripted import ScriptedServer, answer, call
from wsb.protocol.questions import Question
from wsb.protocol.tools import Source
from wsb.surface.surface import open_surface
from wsb.worker.model import ModelWorker

RELEASED_CALLS = {
    "search": {"query": "roof", "k": 1},
    "find": {"text": "roof", "k": 1},
    "read": {"file": "policy.pdf", "page": 2, "part": 1},
    "tables": {"filter": "loads"},
    "graph": {"node": "claims.md"},
    "raw_list": {},
    "raw_read": {"file": "claims.md"},
    "raw_find": {"text": "roof"},
}


def converse(surface, *turns):
    with ScriptedServer([*turns, answer("x")]) as server:
        question = Question(id="q", text="Anything?", workspace="depot")
        return ModelWorker(server.chat()).answer(question, surface, "scope"), server.requests


@pytest.mark.parametrize(
    ("builder", "tools"), [("raw", "search read answer"), ("adaptive", "search read sql answer")]
)
def test_instructions_and_tools_take_at_most_320_tokens_a_turn(request, builder, tools):
    _, (sent,) = converse(request.getfixturevalue(builder))

    assert sent.tools == tools.split()
    assert len(json.dumps(sent.body["tools"]) + sent.messages[0]["content"]) <= 320 * 4


def test_the_worker_may_still_make_every_call_that_it_was_once_offered(adaptive):
    first, *others = (call(tool, **arguments) for tool, arguments in RELEASED_CALLS.items())

    prediction, _ = converse(adaptive, sum(others, first))

    assert [(step.tool, step.error) for step in prediction.trace[:-1]] == [(t, False) for t in RELEASED_CALLS]


def test_a_hit_in_a_table_comes_with_what_a_query_needs(fixed):
    assert "SQL: loads 200 rows" in fixed.lean().call("search", query="kg of each load at Porto").text


@pytest.mark.parametrize(("builder", "query"), [("raw", "roof|leave"), ("adaptive", '"roof" "leave"')])
def test_exact_text_is_counted_and_only_raw_files_are_a_fallback(request, builder, query):
    result = request.getfixturevalue(builder).lean().call("search", query=query)

    assert "roof: 1 match in 1 file" in result.text
    assert (files_of(result), result.fallback) == (["claims.md", "policy.pdf"], builder == "raw")


def test_alternatives_that_meet_in_one_line_show_it_once(raw):
    assert raw.lean().call("search", query="roof|insurer").text.count("leaked") == 1


def test_a_quotation_that_is_not_there_is_searched_for_by_its_words(adaptive):
    result = adaptive.lean().call("search", query='"leaked roof"')

    assert result.text.startswith("No exact match.")
    assert files_of(result)[0] == "claims.md"


@pytest.mark.parametrize(
    ("page", "place"), [("2031", "sites.xlsx 2031"), ("old", "sites.xlsx Old"), (2, "sites.xlsx Old")]
)
def test_a_page_may_be_a_sheets_name(adaptive, page, place):
    (source,) = adaptive.lean().call("read", file="sites.xlsx", page=page).sources

    assert f"{source.file} {source.sheet}" == place


def test_the_second_part_of_a_page_is_read_as_its_hint_says(out):
    write_passages(out / "p.jsonl", {"file": "a.pdf", "page": 3, "text": "word " * 1500 + "ending"})

    with open_surface(out) as surface:
        assert surface.lean().call("read", file="a.pdf").text.endswith("more: page=3.2")
        assert surface.lean().call("read", file="a.pdf", page="3.2").text.endswith("ending")


def test_a_hit_gives_the_part_of_its_page_and_a_path_without_the_folder_that_all_share(out):
    text = "Other words. " * 600 + "The crane broke."
    write_passages(
        out / "p.jsonl", *({"file": f"drive/{name}.pdf", "page": 3, "text": text} for name in "ab")
    )

    with open_surface(out) as surface:
        result = surface.lean().call("search", query="crane", file="a.pdf")

    assert result.text.startswith("[a.pdf, page 3.2] …")
    assert result.sources == (Source("drive/a.pdf", 3),)


def test_a_range_of_pages_is_read_in_one_call(out):
    write_passages(out / "p.jsonl", *({"file": "a.pdf", "page": n, "text": f"p{n}"} for n in range(1, 20)))

    with open_surface(out) as surface:
        few, many = (surface.lean().call("read", file="a.pdf", page=pages) for pages in ("2-3", "2-19"))

    assert few.text == "[a.pdf, page 2/19]\np2\n[a.pdf, page 3/19]\np3\nmore: page=4"
    assert many.text.endswith("p7\nmore: page=8")


def test_raw_files_are_reached_when_asked_for_or_when_nothing_was_built_of_them(out, depot):
    declare(out, {"path": write(out / "gist.txt", "A leak.").name, "sources": "claims.md"})

    with open_surface(out, workspace=depot) as surface:
        call_tool = surface.lean().call
        built, asked = (call_tool("read", file="claims.md", raw=raw) for raw in (False, True))
        unbuilt, unasked = call_tool("read", file="policy.pdf"), call_tool("search", query="insurer")

    assert ("A leak." in built.text, "insurer" in asked.text, "Welcome" in unbuilt.text) == (True,) * 3
    assert [each.fallback for each in (built, asked, unbuilt, unasked)] == [False, True, True, False]


def test_every_page_of_a_raw_listing_is_a_fallback(adaptive):
    assert all(adaptive.lean().call("read", raw=True, page=page).fallback for page in ("", "1"))


def test_a_plain_file_beside_an_index_is_searched_exactly(out):
    write_passages(out / "p.jsonl", {"file": "a.md", "text": "crane"})
    declare(out, {"path": "p.jsonl"}, {"path": write(out / "b.txt", "a crane").name, "sources": "b.md"})

    with open_surface(out) as surface:
        assert files_of(surface.lean().call("search", query="crane", file="b.md")) == ["b.md"]


def test_nothing_raw_is_reached_when_fallback_is_denied(out, depot):
    declare(out, {"path": write(out / "gist.txt", "A leak.").name, "sources": "claims.md"})

    with open_surface(out, workspace=depot, fallback="deny") as surface:
        assert "raw" not in surface.lean().tools[0].parameters["properties"]
        assert "insurer" not in surface.lean().call("read", file="claims.md", raw=True).text
        assert surface.lean().call("read", file="policy.pdf").error


def test_tables_alone_and_a_graph_alone_can_be_searched_and_read(out):
    write(out / "loads.csv", "depot,kg,_source_file\nFaro,4,a.xlsx\n")
    nodes = [{"id": "Ines", "file": "staff.md"}, {"id": "Faro"}]
    write_graph(out / "graph.json", nodes, [("Ines", "runs", "Faro")])

    with open_surface(out) as surface:
        call_tool = surface.lean().call
        assert "kg BIGINT" in call_tool("search", query="kg by depot").text
        assert "kg BIGINT" in call_tool("read", file="a.xlsx").text
        for result in (call_tool("search", query="Who runs Faro?"), call_tool("read", file="Faro")):
            assert "Ines -runs-> Faro" in result.text
            assert result.sources == (Source("staff.md"),)
