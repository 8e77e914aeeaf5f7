"""Find in the records of an old deck what office-oxide passes over. See [MS-PPT] and [MS-ODRAW]."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from struct import iter_unpack, unpack_from
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

_SLIDE, _GROUP, _SHAPE, _COMMENT = 0x03EE, 0xF003, 0xF004, 0x2EE0
_OPTIONS, _PLACE_IN_GROUP = (0xF00B, 0xF122), 0xF00F
_TEXTS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}
_TEXT_ELSEWHERE, _ADDED_BY_LATER_VERSIONS = 0x0F9E, 0x138B
_WORD_ART, _IS_TABLE, _VISIBILITY, _HIDDEN = 0x00C0, 0x039F, 0x03BF, 0x20002
_MAX_XML_BYTES = 10**5


class Record(NamedTuple):
    kind: int
    option_count: int
    data: memoryview
    holds_records: bool = True

    def children(self) -> Iterator["Record"]:
        at = 0
        while self.holds_records and at + 8 <= len(self.data):
            flags, kind, size = unpack_from("<HHI", self.data, at)
            holds_records = flags & 15 == 15 or kind == _ADDED_BY_LATER_VERSIONS
            yield Record(kind, flags >> 4, self.data[at + 8 : at + 8 + size], holds_records)
            at += 8 + size

    def find(self, *kinds: int) -> Iterator["Record"]:
        for child in self.children():
            if child.kind in kinds:
                yield child
            yield from child.find(*kinds)


class CellShape(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int
    paragraphs: list[str]
    """Those that are not blank, without their white space."""


def slides_in(stream: bytes) -> list[Record]:
    return [each for each in Record(0, 0, memoryview(stream)).children() if each.kind == _SLIDE]


def tables_on(slide: Record) -> Iterator[list[CellShape]]:
    """A table is a group of boxes and lines, whose first shape says that it is one."""
    for group in slide.find(_GROUP):
        shapes = [each for each in group.children() if each.kind == _SHAPE]
        if shapes and _options(shapes[0]).get(_IS_TABLE, 0) & 1:
            cells = [
                CellShape._make((*unpack_from("<4i", place.data), _paragraphs(shape)))
                for shape in shapes[1:]
                for place in shape.find(_PLACE_IN_GROUP)
            ]
            yield [cell for cell in cells if cell.left < cell.right and cell.top < cell.bottom]


def losses_on(slide: Record) -> Iterator[str]:
    if any(slide.find(_COMMENT)):
        yield "comments"
    for shape in slide.find(_SHAPE):
        options = _options(shape)
        if _WORD_ART in options:
            yield "WordArt"
        if options.get(_VISIBILITY, 0) & _HIDDEN == _HIDDEN and any(shape.find(*_TEXTS, _TEXT_ELSEWHERE)):
            yield "which shapes are hidden"
        if any(_has_struck_text(bytes(each.data)) for each in shape.find(*_OPTIONS)):
            yield "which text is struck out"


def _options(shape: Record) -> dict[int, int]:
    lists = (each.data[: 6 * min(each.option_count, len(each.data) // 6)] for each in shape.find(*_OPTIONS))
    return {code & 0x3FFF: value for listed in lists for code, value in iter_unpack("<HI", listed)}


def _paragraphs(shape: Record) -> list[str]:
    text = "".join(str(each.data, _TEXTS[each.kind], "replace") for each in shape.find(*_TEXTS))
    return [words for paragraph in text.split("\r") if (words := "".join(paragraph.split()))]


def _has_struck_text(options: bytes) -> bool:
    """The old format cannot strike text out. Newer PowerPoints add the shape's XML in a zip (metroBlob)."""
    if (start := options.find(b"PK\x03\x04")) >= 0:
        with (
            suppress(BadZipFile, ZlibError, KeyError),
            ZipFile(BytesIO(options[start:])) as archive,
            archive.open("drs/shapexml.xml") as stream,
        ):
            xml = stream.read(_MAX_XML_BYTES)
            return b'"sngStrike"' in xml or b'"dblStrike"' in xml
    return False
