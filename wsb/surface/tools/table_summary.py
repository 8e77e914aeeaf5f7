"""Describe tables in a line each: just enough to write a query."""

import re
from collections.abc import Sequence

from wsb.protocol.tools import ToolResult
from wsb.surface.formatting import column_names, count_fitting, counted
from wsb.surface.table_sources import TracedTable
from wsb.surface.tools.table_listing import MAX_DESCRIPTION_CHARS

MAX_INTRODUCED = 4


def summarise_tables(tables: Sequence[TracedTable], reports: Sequence[str], chars: int) -> ToolResult:
    """Describe as many tables as fit in `chars`, those over the most files and rows first."""
    tables = sorted(tables, key=lambda table: (-len(table.files), -(table.rows or 0)))
    first_with: dict[str, str] = {}
    lines = []
    for table in tables[: chars // 10]:
        columns = column_names([name for name, _ in table.columns])
        first = first_with.setdefault(columns, table.name)
        lines.append(_line(table, columns if first == table.name else min(f"as {first}", columns, key=len)))
    count, total = count_fitting(lines := [*lines, *reports], chars), len(tables) + len(reports)
    rest = [f"{total - count} more: search finds them"] if count < total else []
    return _result(tables[:count], ["SQL tables:", *lines[:count], *rest])


def introduce_tables(tables: Sequence[TracedTable], known: str) -> ToolResult:
    """Give the names and columns that the `known` text lacks."""
    known = known.casefold()
    new: dict[str, tuple[TracedTable, str]] = {}
    for table in tables:
        names = [name for name, _ in table.columns]
        has_columns = all(name.casefold() in known for name in names)
        if len(new) < MAX_INTRODUCED and not (has_columns and _is_named(table, known)):
            line = _line(table, "" if has_columns else column_names(names))
            new.setdefault(table.name, (table, line))
            known += f"\n{line.casefold()}"
    text = "; ".join(line for _, line in new.values())
    return _result([table for table, _ in new.values()], [text and f"SQL: {text}"])


def _is_named(table: TracedTable, known: str) -> bool:
    """A file's name says nothing of a table unless the text speaks of SQL."""
    return "sql" in known and re.search(rf"{re.escape(table.name.casefold())}(?!\d)", known) is not None


def _line(table: TracedTable, columns: str) -> str:
    rows = "" if table.rows is None else f" {counted(table.rows, 'row')}"
    # What a view leaves out decides whether it can be trusted.
    about = " ".join(table.declaration.description.split())[:MAX_DESCRIPTION_CHARS] * (len(table.files) > 1)
    return f"{table.name}{columns and f'({columns})'}{rows}{about and f'. {about}'}"


def _result(tables: Sequence[TracedTable], lines: list[str]) -> ToolResult:
    return ToolResult("\n".join(lines), fallback=any(table.is_copy for table in tables))
