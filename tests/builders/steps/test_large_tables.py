"""With the readers' room made tiny, a file of a few thousand rows is loaded as one of gigabytes is."""

import datetime
import sqlite3
from contextlib import closing

import bson
import duckdb
import pytest

from wsb.builders.steps import database as step
from wsb.readers.read import read_file
from wsb.readers.tables import stored

ROWS = 12_000
TYPED_ROWS = f"""
    SELECT n, (n / 8)::DECIMAL(9, 3) AS fee, if(n = 7, 'nan'::DOUBLE, n) AS rate, [n, NULL] AS ids,
        DATE '2000-01-01' + n::INT AS due, {{'code': 'c' || n}} AS port, 'low'::ENUM('low', 'high') AS tide
    FROM range({ROWS}) AS numbers(n)
"""


def save_sqlite(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript('CREATE TABLE calls (n, "late text", "N "); CREATE TABLE unused (n INT);')
        database.executemany("INSERT INTO calls VALUES (?, ?, x'00ff')", ((n, n) for n in range(ROWS - 1)))
        database.execute("INSERT INTO calls VALUES (-0.5, 'unknown', NULL)")
        database.execute("CREATE TABLE ports AS SELECT 'Oslo' AS name")


def save_duckdb(path):
    with duckdb.connect(path) as database:
        database.execute(f"CREATE TABLE calls AS {TYPED_ROWS}; CREATE TABLE unused AS FROM calls LIMIT 0")


def save_parquet(path):
    duckdb.connect().sql(TYPED_ROWS).write_parquet(str(path))


def save_bson(path):
    seen = datetime.datetime(2024, 1, 31)
    documents = [{"n": n, "seen": seen, "port": {"code": n}} for n in range(ROWS - 1)] + [{"late": [1.5]}]
    path.write_bytes(b"".join(map(bson.encode, documents)))


def loaded(document, out):
    out.mkdir()
    with step.new_database(out) as database:
        return {
            table.name: (table, database.connection.table(table.name).to_arrow_table())
            for table in database.store(document)
        }


def facts(tables):
    """As text, because NaN is not equal to itself."""
    return {
        name: (table.rows, table.cut, [c.span for c in table.columns], data.schema, str(data.to_pydict()))
        for name, (table, data) in tables.items()
    }


@pytest.mark.parametrize("save", [save_sqlite, save_duckdb, save_parquet, save_bson])
def test_a_large_table_is_loaded_just_as_a_small_one(tmp_path, monkeypatch, save):
    path = tmp_path / f"calls.{save.__name__.removeprefix('save_')}"
    save(path)
    at_once = loaded(read_file(path, path.name), tmp_path / "at once")
    monkeypatch.setattr(stored, "MAX_BYTES", 1000)
    monkeypatch.setattr(step, "INSERT_BYTES", 100_000)

    document = read_file(path, path.name)
    in_pieces = loaded(document, tmp_path / "in pieces")

    assert document.tables[0].data.num_rows < ROWS == in_pieces["calls"][0].rows
    assert facts(in_pieces) == facts(at_once)


def test_damage_late_in_a_large_table_keeps_the_rows_before_it_and_says_so(tmp_path, monkeypatch):
    path = tmp_path / "calls.bson"
    save_bson(path)
    monkeypatch.setattr(stored, "MAX_BYTES", 1000)
    document = read_file(path, path.name)
    path.write_bytes(path.read_bytes()[:-5])

    table, data = loaded(document, tmp_path / "out")["calls"]

    assert table.rows == data.num_rows == 10_000
    assert table.cut.startswith("only the first 10,000 rows of calls were read: it is damaged")
