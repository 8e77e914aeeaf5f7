"""The `tables` and `sql` tools."""

import json
import re
from collections.abc import Sequence
from typing import Any

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.engines.pool import Engine
from wsb.surface.engines.statements import SOURCE_COLUMN
from wsb.surface.errors import unknown_name
from wsb.surface.provenance import FileIndex, is_in_folder, workspace_path
from wsb.surface.table_sources import TracedTable
from wsb.surface.tools.formatting import count_fitting, join_first
from wsb.surface.tools.table_listing import MAX_LISTED_FILES, list_tables

ROWS_CHARS = 8_000


class SqlTools:
    def __init__(self, engine: Engine, tables: Sequence[TracedTable]) -> None:
        self._engine, self._tables = engine, tables
        self._listed = [table for table in tables if not table.is_grid]
        self.index = FileIndex(file for table in tables for file in table.files)

    def tables(self, folder: str, filter: str = "", page: int = 1) -> ToolResult:
        tables = (
            self._matching(filter, folder) if filter else _in_folder(self._listed, folder) or self._listed
        )
        return list_tables(tables, filter, page)

    def _matching(self, text: str, folder: str) -> list[TracedTable]:
        """Find tables by name or by file, or else those that contain the most of the words."""
        wanted = text.casefold().strip('"')
        files = set(self.index.matching(text, folder))
        named = [table for table in self._tables if table.name.casefold().strip('"') == wanted]
        of_files = [table for table in self._listed if table not in named and files.intersection(table.files)]
        # A view over other files too would only repeat the columns of the file's own table.
        of_files = [table for table in of_files if files.issuperset(table.files)] or of_files
        if (
            tables := named + of_files
            or _best(_in_folder(self._listed, folder), wanted)
            or _best(self._listed, wanted)
        ):
            return tables
        raise unknown_name("table, file, sheet or column like", text, (table.name for table in self._listed))

    def sql(self, folder: str, query: str) -> ToolResult:
        result = self._engine.call("query", query=query)
        lines = [" | ".join(map(_cell, row)) for row in result["rows"]]
        count = count_fitting(lines, ROWS_CHARS)
        data = {"columns": result["columns"], "rows": result["rows"][:count]}
        data["more"] = result["more"] or count < len(lines)
        sources = self._sources(result["read"], _files_shown(data["columns"], data["rows"]))

        text = [" | ".join(map(_cell, data["columns"])), *(lines[:count] or ["(no rows)"])]
        if result["hidden_columns"]:
            text.append(f"{result['hidden_columns']} more columns: name them")
        if data["more"]:
            text.append(f"more rows: aggregate, or add OFFSET {count}")
        if sources:
            text.append(
                f"[from {join_first(list(dict.fromkeys(s.file for s in sources)), MAX_LISTED_FILES)}]"
            )
        fallback = any(self._tables[index].is_copy for index, _ in result["read"])
        return ToolResult("\n".join(text), tuple(sources), data, fallback)

    def _sources(self, read: list[Any], files_shown: set[str]) -> list[Source]:
        sources: list[Source] = []
        for index, admitted in read:
            table = self._tables[index]
            files = set(table.files if admitted is None else map(workspace_path, admitted))
            if table.has_row_files:
                files = files & files_shown or files
            sources += [source for source in table.sources if source.file in files]
        return list(dict.fromkeys(sources))


def _files_shown(columns: list[str], rows: list[list[Any]]) -> set[str]:
    positions = [position for position, name in enumerate(columns) if name.lower() == SOURCE_COLUMN]
    return {workspace_path(str(row[position])) for row in rows for position in positions}


def _cell(value: Any) -> str:
    """Format a value. Text is quoted only where it could be taken for a null, or for several cells."""
    if value is None:
        return "NULL"
    if isinstance(value, str) and (value in ("", "NULL") or re.search(r"[|\n\r]|^\s|\s$", value)):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _searchable(table: TracedTable) -> str:
    sheets = [source.sheet or "" for source in table.sources]
    names = [name for name, _ in table.columns]
    return "\n".join([table.name, table.declaration.description, *table.files, *sheets, *names]).casefold()


def _in_folder(tables: list[TracedTable], folder: str) -> list[TracedTable]:
    return [table for table in tables if any(is_in_folder(file, folder) for file in table.files)]


def _best(tables: list[TracedTable], phrase: str) -> list[TracedTable]:
    terms = [phrase, *re.findall(r"[^\W_]+", phrase)]
    scores = [sum(term in searchable for term in terms) for searchable in map(_searchable, tables)]
    best = max(scores, default=0)
    return [table for table, score in zip(tables, scores, strict=True) if score == best > 0]
