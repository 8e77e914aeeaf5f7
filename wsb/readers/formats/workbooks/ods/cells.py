"""Read the details of one sheet of an ods file, row by row."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import timedelta
from functools import cache

from wsb.readers.formats.office.package import Element, local_name
from wsb.readers.formats.workbooks.details import (
    MAX_COLUMNS,
    MAX_ROWS,
    PLAIN_FONT,
    PLAIN_STYLE,
    Cell,
    Font,
    Row,
    SheetDetails,
    written,
)
from wsb.readers.formats.workbooks.number_formats import telling_format
from wsb.readers.formats.workbooks.ods.styles import Styles, attributes
from wsb.readers.tables.cells import Merge

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_DURATION = re.compile(r"(-?)P(?:(\d{1,7})D)?T?(?:(\d{1,8})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")
_LINK_FORMULA = re.compile(r'[\w:]*=HYPERLINK\("([^"]*)"[;)]')


class OdsSheet:
    """Takes a sheet's columns, rows and shapes in the order of the file."""

    def __init__(self, styles: Styles, details: SheetDetails) -> None:
        self._styles, self._details = styles, details
        self._style_of, self._is_elapsed = cache(styles.of_cell), cache(styles.shows_elapsed_time)
        self._span_font = cache(styles.of_span)
        self._column_ends: list[int] = []
        self._column_styles: list[str] = []
        self._number = 0

    def add_columns(self, columns: Element) -> None:
        start = self._column_ends[-1] if self._column_ends else 0
        self._column_ends.append(start + _repeats(columns, "columns"))
        self._column_styles.append(columns.get(f"{TABLE}default-cell-style-name", ""))
        if _is_hidden(columns):
            self._details.hidden_columns.update(range(MAX_COLUMNS)[start : self._column_ends[-1]])

    def add_drawing(self, drawing: Element) -> None:
        self._details.has_pictures |= next(drawing.iter("{*}image", "{*}object"), None) is not None
        self._details.add_text_box(self._text(drawing))

    def rows(self, row: Element) -> Iterator[Row]:
        """Yield a row once, or as often as it is repeated if it holds a value."""
        first, cells, column, has_values = self._number, [], 0, False
        self._number += _repeats(row, "rows")
        for element in row:
            repeats, has_value = _repeats(element, "columns"), element.get(f"{_OFFICE}value-type") is not None
            has_values |= has_value
            if column < MAX_COLUMNS and (has_value or len(element) or element.get(f"{TABLE}formula")):
                for at in range(MAX_COLUMNS)[column : column + (repeats if has_value else 1)]:
                    cells += self._cell(element, first, at, row)
            column += repeats
        is_hidden = has_values and _is_hidden(row)
        if cells or is_hidden or first in self._details.asides:
            for number in range(MAX_ROWS)[first : self._number if has_values else first + 1]:
                yield Row(number, is_hidden, cells)

    def _cell(self, element: Element, row: int, column: int, holder: Element) -> list[Cell]:
        own = attributes(element)
        name = (
            own.get("style-name")
            or holder.get(f"{TABLE}default-cell-style-name")
            or self._column_style(column)
        )
        style, kind = self._style_of(name), element.get(f"{_OFFICE}value-type")
        if not style.number_format and kind in ("percentage", "currency"):
            code = "0.##%" if kind == "percentage" else f"#,##0.## [${own.get('currency', '')}]"
            style = style._replace(number_format=telling_format(code))
        down, across = (int(own.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down > 1 or across > 1:
            self._details.merges.append(
                Merge(row, column, row + down - 1, min(column + across, MAX_COLUMNS) - 1)
            )
        paragraphs = self._paragraphs(element, row, column)
        is_rich = any(len(each) for each in paragraphs) and kind == "string"
        runs = (
            [run for each in paragraphs for run in (*self._runs(each, style.font), ("\n", style.font))]
            if is_rich
            else []
        )
        runs = runs[:-1] if any(font != PLAIN_FONT for _, font in runs) or style.font != PLAIN_FONT else []
        value: object = self._duration(own.get("time-value", ""), name) if kind == "time" else None
        unsaved = None
        if formula := own.get("formula"):
            text = "".join(piece for each in paragraphs for piece in each.itertext())
            if _ERROR.fullmatch(text):
                value = text if text.startswith("#") else "#ERROR!"
            elif not paragraphs and not any(key.endswith("value") for key in own):
                unsaved = re.sub(r"\[\$?\.|(?<=:)\.|[\[\]]", "", formula.partition("=")[2])
            if link := _LINK_FORMULA.match(formula):
                self._details.add_link(row, column, link[1])
        cell = Cell(column, style, runs, value, unsaved)
        return [cell] if style != PLAIN_STYLE or runs or value is not None or unsaved is not None else []

    def _column_style(self, column: int) -> str:
        at = bisect_right(self._column_ends, column)
        return self._column_styles[at] if at < len(self._column_styles) else ""

    def _paragraphs(self, cell: Element, row: int, column: int) -> list[Element]:
        """Give a cell's own paragraphs, and note the links, comments and shapes that it holds."""
        paragraphs = []
        for child in cell:
            if child.tag == _PARAGRAPH:
                paragraphs.append(child)
                for link in child.iter("{*}a") if len(child) else ():
                    self._details.add_link(row, column, attributes(link).get("href", ""))
            elif child.tag == f"{_OFFICE}annotation":
                self._details.add_comment(row, column, self._text(child), child.findtext("{*}creator", ""))
            else:
                self.add_drawing(child)
        return paragraphs

    def _runs(self, element: Element, font: Font) -> Iterator[tuple[str, Font]]:
        yield element.text or "", font
        for child in element:
            kind = local_name(child)
            if kind in ("s", "tab", "line-break"):
                yield " ", font
            else:
                yield from self._runs(child, self._span_font(attributes(child).get("style-name", ""), font))
            yield child.tail or "", font

    def _text(self, holder: Element) -> str:
        lines = (self._runs(each, PLAIN_FONT) for each in holder.iter(_PARAGRAPH))
        return " ".join(written(line) for line in lines)

    def _duration(self, text: str, style: str) -> timedelta | None:
        """Read a time as a duration, unless it is a time of day."""
        if not (found := _DURATION.fullmatch(text)):
            return None
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
        duration = timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if found[1] else 1)
        return duration if duration.days or self._is_elapsed(style) else None


def _repeats(element: Element, way: str) -> int:
    return max(1, int(element.get(f"{TABLE}number-{way}-repeated", 1)))


def _is_hidden(element: Element) -> bool:
    return element.get(f"{TABLE}visibility") in ("collapse", "filter")
