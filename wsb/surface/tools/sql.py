"""The `tables` and `sql` tools."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsb.protocol.tools import Source, ToolResult
from wsb.readers.places import place_of
from wsb.surface.engines.pool import Engine
from wsb.surface.engines.statements import SOURCE_COLUMN
from wsb.surface.errors import CallError, unknown_name
from wsb.surface.formatting import count_fitting, files_or_patterns
from wsb.surface.provenance import FileIndex, is_in_folder, workspace_path
from wsb.surface.search.scripts import is_unspaced
from wsb.surface.search.words import WORD, split_words
from wsb.surface.table_sources import TracedTable
from wsb.surface.tools.reports import Reports
from wsb.surface.tools.table_listing import MAX_LISTED_FILES, list_tables
from wsb.surface.tools.table_summary import introduce_tables, summarise_tables

ROWS_CHARS = 8_000
ROWS_OF_A_CUT_RESULT = 50
MORE_ROWS = "more rows: aggregate, or add OFFSET"
MAX_DOCUMENTS = 5

_MENTIONED_FILE = re.compile(r"\bmentions\s*\(\s*'((?:[^']|'')+)'", re.IGNORECASE)

TextOf = Callable[[str, str], ToolResult]
"""From the question's folder and a file's name to the file's whole text."""


class SqlTools:
    def __init__(self, engine: Engine, tables: Sequence[TracedTable], text_of: TextOf) -> None:
        self._engine, self.traced, self._text_of = engine, tables, text_of
        self._listed = [table for table in tables if not table.is_grid]
        self._by_file: dict[str, list[TracedTable]] = {}
        for table in sorted(self._listed, key=lambda table: -(table.rows or 0)):
            for file in table.files:
                self._by_file.setdefault(file, []).append(table)
        self._reports = Reports(self._listed)
        self.index = FileIndex(file for table in tables for file in table.files)

    def tables(self, folder: str, filter: str = "", page: int = 1) -> ToolResult:
        if filter:
            return list_tables(self._matching(filter, folder), filter, page)
        tables, reports = self._reports.folded(self._nearby(folder))
        return list_tables(tables, filter, page, [f"{line} (filter lists them)" for line in reports])

    def summary(self, folder: str, chars: int) -> ToolResult:
        return summarise_tables(*self._reports.folded(self._nearby(folder)), chars)

    def tables_at(self, places: Sequence[Source], known: str) -> ToolResult:
        """Name the tables that hold these files, sheets or pages, as far as the `known` text does not."""
        tables = [
            table
            for place in places
            for table in self._by_file.get(place.file, [])
            if any(each.file == place.file and each.sheet in (place.sheet, None) for each in table.sources)
            and (table.declaration.page == place.page or not self._reports.has(table))
        ]
        return introduce_tables(tables, known)

    def has(self, name: str, folder: str) -> bool:
        """Whether the name is that of a table, or of a file that a table holds."""
        return bool(self._named(name) or self.index.names.candidates(name, folder))

    def is_table(self, name: str) -> bool:
        return bool(self._named(name))

    def _nearby(self, folder: str) -> list[TracedTable]:
        return _in_folder(self._listed, folder) or self._listed

    def _named(self, name: str) -> list[TracedTable]:
        return [
            table for table in self.traced if table.name.casefold().strip('"') == name.casefold().strip('"')
        ]

    def _matching(self, text: str, folder: str) -> list[TracedTable]:
        """Find tables by name or by file, or else those that contain the most of the words."""
        wanted = text.casefold().strip('"')
        files = set(self.index.matching(text, folder))
        named = self._named(text)
        of_files = [table for table in self._listed if table not in named and files.intersection(table.files)]
        # A view over other files too would only repeat the columns of the file's own table.
        of_files = [table for table in of_files if files.issuperset(table.files)] or of_files
        if inner := self.index.names.around(text, folder)[1]:
            of_files = [table for table in of_files if _is_from(table, inner)]
        if (
            tables := named + of_files
            or _best(_in_folder(self._listed, folder), wanted)
            or _best(self._listed, wanted)
        ):
            return tables
        raise unknown_name("table, file, sheet or column like", text, (table.name for table in self._listed))

    def sql(self, folder: str, query: str) -> ToolResult:
        documents = self._documents(folder, query)
        result = self._engine.call("query", query=query, documents=_texts(documents))
        lines = [" | ".join(map(_cell, row)) for row in result["rows"]]
        count = count_fitting(lines, ROWS_CHARS)
        is_cut = result["more"] or count < len(lines)
        count = min(count, ROWS_OF_A_CUT_RESULT) if is_cut else count
        data = {"columns": result["columns"], "rows": result["rows"][:count], "more": is_cut}
        sources = self._sources(result["read"], _files_shown(data["columns"], data["rows"]))
        sources += [source for document in documents.values() for source in document.sources]

        text = [" | ".join(map(_cell, data["columns"])), *(lines[:count] or ["(no rows)"])]
        if result["hidden_columns"]:
            text.append(f"{result['hidden_columns']} more columns: name them")
        if is_cut:
            text.append(f"{MORE_ROWS} {count}")
        if sources:
            paths = [place_of(source.sheet).path_in(source.file) for source in sources]
            text.append(f"[from {files_or_patterns(paths, MAX_LISTED_FILES)}]")
        fallback = any(self.traced[index].is_copy for index, _ in result["read"])
        fallback |= any(document.fallback for document in documents.values())
        return ToolResult("\n".join(text), tuple(sources), data, fallback)

    def save_rows(self, folder: str, query: str, path: Path) -> None:
        self._engine.call(
            "save", query=query, documents=_texts(self._documents(folder, query)), path=str(path)
        )

    def _documents(self, folder: str, query: str) -> dict[str, ToolResult]:
        """Fetch the documents that the query's calls of `mentions` name."""
        names = mentioned_files(query)
        if len(names) > MAX_DOCUMENTS:
            raise CallError(f"mentions() takes at most {MAX_DOCUMENTS} files or folders in one query.")
        if not names and re.search(r"\bmentions\s*\(\s*[\w\"]+\s*,", query, re.IGNORECASE):
            raise CallError("The first argument of mentions() is a file's name, in single quotes.")
        return {name: self._text_of(folder, name) for name in sorted(names)}

    def _sources(self, read: list[Any], files_shown: set[str]) -> list[Source]:
        sources: list[Source] = []
        for index, admitted in read:
            table = self.traced[index]
            files = set(table.files if admitted is None else map(workspace_path, admitted))
            if table.has_row_files:
                files = files & files_shown or files
            sources += [source for source in table.sources if source.file in files]
        return list(dict.fromkeys(sources))


def mentioned_files(query: str) -> set[str]:
    return {name.replace("''", "'") for name in _MENTIONED_FILE.findall(query)}


def first_rows(result: ToolResult, count: int) -> ToolResult:
    """Shorten a cut result of `sql`, whose text has a line for the header and one for each row."""
    lines, rows = result.text.split("\n"), result.data["rows"]
    after = [line for line in lines[len(rows) + 1 :] if not line.startswith(MORE_ROWS)]
    text = "\n".join([*lines[: min(count, len(rows)) + 1], "…", *after])
    return replace(result, text=text, data=result.data | {"rows": rows[:count]})


def _texts(documents: Mapping[str, ToolResult]) -> dict[str, str]:
    return {name: document.text for name, document in documents.items()}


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
    names = [spelling for name, _ in table.columns for spelling in (name, " ".join(split_words(name)))]
    return "\n".join([table.name, table.declaration.description, *table.files, *sheets, *names]).casefold()


def _is_from(table: TracedTable, inner: str) -> bool:
    return f"/{inner}/".casefold() in f"/{place_of(table.declaration.sheet).inner}/".casefold()


def _in_folder(tables: list[TracedTable], folder: str) -> list[TracedTable]:
    return [table for table in tables if any(is_in_folder(file, folder) for file in table.files)]


def _best(tables: list[TracedTable], phrase: str) -> list[TracedTable]:
    """Choose the tables with the most words. Each must start a word: `cause` is not in `because`."""
    words = [phrase, *WORD.findall(phrase)]
    terms = [re.compile(("" if is_unspaced(word) else r"(?<![^\W_])") + re.escape(word)) for word in words]
    scores = [sum(bool(term.search(text)) for term in terms) for text in map(_searchable, tables)]
    best = max(scores, default=0)
    return [table for table, score in zip(tables, scores, strict=True) if score == best > 0]
