"""What `check` and serving make of artifacts that cannot be used, or that need the gateway."""

import pytest

from tests.support.scripted import ScriptedServer
from wsb.protocol.freeze import freeze

STORES = """
    (out / "index.faiss").write_bytes(b"IxF2" + bytes(40))
    (out / "docstore.json").write_text('{"docstore/data": {}}')
    (out / "config.json").write_text('{"dimensions": 384}')
    (out / "weights").write_bytes(bytes(40))
"""
TABLE = """
    import lancedb
    lancedb.connect(out).create_table("p", [{"text": "412 t", "file": "q3.md", "vector": [1.0, 0, 0, 0]}])
"""


@pytest.fixture
def builder(wsb):
    """Import a unit of one file, and give the flags for a Builder with this body."""
    (wsb.folder / "drive").mkdir()
    (wsb.folder / "drive/q3.md").write_text("Freight rose to 412 tonnes.")
    (wsb.folder / "quiz.csv").write_text("question,answer,sources\nHow much freight?,412,q3.md\n")
    wsb("import", "folder", "drive", "--name", "drive", "--questions", "quiz.csv")

    def flags(body):
        (wsb.folder / "mine.py").write_text(f"def build(workspace, out, unit):{body}")
        return "--builder", "mine.py:build", "--sandbox", "process"

    return flags


def manifest(*artifacts):
    return f"    import json; (out / 'surface.json').write_text(json.dumps({list(artifacts)}))\n"


def test_check_names_all_that_goes_unused_in_a_unit_of_ones_own_and_changes_nothing(wsb, builder):
    long_text = "    (out / 'all.md').write_text('word ' * 2000); (out / 'forgotten.csv').write_text('a')\n"
    listed = manifest(*({"path": path} for path in ("index.faiss", "docstore.json", "p.lance", "all.md")))
    before = freeze(wsb.home).digest

    (check,) = wsb("check", "drive", *builder(STORES + TABLE + long_text + listed), "--json").json["checks"]

    unreadable, left_out, vectors, untraced = check["advice"]
    assert "index.faiss (a FAISS index), docstore.json (LlamaIndex's store)" in unreadable
    assert "wsb.add_tools" in unreadable
    assert left_out.endswith("forgotten.csv, weights")
    assert "p.lance go unused, as no `embedder` is named" in vectors
    assert "raw file is unknown: all.md" in untraced
    assert (check["unit"], freeze(wsb.home).digest) == ("drive", before)


def test_check_knows_no_other_units(wsb, builder):
    assert "Did you mean drive?" in wsb("check", "drvie", *builder(" pass"), code=2).stderr


@pytest.mark.parametrize(
    ("body", "reason"), [(STORES, "weights (binary data)"), (STORES + manifest(), "leaves out all")]
)
def test_a_build_of_which_nothing_can_be_used_is_a_failure(wsb, builder, body, reason):
    checked = wsb("check", "drive", *builder(body), code=1)
    served = wsb("run", "drive", *builder(body), code=None)

    assert reason in checked.stdout
    assert reason in served.stderr
    assert '"no_surface"' in next(wsb.home.rglob("predictions.jsonl")).read_text()


def test_check_starts_a_server_and_lets_it_use_any_file(wsb, builder):
    own = "    import wsb; wsb.add_tools(out, tools)\n\ndef tools(out):\n"
    own += "    def search(query, k):\n        return [{'text': '412', 'file': 'q3.md'}]\n"
    own += "    return [search]\n"

    (check,) = wsb("check", "drive", *builder(STORES + own), "--json").json["checks"]

    assert "search" in check["tools"]
    assert check["advice"] == []


def test_queries_are_embedded_at_the_builders_endpoint_and_an_outage_scores_nothing(wsb, builder):
    flags = builder(TABLE + manifest({"path": "p.lance", "embedder": "maker/small"}))
    model = ("--builder-model", "chat", "--builder-option", "embedding_model=maker/small")
    with ScriptedServer() as server:
        wsb("build", "drive", *flags, *model, env=server.environment)
        unreachable = wsb("serve", "--frozen", "--worker", "retrieval", code=1)
        assert not list(wsb.home.rglob("predictions.jsonl"))
        wsb("serve", "--frozen", "--worker", "retrieval", env=server.environment)

    assert "needs the model maker/small" in unreachable.stdout + unreachable.stderr
    assert [each.body for each in server.requests] == [
        {"model": "maker/small", "input": ["How much freight?"]}
    ]
    assert "own model calls" in next(wsb.home.rglob("traces.jsonl")).read_text()
