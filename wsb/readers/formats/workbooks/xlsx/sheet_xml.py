"""Survey a sheet's XML cheaply, so that only the rows with something to see need to be parsed."""

import functools
import re
from collections.abc import Iterator

from wsb.readers.formats.office.package import Element, Member
from wsb.readers.formats.workbooks.xml_parts import chunks, opened, parsed

_FILLED_COLUMN = re.compile(rb'c r="([A-Z]{1,3})\d+"[^>/]*>')
_LAST_FILLED_ROW = re.compile(rb'.*c r="[A-Z]{1,3}(\d+)"[^>/]*>', re.DOTALL)
_CELL_NAME = re.compile(r"\$?([A-Z]{1,3})\$?([1-9]\d{0,6})")
_ROOT = re.compile(rb"<((?:[\w.-]+:)?)(?:worksheet|chartsheet)\b[^>]*>")
_ROOT_WITHIN_BYTES = 2**16


class SheetXml:
    def __init__(self, member: Member) -> None:
        self.member = member
        with opened(member) as xml:
            root = _ROOT.search(xml.read(_ROOT_WITHIN_BYTES))
        self._root_tag, self.prefix = (root[0], root[1]) if root else (b"", b"")
        self.area = 0
        """Measured from the cells, as the declared size is often wrong."""
        self.has_results = False
        """Whether any formula has a saved result other than 0."""
        self._around_rows: list[bytes] = []
        self._survey()

    def without_rows(self) -> Element:
        return parsed(b"".join(self._around_rows))

    def row_chunks(self) -> Iterator[bytes]:
        return (rows for _, rows, _ in self._pieces())

    def rows_in(self, chunk: bytes) -> Iterator[Element]:
        yield from parsed(b"%b%b</%bworksheet>" % (self._root_tag, chunk, self.prefix)).iterfind("{*}row")

    def _survey(self) -> None:
        result = re.compile(rb"</%bf>\s*<%bv[^>/]*>(?!0?<)" % (self.prefix, self.prefix))
        columns: set[bytes] = set()
        height = 0
        for before, rows, after in self._pieces():
            self._around_rows += [before, after]
            self.has_results = self.has_results or bool(result.search(rows))
            if last := _LAST_FILLED_ROW.match(rows):
                columns.update(_FILLED_COLUMN.findall(rows))
                height = max(height, int(last[1]))
        self.area = height * max((column_of(letters.decode()) + 1 for letters in columns), default=0)

    def _pieces(self) -> Iterator[tuple[bytes, bytes, bytes]]:
        """Split each chunk into what comes before the rows, whole rows, and what comes after them."""
        first_row, end = re.compile(rb"<%brow[\s/>]" % self.prefix), b"</%bsheetData>" % self.prefix
        has_ended = False
        for chunk in chunks(opened(self.member), b"<%brow" % self.prefix):
            found = None if has_ended else first_row.search(chunk)
            start = found.start() if found else len(chunk)
            rows, closing, after = chunk[start:].partition(end)
            has_ended = has_ended or bool(closing)
            yield chunk[:start], rows, closing + after


def place_of(reference: str) -> tuple[int, int]:
    """Give the row and column, counted from 0, of a cell such as B7, or of the first in a range."""
    if not (found := _CELL_NAME.match(reference)):
        return 0, 0
    return int(found[2]) - 1, column_of(found[1])


@functools.lru_cache(maxsize=2**14)
def column_of(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
