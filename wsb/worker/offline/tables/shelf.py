"""The tables that a question may be about: from SQL where it is lit, else from the files' text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from wsb.surface.engines.statements import SOURCE_COLUMN, literal, quoted
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.documents.passages import passages_about
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.paths import is_tabular
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.values import proper_nouns
from wsb.worker.offline.language.words import among, stems, topic, whole
from wsb.worker.offline.tables.schema import MAX_COLUMNS, Column, Rows, Table, kind_of_type
from wsb.worker.offline.tables.text_tables import run_in_memory, tables_in

SHORTLIST = 4  # files whose tables are looked at, when there are too many to look at all

_TITLE = re.compile(r"""(?i)\btable(?: titled| called| named)? ["“'](.+?)["”'](?!\w)""")
_SHEET_CALLED = re.compile(rf"(?i)(?:{cues.SHEET.pattern})(?: titled| called| named)?$")


class Shelf:
    def __init__(self, request: Request, desk: Desk) -> None:
        self._desk = desk
        title = _TITLE.search(request.text)
        self._title = title[1] if title else ""
        self._request = request.leaving_out(*title.span(1)) if title else request

    @cached_property
    def request(self) -> Request:
        """Without the name of its sheet or table, whose words are neither cues nor columns."""
        if self._request.files and self._request.says(cues.SHEET):
            for mention in filter(None, map(self._sheet_mention, self.tables[:1])):
                return self._request.leaving_out(*mention.span())
        return self._request

    @cached_property
    def tables(self) -> list[Table]:
        """Those of the files, sheet and title that the question names; else those that it may mean."""
        files = [file for file in self._request.files if is_tabular(file)] or self._request.files
        tables = [table for file in files for table in self.of_file(file)]
        tables = tables or (self._listing(self._title) if self._title else []) or self._unnamed()
        titled = [table for table in tables if self._title and _is_titled(table, self._title)]
        return self._in_sheet_named(titled or tables)

    @property
    def is_named(self) -> bool:
        return bool(self._request.files or self._title)

    def of_file(self, file: str) -> list[Table]:
        listed = [table for table in self._listing(file) if file in table.files]
        return listed or (tables_in(self._desk.read(file)) if is_tabular(file) else [])

    def with_column(self, name: str) -> list[Table]:
        """Tables that may have such a column, at less cost than `tables`."""
        if self._request.files:
            return self.tables
        tables = self._listing(name)
        if not any(column.name.strip() == name for table in tables for column in table.columns):
            files = dict.fromkeys(hit.file for hit in self._desk.find(name) if is_tabular(hit.file))
            tables = [table for file in files for table in self.of_file(file)] + tables
        return self._in_sheet_named(tables)

    def everything(self, files: Sequence[str]) -> list[Table]:
        """The tables of all these files, or none if one of them cannot be read."""
        listed = self._listing(self._desk.folder)
        groups = [[table for table in listed if file in table.files] or self.of_file(file) for file in files]
        return [table for group in groups for table in group] if all(groups) else []

    def run(self, table: Table, query: str) -> Rows:
        """A query that fails has no rows."""
        if table.from_text:
            return run_in_memory(query)
        result = self._desk.call("sql", query=query).data
        return Rows(result["rows"], result["more"]) if result else Rows([])

    def cells_in(self, text: str, table: Table) -> list[tuple[Column, str]]:
        """The table's values that occur in a text, or start with one of its names, in one small query."""
        columns = {column.stored_as or column.name: column for column in table.columns}
        cells = f"(SELECT trim(COLUMNS(*)::TEXT) FROM {table.relation}) UNPIVOT (v FOR k IN (COLUMNS(*)))"
        occurs = f"v!='' AND contains({literal(' '.join(text.lower().split()))},lower(v))"
        if nouns := set(proper_nouns(text)) - set(" ".join(columns).split()):
            occurs += f" OR split_part(v,' ',1) IN ({','.join(map(literal, sorted(nouns)))})"
        rows = self.run(table, f"SELECT DISTINCT k,v FROM {cells} WHERE {occurs} ORDER BY -len(v),k,v").rows
        return [(columns[key], str(cell)) for key, cell in rows if key in columns]

    def as_saved(self, table: Table) -> Table:
        """The sheet with its first row for a header and every cell as text; `table` if none was kept."""
        result = self._desk.call("sql", query=f"FROM {table.grid} LIMIT 0").data if table.grid else None
        if not result or not table.grid:
            return table
        kinds = {column.name: column.kind for column in table.columns}
        columns = tuple(Column(name, kinds.get(name, "text"), typed=False) for name in result["columns"])
        return replace(table, relation=table.grid, columns=columns, grid=None, description="")

    def _listing(self, wanted: str) -> list[Table]:
        tables = _listed(self._desk.listing("tables", filter=wanted))
        return [table for table in tables if table.file.startswith(self._desk.folder)]

    def _unnamed(self) -> list[Table]:
        """A long listing comes without columns, so then only the likeliest files are looked at."""
        items = self._desk.call("tables", filter=self._desk.folder).data or []
        if any(item["columns"] for item in items):
            return self._listing(self._desk.folder)
        return [table for file in self._shortlist() for table in self.of_file(file)]

    def _shortlist(self) -> list[str]:
        subject = {word.stem for word in topic(self._request.text)}

        def words_in_name(file: str) -> int:
            return sum(among(stem, subject) for stem in set(stems(file)))

        found = [hit.file for hit in passages_about(self._request, self._desk, k=2 * SHORTLIST)]
        described = [] if self._desk.has("sql") else filter(words_in_name, self._desk.files)
        files = [file for file in dict.fromkeys([*found, *described]) if is_tabular(file)]
        return sorted(files, key=words_in_name, reverse=True)[:SHORTLIST]

    def _in_sheet_named(self, tables: list[Table]) -> list[Table]:
        """The longest name wins, so that `Sales 2024` is not taken for `Sales`."""
        lengths = [len(found[0]) if (found := self._sheet_mention(table)) else 0 for table in tables]
        return [table for table, length in zip(tables, lengths, strict=True) if length == max(lengths)]

    def _sheet_mention(self, table: Table) -> re.Match[str] | None:
        """The sheet's name, beside a word such as `sheet`."""
        text = self._request.text
        for found in whole(table.sheet).finditer(text) if table.sheet and table.sheet.strip() else ():
            before, after = text[: found.start()].rstrip(" \"'“‘"), text[found.end() :].lstrip(" \"'”’")
            if cues.SHEET.match(after) or _SHEET_CALLED.search(before):
                return found
        return None


def _is_titled(table: Table, title: str) -> bool:
    """A description may go on after the title, with a new sentence."""
    return table.sheet == title or bool(re.match(rf"{re.escape(title)}(?:$|\.| [A-Z*])", table.description))


def _listed(items: Sequence[dict[str, Any]]) -> list[Table]:
    """A view over several files is split by file, unless each has a table of its own."""
    items = [item for item in items if any(column["name"] != SOURCE_COLUMN for column in item["columns"])]
    views = [item for item in items if any(column["name"] == SOURCE_COLUMN for column in item["columns"])]
    tables = [_table(item) for item in items if item not in views]
    covered = {file for table in tables for file in table.files}
    for view in map(_table, views):
        parts = [_part(view, file) for file in view.files] if len(view.files) > 1 else [view]
        tables += [part for part in parts if part.file not in covered]
    return tables


def _table(item: dict[str, Any]) -> Table:
    columns = [Column(column["name"], kind_of_type(column["type"])) for column in item["columns"]]
    return Table(
        relation=_relation(item["name"]),
        files=tuple(item["files"]),
        sheet=item["sheet"],
        columns=tuple(column for column in columns if column.name != SOURCE_COLUMN)[:MAX_COLUMNS],
        rows=item["rows"],
        saved_rows=item["rows"] if item["grid_rows"] is None else item["grid_rows"],
        grid=quoted(item["grid"]) if item["grid"] else None,
        description=item["description"].partition(' "')[0] if item["files"] else item["name"],
    )


def _relation(name: str) -> str:
    """The listing spells an odd name as a query needs it. A plain one may still be a keyword."""
    return quoted(name) if name.isidentifier() else name


def _part(view: Table, file: str) -> Table:
    relation = f"(FROM {view.relation} WHERE {SOURCE_COLUMN}={literal(file)})"
    return replace(view, relation=relation, files=(file,), rows=None, saved_rows=None)
