"""Excel and OpenDocument workbooks.

Calamine gives the stored values. A reader for each format adds the details that change what they mean:
number formats, fonts, comments and what is hidden. `SheetView` puts the two together.
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from wsb.readers.formats.workbooks.details import Book, SheetDetails
from wsb.readers.formats.workbooks.ods import OdsBook
from wsb.readers.formats.workbooks.stored import StoredSheet, loaded_sheets, streamed_sheets
from wsb.readers.formats.workbooks.view import SheetView
from wsb.readers.formats.workbooks.xls import XlsBook, is_xls
from wsb.readers.formats.workbooks.xlsb import BINARY_BOOK, XlsbBook
from wsb.readers.formats.workbooks.xlsx import BOOK, XlsxBook
from wsb.readers.records import Part

MAX_DENSE_CELLS = 15_000_000


def read(path: Path) -> Iterator[Part]:
    for view in sheet_views(path):
        yield from view.parts()


def sheet_views(path: Path) -> Iterator[SheetView]:
    """Yield the sheets. Read each one before asking for the next."""
    with closing(_book(path)) as book:
        is_vast = isinstance(book, XlsxBook) and book.largest_area > MAX_DENSE_CELLS
        for sheet in streamed_sheets(path) if is_vast else loaded_sheets(path):
            yield _view(book, sheet)


def _view(book: Book, sheet: StoredSheet) -> SheetView:
    details = SheetDetails()
    return SheetView(sheet, details, book.read_details(sheet.name, details))


def _book(path: Path) -> Book:
    if is_xls(path):
        return XlsBook(path)
    with ZipFile(path) as archive:
        names = {name.replace("\\", "/").lower() for name in archive.namelist()}
    for name, book in ((BOOK, XlsxBook), (BINARY_BOOK, XlsbBook), ("content.xml", OdsBook)):
        if name in names:
            return book(ZipFile(path))
    raise BadZipFile("it holds no workbook")
