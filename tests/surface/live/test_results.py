import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsb.protocol.tools import Source
from wsb.surface.engines.exports import RawNames
from wsb.surface.live.mistakes import mistakes_in
from wsb.surface.live.results import MAX_CHARS, read_reply

RAW = {"a.pdf", "data/b.xlsx"}


def read_result(given):
    return read_reply(given, RawNames(RAW)).result


def reply(texts, sources):
    return {
        "content": [{"type": "text", "text": t} for t in texts],
        "structuredContent": {"sources": sources},
    }


def test_sources_keep_their_order_and_only_raw_files_count():
    sources = [
        {"file": "/workspace/data/b.xlsx", "sheet": "Q1"},
        {"file": "c"},
        {"file": "a.pdf", "page": "3"},
    ]

    result = read_result(reply(["one", "two", "three"], sources))

    assert result.sources == (Source("data/b.xlsx", None, "Q1"), Source("a.pdf", 3))
    assert [hit["text"] for hit in result.data] == ["one", "three"]
    assert result.text.splitlines()[1:] == ["one", "two", "three", "[from data/b.xlsx, a.pdf]"]


def test_a_hit_that_is_cut_off_is_no_source():
    result = read_result(reply(["x" * MAX_CHARS, "late"], [{"file": "a.pdf"}, {"file": "data/b.xlsx"}]))

    assert result.sources == (Source("a.pdf"),)
    assert "late" not in result.text and "cut" in result.text and len(result.text) < MAX_CHARS + 200


def test_data_holds_no_text_that_the_worker_is_not_shown():
    result = read_result(reply(["short"], [{"file": "a.pdf", "text": "a free page"}]))

    assert [hit["text"] for hit in result.data] == ["short"]


@pytest.mark.parametrize("structured", [{"text": "half \ud800"}, {"rows": ["half \ud800"]}])
def test_structured_content_alone_is_shown(structured):
    assert b"half ?" in read_result({"structuredContent": structured}).text.encode()


HIT = {"text": "one", "file": "a.pdf", "page": 3}


@pytest.mark.parametrize(
    "given",
    [
        {"structuredContent": {"result": [HIT]}},
        {
            "structuredContent": {
                "hits": [{"text": "one", "metadata": {"source": "/x/a.pdf", "page_label": 3}}]
            }
        },
        {"content": [{"type": "text", "text": json.dumps(HIT)}]},
        {"content": [{"type": "text", "text": json.dumps({"text": "one", "sources": [HIT]})}]},
    ],
)
def test_hits_are_read_however_a_server_sends_them(given):
    result = read_result(given)

    assert (result.sources, result.data[0]["text"]) == ((Source("a.pdf", 3),), "one")
    assert "a.pdf" in result.text and "{" not in result.text


def test_of_hits_that_start_alike_only_those_that_are_shown_count():
    hits = [{"text": "x" * (MAX_CHARS // 2), "file": "a.pdf", "page": page} for page in (1, 2, 3)]

    assert [each.page for each in read_result({"structuredContent": {"hits": hits}}).sources] == [1, 2]


@pytest.mark.parametrize(
    ("given", "topics"),
    [
        (reply(["one"], [HIT]), []),
        (reply(["No match."], []), []),
        (reply(["word " * 20], []), ["uncited"]),
        (reply(["one"], [{"file": "/home/a.pdf"}]), ["unknown"]),
        (reply(["word " * MAX_CHARS], [{"file": "a.pdf"}]), ["cut"]),
        ({"isError": True}, ["error"]),
    ],
)
def test_what_would_silently_cost_the_score_is_named(given, topics):
    assert [topic for topic, _ in mistakes_in("search", read_reply(given, RawNames(RAW)))] == topics


KEYS = st.sampled_from(
    ["content", "structuredContent", "sources", "text", "hits", "file", "page", "metadata"]
)
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["a.pdf", "²", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(KEYS, VALUES))
def test_any_json_gives_a_result(anything):
    assert {source.file for source in read_result(anything).sources} <= RAW
