"""The tables that a question may be about: from SQL where it is lit, else from the files' text."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, zip_longest
from typing import Any

from wsb.worker.offline import cues
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.locate import is_tabular
from wsb.worker.offline.request import Request
from wsb.worker.offline.spans import passages_about
from wsb.worker.offline.tables import Column, Table, identifier, kind_of_cells, kind_of_type, literal
from wsb.worker.offline.words import among, stems, topic, whole

SHORTLIST = 4  # files whose tables are looked at, when there are too many to look at all
MAX_COLUMNS = 200
SOURCE_COLUMN = "_source_file"


class Shelf:
    def __init__(self, request: Request, desk: Desk) -> None:
        self._request = request
        self._desk = desk

    @cached_property
    def tables(self) -> list[Table]:
        """Those of the files and sheet that the question names; else those that it may mean."""
        named = [file for file in self._request.files if is_tabular(file)] or self._request.files
        tables = [table for file in named for table in self.of_file(file)] or self._unnamed()
        return self.in_sheet_named(tables)

    def of_file(self, file: str) -> list[Table]:
        listed = [table for table in self._listing(file) if file in table.files]
        return listed or (list(self._from_text(file)) if is_tabular(file) else [])

    def with_column(self, name: str) -> list[Table]:
        """Tables that may have such a column, at less cost than `tables`."""
        if self._request.files:
            return self.tables
        if listed := self._listing(name):
            return listed
        files = dict.fromkeys(hit.file for hit in self._desk.find(name) if is_tabular(hit.file))
        return [table for file in files for table in self.of_file(file)]

    def everything(self, files: Sequence[str]) -> list[Table]:
        """The tables of all these files, or none if one of them cannot be read."""
        listed = self._listing(self._desk.folder)
        groups = [[table for table in listed if file in table.files] or self.of_file(file) for file in files]
        return [table for group in groups for table in group] if all(groups) else []

    def run(self, table: Table, query: str) -> tuple[list[list[Any]], bool]:
        """The rows, and whether more were left out. A query that fails has no rows."""
        if not table.from_text:
            result = self._desk.call("sql", query=query).data
            return (result["rows"], result["more"]) if result else ([], False)
        import duckdb

        with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as database:
            try:
                return [list(row) for row in database.execute(query).fetchall()], False
            except duckdb.Error:
                return [], False

    def as_saved(self, table: Table) -> Table:
        """The sheet with its first row for a header and every cell as text; `table` if none was kept."""
        result = self._desk.call("sql", query=f"FROM {table.grid} LIMIT 0").data if table.grid else None
        if not result or not table.grid:
            return table
        kinds = {column.name: column.kind for column in table.columns}
        columns = tuple(Column(name, kinds.get(name, "text"), typed=False) for name in result["columns"])
        return replace(table, relation=table.grid, columns=columns, grid=None)

    def _listing(self, wanted: str) -> list[Table]:
        tables = _listed(self._desk.listing("tables", filter=wanted))
        return [table for table in tables if table.files[0].startswith(self._desk.folder)]

    def _unnamed(self) -> list[Table]:
        first_page = self._desk.call("tables", filter=self._desk.folder)
        if "more: page=" not in first_page.text and (tables := _listed(first_page.data or [])):
            return tables
        return [table for file in self._shortlist() for table in self.of_file(file)]

    def _shortlist(self) -> list[str]:
        hits = passages_about(self._request, self._desk, k=2 * SHORTLIST)
        subject = {word.stem for word in topic(self._request.text)}
        files = [file for file in dict.fromkeys(hit.file for hit in hits) if is_tabular(file)]
        files.sort(key=lambda file: -sum(among(stem, subject) for stem in stems(file)))
        return files[:SHORTLIST]

    def in_sheet_named(self, tables: list[Table]) -> list[Table]:
        """A name beside a word such as `sheet` settles it; then the longest name does."""
        text = self._request.text

        def strength(table: Table) -> int:
            mentions = whole(table.sheet).finditer(text) if (table.sheet or "").strip() else ()
            around = [f"{text[: found.start()][-12:]}|{text[found.end() :][:12]}" for found in mentions]
            return len(table.sheet or "") if any(map(cues.SHEET.search, around)) else 0

        best = max(map(strength, tables), default=0)
        return [table for table in tables if strength(table) == best]

    def _from_text(self, file: str) -> Iterator[Table]:
        parts, complete = self._desk.read(file)
        for sheet, group in groupby(parts if complete else [], key=lambda part: part.sheet):
            header, *rows = _cells("\n".join(part.text.strip("\n") for part in group)) or [[]]
            if header and rows:
                yield _in_memory(file, sheet, header[:MAX_COLUMNS], rows)


def _listed(items: Sequence[dict[str, Any]]) -> list[Table]:
    """A view over several files is split by file, unless each has a table of its own."""
    own = {item["files"][0] for item in items if len(item["files"]) == 1}
    tables = []
    for item in items:
        table = _table(item)
        if len(table.files) > 1 and any(column["name"] == SOURCE_COLUMN for column in item["columns"]):
            tables += [_part(table, file) for file in table.files if file not in own]
        elif table.columns and table.files:
            tables.append(table)
    return tables


def _table(item: dict[str, Any]) -> Table:
    columns = [Column(column["name"], kind_of_type(column["type"])) for column in item["columns"]]
    return Table(
        relation=identifier(item["name"]),
        files=tuple(item["files"]),
        sheet=item["sheet"],
        columns=tuple(column for column in columns if column.name != SOURCE_COLUMN)[:MAX_COLUMNS],
        saved_rows=item["rows"] if item["grid_rows"] is None else item["grid_rows"],
        grid=identifier(item["grid"]) if item.get("grid") else None,
        name=item["name"],
    )


def _part(view: Table, file: str) -> Table:
    relation = f"(FROM {view.relation} WHERE {SOURCE_COLUMN}={literal(file)})"
    return replace(view, relation=relation, files=(file,), saved_rows=None, name="")


def _cells(text: str) -> list[list[str]]:
    lines = [line for line in text.splitlines() if not set(line) <= set("|-: ") or "-" not in line]
    separator = max("|\t;,", key=lambda mark: sum(mark in line for line in lines))
    if separator == "|":
        lines = [line.strip()[1:-1] if line.startswith("|") else line for line in lines]
    quoting = csv.QUOTE_NONE if separator == "|" else csv.QUOTE_MINIMAL
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, quoting=quoting)]


def _in_memory(file: str, sheet: str | None, header: list[str], rows: list[list[str]]) -> Table:
    cells = list(zip_longest(header, *rows, fillvalue=""))[: len(header)]
    columns = tuple(
        Column(name, kind_of_cells(below), typed=False, stored_as=f"col{index}")
        for index, (name, *below) in enumerate(cells)
    )
    tuples = ",".join(f"({','.join(map(literal, row))})" for row in list(zip(*cells, strict=True))[1:])
    return Table(f"(VALUES {tuples})", (file,), sheet, columns, saved_rows=len(rows), from_text=True)
