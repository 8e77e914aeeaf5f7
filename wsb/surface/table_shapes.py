"""Describe a raw file's sheets, columns and row counts, for a listing."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from wsb.readers.records import Document
from wsb.surface.formatting import column_names, counted

MAX_FILE_BYTES = 50 * 10**6
MAX_TABLES = 12
DATA_SUFFIXES = {
    *(
        ".csv",
        ".tsv",
        ".tab",
        ".xlsx",
        ".xlsm",
        ".xltx",
        ".xltm",
        ".xlt",
        ".xlsb",
        ".xls",
        ".ods",
        ".json",
        ".jsonl",
        ".ndjson",
    ),
    *(".parquet", ".db", ".sqlite", ".sqlite3", ".duckdb"),
}


class TableShape(NamedTuple):
    sheet: str | None
    rows: int | None  # None if only the first were read, or the sheet has no table
    columns: tuple[str, ...]


def is_worth_describing(path: Path) -> bool:
    """Whether it is a data file that can be read quickly enough for a listing."""
    return path.suffix.lower() in DATA_SUFFIXES and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES


def shapes_of(document: Document) -> list[TableShape]:
    shapes = [
        TableShape(table.sheet, None if table.source else table.data.num_rows, tuple(table.data.column_names))
        for table in document.tables
    ]
    with_tables = {shape.sheet for shape in shapes}
    others = [grid.sheet for grid in document.grids if grid.sheet and grid.sheet not in with_tables]
    return shapes + [TableShape(sheet, None, ()) for sheet in others]


def describe_tables(name: str, shapes: list[TableShape], first_with: dict[tuple[str, ...], str]) -> str:
    """Describe one file. `first_with` keeps where each list of columns was spelled, to refer to it later."""
    parts = []
    last_sheet = None
    tables_in = Counter(shape.sheet for shape in shapes)
    for sheet, rows, columns in shapes[:MAX_TABLES]:
        facts = [f"sheet {sheet}"] if sheet and sheet != last_sheet else []
        facts += [] if rows is None else [counted(rows, "row")]
        if columns:
            spelled, earlier = f"({column_names(columns)})", first_with.get(columns)
            facts.append(min(f"(as {earlier})", spelled, key=len) if earlier else spelled)
            if tables_in[sheet] == 1:  # else its name would not tell which table is meant
                first_with.setdefault(columns, f"{name} {sheet}" if len(tables_in) > 1 else name)
        parts.append(" ".join(facts))
        last_sheet = sheet
    later = dict.fromkeys(
        shape.sheet for shape in shapes[MAX_TABLES:] if shape.sheet not in (None, last_sheet)
    )
    parts += [f"sheets {column_names([str(sheet) for sheet in later])}"] if later else []
    return "; ".join(parts)
