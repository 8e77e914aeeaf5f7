"""SQLite, DuckDB and Parquet files. Their tables keep their names and types."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from wsb.readers.records import Part, TableSource
from wsb.readers.tables.stored import read_stored
from wsb.util.sqlite import open_sqlite

BATCH_ROWS = 2048  # few, because a row may hold a whole document
PARQUET_BUFFER_BYTES = 65_536
DUCKDB_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "500MB",
    "threads": 1,
}
_SQLITE_TABLES = r"""
    SELECT name FROM sqlite_master
    WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND sql NOT LIKE 'CREATE VIRTUAL%'
"""
_connections: dict[Path, sqlite3.Connection] = {}


def read_parquet(path: Path) -> Iterator[Part]:
    return read_stored([(None, TableSource("databases:parquet_rows", str(path), {}))])


def parquet_rows(path: Path) -> Iterator[pa.RecordBatch]:
    from pyarrow.parquet import ParquetFile

    # With these settings, a row group need not fit in memory.
    with ParquetFile(path, pre_buffer=False, buffer_size=PARQUET_BUFFER_BYTES) as file:
        yield from file.iter_batches(BATCH_ROWS, use_threads=False)
        yield _no_rows(file.schema_arrow)


def read_duckdb(path: Path) -> Iterator[Part]:
    import duckdb

    with duckdb.connect(path, read_only=True, config=DUCKDB_SETTINGS) as database:
        listing = (
            "SELECT database_name, schema_name, table_name FROM system.main.duckdb_tables() ORDER BY 2, 3"
        )
        yield from read_stored(
            (
                table if schema == "main" else f"{schema}.{table}",
                TableSource("databases:duckdb_rows", str(path), {"table": _quoted(catalog, schema, table)}),
            )
            for catalog, schema, table in database.execute(listing).fetchall()
        )


def duckdb_rows(path: Path, table: str) -> Iterator[pa.RecordBatch]:
    import duckdb

    with duckdb.connect(path, read_only=True, config=DUCKDB_SETTINGS) as database:
        reader = database.sql(f"FROM {table}").to_arrow_reader(BATCH_ROWS)
        yield from reader
        yield _no_rows(reader.schema)


def read_sqlite(path: Path) -> Iterator[Part]:
    with _sqlite(path) as database:
        names = [name for (name,) in database.execute(_SQLITE_TABLES)]
        tables = ({"table": name, "types": _sqlite_types(database, name)} for name in names)
        yield from read_stored(
            (name, TableSource("databases:sqlite_rows", str(path), table))
            for name, table in zip(names, tables, strict=True)
        )


@contextmanager
def _sqlite(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a SQLite file, or reuse its open connection so that it is not copied again for each table."""
    if path in _connections:
        yield _connections[path]
        return
    with open_sqlite(path) as database:
        _connections[path] = database
        try:
            yield database
        finally:
            del _connections[path]


def sqlite_rows(path: Path, table: str, types: dict[str, str]) -> Iterator[pa.RecordBatch]:
    schema = pa.schema((name, _ARROW_TYPES[kind]) for name, kind in types.items())
    casts = ", ".join(f"CAST({_quoted(name)} AS {kind})" for name, kind in types.items())
    with _sqlite(path) as database:
        cursor = database.execute(f"SELECT {casts} FROM {_quoted(table)}")
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=schema)
    yield _no_rows(schema)


_ARROW_TYPES = {"blob": pa.binary(), "text": pa.string(), "real": pa.float64(), "integer": pa.int64()}
"""Each type can hold the values of those after it."""


def _sqlite_types(database: sqlite3.Connection, table: str) -> dict[str, str]:
    """Choose each column's type from its values, as SQLite allows any. An empty one has its declared type."""
    listing = database.execute("SELECT name, type FROM pragma_table_xinfo(?)", [table]).fetchall()
    kinds = ", ".join(f"group_concat(DISTINCT typeof({_quoted(name)}))" for name, _ in listing)
    found = database.execute(f"SELECT {kinds} FROM {_quoted(table)}").fetchone()
    return {
        name: _sqlite_type(held or "", declared)
        for (name, declared), held in zip(listing, found, strict=True)
    }


def _sqlite_type(held: str, declared: str) -> str:
    default = "integer" if "INT" in declared.upper() else "real" if declared.upper() == "REAL" else "text"
    return next((kind for kind in _ARROW_TYPES if kind in held), default)


def _no_rows(schema: pa.Schema) -> pa.RecordBatch:
    """Build an empty batch, so that even a table with no rows has its columns."""
    return pa.RecordBatch.from_pylist([], schema)


def _quoted(*names: str) -> str:
    return ".".join('"{}"'.format(name.replace('"', '""')) for name in names)
