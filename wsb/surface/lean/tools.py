"""`search` and `read` for the model Worker. Each does the work of several of the surface's own tools."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from wsb.protocol.tools import Source, ToolResult, ToolSpec
from wsb.readers.places import Place, inner_path
from wsb.surface.errors import CallError
from wsb.surface.lean.exact import find_each, phrases_in
from wsb.surface.lean.results import joined, overview
from wsb.surface.parts import Parts
from wsb.surface.search.hits import Found, Room
from wsb.surface.tool_specs import LEAN_FIND, LEAN_READ, LEAN_SEARCH, LEAN_SQL, with_raw_argument
from wsb.surface.tools.text import TextTools

HITS, TABLE_HITS = 3, 2  # the best decides which
CLOSE_SCORE = 0.68  # of the best hit's, for another to be shown
ROOM = Room(best=1_000, other=300, whole_table=1_900)
MAX_PARTS = 6  # of a range of pages
FOLDER_CHARS = 3_000

_PAGES = re.compile(r"(\d{1,9})(?:\.(\d{1,9}))?(?: ?- ?(\d{1,9}))?")


class LeanTools:
    def __init__(self, parts: Parts, notes: str) -> None:
        self._parts, self._notes = parts, notes

    @property
    def specs(self) -> list[ToolSpec]:
        parts = self._parts
        if not (parts.is_built or parts.raw):
            return []
        specs = [LEAN_SEARCH if parts.search else LEAN_FIND, LEAN_READ]
        if parts.is_built and parts.raw:
            specs = [with_raw_argument(spec) for spec in specs]
        return specs + [LEAN_SQL] * bool(parts.sql)

    def search(self, folder: str, query: str = "", file: str = "", raw: bool = False) -> ToolResult:
        """Find quoted text exactly, and rank passages for any other query if there is an index."""
        if not query:
            raise CallError("query is missing.")
        parts, text = self._parts, self._text_tools(raw)
        if text is parts.raw:
            return replace(find_each(text, folder, phrases_in(query), file), fallback=True)
        index = (
            parts.search if parts.search and (not file or parts.search.index.named(file, folder)) else None
        )
        exact = find_each(text, folder, phrases_in(query, must_be_quoted=bool(index)), file)
        if exact.sources and index:
            return exact
        hits = _close_hits(index.hits(folder, query, HITS, file, ROOM)) if index else []
        result = joined([exact, self.with_tables(hits)])
        if not hits and parts.sql:
            with suppress(CallError):
                result = joined([result, parts.sql.tables(folder, file or query)])
        result = joined([result, self.graph_facts(folder, query)])
        return result if result.text else ToolResult("No match.")

    def with_tables(self, hits: Sequence[Found]) -> ToolResult | None:
        """Show hits, and how to query the tables that they come from, unless the notes say that."""
        parts = self._parts
        if not (hits and parts.search):
            return None
        result = parts.search.result(hits)
        # The tables of its first file say little of a card that rests on several.
        tables = [found["hit"] for found in hits if found["is_table"] and "other_files" not in found["hit"]]
        places = [Source(hit["file"], hit["page"], hit["sheet"]) for hit in tables]
        return joined([result, self._tables_at(places, result.text)])

    def _tables_at(self, places: Sequence[Source], shown: str) -> ToolResult | None:
        sql = self._parts.sql
        return sql.tables_at(places, f"{self._notes}\n{shown}") if sql else None

    def graph_facts(self, folder: str, text: str) -> ToolResult | None:
        """Show the edges of the things that a text names. Other tools show files and tables better."""
        parts = self._parts
        return parts.graph.named_in(folder, text, skip_structure=parts.text.has_text) if parts.graph else None

    def read(self, folder: str, file: str = "", page: str = "", raw: bool = False) -> ToolResult:
        """Open whatever has the name: a file's text or tables, a folder, a table or a node."""
        text = self._text_tools(raw)
        result = self._open(text, folder, file, page)
        return replace(result, fallback=True) if text is self._parts.raw else result

    def _open(self, text: TextTools, folder: str, file: str, page: str) -> ToolResult:
        parts, name = self._parts, text.one_file(folder, file)
        if name and text.corpus_of(name):
            inner = text.index.names.around(file, folder)[1]
            result = _pages(text, folder, name, inner, page)
            places = [Source(name, source.page, source.sheet) for source in result.sources] or [Source(name)]
            return joined([result, self._tables_at(places, result.text)])
        number = int(page) if re.fullmatch(r"[0-9]{1,9}", page) else 0
        if not name and (not file or text.index.under(file, folder)):
            if number:
                return text.list_files(folder, file, number)
            return overview(text, text.index.scopes(file, folder)[0] or text.index.files, FOLDER_CHARS)
        if parts.sql and parts.sql.has(name or file, folder):
            return parts.sql.tables(folder, name or file, number or 1)
        if parts.raw and text is not parts.raw and parts.raw.index.named(file, folder):
            return self.read(folder, file, page, raw=True)
        if parts.graph:
            with suppress(CallError):
                return parts.graph.graph(folder, node=name or file, page=number or None)
        return text.read(folder, file)  # which says what is wrong

    def _text_tools(self, raw: bool) -> TextTools:
        parts = self._parts
        return parts.raw if parts.raw and (raw or not parts.is_built) else parts.text


def _close_hits(hits: list[Found]) -> list[Found]:
    close = [hit for hit in hits if hit["score"] >= CLOSE_SCORE * hits[0]["score"]]
    return close[:TABLE_HITS] if close and close[0]["is_table"] else close


def _pages(text: TextTools, folder: str, outer: str, inner: str, page: str) -> ToolResult:
    """Read a sheet by its name, or `3`, `3.2` (the second part of page 3) or `3-5`."""
    numbers, file = _PAGES.fullmatch(page), inner_path(outer, inner)
    if not numbers or text.has_sheet(outer, Place(inner, page).as_sheet):
        results = [text.read(folder, file, sheet=page)]
    else:
        first, part, last = (max(1, int(number or 1)) for number in numbers.groups())
        results = [text.read(folder, file, first, part)]
        while numbers[3] and len(results) < MAX_PARTS and (onward := results[-1].data["next"]):
            if onward["page"] > last:
                break
            results.append(text.read(folder, **onward))
    *earlier, final = results
    shown = [replace(each, text=each.text.rpartition("\nmore: ")[0]) for each in earlier]
    return joined([*shown, final])
