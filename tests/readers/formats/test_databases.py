import os
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import bson
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from wsb.readers.pool import read_batches, read_files
from wsb.readers.read import read_file
from wsb.readers.records import TableSource
from wsb.readers.tables import stored


def test_sqlite_tables_keep_their_names_and_values(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a?#.db")) as database:
        database.executescript("""
            CREATE TABLE "port ""list" (id INTEGER PRIMARY KEY AUTOINCREMENT, code TEXT, rate, mixed, logo);
            INSERT INTO "port ""list" VALUES (1, '12', 2, 3, x'00ff'), (2, NULL, 2.5, 'three', NULL);
            CREATE TABLE unused (n INT);
        """)

    document = read_file(tmp_path / "a?#.db", "a.db")

    ports, unused = document.tables
    assert ports.sheet == 'port "list'
    assert ports.data.to_pydict() == {
        "id": [1, 2],
        "code": ["12", None],
        "rate": [2.0, 2.5],
        "mixed": ["3", "three"],
        "logo": [b"\x00\xff", None],
    }
    assert unused.data.schema == pa.schema({"n": pa.int64()})
    assert "| 2 |  | 2.5 | three |" in document.passages[0].text


def test_rows_still_in_a_write_ahead_log_are_read_and_nothing_is_written(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (5);")
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}

        (document,) = read_files(tmp_path, ["a.db"])

        assert document.tables[0].data.to_pylist() == [{"n": 5}]
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_duckdb_is_recognised_by_content_and_keeps_its_types(tmp_path):
    with duckdb.connect(tmp_path / "a.db") as database:
        database.execute("""
            CREATE TABLE fees AS SELECT 1.50::DECIMAL(6, 2) AS fee, DATE '2024-01-31' AS due, [1, 2] AS ids;
            CREATE SCHEMA old; CREATE TABLE old.fees AS SELECT 'x' AS code, now() AS seen;
        """)

    (document,) = read_files(tmp_path, ["a.db"])

    assert [found.sheet for found in document.tables] == ["fees", "old.fees"]
    assert document.tables[0].data.to_pylist() == [
        {"fee": Decimal("1.50"), "due": date(2024, 1, 31), "ids": [1, 2]}
    ]


def test_a_large_table_has_its_first_rows_and_a_source_for_all(tmp_path, monkeypatch):
    data = pa.table({"n": pa.array(range(25_000), pa.int32())})
    pq.write_table(data, tmp_path / "a.parquet")
    (whole,) = read_file(tmp_path / "a.parquet", "a.parquet").tables
    assert whole.data == data and whole.source is None
    monkeypatch.setattr(stored, "MAX_BYTES", 1000)

    document = read_file(tmp_path / "a.parquet", "a.parquet")

    assert document.tables[0].data == data.slice(0, 2048)
    assert pa.Table.from_batches(read_batches(document.tables[0].source)) == data
    assert "query the table for the rest" in document.problems[0].reason


def test_a_table_that_stalls_ends_in_a_problem(tmp_path):
    os.mkfifo(tmp_path / "a.parquet")
    source = TableSource("databases:parquet_rows", str(tmp_path / "a.parquet"), {})

    (problem,) = read_batches(source, seconds=0.1)

    assert "more than 0.1 seconds" in problem.reason


def test_the_rows_before_the_damage_in_a_large_table_are_kept(tmp_path):
    (tmp_path / "a.bson").write_bytes(bson.encode({"n": 1}) * stored.BATCH_ROWS + b"damage")
    source = TableSource("mongo:rows", str(tmp_path / "a.bson"), {"types": {"n": "integer long"}})

    *batches, problem = read_batches(source)

    assert sum(batch.num_rows for batch in batches) == stored.BATCH_ROWS
    assert problem.kind == "cut"
