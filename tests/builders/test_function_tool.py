"""Ordinary callables, and what they ordinarily return, work as tools."""

import functools
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from wsb.builders.function_tool import FunctionTool, result_of
from wsb.builders.tool_server import ToolServer
from wsb.protocol.tools import Source
from wsb.surface.engines.exports import RawNames
from wsb.surface.live.listing import own_tools
from wsb.surface.live.results import read_reply
from wsb.surface.live.toolbox import own_arguments


class Index:
    def __call__(self, query: "str", k: "int" = 5) -> "Undefined":  # noqa: F821
        return f"{query} {k}"


def search(query, k=5, index: Index | None = None, **more):
    return f"{query} {k}"


def search_in(index, query: str, k: int = 5, mode: str = "exact"):
    return f"{query} {k}"


async def search_by_parts(question: str, similarity_top_k: int = 2):
    yield f"{question} {similarity_top_k}"


@pytest.mark.parametrize(
    "function",
    [search, functools.lru_cache(search), functools.partial(search_in, 0, mode=""), Index(), search_by_parts],
)
def test_any_callable_takes_a_query_and_k(function):
    server = ToolServer(lambda out: {"search": function}, Path())

    spec = own_tools(server.reply_to("tools/list", {})["result"]["tools"])["search"].spec
    arguments = own_arguments(spec, {"query": "crate", "k": "7", "file": "a.md"})
    reply = server.reply_to("tools/call", {"name": "search", "arguments": arguments})["result"]

    assert [each["type"] for each in spec.parameters["properties"].values()] == ["string", "integer"]
    assert reply["content"][0]["text"] == "crate 7"


def test_a_wrong_argument_is_named():
    with pytest.raises(ValueError, match="k: Input should be a valid integer"):
        FunctionTool(search).checked({"query": "crate", "k": "many"})


@dataclass
class Document:
    page_content: str
    metadata: dict


HIT = {"text": "one", "file": Path("/workspace/sub/a.pdf"), "page": np.int64(3), "vector": np.ones(3)}
DOCUMENT = Document("one", {"source": "a.pdf", "page": 2, "total_pages": 9})
NODE = SimpleNamespace(text="one", metadata={"file_path": "/workspace/sub/a.pdf", "page_label": "3"})


@pytest.mark.parametrize(
    "returned",
    [HIT, [HIT], iter([HIT]), np.array([HIT]), {"results": [HIT]}, [DOCUMENT], [(DOCUMENT, 0.5)], [NODE]],
)
def test_a_hit_is_read_in_each_usual_shape(returned):
    result = read_reply(result_of(returned), RawNames({"sub/a.pdf"})).result

    assert result.sources == (Source("sub/a.pdf", 3),)
    assert result.text.splitlines()[1:] == ["[sub/a.pdf, page 3] one"]


@pytest.mark.parametrize(
    ("returned", "text"),
    [([], "No match."), ({"kg": 412}, '{"kg": 412}'), (0, "0"), ({"text": "a", "by": "b"}, '"by": "b"')],
)
def test_anything_else_is_shown_as_text(returned, text):
    assert text in read_reply(result_of(returned), RawNames(())).result.text


def test_a_forgotten_return_is_an_error():
    with pytest.raises(ValueError, match="returned nothing"):
        result_of(None)
