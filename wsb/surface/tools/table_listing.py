"""Format the result of the `tables` tool. Columns that several tables share are listed only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.engines.statements import SOURCE_COLUMN, identifier
from wsb.surface.table_sources import TracedTable
from wsb.surface.tools.formatting import LISTING_CHARS, counted, join_first, listing_page

MAX_LISTED_COLUMNS = 60
MAX_LISTED_FILES = 8
MAX_DESCRIPTION_CHARS = 200
SHORTEST_ENTRY_CHARS = 10


@dataclass(frozen=True)
class _ListedTable:
    table: TracedTable
    columns: list[tuple[str, str]]  # none in a brief listing

    @property
    def description(self) -> str:
        return (
            " ".join(self.table.declaration.description.split())[:MAX_DESCRIPTION_CHARS]
            if self.columns
            else ""
        )

    @property
    def sources(self) -> list[Source]:
        files = self.table.files[:MAX_LISTED_FILES]
        return [source for source in self.table.sources if source.file in files]

    def headline(self, *, with_files: bool = True) -> str:
        table, declaration = self.table, self.table.declaration
        facts = ["view" if table.rows is None else counted(table.rows, "row")]
        if declaration.grid_rows not in (None, table.rows):
            facts.append(f"{declaration.grid_rows} as saved")
        if declaration.grid and self.columns:
            facts.append(f"cells in {declaration.grid[:MAX_DESCRIPTION_CHARS]}")
        if table.files and with_files:
            sheet = f" sheet {declaration.sheet[:MAX_DESCRIPTION_CHARS]}" if declaration.sheet else ""
            facts.append(join_first(table.files, MAX_LISTED_FILES) + sheet)
        return f"{table.name} ({'; '.join(facts)}) {self.description}".rstrip()

    def column_line(self) -> str:
        typed = [f"{identifier(name)} {kind}" for name, kind in self.columns]
        if left_out := len(self.table.columns) - len(self.columns):
            typed.append(f"+{left_out} more")
        return f"  {', '.join(typed)}"

    def block(self) -> str:
        return f"{self.headline()}\n{self.column_line()}" if self.columns else self.headline()

    def facts(self) -> dict[str, Any]:
        table = self.table
        return {
            "name": table.name,
            "files": table.files[:MAX_LISTED_FILES],
            "sheet": table.declaration.sheet if table.files else None,
            "rows": table.rows,
            "grid_rows": table.declaration.grid_rows,
            "grid": table.declaration.grid if self.columns else None,
            "description": self.description,
            "columns": [{"name": name, "type": kind} for name, kind in self.columns],
        }


def list_tables(tables: Sequence[TracedTable], filter: str, page: int) -> ToolResult:
    if not tables:
        return ToolResult("No tables.", data=[])
    entries = [_ListedTable(table, _listed_columns(table, filter)) for table in tables]
    could_fit = len(entries) * SHORTEST_ENTRY_CHARS <= LISTING_CHARS
    if could_fit and len(text := _on_one_page(entries)) <= LISTING_CHARS:
        return _result(text, entries) if page == 1 else _result("Nothing more.", [])
    heading = ""
    if not filter:
        heading = f"{counted(len(tables), 'table')}; give a filter to see columns\n"
        united_first = sorted(tables, key=lambda table: -len(table.files))
        entries = [_ListedTable(table, []) for table in united_first]
    shown, text = listing_page([entry.block() for entry in entries], page)
    return _result(heading + text, entries[shown])


def _result(text: str, entries: Sequence[_ListedTable]) -> ToolResult:
    return ToolResult(
        text=text,
        sources=tuple(source for entry in entries for source in entry.sources),
        data=[entry.facts() for entry in entries],
        fallback=any(entry.table.is_copy for entry in entries),
    )


def _on_one_page(entries: Sequence[_ListedTable]) -> str:
    """List all tables in full. A union view's tables stand under it, and repeated columns are referred to."""
    parts = {view.table.name: [entry for entry in entries if _is_union_over(view, entry)] for view in entries}
    under_a_view = {part.table.name for found in parts.values() for part in found}
    first_with: dict[str, str] = {}
    lines = []
    for entry in (entry for entry in entries if entry.table.name not in under_a_view):
        name, columns = entry.table.name, entry.column_line()
        first = first_with.setdefault(columns, name)
        is_repeat = first != name and len(entry.columns) == len(entry.table.columns)
        files_below = {file for part in parts[name] for file in part.table.files}
        lines.append(entry.headline(with_files=not files_below.issuperset(entry.table.files)))
        lines.append(min(f"  same columns as {first}", columns, key=len) if is_repeat else columns)
        lines += [f"  - {part.headline()}" for part in parts[name]]
    return "\n".join(lines)


def _is_union_over(view: _ListedTable, part: _ListedTable) -> bool:
    if not view.table.has_row_files or part.table.has_row_files:
        return False
    own_columns = [column for column in view.columns if column[0].lower() != SOURCE_COLUMN]
    same_columns = bool(own_columns) and own_columns == part.table.columns
    return same_columns and bool(part.table.files) and set(part.table.files) <= set(view.table.files)


def _listed_columns(table: TracedTable, text: str) -> list[tuple[str, str]]:
    """Choose the first columns, and any later ones that the filter names."""
    later = table.columns[MAX_LISTED_COLUMNS:] if text else []
    named = [column for column in later if text.casefold() in column[0].casefold()]
    return table.columns[:MAX_LISTED_COLUMNS] + named[:MAX_LISTED_COLUMNS]
