"""`tables` and `sql`."""

import json
import re
from collections.abc import Sequence
from typing import Any

from wsb.protocol.tools import Source, ToolResult
from wsb.surface.engines.pool import Engine
from wsb.surface.engines.statements import SOURCE_COLUMN, identifier
from wsb.surface.faults import unknown
from wsb.surface.provenance import FileIndex, is_nearby, tidy
from wsb.surface.tables import KnownTable
from wsb.surface.tools.wording import LISTING_CHARS, counted, fitting, page_of, some

MAX_LISTED_COLUMNS = 60
MAX_LISTED_FILES = 8
MAX_DESCRIPTION_CHARS = 200
ROWS_CHARS = 8_000


class SqlTools:
    def __init__(self, engine: Engine, tables: Sequence[KnownTable]) -> None:
        self._engine, self._tables = engine, tables
        self._listed = [table for table in tables if not table.is_grid]
        self.index = FileIndex(file for table in tables for file in table.files)

    def tables(self, folder: str, filter: str = "", page: int = 1) -> ToolResult:
        tables = self._matching(filter, folder) if filter else _nearby(self._listed, folder) or self._listed
        columns = [_listed_columns(table, filter) for table in tables]
        blocks = list(map(_block, tables, columns))
        brief = not filter and fitting(blocks, LISTING_CHARS) < len(blocks)
        if brief:
            tables = sorted(tables, key=lambda table: -len(table.files))  # views that unite files come first
            columns = [[] for _ in tables]
            blocks = list(map(_block, tables, columns))
        shown, text = page_of(blocks, page)
        heading = f"{counted(len(tables), 'table')}; give a filter to see columns\n" if brief else ""
        return ToolResult(
            text=heading + text if tables else "No tables.",
            sources=tuple(source for table in tables[shown] for source in _listed_sources(table)),
            data=list(map(_facts, tables[shown], columns[shown])),
            fallback=any(table.is_copy for table in tables[shown]),
        )

    def _matching(self, text: str, folder: str) -> list[KnownTable]:
        """By the table's name, else by file, else by as many of the words as any table has."""
        wanted = text.casefold().strip('"')
        files = set(self.index.matching(text, folder))
        named = [table for table in self._tables if table.name.casefold().strip('"') == wanted]
        of_files = [table for table in self._listed if table not in named and files.intersection(table.files)]
        # A view over other files too would only repeat the columns of the file's own table.
        of_files = [table for table in of_files if files.issuperset(table.files)] or of_files
        if (
            tables := named + of_files
            or _best(_nearby(self._listed, folder), wanted)
            or _best(self._listed, wanted)
        ):
            return tables
        raise unknown("table, file, sheet or column like", text, (table.name for table in self._listed))

    def sql(self, folder: str, query: str) -> ToolResult:
        result = self._engine.call("query", query=query)
        lines = [" | ".join(map(_cell, row)) for row in result["rows"]]
        count = fitting(lines, ROWS_CHARS)
        data = {"columns": result["columns"], "rows": result["rows"][:count]}
        data["more"] = result["more"] or count < len(lines)
        sources = self._sources(result["read"], _files_shown(data["columns"], data["rows"]))

        text = [" | ".join(map(_cell, data["columns"])), *(lines[:count] or ["(no rows)"])]
        if result["hidden_columns"]:
            text.append(f"{result['hidden_columns']} more columns: name them")
        if data["more"]:
            text.append(f"more rows: aggregate, or add OFFSET {count}")
        if sources:
            text.append(f"[from {some(list(dict.fromkeys(s.file for s in sources)), MAX_LISTED_FILES)}]")
        fallback = any(self._tables[index].is_copy for index, _ in result["read"])
        return ToolResult("\n".join(text), tuple(sources), data, fallback)

    def _sources(self, read: list[Any], files_shown: set[str]) -> list[Source]:
        sources: list[Source] = []
        for index, admitted in read:
            table = self._tables[index]
            files = set(table.files if admitted is None else map(tidy, admitted))
            if table.has_row_files:
                files = files & files_shown or files
            sources += [source for source in table.sources if source.file in files]
        return list(dict.fromkeys(sources))


def _files_shown(columns: list[str], rows: list[list[Any]]) -> set[str]:
    positions = [position for position, name in enumerate(columns) if name.lower() == SOURCE_COLUMN]
    return {tidy(str(row[position])) for row in rows for position in positions}


def _cell(value: Any) -> str:
    """Text is quoted only where it could be taken for a null, or for more than one cell."""
    if value is None:
        return "NULL"
    if isinstance(value, str) and (value in ("", "NULL") or re.search(r"[|\n\r]|^\s|\s$", value)):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _searchable(table: KnownTable) -> str:
    sheets = [source.sheet or "" for source in table.sources]
    names = [name for name, _ in table.columns]
    return "\n".join([table.name, table.said.description, *table.files, *sheets, *names]).casefold()


def _nearby(tables: list[KnownTable], folder: str) -> list[KnownTable]:
    return [table for table in tables if any(is_nearby(file, folder) for file in table.files)]


def _best(tables: list[KnownTable], phrase: str) -> list[KnownTable]:
    terms = [phrase, *re.findall(r"[^\W_]+", phrase)]
    scores = [sum(term in searchable for term in terms) for searchable in map(_searchable, tables)]
    best = max(scores, default=0)
    return [table for table, score in zip(tables, scores, strict=True) if score == best > 0]


def _listed_columns(table: KnownTable, text: str) -> list[tuple[str, str]]:
    """The first columns, and any later ones that the filter names."""
    later = table.columns[MAX_LISTED_COLUMNS:] if text else []
    named = [column for column in later if text.casefold() in column[0].casefold()]
    return table.columns[:MAX_LISTED_COLUMNS] + named[:MAX_LISTED_COLUMNS]


def _listed_sources(table: KnownTable) -> list[Source]:
    files = table.files[:MAX_LISTED_FILES]
    return [source for source in table.sources if source.file in files]


def _block(table: KnownTable, columns: list[tuple[str, str]]) -> str:
    said = table.said
    facts = ["view" if table.rows is None else counted(table.rows, "row")]
    if said.grid_rows not in (None, table.rows):
        facts.append(f"{said.grid_rows} as saved")
    if said.grid and columns:
        facts.append(f"cells in {said.grid[:MAX_DESCRIPTION_CHARS]}")
    if table.files:
        facts.append(
            some(table.files, MAX_LISTED_FILES) + (f" sheet {said.sheet[:200]}" if said.sheet else "")
        )
    line = f"{table.name} ({'; '.join(facts)})"
    if not columns:
        return line
    typed = [f"{identifier(name)} {kind}" for name, kind in columns]
    if len(columns) < len(table.columns):
        typed.append(f"+{len(table.columns) - len(columns)} more")
    return f"{line} {_description(table)}".rstrip() + f"\n  {', '.join(typed)}"


def _description(table: KnownTable) -> str:
    return " ".join(table.said.description.split())[:MAX_DESCRIPTION_CHARS]


def _facts(table: KnownTable, columns: list[tuple[str, str]]) -> dict[str, Any]:
    return {
        "name": table.name,
        "files": table.files[:MAX_LISTED_FILES],
        "sheet": table.said.sheet if table.files else None,
        "rows": table.rows,
        "grid_rows": table.said.grid_rows,
        "grid": table.said.grid if columns else None,
        "description": _description(table) if columns else "",
        "columns": [{"name": name, "type": kind} for name, kind in columns],
    }
