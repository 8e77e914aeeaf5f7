import pytest

from tests.support.artifacts import declare, files_of, write, write_lance, write_passages
from wsb.protocol.freeze import freeze
from wsb.protocol.tools import Source
from wsb.surface.surface import open_surface


def passage(file, text, page=None, sheet=None):
    return {"file": file, "text": text, "page": page, "sheet": sheet}


PASSAGES = [
    passage("north/report.pdf", "The harbour crane was repaired in March. Freight rose to ", 1),
    passage("north/report.pdf", "412 tonnes in\nthe third   quarter.", 1),
    passage("north/report.pdf", "Ticket 7412 is about the crane. " + "filler words " * 500 + "The end.", 3),
    passage("south/report.pdf", "A crane stood idle.", 1),
    passage("stock.xlsx", "bolts | 412", sheet="Parts"),
    passage("通知.docx", "明天上午仓库将进行\n年度盘点。"),
]


@pytest.fixture(scope="module", params=["lance", "jsonl"])
def library(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("library")
    if request.param == "lance":
        write_lance(out / "index", PASSAGES)
    else:
        write_passages(out / "passages.jsonl", *PASSAGES)
    before = freeze(out)
    with open_surface(out) as surface:
        yield surface
    assert freeze(out) == before


def test_documents_light_up_three_tools(library):
    assert [tool.name for tool in library.tools] == ["search", "find", "read"]


def test_search_gives_one_source_for_each_hit_in_rank_order(library):
    result = library.call("search", query="harbour crane repaired", k="2")

    assert result.sources[0] == Source("north/report.pdf", page=1)
    assert [(hit["file"], hit["page"]) for hit in result.data] == [(s.file, s.page) for s in result.sources]
    assert len(result.data) == 2
    assert all(hit["text"] in result.text for hit in result.data)


def test_a_passage_longer_than_a_page_is_cut_to_the_part_that_matches(library):
    text = library.call("search", query="end filler", k=1).data[0]["text"]

    assert text.startswith("…") and text.endswith("The end.")
    assert len(text) <= 6001


@pytest.mark.parametrize("query", ['{"crane": [', "text:crane AND (", "\"crane' OR 1=1 --", "crane\ud800\0"])
def test_a_query_is_plain_text(library, query):
    assert "south/report.pdf" in files_of(library.call("search", query=query))


def test_a_chinese_word_of_two_characters_finds_its_sentence(library):
    assert files_of(library.call("search", query="盘点")) == ["通知.docx"]
    assert files_of(library.call("find", text="进行年度")) == ["通知.docx"]


@pytest.mark.parametrize("tool, argument", [("search", "query"), ("find", "text")])
@pytest.mark.parametrize("name", ["south", "south/", "SOUTH/Report.pdf", "/workspace/south/report.pdf"])
def test_file_may_be_a_path_or_a_folder(library, tool, argument, name):
    assert files_of(library.call(tool, **{argument: "crane"}, file=name)) == ["south/report.pdf"]


def test_find_ignores_case_white_space_and_the_borders_of_passages(library):
    result = library.call("find", text="ROSE TO 412 tonnes in the third quarter")

    assert result.sources == (Source("north/report.pdf", page=1),)
    assert "rose to 412 tonnes" in result.data[0]["text"]


def test_find_gives_every_file_a_hit_before_any_gets_two_and_prefers_whole_words(library):
    result = library.call("find", text="412")

    assert result.sources == (
        Source("north/report.pdf", page=1),
        Source("stock.xlsx", sheet="Parts"),
        Source("north/report.pdf", page=3),
    )
    assert library.call("find", text="412", k=1).text.startswith("3 matches in 2 files; raise k")
    assert library.call("find", text="41 2").data == []


def test_following_next_reads_a_whole_file(library):
    arguments, shown = {"file": "north/report.pdf"}, []
    while arguments:
        result = library.call("read", **arguments)
        shown.append((result.sources[0].page, result.data["text"]))
        arguments = result.data["next"]

    assert [page for page, _ in shown] == [1, 3, 3]
    assert "".join(text for _, text in shown) == "".join(p["text"] for p in PASSAGES[:3])


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"file": "report.pdf"}, "north/report.pdf, south/report.pdf"),
        ({"file": "stok.xlsx"}, "Closest: stock.xlsx"),
        ({"file": "north/report.pdf", "page": 2}, "next with text is 3"),
        ({"file": "north/report.pdf", "page": 9}, "last is 3"),
        ({"file": "north/report.pdf", "part": 9}, "1 part"),
    ],
)
def test_a_failed_read_says_what_would_work(library, arguments, hint):
    result = library.call("read", **arguments)

    assert result.error
    assert hint in result.text


def test_within_a_folder_tools_look_elsewhere_only_if_it_has_nothing(library):
    south = library.within("south")

    assert south.resolve("t12__report.md") == "south/report.pdf"
    assert library.resolve("t12__report.md") is None
    assert files_of(south.call("read", file="t12__report.md")) == ["south/report.pdf"]
    assert files_of(south.call("search", query="harbour crane")) == ["south/report.pdf"]
    assert files_of(south.call("find", text="crane")) == files_of(south.call("read")) == ["south/report.pdf"]
    assert files_of(south.call("find", text="harbour")) == ["north/report.pdf"]
    assert len(south.call("read", file="/").data) == 4


def test_overlapping_chunks_are_read_once(out):
    text = "Pallets leave the depot at dawn and reach the coast by noon on every working day."
    write_passages(out / "p.jsonl", passage("a.md", text[:53]), passage("a.md", text[25:]))

    with open_surface(out) as surface:
        assert surface.call("read", file="a.md").data["text"] == text


def test_cards_are_searched_but_are_not_the_text_of_a_file(out):
    rows = [
        passage("a.csv", "bolts | 4") | {"card": False},
        passage("a.csv", "Table of parts") | {"card": True},
    ]
    write_lance(out, rows)

    with open_surface(out) as surface:
        assert files_of(surface.call("search", query="parts")) == ["a.csv"]
        assert surface.call("read", file="a.csv").data["text"] == "bolts | 4"


@pytest.mark.parametrize("others", ["b.csv", [7], [{"file": "b.csv"}], ["", None]])
def test_a_cards_other_files_are_ignored_unless_they_are_a_list_of_names(out, others):
    write_lance(out, [passage("a.csv", "Table of parts") | {"card": True, "other_files": others}])

    with open_surface(out) as surface:
        assert surface.call("search", query="parts", file="a.csv").text == "[a.csv] Table of parts"


def test_passages_that_name_no_file_take_the_declared_sources(out):
    write_lance(out, [{"text": "apples"}])
    write_passages(out / "more.txt", {"text": "pears"})
    declare(
        out,
        {"kind": "documents", "path": "passages.lance", "sources": "a.md"},
        {"kind": "documents", "path": "/out/more.txt", "sources": ["b.md", "c.md"]},
    )

    with open_surface(out) as surface:
        assert files_of(surface.call("search", query="apples")) == ["a.md"]
        assert files_of(surface.call("search", query="pears")) == ["b.md", "c.md"]


def test_other_files_can_be_found_and_read_with_their_declared_sources(out):
    write(out / "summary.txt", "Freight: 412 t")
    write(out / "scratch.txt", "Freight: unsure")
    write(out / "undeclared.txt", "Freight: hidden")
    declare(out, {"kind": "files", "path": "summary.txt", "provenance": ["q3.pdf"]}, {"path": "scratch.txt"})

    with open_surface(out) as surface:
        found = surface.call("find", text="freight")
        assert surface.call("read", file="q3.pdf").data["text"] == "Freight: 412 t"
        assert surface.call("read", file="summary.txt").data["text"] == "Freight: 412 t"
        assert surface.call("read", file="scratch.txt").data["text"] == "Freight: unsure"

    assert files_of(found) == ["q3.pdf"]
    assert [hit["file"] for hit in found.data] == ["q3.pdf", "/out/scratch.txt"]


def test_a_very_common_string_stops_the_count_but_hides_no_file(out):
    write_passages(out / "p.jsonl", passage("a.md", "la " * 50_000), passage("b.md", "la"))

    with open_surface(out) as surface:
        result = surface.call("find", text="la", k=2)

    assert result.text.startswith("At least 10001 matches in 2 files")
    assert files_of(result) == ["a.md", "b.md"]
