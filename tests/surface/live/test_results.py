import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsb.protocol.tools import Source
from wsb.surface.live.results import MAX_CHARS, read_result

RAW = {"a.pdf", "data/b.xlsx"}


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

    result = read_result(reply(["one", "two", "three"], sources), RAW, ())

    assert result.sources == (Source("data/b.xlsx", None, "Q1"), Source("a.pdf", 3))
    assert [hit["text"] for hit in result.data] == ["one", "three"]
    assert result.text.splitlines()[1:] == ["one", "two", "three", "[from data/b.xlsx, a.pdf]"]


def test_a_hit_that_is_cut_off_is_no_source():
    result = read_result(
        reply(["x" * MAX_CHARS, "late"], [{"file": "a.pdf"}, {"file": "data/b.xlsx"}]), RAW, ()
    )

    assert result.sources == (Source("a.pdf"),)
    assert "late" not in result.text and "cut" in result.text and len(result.text) < MAX_CHARS + 200


def test_data_holds_no_text_that_the_worker_is_not_shown():
    result = read_result(reply(["short"], [{"file": "a.pdf", "text": "a free page"}]), RAW, ())

    assert [hit["text"] for hit in result.data] == ["short"]


@pytest.mark.parametrize("structured", [{"text": "half \ud800"}, {"rows": ["half \ud800"]}])
def test_structured_content_alone_is_shown(structured):
    assert b"half ?" in read_result({"structuredContent": structured}, RAW, ()).text.encode()


KEYS = st.sampled_from(["content", "structuredContent", "sources", "text", "file", "page", "sheet"])
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["a.pdf", "²", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(KEYS, VALUES))
def test_any_json_gives_a_result(anything):
    assert {source.file for source in read_result(anything, RAW, ()).sources} <= RAW
