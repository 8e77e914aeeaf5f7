"""Search with vectors from the gateway's embedding model."""

from contextlib import contextmanager

import pytest

from tests.support.artifacts import declare, files_of, write_lance
from tests.support.scripted import Raw, ScriptedServer, fault
from wsb.protocol.errors import TransportError
from wsb.surface.discovery import find_artifacts
from wsb.surface.meter import metering
from wsb.surface.query_vectors import GatewayEmbedder
from wsb.surface.surface import open_found, open_surface

MODEL = "embed-small"


class Embeddings(ScriptedServer):
    """Gives every query a vector that points to the passage about the crane."""

    refuses_dimensions = False
    failure = None

    def respond(self, request):
        self.requests.append(request)
        if self.failure or (self.refuses_dimensions and "dimensions" in request.body):
            return self.failure or fault(400, "dimensions is not supported")
        vector = [0.0, 1.0, 0.0, 0.0][: request.body.get("dimensions")]
        return Raw({"data": [{"embedding": vector}], "usage": {"prompt_tokens": 7}})


@pytest.fixture
def server():
    with Embeddings() as started:
        yield started


def write_table(out, width=4, place=lambda file: {"file": file}):
    passages = {"a.md": ("Bolts are cheap.", [1.0, 0, 0, 0]), "b.md": ("The crane is blue.", [0, 1.0, 0, 0])}
    rows = [
        {"text": text, "vector": vector[:width], **place(file)} for file, (text, vector) in passages.items()
    ]
    write_lance(out, rows)
    declare(out, {"path": "passages.lance", "embedder": MODEL})


@contextmanager
def served(out, server):
    entries = find_artifacts(out, (), MODEL.__eq__).entries
    with open_found(out, entries, None, (), "allow", {MODEL: GatewayEmbedder(MODEL, server.chat)}) as surface:
        yield surface


@pytest.mark.parametrize(
    ("width", "refuses", "dimensions_sent"), [(4, False, None), (2, False, 2), (2, True, None)]
)
def test_a_query_is_embedded_as_wide_as_the_table_and_charged_once(
    out, server, width, refuses, dimensions_sent
):
    server.refuses_dimensions = refuses
    write_table(out, width)

    with served(out, server) as surface:
        for query in ("hoist", "起重机"):
            with metering(query) as meter:
                assert files_of(surface.call("search", query=query, k=1)) == ["b.md"]
            assert (meter.usage.tokens, meter.usage.calls) == (7, 1)

    last = server.requests[-1].body
    assert (last["model"], last.get("dimensions")) == (MODEL, dimensions_sent)


def test_a_replayed_embedding_is_counted_as_one(server, tmp_path):
    embedder = GatewayEmbedder(MODEL, lambda: server.chat(replies=tmp_path))

    for replayed in (0, 1):
        with metering("question") as meter:
            embedder.embed("hoist", 4)
        assert (meter.usage.calls, meter.replayed) == (1, replayed)


def test_a_table_with_no_file_column_keeps_its_vectors(out, server):
    write_table(out, place=lambda file: {"metadata": {"source": file}})

    with served(out, server) as surface:
        assert files_of(surface.call("search", query="hoist", k=1)) == ["b.md"]


def test_an_outage_escapes_the_call_but_a_query_that_is_too_long_goes_by_its_words(out, server):
    write_table(out)

    with served(out, server) as surface:
        server.failure = fault(400, "the input is too long")
        assert files_of(surface.call("search", query="bolts")) == ["a.md"]
        server.failure = fault(401)
        with pytest.raises(TransportError):
            surface.first_look("Which hoist?")


def test_with_no_endpoint_the_table_is_searched_by_its_words(out):
    write_table(out)

    with open_surface(out) as surface:
        assert files_of(surface.call("search", query="crane")) == ["b.md"]
