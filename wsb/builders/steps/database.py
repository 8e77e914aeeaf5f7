"""Store tables in DuckDB, each beside its grid: the sheet's cells as saved, before cleaning."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import duckdb
import pyarrow as pa

from wsb.builders.steps.columns import (
    KINDS_WITH_A_SPAN,
    ColumnProfile,
    profile_column,
    span_of,
    spelling_notes,
)
from wsb.builders.steps.memory import Memory
from wsb.builders.steps.table_names import TableNames, free_name
from wsb.models.threads import thread_count
from wsb.protocol.digests import key_of, sha256_file
from wsb.readers.places import place_of
from wsb.readers.pool import read_batches
from wsb.readers.records import Document, Grid, Problem, Table, TableSource
from wsb.surface.engines.statements import SOURCE_COLUMN, quoted

DATABASE_NAME = "tables.duckdb"
DATABASE_SUFFIXES = (".db", ".duckdb", ".pgdump", ".sql", ".sqlite", ".sqlite3")
MAX_TITLE_CHARACTERS = 120  # of a description, which must have room for notes too
MEMORY_LIMIT_BYTES = 768 * 10**6
INSERT_BYTES = 64_000_000  # per statement: with more, DuckDB spills a table of long texts to /tmp


@dataclass(frozen=True)
class StoredTable:
    name: str
    file: str
    sheet: str | None
    page: int | None
    title: str
    notes: tuple[str, ...]
    rows: int
    columns: tuple[ColumnProfile, ...]
    grid: str | None = None
    grid_rows: int | None = None
    cut: str = ""
    """Why only some of the rows were stored; empty if all were."""
    repeats: str = ""
    """Which table has its rows too, as in "a copy of orders"; empty if none does."""
    version: str = ""
    """Stays the same from build to build for as long as its file's contents do."""
    printed: bool = False
    hidden: bool = False
    """It is on a hidden sheet, and so takes part in no view and no join."""

    @property
    def identity(self) -> tuple[str, str, str]:
        """All that work on this table depends on, for a key of the `Memory`."""
        return self.version, self.name, self.file

    @property
    def description(self) -> str:
        repeats = self.repeats and f"Is {self.repeats}."
        return " ".join(filter(None, [repeats, self.title[:MAX_TITLE_CHARACTERS], *self.notes]))


class DatabaseWriter:
    """Writes a surface's tables. In an update, the database starts as a copy of the last one."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, memory: Memory) -> None:
        self.connection, self.memory = connection, memory
        self.names = TableNames(connection)

    def store(self, document: Document) -> Iterator[StoredTable]:
        """Store a document's tables, and one copy of each grid that they were found in."""
        tables = [*document.tables, *_sheets_without_tables(document)]
        several_sheets = _with_several_sheets(tables)
        grids: dict[int | None, tuple[str, int]] = {}
        for table in tables:
            stored = self._store_table(document.path, table, several_sheets)
            if table.grid is not None and table.grid not in grids:
                cells, _ = _without_source_column(_first_row_as_header(document.grids[table.grid]))
                grid_name = self._create(self.names.new_name(stored.name, "grid"), cells)
                grids[table.grid] = grid_name, cells.num_rows
            grid, grid_rows = grids.get(table.grid, (None, None))
            yield replace(stored, grid=grid, grid_rows=grid_rows)

    def keep(self, file: str, tables: Sequence[StoredTable]) -> Iterator[StoredTable]:
        """Keep an unchanged file's tables from the last build, under the names that `store` would give."""
        several_sheets = _with_several_sheets(tables)
        grids: dict[str | None, str] = {}
        for table in tables:
            name = self._table_name(file, table, several_sheets)
            self.names.keep_old_table(table.name, name)
            if table.grid and table.grid not in grids:
                grids[table.grid] = self.names.new_name(name, "grid")
                self.names.keep_old_table(table.grid, grids[table.grid])
            yield replace(table, name=name, file=file, grid=grids.get(table.grid))

    def with_spans(self, table: str, columns: Sequence[ColumnProfile]) -> tuple[ColumnProfile, ...]:
        """Give the columns of a table or view the range of all its rows."""
        ends = {}
        for column in (column for column in columns if column.kind in KINDS_WITH_A_SPAN):
            name = quoted(column.name)
            cell = f"CASE WHEN NOT isnan({name}) THEN {name} END" if column.kind == "number" else name
            ends[column.name] = f"unnest([min({cell}), max({cell})])"
        if not ends:
            return tuple(columns)
        found = self.connection.sql(
            f"SELECT {', '.join(ends.values())} FROM {quoted(table)}"
        ).to_arrow_table()
        spans = dict(zip(ends, map(span_of, found.columns), strict=True))
        return tuple(replace(column, span=spans.get(column.name, "")) for column in columns)

    def _store_table(self, file: str, table: Table, several_sheets: Container[str]) -> StoredTable:
        name = self._table_name(file, table, several_sheets)
        data, renamed = _without_source_column(table.data)
        columns = tuple(map(profile_column, data.schema, data.columns))
        self._create(name, data.slice(0, 0) if table.source else data)
        notes = (*renamed, *spelling_notes(columns), *table.notes)
        stored = StoredTable(name, file, table.sheet, table.page, table.title, notes, data.num_rows, columns)
        stored = replace(stored, printed=table.printed, hidden=table.hidden)
        return self._load_rows(stored, table.source) if table.source else stored

    def _load_rows(self, table: StoredTable, source: TableSource) -> StoredTable:
        """Load a large table in pieces. Its frequent values still come from its first rows only."""
        rows, cut = 0, ""
        with closing(read_batches(source)) as batches:
            for piece in _pieces(batches):
                if isinstance(piece, Problem):
                    cut = f"only the first {rows:,} rows of {table.name} were read: {piece.reason}"
                else:
                    numbered = piece.rename_columns([f"c{n}" for n in range(piece.num_columns)])
                    self.connection.from_arrow(numbered).insert_into(quoted(table.name))
                    rows += piece.num_rows
        columns = [replace(column, distinct=None, counts=()) for column in table.columns]
        return replace(table, rows=rows, columns=self.with_spans(table.name, columns), cut=cut)

    def _table_name(self, file: str, table: Table | StoredTable, several_sheets: Container[str]) -> str:
        """Name a table after its file and sheet. One from a database keeps its own name, if that is free."""
        path, (inner, sheet) = PurePosixPath(file), place_of(table.sheet)
        if inner:
            part = f"p{table.page}" if table.printed else sheet * (inner in several_sheets)
            return self.names.new_name(*_stems(path, PurePosixPath(inner)), part)
        if table.printed:
            return self.names.new_name(f"{path.stem} {sheet}", f"p{table.page}")
        if sheet and path.suffix.lower() in DATABASE_SUFFIXES:
            taken = self.names.is_taken(sheet)
            return self.names.new_name(path.stem, sheet) if taken else self.names.new_name(sheet)
        return self.names.new_name(path.stem, sheet * (inner in several_sheets))

    def _create(self, name: str, data: pa.Table) -> str:
        self.names.clear(name)
        self.connection.from_arrow(data).create(quoted(name))
        return name


@contextmanager
def new_database(
    out: Path, memory: Memory | None = None, previous: Path | None = None
) -> Iterator[DatabaseWriter]:
    memory = memory or Memory()
    # A Builder that calls ours may have changed the tables afterwards.
    if previous and (previous / DATABASE_NAME).exists() and memory.was_noted(_contents_key(previous)):
        shutil.copyfile(previous / DATABASE_NAME, out / DATABASE_NAME)
    with connected(out) as connection:
        database = DatabaseWriter(connection, memory)
        yield database
        database.names.drop_old_views()
    memory.note(_contents_key(out))


@contextmanager
def connected(out: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory() as spill:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "threads": thread_count(),
            "memory_limit": f"{MEMORY_LIMIT_BYTES}B",
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            # Each column takes a block of memory, so a wide sheet needs the smallest blocks.
            "default_block_size": 16384,
        }
        with duckdb.connect(out / DATABASE_NAME, config=settings) as connection:
            yield connection


def _with_several_sheets(tables: Iterable[Table | StoredTable]) -> set[str]:
    """List the inner files that have tables on several sheets. "" stands for the file itself."""
    sheets = Counter(place.inner for place in {place_of(table.sheet) for table in tables})
    return {inner for inner, count in sheets.items() if count > 1}


def _stems(outer: PurePosixPath, inner: PurePosixPath) -> list[str]:
    """Give the words of `2031/sales.csv` in `books.zip`, but only once those of `sales.csv.gz`."""
    stem = outer.stem.removesuffix(".tar")
    return [inner.stem] if stem == str(inner) else [stem, f"{inner.parent.stem} {inner.stem}"]


def _contents_key(artifacts: Path) -> str:
    return key_of("database", sha256_file(artifacts / DATABASE_NAME))


def _pieces(batches: Iterable[pa.RecordBatch | Problem]) -> Iterator[pa.Table | Problem]:
    """Gather batches into tables of about `INSERT_BYTES`, then yield any problem that ended them."""
    held: list[pa.RecordBatch] = []
    problems: list[Problem] = []
    size = 0
    for batch in batches:
        if isinstance(batch, Problem):
            problems.append(batch)
            continue
        held.append(batch)
        size += batch.nbytes
        if size >= INSERT_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
    yield from problems


def _without_source_column(data: pa.Table) -> tuple[pa.Table, list[str]]:
    """Rename a file's own `_source_file` column, which the tools would take for the source of its rows."""
    names = [name.lower() for name in data.column_names]
    if SOURCE_COLUMN not in names:
        return data, []
    at, name = names.index(SOURCE_COLUMN), free_name(SOURCE_COLUMN.lstrip("_"), set(names))
    renamed = data.set_column(at, data.field(at).with_name(name), data.column(at))
    return renamed, [f'The file\'s own "{SOURCE_COLUMN}" is named "{name}" here.']


def _sheets_without_tables(document: Document) -> Iterator[Table]:
    with_tables = {table.grid for table in document.tables}
    for number, grid in enumerate(document.grids):
        if number not in with_tables and grid.data.num_columns:
            yield Table(grid.sheet, None, "", ("As saved: no table was found.",), _first_row_as_header(grid))


def _first_row_as_header(grid: Grid) -> pa.Table:
    """Make a table of a grid, named by its first row. A blank heading becomes the column's letter."""
    names: list[str] = []
    taken: set[str] = set()
    for letter, cells in zip(grid.data.column_names, grid.data.columns, strict=True):
        names.append(free_name((cells[0].as_py() or "").strip() or letter, taken))
        taken.add(names[-1].lower())
    return grid.data.slice(1).rename_columns(names)
