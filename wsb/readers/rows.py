"""Read a small CSV file or workbook as rows of text."""

from collections.abc import Sequence
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.readers.choice import WORKBOOK_SUFFIXES
from wsb.readers.read import reason_for


def read_rows(path: Path) -> dict[str | None, list[list[str]]]:
    """Return the cells of each sheet as saved, by the sheet's name. A CSV file's key is None."""
    from wsb.readers.formats import delimited, workbooks

    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES.split()
    try:
        if not is_workbook:
            return {None: _padded(list(delimited.sheet(path).rows))}
        sheets = {view.name: _padded(list(view.plain_rows())) for view in workbooks.sheet_views(path)}
        return {name: rows for name, rows in sheets.items() if rows}
    except Exception as error:
        raise InputError(f"{path} cannot be read: {reason_for(error)}") from error


def _padded(rows: list[Sequence[str]]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [[*row, *[""] * (width - len(row))] for row in rows]
