"""Each hostile artifact aims at a secret file that the test itself has put beside the artifacts."""

import json
import os
import shutil
import struct

import duckdb
import lancedb
import psutil
import pyarrow as pa
import pytest

from tests.support.artifacts import declare, write, write_duckdb, write_lance, write_sqlite
from wsb.protocol.errors import ArtifactError
from wsb.surface.engines import pool
from wsb.surface.engines.attach import connect
from wsb.surface.surface import check_artifacts, open_surface

SECRET = "tangerine-7731"
ROWS = [{"file": "a.md", "text": "an honest crane"}]
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT max(n) AS n FROM r"
DEEP = "[" * 100_000 + "]" * 100_000


@pytest.fixture
def secret(tmp_path):
    return write(tmp_path / "secret.csv", f"word\n{SECRET}\n")


def rewrite_manifests(table, change):
    for path in (table / "_versions").glob("*.manifest"):
        data = path.read_bytes()
        (position,) = struct.unpack("<Q", data[-16:-8])
        message = change(data[position + 4 : -16])
        path.write_bytes(data[:position] + struct.pack("<I", len(message)) + message + data[-16:])


def lance_data_file_outside(out, secret):
    write_lance(out, [{"file": "a.md", "text": SECRET}])
    (data_file,) = (out / "passages.lance/data").iterdir()
    escape = "../../../" + data_file.name[9:]
    data_file.rename(data_file.parent / escape)
    rewrite_manifests(
        out / "passages.lance", lambda old: old.replace(data_file.name.encode(), escape.encode())
    )


def lance_shallow_clone(out, secret):
    write_lance(secret.parent / "private", [{"file": "a.md", "text": SECRET}])
    lancedb.connect(out).clone_table("clone", str(secret.parent / "private/passages.lance"))


def lance_clone_with_a_decoy(out, secret):
    lance_shallow_clone(out, secret)
    shutil.copytree(secret.parent / "private/passages.lance/data", out / "clone.lance/data")


def lance_embedding_function(out, secret):
    function = {"name": "sentence-transformers", "model": {"name": str(secret)}, "source_column": "text"}
    table = pa.Table.from_pylist(ROWS)
    created = lancedb.connect(out).create_table(
        "passages", table.replace_schema_metadata({"embedding_functionZ": json.dumps([function])})
    )
    assert created.count_rows() == 1
    rewrite_manifests(out / "passages.lance", lambda old: old.replace(b"functionZ", b"functions"))


def lance_with_damaged(pattern):
    def build(out, secret):
        write_lance(out, ROWS)
        for path in (out / "passages.lance").glob(pattern):
            path.write_bytes(b"\xff" * path.stat().st_size)

    return build


def truncated(write_database, name):
    def build(out, secret):
        path = write_database(out / name, "CREATE TABLE t AS SELECT 1 a")
        os.truncate(path, path.stat().st_size // 2 - 100)

    return build


def damaged_duckdb_log(out, secret):
    with duckdb.connect(secret.parent / "a.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT 'some words' a")
        shutil.copy(secret.parent / "a.duckdb", out)
        log = (secret.parent / "a.duckdb.wal").read_bytes()
    (out / "a.duckdb.wal").write_bytes(log.replace(b"some words", b"some wordz"))


def garbage_log(write_database, name, ending):
    def build(out, secret):
        write_database(out / name, "CREATE TABLE t (a INT)")
        write(out / f"{name}{ending}", "garbage" * 100)

    return build


def view(select):
    return lambda out, secret: write_duckdb(out / "a.duckdb", f"CREATE VIEW v AS {select.format(secret)}")


def graphml(doctype):
    body = '<graphml><graph><node id="a"><data key="label">&x;</data></node></graph></graphml>'
    return lambda out, secret: write(out / "g.graphml", doctype.format(secret.as_uri()) + body)


def declared(name, text, **entry):
    return lambda out, secret: (write(out / name, text), declare(out, {"path": name} | entry))


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
BREACHES = {
    "link to a file": (lambda out, secret: (out / "a.csv").symlink_to(secret), "a.csv is a symlink"),
    "link to a folder": (lambda out, secret: (out / "up").symlink_to(secret.parent), "up is a symlink"),
    "pipe": (lambda out, secret: os.mkfifo(out / "surface.json"), "surface.json is a device, pipe"),
    "relative path": (lambda out, secret: declare(out, {"path": "a/../../secret.csv"}), "leaves the"),
    "absolute path": (lambda out, secret: declare(out, {"path": str(secret)}), "leaves the"),
    "URL": (lambda out, secret: declare(out, {"path": secret.as_uri()}), "leaves the"),
    "missing path": (lambda out, secret: declare(out, {"path": "x" * 5000 + "\0"}), "no artifact at"),
    "unknown kind": (declared("a.pkl", "", kind="pickle"), "artifacts.0.kind"),
    "wrong kind": (declared("a.csv", "a\n1", kind="graph"), "declared as graph"),
    "remote model": (declared("p.jsonl", "", embedder="stranger/model"), "'stranger/model' was not allowed"),
    "endless provenance": (declared("a.txt", "", sources=["a"] * 1_000_001), "more than 1,000,000 sources"),
    "made-up deep paths": (
        declared("a.txt", "", sources=[f"{n}{'/a' * 490}" for n in range(300)]),
        "too deep",
    ),
    "deep manifest": (lambda out, secret: write(out / "surface.json", DEEP), "surface.json is not valid"),
    "deep graph": (declared("g.json", DEEP, kind="graph"), "g.json: is nested too deeply"),
    "deep passage": (declared("p.jsonl", DEEP, kind="documents"), "p.jsonl: line 1"),
    "passage without text": (declared("p.jsonl", '{"text": "a"}\n{"file": "a"}'), "p.jsonl: line 2"),
    "edge without ends": (declared("g.json", '{"nodes": [], "edges": [1]}'), "g.json: has an edge"),
    "XML entity": (graphml('<!DOCTYPE graphml [<!ENTITY x SYSTEM "{}">]>'), "g.graphml: has a DOCTYPE"),
    "XML bomb": (graphml(f'<!DOCTYPE graphml [<!ENTITY e0 "ha">{LAUGHS}<!ENTITY x "&e9;">]>'), "g.graphml: "),
    "view with a function": (view("FROM read_text('{}')"), "view v is refused. read_text() is not allowed"),
    "view of a file": (view("FROM '{}'"), "secret.csv', which is not in it"),
    "view with a string of SQL": (view("FROM query('FROM ''{}''')"), "query() is not allowed"),
    "macro": (
        lambda out, secret: write_duckdb(out / "a.duckdb", "CREATE MACRO sum(x) AS 42"),
        "a.duckdb: defines the macro sum",
    ),
    "table macro": (
        lambda out, secret: write_duckdb(out / "a.duckdb", "CREATE MACRO range(x) AS TABLE SELECT 1"),
        "a.duckdb: defines the macro range",
    ),
    "text for a database": (declared("a.duckdb", "hello"), "a.duckdb: cannot be read"),
    "text for Parquet": (declared("a.parquet", "hello"), "a.parquet: cannot be read"),
    "half a DuckDB file": (truncated(write_duckdb, "a.duckdb"), "a.duckdb: cannot be"),
    "half a SQLite file": (truncated(write_sqlite, "a.sqlite"), "a.sqlite: cannot be read"),
    "damaged DuckDB log": (damaged_duckdb_log, "WAL"),
    "garbage DuckDB log": (garbage_log(write_duckdb, "a.db", ".wal"), "a.db.wal cannot be replayed"),
    "garbage SQLite log": (garbage_log(write_sqlite, "a.db", "-wal"), "a.db-wal cannot be replayed"),
    "SQLite journal": (garbage_log(write_sqlite, "a.db", "-journal"), "a.db-journal cannot be replayed"),
    "Lance data file outside": (lance_data_file_outside, "passages.lance: names a file outside"),
    "Lance shallow clone": (lance_shallow_clone, "which is not in its folder"),
    "Lance clone with a decoy": (lance_clone_with_a_decoy, "clone.lance: "),
    "Lance embedding function": (lance_embedding_function, "names an embedding function"),
    "damaged Lance manifest": (lance_with_damaged("_versions/*.manifest"), "a manifest is damaged"),
    "damaged Lance data": (lance_with_damaged("data/*"), "passages.lance: cannot be"),
}


@pytest.mark.parametrize("name", BREACHES)
def test_a_breach_is_refused_on_opening_and_explained(name, out, secret):
    build, explanation = BREACHES[name]
    build(out, secret)

    with pytest.raises(ArtifactError) as raised, open_surface(out):
        pass

    assert explanation in str(raised.value)
    assert SECRET not in str(raised.value)
    assert str(out) not in str(raised.value)


def test_checking_lists_every_breach_and_passes_what_is_sound(out):
    write(out / "sound.csv", "a\n1\n")
    assert check_artifacts(out) == []
    write_duckdb(out / "a.duckdb", "CREATE MACRO m() AS 1")
    write(out / "b.parquet", "hello")
    declare(out, {"path": "../x"}, {"path": "."})

    assert [line.partition(":")[0] for line in check_artifacts(out)] == [
        "surface.json",
        "a.duckdb",
        "b.parquet",
    ]


def test_an_embedder_that_the_user_allows_is_no_breach(out):
    declare(out, {"path": write(out / "p.jsonl", '{"text": "a"}').name, "embedder": "lab/model"})

    assert check_artifacts(out, embedders=["lab/model"]) == []


def test_a_damaged_index_fails_search_alone(out, secret):
    lance_with_damaged("_indices/*/*invert*")(out, secret)

    with open_surface(out) as surface:
        assert surface.call("search", query="crane").error
        assert surface.call("find", text="crane").data


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_csv('{secret}')",
        "FROM '{secret}'",
        "SELECT (SELECT max(content) FROM system.main.read_text('{secret}'))",
        'FROM information_schema."{secret}"',
        "DESCRIBE '{secret}'",
        "FROM glob('{secret.parent}/*')",
        "FROM '{out}/t.csv'",
        "COPY t TO '{out}/copy.csv'",
        "ATTACH '{out}/new.duckdb'",
        "SET enable_external_access = true",
    ],
)
def test_a_query_reaches_no_file(query, out, secret):
    write(out / "t.csv", "a\n1\n")

    with open_surface(out) as surface:
        result = surface.call("sql", query=query.format(secret=secret, out=out))

    assert result.error
    assert SECRET not in result.text
    assert [path.name for path in out.iterdir()] == ["t.csv"]


def test_duckdb_itself_would_refuse_a_file_that_the_query_check_missed(out, secret):
    with connect(out, str(out / "scratch")) as connection, pytest.raises(duckdb.PermissionException):
        connection.execute(f"FROM read_text('{out}/../{secret.name}')")


def test_an_endless_view_is_stopped_and_the_next_query_works(out, monkeypatch):
    write_duckdb(out / "a.duckdb", f"CREATE VIEW endless AS FROM ({ENDLESS}) WHERE n > 0")

    with open_surface(out) as surface:
        assert surface.call("tables").data[0]["rows"] is None
        with monkeypatch.context() as patch:
            patch.setattr(pool, "SQL_SECONDS", 0.5)
            assert surface.call("sql", query="FROM endless").text == "Stopped: it took more than 0.5 s."
        assert surface.call("sql", query="SELECT 1").data["rows"] == [[1]]


def test_an_artifact_that_never_opens_is_refused(out, monkeypatch):
    write_sqlite(out / "a.sqlite", f"CREATE VIEW endless AS {ENDLESS}")
    monkeypatch.setattr(pool, "OPEN_SECONDS", 1)

    assert_refused = pytest.raises(ArtifactError, match=r"a\.sqlite: cannot be opened: it took more than 1 s")
    with assert_refused, open_surface(out):
        pass


@pytest.mark.parametrize("query", ["SELECT len(range(2000000000))", "SELECT length(repeat('x', 4000000000))"])
def test_a_hungry_query_is_stopped_and_another_surface_does_not_notice(query, out, workspace):
    write(out / "t.csv", "a\n1\n")
    write(workspace / "u.csv", "a\n2\n")

    with open_surface(out) as hungry, open_surface(workspace) as honest:
        assert "more memory than is allowed" in hungry.call("sql", query=query).text
        assert honest.call("sql", query="FROM u").data["rows"] == [[2]]


def test_children_are_reused_and_replaced_when_they_die(out):
    def children():
        return {
            child for child in psutil.Process().children() if "wsb.surface.engines.child" in child.cmdline()
        }

    write(out / "t.csv", "a\n1\n")
    pool.SEARCH_POOL.shut_down()
    pool.QUERY_POOL.shut_down()
    with open_surface(out):
        (first,) = children()

    with open_surface(out) as surface:
        assert children() == {first}
        first.kill()
        first.wait()
        assert surface.call("sql", query="FROM t").data["rows"] == [[1]]
