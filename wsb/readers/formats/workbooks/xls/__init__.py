"""Read from an xls file what calamine does not give. xlrd gives most, and the file's records the rest."""

import functools
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsb.protocol.errors import InputError
from wsb.readers.choice import COMPOUND_FILE
from wsb.readers.formats.workbooks.details import PLAIN_STYLE, Cell, Font, Row, SheetDetails, Style, runs_from
from wsb.readers.formats.workbooks.number_formats import telling_format
from wsb.readers.formats.workbooks.xls.records import Records
from wsb.readers.read import LOCKED

# A FilePass record, after the one that starts a workbook and perhaps a WriteProtect.
_PASSWORD_RECORD = re.compile(
    rb"\x09\x08(?:\x10\0\0\x06\x05\0.{12}|\x08\0\0\x05\x05\0.{4})(?:\x86\0\0\0)?\x2f\0", re.DOTALL
)
_NUMBER_TYPES = (2, 3)  # xlrd's XL_CELL_NUMBER and XL_CELL_DATE


def is_xls(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(COMPOUND_FILE)) == COMPOUND_FILE


class XlsBook:
    def __init__(self, path: Path) -> None:
        self._path = path
        if _PASSWORD_RECORD.search(path.read_bytes()):
            raise InputError(LOCKED)

    def read_details(self, sheet: str, details: SheetDetails) -> Iterator[Row]:
        book = self._book
        if sheet not in book.sheet_names():  # xlrd lists no chart sheet.
            return
        index = book.sheet_names().index(sheet)
        records = Records(book.mem, book._sh_abs_posn[index])
        details.hidden_columns.update(records.hidden_columns())
        if book.biff_version >= 80:
            details.has_pictures, details.remarks = records.has_pictures, list(records.remarks())
        hidden = records.hidden_rows()
        cells: dict[int, list[Cell]] = defaultdict(list)
        for row, cell in [*records.errors(), *(() if self._was_calculated else records.placeholders())]:
            cells[row].append(cell)
        # xlrd reads cells slowly, so it is asked only if they may have something to show.
        is_styled = self._styles or book._rich_text_runlist_map
        loaded = book.sheet_by_index(index) if is_styled or records.has_notes_or_links else None
        if loaded:
            for (row, column), note in loaded.cell_note_map.items():
                details.add_comment(row, column, note.text, note.author)
            for link in loaded.hyperlink_list:
                if link.type == "url":
                    details.add_link(link.frowx, link.fcolx, link.url_or_path, link.textmark or "")
        for row in sorted({*hidden, *cells, *range(loaded.nrows if loaded and is_styled else 0)}):
            found = [
                *(self._styled_cells(loaded, row) if loaded and row < loaded.nrows else ()),
                *cells.get(row, ()),
            ]
            if found or row in hidden:
                yield Row(row, row in hidden, found)
        book.unload_sheet(index)

    def close(self) -> None:
        if "_book" in vars(self):
            self._book.release_resources()

    @functools.cached_property
    def _book(self) -> Any:
        import xlrd

        options = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
        return xlrd.open_workbook(
            self._path, logfile=io.StringIO(), ignore_workbook_corruption=True, **options
        )

    @functools.cached_property
    def _fonts(self) -> dict[int, Font]:
        return {
            number: Font.from_codes(bool(font.struck_out), font.escapement, font.name)
            for number, font in enumerate(self._book.font_list)
        }

    @functools.cached_property
    def _styles(self) -> dict[int, Style]:
        codes = {key: each.format_str or "" for key, each in self._book.format_map.items()}
        styles = {
            each.xf_index: Style(telling_format(codes.get(each.format_key, "")), self._fonts[each.font_index])
            for each in self._book.xf_list
            if not each.is_style
        }
        return {index: style for index, style in styles.items() if style != PLAIN_STYLE}

    @functools.cached_property
    def _was_calculated(self) -> bool:
        return Records(self._book.mem, self._book.base).names_an_engine

    def _styled_cells(self, sheet: Any, row: int) -> Iterator[Cell]:
        for column, value in enumerate(sheet.row_values(row)):
            style = self._styles.get(sheet.cell_xf_index(row, column), PLAIN_STYLE)
            if starts := sheet.rich_text_runlist_map.get((row, column)):
                yield Cell(column, style, runs_from(value, starts, self._fonts))
            elif style is not PLAIN_STYLE and value != "":
                is_number = sheet.cell_type(row, column) in _NUMBER_TYPES
                yield Cell(column, style, value=style.corrected(value) if is_number else None)
