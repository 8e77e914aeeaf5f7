"""Read from an xlsb file's records what calamine does not give. No permissively licensed library does."""

import functools
import struct
from collections.abc import Iterator
from itertools import islice
from zipfile import ZipFile

from wsb.readers.formats.office.package import Member, Package
from wsb.readers.formats.workbooks.details import (
    ERRORS,
    MAX_COLUMNS,
    PLAIN_FONT,
    PLAIN_STYLE,
    Cell,
    Font,
    Row,
    SheetDetails,
    Style,
    runs_from,
)
from wsb.readers.formats.workbooks.number_formats import BUILT_IN_FORMATS, telling_format
from wsb.readers.formats.workbooks.printed import printed_on_pages
from wsb.readers.formats.workbooks.xlsb.records import cell_number, records, rich_text, texts
from wsb.readers.formats.workbooks.xlsx.surroundings import add_shapes, add_threads

BINARY_BOOK = "xl/workbook.bin"

# The kinds of record, from [MS-XLSB] 2.3.2. Those from 2 to 11 are cells with a value.
_ROW, _PACKED_NUMBER, _SHARED_TEXT, _TEXT, _FONT, _FORMAT, _STYLE, _COLUMNS = 0, 2, 7, 19, 43, 44, 47, 60
_NUMBERS, _ERRORS = (_PACKED_NUMBER, 5, 9), (3, 11)
_SHEET, _PRINTED, _LINK, _CELL_STYLES, _AUTHOR, _NOTE, _NOTE_TEXT = 156, 479, 494, 617, 632, 635, 637
_IN_A_SHEET = frozenset((_ROW, *range(2, 12), _COLUMNS, _PRINTED, _LINK))
_TWO_NUMBERS = struct.Struct("<2I")


class XlsbBook:
    def __init__(self, archive: ZipFile) -> None:
        self._book = Member(Package(archive), BINARY_BOOK)

    def read_details(self, sheet: str, details: SheetDetails) -> Iterator[Row]:
        member = self._book.linked(self._link_ids[sheet])
        _add_notes(member, add_threads(member, self._book, details), details)
        add_shapes(member, details)
        if member.related("oleObject") or member.related("package"):
            member.package.report(f"the files embedded in sheet {sheet} were not read; save it as xlsx")
        styles, rich_texts = self._styles, self._rich_texts
        # Links come after the rows, so no row is given until all are read.
        rows: list[Row] = []
        cells: list[Cell] = []
        for kind, record in records(member, _IN_A_SHEET):
            if kind == _ROW:
                cells = []
                rows.append(Row(_TWO_NUMBERS.unpack_from(record)[0], bool(record[11] & 0x10), cells))
            elif kind < _COLUMNS:
                column, number = _TWO_NUMBERS.unpack_from(record)
                style = styles.get(number & 0xFFFFFF, PLAIN_STYLE)
                may_tell = (
                    style is not PLAIN_STYLE or kind in _ERRORS or (kind == _SHARED_TEXT and rich_texts)
                )
                if may_tell and column < MAX_COLUMNS:
                    cells.append(self._cell(kind, record, column, style))
            else:
                _add_surrounding(kind, record, member, details)
        yield from (row for row in rows if row.cells or row.hidden)

    def close(self) -> None:
        self._book.package.archive.close()

    def _cell(self, kind: int, record: bytes, column: int, style: Style) -> Cell:
        if kind in _ERRORS:
            return Cell(column, style, value=ERRORS.get(record[8], "#N/A"))
        if kind in _NUMBERS and style.misleads_calamine:
            return Cell(column, style, value=style.corrected(cell_number(record, kind == _PACKED_NUMBER)))
        return Cell(column, style, self._rich_texts.get(record[8:12], ()) if kind == _SHARED_TEXT else ())

    @functools.cached_property
    def _link_ids(self) -> dict[str, str]:
        entries = (islice(texts(record, 8), 2) for _, record in records(self._book, [_SHEET]))
        return {name: link_id for link_id, name in entries}

    @functools.cached_property
    def _fonts(self) -> dict[int, Font]:
        found = (record for _, record in records(self._book.related("styles"), [_FONT]))
        return {
            number: Font.from_codes(bool(record[2] & 8), record[6], next(texts(record, 21)))
            for number, record in enumerate(found)
        }

    @functools.cached_property
    def _styles(self) -> dict[int, Style]:
        codes = dict(BUILT_IN_FORMATS)
        styles: list[Style] = []
        for kind, record in records(self._book.related("styles"), (_FORMAT, _STYLE, _CELL_STYLES)):
            if kind == _FORMAT:
                codes[struct.unpack_from("<H", record)[0]] = next(texts(record, 2))
            elif kind == _CELL_STYLES:  # The earlier styles are the named ones, which cells do not use.
                styles.clear()
            else:
                code, font = struct.unpack_from("<2H", record, 2)
                styles.append(Style(telling_format(codes.get(code, "")), self._fonts.get(font, PLAIN_FONT)))
        return {number: style for number, style in enumerate(styles) if style != PLAIN_STYLE}

    @functools.cached_property
    def _rich_texts(self) -> dict[bytes, list[tuple[str, Font | None]]]:
        """The shared texts in several fonts, by their numbers as cells write them."""
        return {
            struct.pack("<I", number): runs_from(*rich_text(record), self._fonts)
            for number, (_, record) in enumerate(records(self._book.related("sharedStrings"), [_TEXT]))
            if record[0] & 1
        }


def _add_surrounding(kind: int, record: bytes, sheet: Member, details: SheetDetails) -> None:
    if kind == _COLUMNS:
        first, last, width, _, flags = struct.unpack_from("<4IH", record)
        if flags & 1 or not width:
            details.hidden_columns.update(range(MAX_COLUMNS)[first : last + 1])
    elif kind == _LINK:
        link_id, anchor = islice(texts(record, 16), 2)
        details.add_link(*_first_cell(record, 0), sheet.address(link_id), anchor)
    else:
        for place, code in zip(("header", "footer") * 3, texts(record, 2), strict=False):
            details.remarks += printed_on_pages(place, code)


def _add_notes(sheet: Member, threaded: set[tuple[int, int]], details: SheetDetails) -> None:
    authors: dict[int, str] = {}
    author, place = "", (0, 0)
    for kind, record in records(sheet.related("comments"), (_AUTHOR, _NOTE, _NOTE_TEXT)):
        if kind == _AUTHOR:
            authors[len(authors)] = next(texts(record, 0))
        elif kind == _NOTE:
            author, place = authors.get(_TWO_NUMBERS.unpack_from(record)[0], ""), _first_cell(record, 4)
        elif place not in threaded:
            details.add_comment(*place, rich_text(record)[0], author)


def _first_cell(record: bytes, at: int) -> tuple[int, int]:
    row, _, column = struct.unpack_from("<3I", record, at)
    return row, min(column, MAX_COLUMNS - 1)
