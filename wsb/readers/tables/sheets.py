"""Read one sheet or CSV file into its text, its grid and its tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from wsb.readers.records import Part, Table
from wsb.readers.tables.detection import FormatHints, find_tables
from wsb.readers.tables.grids import Row, as_grid, gather
from wsb.readers.tables.lines import RowText


class Sheet(NamedTuple):
    name: str | None
    rows: Iterable[Row]
    hints: FormatHints


def read_sheet(sheet: Sheet) -> Iterator[Part]:
    text = RowText(sheet.name)
    return sheet_parts(sheet.name, text.noting(sheet.rows), text, sheet.hints)


def sheet_parts(name: str | None, rows: Iterable[Row], text: RowText, hints: FormatHints) -> Iterator[Part]:
    """Yield a sheet's parts. Reading `rows` must fill `text`."""
    columns, cuts = gather(rows)
    yield from text.parts()
    yield from cuts
    if columns:
        yield as_grid(name, columns)
    for part in find_tables(columns, hints):
        yield replace(part, sheet=name) if isinstance(part, Table) else part


def tables_in(
    rows: Iterable[Row], hints: FormatHints, title: str = "", sheet: str | None = None
) -> Iterator[Part]:
    """Yield the tables in rows from inside a document. Such rows have no grid of their own."""
    columns, cuts = gather(rows)
    yield from cuts
    for part in find_tables(columns, hints):
        if isinstance(part, Table):
            yield replace(part, sheet=sheet, title=" > ".join(filter(None, [title, part.title])))
        else:
            yield part
