"""Read from the records of an xls file what xlrd leaves out, or gives only after reading every cell."""

import struct
from collections.abc import Iterator

from wsb.readers.asides import aside
from wsb.readers.formats.workbooks.details import ERRORS, Cell
from wsb.readers.formats.workbooks.printed import printed_on_pages

# The types of record, from [MS-XLS] 2.3.
_BOF, _EOF, _CONTINUE, _RECALC_ID = 0x809, 0x0A, 0x3C, 0x1C1
_HEADER, _FOOTER, _OBJECT, _TEXT_OBJECT, _NOTE, _LINK = 0x14, 0x15, 0x5D, 0x1B6, 0x1C, 0x1B8
_ROW, _COLUMNS, _FORMULA, _BOOLEAN_OR_ERROR = 0x208, 0x7D, 0x06, 0x205
_KEPT = (_RECALC_ID, _HEADER, _FOOTER, _OBJECT, _NOTE, _LINK, _ROW, _COLUMNS, _FORMULA, _BOOLEAN_OR_ERROR)
_CHART_OBJECT, _PICTURE_OBJECT, _NOTE_OBJECT = 5, 8, 25
_PLACEHOLDERS = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")  # a formula's result of 0, and of an empty text
_TWO_NUMBERS = struct.Struct("<2H")


class Records:
    """Those of the sheet, or of the workbook itself, that starts at a position."""

    def __init__(self, data: bytes, position: int) -> None:
        self._kept: dict[int, list[bytes]] = {kind: [] for kind in _KEPT}
        self._shape_texts: list[str] = []
        kept, depth, end = self._kept, 0, len(data) - 4
        while position <= end:
            kind, size = _TWO_NUMBERS.unpack_from(data, position)
            position += 4 + size
            if kind in kept and depth == 1:  # A chart's records are nested in its sheet's.
                kept[kind].append(data[position - size : position])
            elif kind == _TEXT_OBJECT and kept[_OBJECT] and kept[_OBJECT][-1][4] != _NOTE_OBJECT:
                length, _ = _TWO_NUMBERS.unpack_from(data, position - size + 10)
                self._shape_texts.append(_continued_text(data, position, length))
            elif kind == _BOF:
                depth += 1
            elif kind == _EOF and not (depth := depth - 1):
                break
        self.has_notes_or_links = bool(kept[_NOTE] or kept[_LINK])
        self.has_pictures = any(each[4] in (_CHART_OBJECT, _PICTURE_OBJECT) for each in kept[_OBJECT])
        self.names_an_engine = bool(kept[_RECALC_ID])
        """Excel and LibreOffice name the engine that calculated the formulas. Libraries have none."""

    def hidden_rows(self) -> set[int]:
        return {_TWO_NUMBERS.unpack_from(each)[0] for each in self._kept[_ROW] if each[12] & 0x20}

    def hidden_columns(self) -> Iterator[int]:
        for first, last, width, _, flags in (
            struct.unpack_from("<5H", each) for each in self._kept[_COLUMNS]
        ):
            if flags & 1 or not width:
                yield from range(first, min(last, 255) + 1)

    def remarks(self) -> Iterator[str]:
        from xlrd.biffh import unpack_unicode

        yield from filter(None, (aside("text box", text) for text in self._shape_texts))
        for kind, place in ((_HEADER, "header"), (_FOOTER, "footer")):
            for each in filter(None, self._kept[kind]):
                yield from printed_on_pages(place, unpack_unicode(each, 0))

    def errors(self) -> Iterator[tuple[int, Cell]]:
        results = [
            (each, each[8]) for each in self._kept[_FORMULA] if each[6] == 2 and each[12:14] == b"\xff\xff"
        ]
        for each, code in (*results, *((each, each[6]) for each in self._kept[_BOOLEAN_OR_ERROR] if each[7])):
            row, column = _TWO_NUMBERS.unpack_from(each)
            yield row, Cell(column, value=ERRORS.get(code, "#N/A"))

    def placeholders(self) -> Iterator[tuple[int, Cell]]:
        """Yield the formulas, if each has a result that a library saves in place of a real one."""
        if all(each[6:14] in _PLACEHOLDERS for each in self._kept[_FORMULA]):
            for row, column in map(_TWO_NUMBERS.unpack_from, self._kept[_FORMULA]):
                yield row, Cell(column, unsaved_formula="")


def _continued_text(data: bytes, position: int, length: int) -> str:
    """Read the text of a shape, which is in the records that follow it."""
    text = bytearray()
    while len(text) < 2 * length:
        kind, size, flags = struct.unpack_from("<2HB", data, position)
        if kind != _CONTINUE:
            break
        piece = data[position + 5 : position + 4 + size]
        text += piece if flags & 1 else piece.decode("latin-1").encode("utf-16-le")
        position += 4 + size
    return text.decode("utf-16-le", "replace")
