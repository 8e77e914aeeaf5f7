"""Store tables in DuckDB, each beside the grid that it was cleaned from."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import duckdb
import pyarrow as pa

from wsb.builders.steps.columns import Column, profile_column
from wsb.models.embedding import thread_count
from wsb.readers.records import Document, Grid, Table

DATABASE_NAME = "tables.duckdb"
MAX_COLUMNS = 1000  # DuckDB sets memory aside for each column, however few its rows
MAX_NAME_CHARACTERS = 60
MEMORY_LIMIT = "768MB"


@dataclass(frozen=True)
class StoredTable:
    name: str
    file: str
    sheet: str | None
    page: int | None
    title: str
    notes: tuple[str, ...]
    rows: int
    columns: tuple[Column, ...]
    grid: str | None = None
    grid_rows: int | None = None


class Database:
    """The tables of a surface. Their names need no quoting."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        keywords = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
        self._keywords = {word for (word,) in connection.execute(keywords).fetchall()}
        self._taken: set[str] = set()

    def store(self, document: Document) -> Iterator[StoredTable]:
        """Store a document's tables. A sheet in which no table was found is stored as it was saved."""
        with_tables = {table.grid for table in document.tables}
        bare = [
            Table(grid.sheet, None, "", ("As saved: no header was found.",), _under_first_row(grid))
            for number, grid in enumerate(document.grids)
            if number not in with_tables
        ]
        tables = [table for table in (*document.tables, *bare) if table.data.num_columns]
        several_sheets = len({table.sheet for table in tables}) > 1
        grid_names: dict[int, str] = {}
        for table in tables:
            sheet = table.sheet if several_sheets else None
            name = self.new_name(PurePosixPath(document.path).stem, sheet or "")
            grid = None if table.grid is None else document.grids[table.grid]
            if table.grid is not None and grid and table.grid not in grid_names:
                grid_names[table.grid] = self.new_name(name, "grid")
                self._create(grid_names[table.grid], _narrowed(_under_first_row(grid)))
            data = _narrowed(table.data)
            self._create(name, data)
            yield StoredTable(
                name=name,
                file=document.path,
                sheet=table.sheet,
                page=table.page,
                title=table.title,
                notes=(*_width_note(table.data), *table.notes),
                rows=data.num_rows,
                columns=tuple(map(profile_column, data.column_names, data.columns)),
                grid=None if table.grid is None else grid_names[table.grid],
                grid_rows=grid.rows_below_first if grid else None,
            )

    def new_name(self, stem: str, part: str = "") -> str:
        """A free name that is made of the words of `stem`, and then of `part`."""
        base = "__".join(filter(None, [_snake_case(stem) or "t", _snake_case(part)]))
        if base[0].isdigit() or base in self._keywords:
            base = f"t_{base}"
        name = free_name(base, self._taken)
        self._taken.add(name)
        return name

    def _create(self, name: str, data: pa.Table) -> None:
        self.connection.from_arrow(data).create(quoted(name))


@contextmanager
def new_database(out: Path) -> Iterator[Database]:
    with tempfile.TemporaryDirectory() as spill:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "threads": thread_count(),
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "default_block_size": 16384,  # the least; the usual size makes a small database megabytes
        }
        with duckdb.connect(out / DATABASE_NAME, config=settings) as connection:
            yield Database(connection)


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def free_name(base: str, taken: set[str]) -> str:
    """`base`, numbered if it is among the lower-case names in `taken`."""
    name, number = base, 1
    while name.lower() in taken:
        number += 1
        name = f"{base}_{number}"
    return name


def _snake_case(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower())[:MAX_NAME_CHARACTERS].strip("_")


def _under_first_row(grid: Grid) -> pa.Table:
    """The grid's text cells, named by its first row, or by their letters where that is blank."""
    names: list[str] = []
    taken: set[str] = set()
    for letter, cells in zip(grid.data.column_names, grid.data.columns, strict=True):
        names.append(free_name((cells[0].as_py() or "").strip() or letter, taken))
        taken.add(names[-1].lower())
    return grid.data.slice(1).rename_columns(names)


def _narrowed(data: pa.Table) -> pa.Table:
    """The table itself or, if it is too wide, one row for each of its filled cells."""
    if data.num_columns <= MAX_COLUMNS:
        return data
    numbers = pa.array(range(1, data.num_rows + 1), pa.int64())
    parts = [
        pa.table({"row_number": numbers, "column_name": pa.repeat(name, len(cells)), "value": text})
        for name, cells in zip(data.column_names, data.columns, strict=True)
        for text in [cells.cast(pa.string())]
    ]
    return pa.concat_tables(parts).combine_chunks().drop_null()


def _width_note(data: pa.Table) -> tuple[str, ...]:
    if data.num_columns <= MAX_COLUMNS:
        return ()
    return (f"{data.num_rows} rows by {data.num_columns} columns, stored as one row for each filled cell.",)
