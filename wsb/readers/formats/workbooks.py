"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path

from wsb.readers.formats.xlsx_xml import formatted_numbers, largest_area
from wsb.readers.records import Part
from wsb.readers.tables.cells import Merge
from wsb.readers.tables.detection import FormatHints
from wsb.readers.tables.lines import FormattedText
from wsb.readers.tables.sheets import Sheet, read_sheet

MAX_DENSE_CELLS = 15_000_000

_SIGNIFICANT_FORMAT = re.compile(r"00+$|[#,]*0(?:\.0+)?%")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def read(path: Path) -> Iterator[Part]:
    for sheet in sheets(path):
        yield from read_sheet(sheet)


def sheets(path: Path) -> Iterator[Sheet]:
    """Yield the sheets. Read each one's rows before asking for the next."""
    return _streamed(path) if largest_area(path) > MAX_DENSE_CELLS else _loaded(path)


def _loaded(path: Path) -> Iterator[Sheet]:
    """Read with calamine, which is fast but holds the whole rectangle around a sheet's cells in memory."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        for entry in book.sheets_metadata:
            if entry.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(entry.name)
            if sheet.start is None:
                continue
            merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
            # Calamine starts at the first row, but skips blank columns on the left.
            margin = [""] * sheet.start[1]
            rows = (margin + _texts(row) for row in sheet.iter_rows())
            yield Sheet(entry.name, _as_shown(rows, path, entry.name), FormatHints(merges))


def _streamed(path: Path) -> Iterator[Sheet]:
    """Read with openpyxl, which is slow and does not see merged cells, but holds one row at a time."""
    from openpyxl import load_workbook

    with path.open("rb") as stream:
        for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            rows = map(_texts, sheet.iter_rows(values_only=True))
            yield Sheet(sheet.title, _as_shown(rows, path, sheet.title), FormatHints())


def _as_shown(rows: Iterable[list[str]], path: Path, sheet: str) -> Iterator[list[str]]:
    """Apply the two number formats that change meaning: a code's leading zeros, and a percentage."""
    cells = formatted_numbers(path, sheet, _SIGNIFICANT_FORMAT)
    cell = next(cells, None)
    for number, row in enumerate(rows):
        while cell and cell.row <= number:
            if cell.row == number and cell.column < len(row):
                row[cell.column] = _formatted(row[cell.column], cell.number_format)
            cell = next(cells, None)
        yield row


def _formatted(stored: str, number_format: str) -> str:
    if "%" not in number_format:
        return stored.zfill(len(number_format)) if stored.isdecimal() else stored
    if not _PLAIN_NUMBER.fullmatch(stored):
        return stored
    places = number_format.partition("%")[0].partition(".")[2]
    with localcontext(rounding=ROUND_HALF_UP):
        return FormattedText(stored, shown=f"{Decimal(stored):.{len(places)}%}")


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
