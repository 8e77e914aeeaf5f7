"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path

from wsb.readers.records import Part
from wsb.readers.tables.cells import Merge
from wsb.readers.tables.finding import Hints
from wsb.readers.tables.sheets import Sheet, read_sheet

MAX_DENSE_CELLS = 15_000_000

_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*>')


def read(path: Path) -> Iterator[Part]:
    for sheet in sheets(path):
        yield from read_sheet(sheet)


def sheets(path: Path) -> Iterator[Sheet]:
    """Take each sheet's rows before asking for the next sheet."""
    return _streamed(path) if _is_vast(path) else _loaded(path)


def _loaded(path: Path) -> Iterator[Sheet]:
    """Calamine is fast, but holds the whole rectangle around a sheet's cells in memory."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        for entry in book.sheets_metadata:
            if entry.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(entry.name)
            if sheet.start is None:
                continue
            merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
            # The rows come from the first, but the cells only from the first filled column.
            margin = [""] * sheet.start[1]
            rows = (margin + _texts(row) for row in sheet.iter_rows())
            yield Sheet(entry.name, rows, Hints(merges))


def _streamed(path: Path) -> Iterator[Sheet]:
    """openpyxl is slow and does not see merged cells, but holds one row at a time."""
    from openpyxl import load_workbook

    with path.open("rb") as stream:
        for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            yield Sheet(sheet.title, map(_texts, sheet.iter_rows(values_only=True)), Hints())


def _is_vast(path: Path) -> bool:
    """Whether some sheet's rectangle is too large. The size that a sheet declares is often wrong."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        return any(_area(archive, name) > MAX_DENSE_CELLS for name in names)


def _area(archive: zipfile.ZipFile, name: str) -> int:
    columns: set[bytes] = set()
    height, overlap = 0, b""
    with archive.open(name) as xml:
        while chunk := xml.read(2**20):
            if cells := _FILLED_CELL.findall(overlap + chunk):
                columns.update(letters for letters, _ in cells)
                height = max(height, int(cells[-1][1]))
            overlap = chunk[-100:]
    return height * max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _texts(row: Iterable[object]) -> list[str]:
    return [cell if isinstance(cell, str) else _text(cell) for cell in row]


def _text(cell: object) -> str:
    match cell:
        case None:
            return ""
        case bool():
            return str(cell).upper()
        case float():
            # Spreadsheets show 15 digits. The rest is noise from binary arithmetic.
            return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
        case datetime() if cell.time() == time.min:
            return cell.date().isoformat()
        case _:
            return str(cell)
