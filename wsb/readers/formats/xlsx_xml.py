"""Read from an xlsx file's XML what calamine does not give: sheet sizes and number formats."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*>')
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_STYLES, _BOOK, _LINKS = "xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"


class FormattedCell(NamedTuple):
    """A cell's position, counted from 0, and its number format."""

    row: int
    column: int
    number_format: str


def largest_area(path: Path) -> int:
    """Return the area of the largest sheet, measured from its cells, as the declared size is often wrong."""
    if not is_zipfile(path):
        return 0
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        return max((_area(archive, name) for name in names), default=0)


def formatted_numbers(path: Path, sheet: str, wanted: re.Pattern[str]) -> Iterator[FormattedCell]:
    """Yield a sheet's numbers whose format matches `wanted`, in order. Only xlsx files give any."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        if not {_STYLES, _BOOK, _LINKS} <= set(archive.namelist()):
            return
        formats = {style: code for style, code in _formats_by_style(archive).items() if wanted.match(code)}
        if not formats or not (name := _sheet_file(archive, sheet)):
            return
        pattern = re.compile(rb'c r="([A-Z]+)(\d+)" s="(%b)"(?: t="n")?>' % b"|".join(formats))
        for chunk in _chunks(archive, name):
            for letters, row, style in pattern.findall(chunk):
                yield FormattedCell(int(row) - 1, _column_number(letters) - 1, formats[style])


def _area(archive: ZipFile, name: str) -> int:
    columns: set[bytes] = set()
    height = 0
    for chunk in _chunks(archive, name):
        if cells := _FILLED_CELL.findall(chunk):
            columns.update(letters for letters, _ in cells)
            height = max(height, int(cells[-1][1]))
    return height * max(map(_column_number, columns), default=0)


def _chunks(archive: ZipFile, name: str) -> Iterator[bytes]:
    """Yield a member's XML in chunks, never splitting a tag."""
    rest = b""
    with archive.open(name) as xml:
        while data := xml.read(2**20):
            whole, end, rest = (rest + data).rpartition(b">")
            yield whole + end


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _formats_by_style(archive: ZipFile) -> dict[bytes, str]:
    styles = ElementTree.fromstring(archive.read(_STYLES))
    codes = dict(_BUILT_IN_FORMATS)
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[custom.get("numFmtId", "")] = custom.get("formatCode", "")
    numbered = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number: codes.get(style.get("numFmtId", "0"), "") for number, style in numbered}


def _sheet_file(archive: ZipFile, sheet: str) -> str | None:
    links = ElementTree.fromstring(archive.read(_LINKS))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in ElementTree.fromstring(archive.read(_BOOK)).iterfind("{*}sheets/{*}sheet"):
        if entry.get("name") == sheet:
            name = "xl/" + targets.get(_link_id(entry.attrib), "").removeprefix("/xl/")
            return name if name in archive.namelist() else None
    return None


def _link_id(attributes: Mapping[str, str]) -> str | None:
    """Return a sheet's relationship id, whose namespace differs between strict and transitional files."""
    return next((value for key, value in attributes.items() if key.endswith("}id")), None)
