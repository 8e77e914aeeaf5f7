"""Read SQLite's tables and views as Arrow tables, so that DuckDB can query and join every format."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from wsb.surface.engines.statements import quoted
from wsb.surface.engines.write_ahead_logs import check_log

_WAL_HEADERS = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
# Only a committed journal (zeroed header) is accepted: rolling one back can delete any file that it names.
_SPENT_JOURNAL = bytes(8)


def read_tables(path: Path) -> Iterator[tuple[str, Any, list[str]]]:
    """Yield each table's name, its rows and, for a view, the tables that it reads."""
    with _opened(path) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute("PRAGMA trusted_schema = OFF")
        listing = (
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        )
        for (name,) in connection.execute(listing).fetchall():
            yield name, *_read_table(connection, name)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database without changing it. One with a log is copied first, as replaying the log writes."""
    check_log(Path(f"{path}-journal"), _SPENT_JOURNAL)
    log = Path(f"{path}-wal")
    if not check_log(log, *_WAL_HEADERS):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            yield connection
        return
    with tempfile.TemporaryDirectory() as scratch:
        for file in (path, log):
            shutil.copyfile(file, Path(scratch, file.name))
        with closing(sqlite3.connect(Path(scratch, path.name))) as connection:
            yield connection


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
