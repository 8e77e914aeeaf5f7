"""Format the result of the `tables` tool. Columns that several tables share are listed only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsb.protocol.tools import Source, ToolResult
from wsb.readers.places import place_of
from wsb.surface.engines.statements import SOURCE_COLUMN, identifier
from wsb.surface.formatting import LISTING_CHARS, counted, join_first, listing_page
from wsb.surface.table_sources import TracedTable

MAX_LISTED_COLUMNS = 60
MAX_LISTED_FILES = 8
MAX_DESCRIPTION_CHARS = 200
SHORTEST_ENTRY_CHARS = 10


@dataclass(frozen=True)
class _ListedTable:
    table: TracedTable
    columns: list[tuple[str, str]]

    @property
    def description(self) -> str:
        return " ".join(self.table.declaration.description.split())[:MAX_DESCRIPTION_CHARS]

    @property
    def sources(self) -> list[Source]:
        files = self.table.files[:MAX_LISTED_FILES]
        return [source for source in self.table.sources if source.file in files]

    def headline(self, *, with_files: bool = True) -> str:
        table, declaration = self.table, self.table.declaration
        facts = ["view" if table.rows is None else counted(table.rows, "row")]
        if declaration.grid_rows not in (None, table.rows):
            facts.append(f"{declaration.grid_rows} as saved, with titles, totals and blanks")
        if declaration.grid:
            facts.append(f"cells in {declaration.grid[:MAX_DESCRIPTION_CHARS]}")
        if table.files and with_files:
            place = place_of(declaration.sheet)
            sheet = f" sheet {place.sheet[:MAX_DESCRIPTION_CHARS]}" if place.sheet else ""
            page = f" page {declaration.page}" if declaration.page else ""
            facts.append(place.path_in(join_first(table.files, MAX_LISTED_FILES)) + sheet + page)
        return f"{table.name} ({'; '.join(facts)}) {self.description}".rstrip()

    def column_line(self, first_with: dict[str, str]) -> str:
        """List the columns, or refer to an earlier table. `first_with` keeps where each list stood."""
        typed = [f"{identifier(name)} {kind}" for name, kind in self.columns]
        if left_out := len(self.table.columns) - len(self.columns):
            return f"  {', '.join(typed)}, +{left_out} more"
        line = f"  {', '.join(typed)}"
        first = first_with.setdefault(line, self.table.name)
        return line if first == self.table.name else min(f"  same columns as {first}", line, key=len)

    def facts(self) -> dict[str, Any]:
        table = self.table
        return {
            "name": table.name,
            "files": table.files[:MAX_LISTED_FILES],
            "sheet": table.declaration.sheet if table.files else None,
            "rows": table.rows,
            "grid_rows": table.declaration.grid_rows,
            "grid": table.declaration.grid,
            "description": self.description,
            "columns": [{"name": name, "type": kind} for name, kind in self.columns],
        }


def list_tables(
    tables: Sequence[TracedTable], filter: str, page: int, reports: Sequence[str] = ()
) -> ToolResult:
    """`reports` has a line for each file whose tables are not listed one by one."""
    if not tables and not reports:
        return ToolResult("No tables.", data=[])
    entries = [_ListedTable(table, _listed_columns(table, filter)) for table in tables]
    could_fit = len(entries) * SHORTEST_ENTRY_CHARS <= LISTING_CHARS
    if could_fit and len(text := _on_one_page(entries, reports)) <= LISTING_CHARS:
        return _result(text, entries) if page == 1 else _result("Nothing more.", [])
    if not filter:
        entries.sort(key=lambda entry: -len(entry.table.files))
    first_with: dict[str, str] = {}
    blocks = [f"{each.headline()}\n{each.column_line(first_with)}" for each in entries]
    shown, text = listing_page([*blocks, *reports], page)
    return _result(text, entries[shown])


def _result(text: str, entries: Sequence[_ListedTable]) -> ToolResult:
    return ToolResult(
        text=text,
        sources=tuple(source for entry in entries for source in entry.sources),
        data=[entry.facts() for entry in entries],
        fallback=any(entry.table.is_copy for entry in entries),
    )


def _on_one_page(entries: Sequence[_ListedTable], reports: Sequence[str]) -> str:
    """List all tables in full. A union view's tables stand under it, and repeated columns are referred to."""
    parts = {view.table.name: [entry for entry in entries if _is_union_over(view, entry)] for view in entries}
    under_a_view = {part.table.name for found in parts.values() for part in found}
    first_with: dict[str, str] = {}
    lines = []
    for entry in (entry for entry in entries if entry.table.name not in under_a_view):
        name = entry.table.name
        files_below = {file for part in parts[name] for file in part.table.files}
        lines.append(entry.headline(with_files=not files_below.issuperset(entry.table.files)))
        lines.append(entry.column_line(first_with))
        lines += [f"  - {part.headline()}" for part in parts[name]]
    return "\n".join([*lines, *reports])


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
