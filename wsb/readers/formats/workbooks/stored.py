"""Read the values that a workbook stores, and write them as text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zipfile import ZipFile

from wsb.readers.formats.office.kinds import is_zipped
from wsb.readers.formats.office.package import Package
from wsb.readers.tables.cells import Merge

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


class StoredSheet(NamedTuple):
    name: str
    hidden: bool
    rows: Iterable[Sequence[object]]
    merges: Sequence[Merge] = ()
    is_chart: bool = False


def loaded_sheets(path: Path) -> Iterator[StoredSheet]:
    """Read with calamine, which is fast but holds the whole rectangle around a sheet's cells in memory."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    with _opened(path) as book:
        for entry in book.sheets_metadata:
            empty = StoredSheet(entry.name, entry.visible != SheetVisibleEnum.Visible, ())
            if entry.typ == SheetTypeEnum.ChartSheet:
                yield empty._replace(is_chart=True)
            if entry.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(entry.name)
            if sheet.start is None:
                yield empty
                continue
            merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
            # Calamine starts at the first row, but skips blank columns on the left.
            margin = [""] * sheet.start[1]
            yield empty._replace(rows=([*margin, *row] for row in sheet.iter_rows()), merges=merges)


def _opened(path: Path) -> "CalamineWorkbook":
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            return CalamineWorkbook.from_filelike(stream)
    except CalamineError:
        if not is_zipped(path):
            raise
    # Calamine refuses a zip file whose two lists of times differ, as they do once SharePoint has changed it.
    return CalamineWorkbook.from_filelike(_repacked(path))


def _repacked(path: Path) -> io.BytesIO:
    copy = io.BytesIO()
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        package = Package(source)
        for name, entry in package.entries.items():
            if name.endswith((".xml", ".rels", ".bin", "mimetype")):
                target.writestr(entry.filename, package.unpacked(name))
    copy.seek(0)
    return copy


def streamed_sheets(path: Path) -> Iterator[StoredSheet]:
    """Read with openpyxl, which is slow and does not see merged cells, but holds one row at a time."""
    from openpyxl import load_workbook

    with path.open("rb") as stream:
        book = load_workbook(stream, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            yield StoredSheet(sheet.title, sheet.sheet_state != "visible", sheet.iter_rows(values_only=True))
        for chart in book.chartsheets:
            yield StoredSheet(chart.title, hidden=False, rows=(), is_chart=True)


def as_texts(row: Iterable[object]) -> list[str]:
    return [cell if isinstance(cell, str) else as_text(cell) for cell in row]


def as_text(cell: object) -> str:
    if isinstance(cell, float):
        # Spreadsheets show 15 digits. The rest is noise from binary arithmetic.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    match cell:
        case int():
            return str(cell).upper()  # TRUE and FALSE are among them.
        case None:
            return ""
        case datetime() if cell.time() == time.min:
            return cell.date().isoformat()
        case timedelta():
            return _clock(cell)
        case _:
            return str(cell)


def _clock(duration: timedelta) -> str:
    """Write a duration as a sheet does: 37:30, or 0:04:07.5."""
    minutes, milliseconds = divmod(abs(round(duration / timedelta(milliseconds=1))), 60_000)
    seconds = f":{milliseconds / 1000:06.3f}".rstrip("0").removesuffix(".") if milliseconds else ""
    return f"{'-' if duration < timedelta() else ''}{minutes // 60}:{minutes % 60:02}{seconds}"
