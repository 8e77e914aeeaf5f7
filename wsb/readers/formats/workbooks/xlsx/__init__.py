"""Read from an xlsx file's XML what calamine does not give."""

import functools
import re
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from operator import itemgetter
from string import digits
from zipfile import ZipFile

from wsb.readers.formats.office.package import Element, Member, Package, R
from wsb.readers.formats.workbooks.details import PLAIN_FONT, PLAIN_STYLE, Cell, Row, SheetDetails, Style
from wsb.readers.formats.workbooks.xlsx.sheet_xml import SheetXml, column_of
from wsb.readers.formats.workbooks.xlsx.styles import Runs, rich_strings, runs_of, telling_styles
from wsb.readers.formats.workbooks.xlsx.surroundings import add_surroundings
from wsb.readers.formats.workbooks.xml_parts import Sign, has_any, is_on

BOOK = "xl/workbook.xml"

_MOST_ALTERNATIVES = 200
_NO_TIME_OF_DAY = rb"(?!<%bv>(?:0(?:\.\d+)?|[\d.]+[Ee]-\d+)<)"
_LINK_FORMULA = re.compile(r'=?HYPERLINK\("([^"]*)"(?:, ?"([^"]*)"\)$|[,)])')


class XlsxBook:
    def __init__(self, archive: ZipFile) -> None:
        self._book = Member(Package(archive), BOOK)
        book, links = self._book.root, self._book.links
        parts = {each.get("name"): links.get(each.get(f"{R}id", "")) for each in book.iterfind("{*}sheets/*")}
        survey = functools.cache(lambda name: SheetXml(Member(self._book.package, name)))
        self._sheets = {name: survey(link.target) for name, link in parts.items() if link}
        self._awaits_calculation = any(
            is_on(each.get("fullCalcOnLoad")) for each in book.iterfind("{*}calcPr")
        )
        self.largest_area = max((sheet.area for sheet in self._sheets.values()), default=0)

    def read_details(self, sheet: str, details: SheetDetails) -> Iterator[Row]:
        xml = self._sheets[sheet]
        add_surroundings(xml, self._book, details)
        # A program that cannot calculate saves 0 for each formula, and asks Excel to calculate them all.
        has_placeholders = self._awaits_calculation and not xml.has_results
        signs, number = self._signs(xml.prefix, has_placeholders), -1
        for chunk in xml.row_chunks():
            if not has_any(chunk, signs):
                yield from self._styled_rows(chunk)
                continue
            for row in xml.rows_in(chunk):
                number = int(row.get("r", number + 2)) - 1
                cells = list(self._cells(row, has_placeholders, functools.partial(details.add_link, number)))
                is_hidden = len(row) > 0 and (is_on(row.get("hidden")) or row.get("ht") == "0")
                if cells or is_hidden or number in details.asides:
                    yield Row(number, is_hidden, cells)

    def close(self) -> None:
        self._book.package.archive.close()

    @functools.cached_property
    def _styles(self) -> dict[str, Style]:
        styles = self._book.related("styles")
        return telling_styles(styles.root) if styles else {}

    @functools.cached_property
    def _plain_times(self) -> set[str]:
        """The styles that only show a time. Long lists have many, and a time of day needs no second look."""
        return {
            number
            for number, (number_format, font) in self._styles.items()
            if number_format and number_format.sections[0].is_time and font == PLAIN_FONT
        }

    @functools.cached_property
    def _rich_strings(self) -> dict[str, Runs]:
        has_telling_fonts = any(style.font != PLAIN_FONT for style in self._styles.values())
        strings = self._book.related("sharedStrings")
        return rich_strings(strings, has_telling_fonts) if strings else {}

    def _signs(self, prefix: bytes, has_placeholders: bool) -> list[Sign]:
        """List the signs that rows must be parsed: a detail other than a style, or an unusual form."""
        no_result = b"" if has_placeholders else rb"(?!\s*<%bv>[^<])" % prefix
        patterns = [
            rb"hidden=.[1t]",
            b"</%bf>%b" % (prefix, no_result),
            rb"<%bf\b[^>]*/>%b" % (prefix, no_result),
            rb'<%brow(?! r=")' % prefix,
        ]
        if self._styles:
            patterns.append(rb' s=(?<!\d" s=)')
        misleading = {number for number, style in self._styles.items() if style.misleads_calamine}
        if times := self._plain_times:
            patterns.append(rb's="%b"[^>/]*>%b' % (_any_of(times), _NO_TIME_OF_DAY % prefix))
        if others := misleading - times:
            patterns.append(rb's="%b"[^>/]*>' % _any_of(others))
        if self._rich_strings:
            patterns.append(rb't="s"[^>]*>\s*<%bv>%b<' % (prefix, _any_of(self._rich_strings)))
        if "0" in self._styles:  # The style of a cell that names none.
            patterns.append(b"<")
        return [b'ht="0"', b't="e"', b"rPr", b"HYPERLINK(", *map(re.compile, patterns)]

    def _styled_rows(self, chunk: bytes) -> Iterator[Row]:
        """Find the cells with a style without parsing, since many a long list has a column of prices."""
        if not (styles := self._styles.keys() - self._plain_times):
            return
        found = re.findall(rb'c r="([A-Z]{1,3})(\d+)" s="(%b)"[^>/]*>' % _any_of(styles), chunk)
        cell = functools.cache(self._styled_cell)
        for number, cells in groupby(found, itemgetter(1)):
            yield Row(int(number) - 1, False, [cell(letters, style) for letters, _, style in cells])

    def _styled_cell(self, letters: bytes, style: bytes) -> Cell:
        return Cell(column_of(letters.decode()), self._styles.get(style.decode(), PLAIN_STYLE))

    def _cells(
        self, row: Element, has_placeholders: bool, add_link: Callable[[int, str], None]
    ) -> Iterator[Cell]:
        styles, rich_strings = self._styles, self._rich_strings
        with_formula = {each.getparent(): each.text or "" for each in row.iter("{*}f")}
        has_runs = next(row.iter("{*}r"), None) is not None
        column = -1
        for cell in row:
            name = cell.get("r")
            column = column_of(name.rstrip(digits)[:3]) if name else column + 1
            if not len(cell):
                continue
            style, kind = styles.get(cell.get("s", "0"), PLAIN_STYLE), cell.get("t")
            runs: Runs = ()
            value: object = None
            unsaved = None
            if kind == "s" and rich_strings:
                runs = rich_strings.get(cell.findtext("{*}v", ""), ())
            elif kind == "inlineStr" and has_runs:
                runs = runs_of(cell[-1])
            elif kind == "e":
                value = cell.findtext("{*}v")
            elif kind in (None, "n") and style.misleads_calamine and (number := cell.findtext("{*}v")):
                value = style.corrected(float(number))
            if cell in with_formula:
                unsaved = None if _has_result(cell, has_placeholders) else with_formula[cell]
                if link := _LINK_FORMULA.match(with_formula[cell]):
                    add_link(column, link[1])
                    if unsaved and link[2]:  # The label is the result.
                        value, unsaved = link[2], None
            if style is not PLAIN_STYLE or runs or value or unsaved is not None:
                yield Cell(column, style, runs, value, unsaved)


def _has_result(cell: Element, has_placeholders: bool) -> bool:
    result = cell.findtext("{*}v")
    if result is None:
        return cell.find("{*}is") is not None
    return not (has_placeholders and result == "0") if result else cell.get("t") == "str"


def _any_of(numbers: Collection[str]) -> bytes:
    """Trying many alternatives at each cell would take longer than parsing it."""
    return f"(?:{'|'.join(numbers)})".encode() if len(numbers) <= _MOST_ALTERNATIVES else rb"\d+"
