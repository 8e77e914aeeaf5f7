"""SQLite, DuckDB and Parquet files. Their tables keep their names and types."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa

from wsb.readers.records import Part
from wsb.readers.tables.stored import BATCH_ROWS, read_stored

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


def read_parquet(path: Path) -> Iterator[Part]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        batches = file.iter_batches(BATCH_ROWS, use_threads=False)
        yield from read_stored([(None, pa.RecordBatchReader.from_batches(file.schema_arrow, batches))])


def read_duckdb(path: Path) -> Iterator[Part]:
    import duckdb

    with duckdb.connect(path, read_only=True, config=DUCKDB_SETTINGS) as database:
        listing = (
            "SELECT database_name, schema_name, table_name FROM system.main.duckdb_tables() ORDER BY 2, 3"
        )
        yield from read_stored(
            (
                table if schema == "main" else f"{schema}.{table}",
                database.execute(f"FROM {_quoted(catalog, schema, table)}").to_arrow_reader(BATCH_ROWS),
            )
            for catalog, schema, table in database.execute(listing).fetchall()
        )


def read_sqlite(path: Path) -> Iterator[Part]:
    with _sqlite_address(path) as address, closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        names = [name for (name,) in database.execute(_SQLITE_TABLES)]
        yield from read_stored((name, _sqlite_rows(database, name)) for name in names)


@contextmanager
def _sqlite_address(path: Path) -> Iterator[str]:
    """Nothing is written beside the file. Replaying a write-ahead log needs a copy."""
    log = Path(f"{path}-wal")
    if not log.exists():
        yield f"{path.resolve().as_uri()}?immutable=1"
        return
    with tempfile.TemporaryDirectory() as scratch:
        for file in (path, log):
            shutil.copyfile(file, Path(scratch, file.name))
        yield Path(scratch, path.name).as_uri()


def _sqlite_rows(database: sqlite3.Connection, table: str) -> pa.RecordBatchReader:
    listing = database.execute("SELECT name, type FROM pragma_table_xinfo(?)", [table]).fetchall()
    types = {name: _sqlite_type(database, table, name, declared) for name, declared in listing}
    schema = pa.schema((name, _ARROW_TYPES[kind]) for name, kind in types.items())
    casts = ", ".join(f"CAST({_quoted(name)} AS {kind})" for name, kind in types.items())
    cursor = database.execute(f"SELECT {casts} FROM {_quoted(table)}")
    batches = (
        pa.record_batch(list(zip(*rows, strict=True)), schema=schema)
        for rows in iter(lambda: cursor.fetchmany(BATCH_ROWS), [])
    )
    return pa.RecordBatchReader.from_batches(schema, batches)


_ARROW_TYPES = {"blob": pa.binary(), "text": pa.string(), "real": pa.float64(), "integer": pa.int64()}
"""Each type can hold the values of those after it."""


def _sqlite_type(database: sqlite3.Connection, table: str, column: str, declared: str) -> str:
    """SQLite lets any column hold any value, so the values decide, and the declaration only without any."""
    found = {
        kind
        for (kind,) in database.execute(f"SELECT DISTINCT typeof({_quoted(column)}) FROM {_quoted(table)}")
    }
    default = "integer" if "INT" in declared.upper() else "real" if declared.upper() == "REAL" else "text"
    return next((kind for kind in _ARROW_TYPES if kind in found), default)


def _quoted(*names: str) -> str:
    return ".".join('"{}"'.format(name.replace('"', '""')) for name in names)
