"""The engine for `sql` artifacts, which runs queries over all of them in DuckDB."""

import datetime
import decimal
import math
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from wsb.protocol.errors import ArtifactError
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.surface.engines.attach import Attacher, Relation, connect
from wsb.surface.engines.fields import MAX_NAME_CHARS
from wsb.surface.engines.mentions import Documents, define_mentions
from wsb.surface.engines.statements import (
    SOURCE_COLUMN,
    Reference,
    as_sql,
    identifier,
    literal,
    quoted,
    references,
)
from wsb.surface.errors import CallError, as_artifact_error, one_line, unknown_name

MAX_ROWS = 200
MAX_COLUMNS = 100
FEW_COLUMNS = 15
RESULT_CHARS = 6_000
MIN_CELL_CHARS = 100
MAX_ROW_SOURCES = 10_000
MAX_SAVED_BYTES = 500 * 10**6
SAVED_BATCH_ROWS = 10_000
VIEW_SECONDS, ALL_VIEWS_SECONDS = 2, 20

_CATALOGUE = re.compile(r"information_schema|sqlite_master|sqlite_schema|duckdb_(tables|views|columns)")


class DatabaseEngine:
    def __init__(self, root: str, artifacts: list[dict[str, Any]]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self._connection = connect(Path(root), self._scratch.name)
        self._row_files: dict[int, list[str]] = {}
        self._by_name: dict[str, list[int]] = {}
        try:
            self._attach(Path(root), artifacts)
        except BaseException:
            self.close()
            raise

    def _attach(self, root: Path, artifacts: list[dict[str, Any]]) -> None:
        attacher = Attacher(self._connection, root)
        relations = [relation for artifact in artifacts for relation in attacher.attach(artifact)]
        # DuckDB looks in `memory` first, and then along the search path.
        self._relations = sorted(relations, key=lambda relation: relation.path[0] != "memory")
        for index, relation in enumerate(self._relations):
            self._by_name.setdefault(relation.path[2].lower(), []).append(index)
        schemas = dict.fromkeys([("memory", "main"), *(relation.path[:2] for relation in self._relations)])
        self._search_path = literal(",".join(".".join(map(quoted, schema)) for schema in schemas))
        self._reads = [self._tables_behind(relation) for relation in self._relations]
        self._columns = self._list_columns()
        self._connection.execute("SET lock_configuration = true")

    def _tables_behind(self, view: Relation) -> list[int]:
        found = []
        for reference in view.reads:
            matches = [
                index for index in self._lookup(reference) if self._relations[index].artifact == view.artifact
            ]
            # A reference may start with the name that the database had when it was built.
            matches = matches or self._lookup(Reference((view.path[0], reference.path[-1])))
            if not matches and view.is_view and not _is_catalogue(reference):
                name = ".".join(reference.path)
                raise ArtifactError(
                    f"{view.artifact}: the view {view.path[2]} reads {name!r}, which is not in it"
                )
            found += matches[:1]
        return found

    def _lookup(self, reference: Reference) -> list[int]:
        *qualifiers, name = (part.lower() for part in reference.path)
        return [
            index
            for index in self._by_name.get(name, [])
            if set(qualifiers) <= {part.lower() for part in self._relations[index].path[:2]}
        ]

    def _list_columns(self) -> list[list[tuple[str, str]]]:
        columns: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        listing = """SELECT database_name, schema_name, table_name, column_name, data_type
            FROM duckdb_columns() WHERE NOT internal ORDER BY column_index"""
        for *path, name, kind in self._connection.execute(listing).fetchall():
            columns.setdefault(tuple(path), []).append((name[:MAX_NAME_CHARS], kind[:MIN_CELL_CHARS]))
        return [columns.get(relation.path, []) for relation in self._relations]

    def describe(self) -> list[dict[str, Any]]:
        """List the tables. `reads` and the results of `query` refer to them by their index in this list."""
        deadline = time.monotonic() + ALL_VIEWS_SECONDS
        described = []
        for index, relation in enumerate(self._relations):
            with as_artifact_error(relation.artifact):
                count = (
                    self._scan(relation, "count(*)")
                    if not relation.is_view or time.monotonic() < deadline
                    else []
                )
                described.append(
                    {
                        "name": self._name(index),
                        "own_name": relation.path[2],
                        "artifact": relation.artifact,
                        "columns": self._columns[index],
                        "rows": count[0] if count else None,
                        "row_files": self._files_in_rows(index) if count else [],
                        "reads": self._reads[index],
                    }
                )
        return described

    def _name(self, index: int) -> str:
        """The shortest name that means this table in a query."""
        path = self._relations[index].path
        parts = path[2:] if self._by_name[path[2].lower()][0] == index else path
        return ".".join(map(identifier, parts))

    def _scan(self, relation: Relation, selection: str) -> list[Any]:
        """Select one column of values; none from a view that is slow or fails."""
        query = f"SELECT {selection} FROM {relation.sql} ORDER BY 1 LIMIT {MAX_ROW_SOURCES}"
        if not relation.is_view:
            return [value for (value,) in self._connection.execute(query).fetchall()]
        with self._connection.cursor() as cursor:
            return _quick_values(cursor, lambda: query)

    def _files_in_rows(self, index: int) -> list[str]:
        if index not in self._row_files:
            has_column = any(name.lower() == SOURCE_COLUMN for name, _ in self._columns[index])
            selection = f"DISTINCT left({SOURCE_COLUMN}::VARCHAR, {MAX_NAME_CHARS})"
            files = self._scan(self._relations[index], selection) if has_column else []
            self._row_files[index] = [file for file in files if file]
        return self._row_files[index]

    def query(self, query: str, documents: Documents) -> dict[str, Any]:
        """Return the first rows, and for each table read the source files that the query's filter allows."""
        read = [
            (index, reference)
            for reference in references(self._connection, query)
            for index in self._resolve(reference)
        ]
        with self._running(query, documents, [index for index, _ in read]) as cursor:
            columns = [column[0][:MAX_NAME_CHARS] for column in cursor.description]
            rows = cursor.fetchmany(MAX_ROWS + 1)
        shown = [row[:MAX_COLUMNS] for row in rows[:MAX_ROWS]]
        cell_chars = max(MIN_CELL_CHARS, RESULT_CHARS // max(1, min(len(columns), MAX_COLUMNS)))
        deadline = time.monotonic() + VIEW_SECONDS
        return {
            "columns": columns[:MAX_COLUMNS],
            "hidden_columns": len(columns[MAX_COLUMNS:]),
            "rows": [[_plain(value, cell_chars) for value in row] for row in shown],
            "more": len(rows) > MAX_ROWS,
            "read": [
                (index, self._admitted(index, reference, documents) if time.monotonic() < deadline else None)
                for index, reference in read
            ],
        }

    def save(self, query: str, documents: Documents, path: str) -> None:
        """Write all the rows of a query as an Arrow stream."""
        import pyarrow as pa

        references(self._connection, query)
        with self._running(query, documents, []) as cursor, pa.OSFile(path, "wb") as file:
            batches = cursor.to_arrow_reader(SAVED_BATCH_ROWS)
            assert batches is not None  # A SELECT always has a result.
            with pa.ipc.new_stream(file, batches.schema) as stream:
                for batch in batches:
                    stream.write(batch)
                    if file.tell() > MAX_SAVED_BYTES:
                        raise CallError(f"It is larger than {MAX_SAVED_BYTES // 10**6} MB: select less.")

    @contextmanager
    def _session(self, documents: Documents) -> Iterator[duckdb.DuckDBPyConnection]:
        # A cursor is a new session, so not even a random seed outlives the call.
        with self._connection.cursor() as cursor:
            cursor.execute(f"SET search_path = {self._search_path}")
            define_mentions(cursor, documents)
            yield cursor.execute("BEGIN TRANSACTION READ ONLY")

    @contextmanager
    def _running(
        self, query: str, documents: Documents, read: list[int]
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._session(documents) as cursor:
            try:
                yield cursor.execute(query)
            except duckdb.OutOfMemoryException:
                raise MemoryError from None
            except (duckdb.FatalException, duckdb.InternalException):
                raise
            except duckdb.Error as error:
                raise CallError(self._explained(error, read)) from None

    def _admitted(self, index: int, reference: Reference, documents: Documents) -> list[str] | None:
        """List the files whose rows pass the filter. If none does, list those that were looked in."""
        select = reference.passing_files
        if not select or not self._files_in_rows(index):
            return None
        with self._session(documents) as cursor:
            passing = _quick_values(cursor, lambda: f"{as_sql(cursor, select)} LIMIT {MAX_ROW_SOURCES}")
        files = self._files_in_rows(index)
        passed = set(map(str, passing)).intersection(files)
        return [file for file in files if (file in passed if passed else reference.admits(file))]

    def _resolve(self, reference: Reference) -> list[int]:
        matches = self._lookup(reference)
        if not matches and not _is_catalogue(reference):
            raise unknown_name(
                "table", ".".join(reference.path), map(self._name, range(len(self._relations)))
            )
        return matches[:1]

    def _explained(self, error: duckdb.Error, read: list[int]) -> str:
        message = one_line(Exception(str(error).partition("\n\nLINE ")[0]))
        missing = re.search(r'(?:Referenced column|does not have a column named) "(.+?)"', message)
        names = [identifier(name) for index in read for name, _ in self._columns[index]]
        if not missing or not names:
            return message
        if len(names) > FEW_COLUMNS:
            return str(unknown_name("column", missing[1], names))
        return f"No column {missing[1]!r}. There are: {', '.join(names)}"

    def close(self) -> None:
        self._connection.close()
        self._scratch.cleanup()


def _quick_values(cursor: duckdb.DuckDBPyConnection, query: Callable[[], str]) -> list[Any]:
    """Select one column of values; none if the query is slow or fails."""
    timer = threading.Timer(VIEW_SECONDS, cursor.interrupt)
    timer.start()
    try:
        return [value for (value,) in cursor.execute(query()).fetchall()]
    except duckdb.Error as error:
        raise_if_host_fault(error, holds_artifacts=True)
        return []
    finally:
        timer.cancel()
        timer.join()


def _is_catalogue(reference: Reference) -> bool:
    return bool(_CATALOGUE.fullmatch(reference.path[0].lower())) and reference.path[-1].isidentifier()


def _plain(value: Any, chars: int) -> Any:
    """Convert a value to one that JSON can hold, cutting text at `chars`."""
    if isinstance(value, decimal.Decimal):
        value = int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(f"{value:.15g}")  # a sum of prices is 0.3, not 0.30000000000000004
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ")
    text = str(value)
    return text if len(text) <= chars else f"{text[:chars]}…"
