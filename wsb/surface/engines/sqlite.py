"""Read SQLite's tables and views as Arrow tables, so that DuckDB can query and join every format."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wsb.surface.engines.statements import quoted
from wsb.surface.engines.write_ahead_logs import check_log
from wsb.util.sqlite import open_sqlite

_WAL_HEADERS = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
# Only a committed journal (zeroed header) is accepted: rolling one back can delete any file that it names.
_SPENT_JOURNAL = bytes(8)
_LISTING = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"


def read_tables(path: Path) -> Iterator[tuple[str, Any, list[str]]]:
    """Yield each table's name, its rows and, for a view, the tables that it reads."""
    check_log(Path(f"{path}-journal"), _SPENT_JOURNAL)
    check_log(Path(f"{path}-wal"), *_WAL_HEADERS)
    with open_sqlite(path) as connection:
        connection.execute("PRAGMA trusted_schema = OFF")
        for (name,) in connection.execute(_LISTING).fetchall():
            yield name, *_read_table(connection, name)


def _read_table(connection: sqlite3.Connection, name: str) -> tuple[Any, list[str]]:
    import pyarrow as pa

    read: dict[str, None] = {}

    def note_reads(action: int, table: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and table and table != name:
            read[table] = None
        return sqlite3.SQLITE_OK

    connection.set_authorizer(note_reads)
    cursor = connection.execute(f"SELECT * FROM {quoted(name)}")
    names = [column[0] for column in cursor.description]
    rows = cursor.fetchall()
    columns = [_column([row[index] for row in rows]) for index in range(len(names))]
    return pa.table(columns, names=names), list(read)


def _column(values: Sequence[Any]) -> Any:
    """Convert a column to Arrow. SQLite allows mixed types in one column, and those become text."""
    import pyarrow as pa

    types = {type(value) for value in values if value is not None}
    if types == {int, float}:
        return pa.array([None if value is None else float(value) for value in values])
    if len(types) == 1:
        return pa.array(values)
    return pa.array([None if value is None else str(value) for value in values], pa.string())
