"""Make, replace or drop one SQL table of the draft, with its provenance."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import duckdb

from wsb.agent_builder.cards import MAX_CARD_CHARACTERS, Card
from wsb.agent_builder.draft import Draft, largest_surface
from wsb.builders.steps.cards import CARD_CHARACTERS, table_card
from wsb.builders.steps.columns import profile_column
from wsb.builders.steps.database import (
    DATABASE_NAME,
    MEMORY_LIMIT_BYTES,
    DatabaseWriter,
    StoredTable,
    connected,
)
from wsb.builders.steps.memory import Memory
from wsb.sandbox import output
from wsb.surface.engines.statements import SOURCE_COLUMN, literal, quoted, references
from wsb.surface.errors import CallError, one_line
from wsb.surface.formatting import column_names, counted
from wsb.surface.manifest import Artifact, DeclaredTable
from wsb.surface.table_sources import TracedTable

SECONDS = 60
WATCH_SECONDS = 0.05
PROFILED_ROWS = 100_000
LISTED_ROWS = 40  # a card has the rows of so small a table, in the place of a profile

Connection = duckdb.DuckDBPyConnection


def card_starts(table: str) -> tuple[str, str]:
    """How a table's card starts, as `adaptive` writes it and as it is written here."""
    return f"SQL table {table},", f"SQL table {table}("


class TableEdit:
    """One change to the table `name`. It is made while the draft is `changing`."""

    def __init__(self, draft: Draft, name: str, seconds: float) -> None:
        self._draft, self._seconds = draft, min(SECONDS, seconds)
        self._tables = {table.name.lower().strip('"'): table for table in draft.surface.sql_tables}
        self.earlier = self._tables.get(name.lower())
        self.name = self.earlier.name.strip('"') if self.earlier else name

    def store(self, query: str, about: str, files: Sequence[str]) -> Card | None:
        """Return the table's card, unless it has no raw file."""
        with self._connected() as connection:
            read = self._read_by(connection, query)
            was_table = self._kind(connection) == "TABLE"
            if read and self.earlier not in read and not was_table:
                connection.execute(f"CREATE OR REPLACE VIEW {quoted(self.name)} AS {query}")
            else:
                connection.execute(f'CREATE TABLE "new table" AS {query}')
                self._drop(connection)
                connection.execute(f'ALTER TABLE "new table" RENAME TO {quoted(self.name)}')
            text, keywords = self._described(connection, about)
            in_rows = self._files_in_rows(connection)
        if uncited := [table.name for table in read if in_rows and set(table.files).isdisjoint(in_rows)]:
            raise CallError(
                f"With {SOURCE_COLUMN}, a query would not cite the files of {uncited[0]}. "
                "Leave that column out, or leave the join to the Worker."
            )
        behind = read or ([self.earlier] if self.earlier else [])
        inherited = list(dict.fromkeys(source for table in behind for source in table.sources))
        files = in_rows or files or list(dict.fromkeys(source.file for source in inherited))
        places = [(each.page, each.sheet) for each in inherited if each.file in files]
        page, sheet = places[0] if len(places) == len(files) == 1 else (None, None)
        declared = self.earlier.declaration if self.earlier else DeclaredTable(name=self.name)
        description = about or declared.description
        self._declare(declared.but(sources=tuple(files), page=page, sheet=sheet, description=description))
        return Card(text=text, files=files, page=page, sheet=sheet, keywords=keywords) if files else None

    def drop(self) -> None:
        if not self.earlier:
            raise CallError(f"There is no table {self.name} to drop. To make one, give a query.")
        grid = self.earlier.declaration.grid
        with self._connected() as connection:
            self._drop(connection)
            if grid and sum(table.declaration.grid == grid for table in self._tables.values()) == 1:
                connection.execute(f"DROP TABLE IF EXISTS {quoted(grid)}")
        self._declare(None)

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        draft, ended = self._draft, threading.Event()
        try:
            with connected(draft.out) as connection:
                memory = draft.unit.budget.memory
                spill = memory // 8  # it goes to /tmp, which counts as memory
                connection.execute(f"SET memory_limit = '{min(MEMORY_LIMIT_BYTES, memory // 4)}B'")
                connection.execute(f"SET max_temp_directory_size = '{spill}B'")
                connection.execute(f"SET file_search_path = {literal(f'{draft.out},{draft.workspace}')}")
                watcher = threading.Thread(target=self._interrupt_past_limits, args=(connection, ended))
                watcher.start()
                try:
                    yield connection
                finally:
                    ended.set()
                    watcher.join()
        except duckdb.InterruptException:
            raise CallError("The query took too long, or its result is too large.") from None
        except duckdb.Error as error:
            raise CallError(one_line(error)) from None

    def _interrupt_past_limits(self, connection: Connection, ended: threading.Event) -> None:
        """It keeps interrupting, since an interrupt between two statements is lost."""
        deadline, largest = time.monotonic() + self._seconds, largest_surface(self._draft.unit)
        while not ended.wait(WATCH_SECONDS):
            if time.monotonic() > deadline or output.size_of(self._draft.out) > largest:
                connection.interrupt()

    def _read_by(self, connection: Connection, query: str) -> list[TracedTable]:
        """List the tables that a query reads; none if it reads a file too, which no view may."""
        statements = connection.extract_statements(query)
        if [statement.type for statement in statements[-1:]] != [duckdb.StatementType.SELECT] or (
            len(statements) > 1 and "PIVOT" not in query.upper()  # DuckDB expands that into several
        ):
            raise CallError("query must be one SELECT.")
        try:
            names = [reference.path[-1].lower() for reference in references(connection, query)]
        except CallError:
            return []
        return [self._tables[name] for name in names] if self._tables.keys() >= set(names) else []

    def _kind(self, connection: Connection) -> str:
        query = "SELECT table_type FROM information_schema.tables WHERE table_name = ?"
        found = connection.execute(query, [self.name]).fetchone()
        return found[0].removeprefix("BASE ") if found else ""

    def _drop(self, connection: Connection) -> None:
        if kind := self._kind(connection):
            connection.execute(f"DROP {kind} {quoted(self.name)}")

    def _described(self, connection: Connection, about: str) -> tuple[str, str]:
        """Give a card's text and keywords. Its first line is always shown, and is enough to write a query."""
        table = connection.table(quoted(self.name))
        head = table.limit(PROFILED_ROWS).to_arrow_table()
        ((rows,),) = table.count("*").fetchall()
        columns = tuple(
            profile_column(field, cells)
            for field, cells in zip(head.schema, head.columns, strict=True)
            if field.name != SOURCE_COLUMN
        )
        if rows > PROFILED_ROWS:
            uncounted = [replace(column, distinct=None, counts=()) for column in columns]
            columns = DatabaseWriter(connection, Memory()).with_spans(self.name, uncounted)
        names = [column.name for column in columns]
        profile = table_card(StoredTable(self.name, "", None, None, "", (), rows, tuple(columns)))
        body = profile.text.partition("\n")[2]
        if rows <= LISTED_ROWS:
            with suppress(OverflowError):  # Python has no date for 'infinity'
                cells = [names, *(row.values() for row in head.select(names).to_pylist())]
                listed = "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in cells)
                body = listed if len(listed) <= CARD_CHARACTERS else body
        title = f"SQL table {self.name}({column_names(head.column_names)}), {counted(rows, 'row')}. {about}"
        return f"{' '.join(title.split())}\n{body}"[:MAX_CARD_CHARACTERS], profile.heading

    def _files_in_rows(self, connection: Connection) -> list[str]:
        table = connection.table(quoted(self.name))
        if SOURCE_COLUMN not in table.columns:
            return []
        rows = table.select(f"{SOURCE_COLUMN}::VARCHAR").distinct().fetchall()
        files, raw = sorted(file for (file,) in rows if file), {file.path for file in self._draft.unit.files}
        if unknown := [file for file in files if file not in raw]:
            raise CallError(f"{SOURCE_COLUMN} must hold whole paths in the workspace, unlike {unknown[0]}")
        return files

    def _declare(self, table: DeclaredTable | None) -> None:
        artifact = self._draft.declared(DATABASE_NAME) or Artifact(kind="sql", path=DATABASE_NAME)
        others = [each for each in artifact.tables if each.name.lower() != self.name.lower()]
        self._draft.declare(DATABASE_NAME, artifact.but(tables=tuple(filter(None, [*others, table]))))


def _cell(value: object) -> str:
    return "" if value is None else " ".join(str(value).replace("|", "/").split())
