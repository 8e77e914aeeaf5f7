"""Tables made from text that a tool showed, for surfaces with no SQL."""

import csv
import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from wsb.surface.engines.statements import literal
from wsb.worker.offline.desk import Reading
from wsb.worker.offline.language.values import as_number, values
from wsb.worker.offline.tables.schema import MAX_COLUMNS, Column, Kind, Rows, Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_AS_SHOWN = re.compile(r"(?<=\d) \(-?[\d.]+%\)$")  # A workbook's text spells a percentage as `0.05 (5%)`.


def tables_in(reading: Reading) -> list[Table]:
    """One for each sheet, headed by its first row. A file that was read in part gives none."""
    tables = []
    for (file, sheet), parts in groupby(reading.parts, key=lambda part: (part.file, part.sheet)):
        header, *rows = _cells("\n".join(part.text.strip("\n") for part in parts)) or [[]]
        if header and rows:
            tables.append(_table(file, sheet, header, rows))
    return tables if reading.is_complete else []


def run_in_memory(query: str) -> Rows:
    import duckdb

    with _empty_database().cursor() as database:
        try:
            return Rows([list(row) for row in database.execute(query).fetchall()])
        except duckdb.Error:
            return Rows([])


@cache
def _empty_database() -> "DuckDBPyConnection":
    """Shared, as starting one takes longer than a query. Each query brings its own rows."""
    import duckdb

    return duckdb.connect(config={"enable_external_access": False, "threads": 1})


def _cells(text: str) -> list[list[str]]:
    """Of rows between bars, as in Markdown, or of a CSV file."""
    lines = [line for line in text.splitlines() if "-" not in line or line.strip("|-: ")]
    separator = max("|\t;,", key=lambda mark: sum(mark in line for line in lines))
    if separator == "|":
        rows = [line.strip().removeprefix("|").removesuffix("|").split("|") for line in lines]
    else:
        rows = list(csv.reader(lines, delimiter=separator))
    return [[_AS_SHOWN.sub("", cell.strip()) for cell in row] for row in rows]


def _table(file: str, sheet: str | None, header: list[str], rows: list[list[str]]) -> Table:
    cells = list(zip_longest(header, *rows, fillvalue=""))[: min(len(header), MAX_COLUMNS)]
    columns = tuple(
        Column(name, _kind(below), typed=False, stored_as=f"col{index}")
        for index, (name, *below) in enumerate(cells)
    )
    _, *body = zip(*cells, strict=True)
    tuples = ",".join(f"({','.join(map(literal, row))})" for row in body)
    return Table(f"(VALUES {tuples})", (file,), sheet, columns, len(rows), len(rows), from_text=True)


def _kind(cells: Sequence[str]) -> Kind:
    """That of most filled cells."""
    filled = [cell for cell in cells if cell]
    if 2 * sum(as_number(cell) is not None for cell in filled) > len(filled):
        return "number"
    dates = sum([value.kind for value in values(cell)] == ["date"] for cell in filled)
    return "date" if 2 * dates > len(filled) else "text"
