"""`search` and `read` for the model Worker. Each does the work of several of the surface's own tools."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from wsb.protocol.tools import ToolResult, ToolSpec
from wsb.surface.errors import CallError
from wsb.surface.formatting import count_fitting, join_first
from wsb.surface.lean.results import joined, overview
from wsb.surface.parts import Parts
from wsb.surface.search.hits import Found, Room
from wsb.surface.text.passages import Hit, Snippet
from wsb.surface.text.rows import is_row
from wsb.surface.tool_specs import LEAN_FIND, LEAN_READ, LEAN_SEARCH, LEAN_SQL, with_raw_argument
from wsb.surface.tools.hits import hits_result
from wsb.surface.tools.text import ExactHits, TextTools

HITS, TABLE_HITS = 3, 2  # the best decides which
CLOSE_SCORE = 0.68  # of the best hit's, for another to be shown
ROOM = Room(best=1_000, other=300, whole_table=1_900)
EXACT_HITS = 5
EXACT_ROWS = 60  # of one file, if it is named
EXACT_CHARS = 3_000
PLACES = 6
MAX_PHRASES = 12
MAX_PARTS = 6  # of a range of pages
FOLDER_CHARS = 3_000

_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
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
        ranks = parts.search is not None and text is parts.text
        phrases = _phrases(query, must_be_quoted=ranks)
        exact = _exact(text, folder, phrases, file)
        if text is not parts.text:
            return replace(exact, fallback=True)
        if exact.sources and ranks:
            return exact
        hits = parts.search.hits(folder, query, HITS, file, ROOM) if parts.search else []
        hits = [hit for hit in hits if hit["score"] >= CLOSE_SCORE * hits[0]["score"]]
        result = joined(
            [exact, self.with_tables(hits[: TABLE_HITS if hits and hits[0]["is_table"] else HITS])]
        )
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
        places = [found["hit"] for found in hits[:2] if found["is_table"]]
        return joined([result, self._tables_at(places, result.text)])

    def _tables_at(self, places: Sequence[Hit], shown: str) -> ToolResult | None:
        sql = self._parts.sql
        return sql.tables_at(places, f"{self._notes}\n{shown}") if sql else None

    def graph_facts(self, folder: str, text: str) -> ToolResult | None:
        """Show the edges of the things that a text names. Other tools show files and tables better."""
        parts = self._parts
        return parts.graph.named_in(folder, text, skip_structure=parts.text.has_text) if parts.graph else None

    def read(self, folder: str, file: str = "", page: str = "", raw: bool = False) -> ToolResult:
        """Open whatever has the name: a file's text or tables, a folder, a table or a node."""
        parts, text = self._parts, self._text_tools(raw)
        name = text.one_file(folder, file)
        if name and text.corpus_of(name):
            result = _pages(text, folder, name, page)
            place = Hit(
                file=name, page=None, sheet=result.sources[0].sheet if result.sources else None, text=""
            )
            return joined([result, self._tables_at([place], result.text)])
        number = int(page) if page.isdecimal() else 0
        if not name and (not file or text.index.under(file, folder)):
            if number:
                return text.list_files(folder, file, number)
            return overview(text, text.index.scopes(file, folder)[0] or text.index.files, FOLDER_CHARS)
        if parts.sql and parts.sql.has(name or file, folder):
            return parts.sql.tables(folder, name or file, number or 1)
        if parts.raw and not raw and parts.raw.index.named(file, folder):
            return self.read(folder, file, page, raw=True)
        if parts.graph:
            with suppress(CallError):
                return parts.graph.graph(folder, node=name or file, page=number or None)
        return text.read(folder, file)  # which says what is wrong

    def _text_tools(self, raw: bool) -> TextTools:
        parts = self._parts
        return parts.raw if parts.raw and (raw or not parts.is_built) else parts.text


def _phrases(query: str, *, must_be_quoted: bool) -> list[str]:
    """List the texts to find exactly. Where passages can be ranked, the whole query must be in quotes."""
    if not _QUOTED.sub("", query).replace("OR", "").strip(" |,"):
        phrases = _QUOTED.findall(query)
    else:
        phrases = [] if must_be_quoted else [query.replace('"', "")]
    alternatives = (each.strip() for phrase in phrases for each in re.split(r"(?<! )\||\|(?! )", phrase))
    distinct = list(dict.fromkeys(filter(None, alternatives)))
    if len(distinct) > MAX_PHRASES:
        raise CallError(f"At most {MAX_PHRASES} alternatives at once.")
    return distinct


def _exact(text: TextTools, folder: str, phrases: list[str], file: str) -> ToolResult:
    """Find each phrase. What an earlier one's hits show is not shown again."""
    result = ToolResult("")
    for phrase in phrases:
        found = text.exact_hits(folder, phrase, EXACT_ROWS, file, few_rows=not file)
        new = [each for each in found.snippets if not _is_shown(each[1], phrase, result.text)]
        are_rows = all(is_row(snippet["hit"]["text"]) for _, snippet in new)
        count = len(new) if are_rows else max(2, EXACT_HITS // len(phrases))
        count = min(
            count,
            count_fitting([each["hit"]["text"] for _, each in new], EXACT_CHARS // min(len(phrases), 3)),
        )
        heading = f"{phrase}: " * (len(phrases) > 1) + _tally(found, [snippet for _, snippet in new[count:]])
        result = joined([result, hits_result(new[:count], heading)])
    return result


def _is_shown(snippet: Snippet, phrase: str, shown: str) -> bool:
    lines = snippet["hit"]["text"].strip("…").splitlines()
    holding = [line for line in lines if phrase.casefold() in line.casefold()] or lines
    return snippet["hit"]["file"] in shown and all(line in shown for line in holding)


def _tally(found: ExactHits, unshown: list[Snippet]) -> str:
    """Count the matches, and say where those are that are not shown."""
    if not found.matches:
        return "No exact match."
    parts = [found.tally]
    if 0 < found.in_words < found.matches:
        parts.append(f"{found.matches - found.in_words} as a whole word")
    places = (
        each["read_page"] if found.files == 1 else each["hit"]["file"].rpartition("/")[2] for each in unshown
    )
    if named := [str(place) for place in dict.fromkeys(places) if place]:
        parts.append(f"more {'on page' if found.files == 1 else 'in'} {join_first(named, PLACES)}")
    return "; ".join(parts)


def _pages(text: TextTools, folder: str, file: str, page: str) -> ToolResult:
    """Read a sheet by its name, or `3`, `3.2` (the second part of page 3) or `3-5`."""
    numbers = _PAGES.fullmatch(page)
    if not numbers or text.has_sheet(file, page):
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
