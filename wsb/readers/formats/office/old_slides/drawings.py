"""Read the shapes and tables that are drawn on a slide of an old deck."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from struct import iter_unpack, unpack_from
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from wsb.readers.formats.flow import Block, FlowCell, FlowTable, Paragraph
from wsb.readers.formats.office.old_slides.records import Kind, Record
from wsb.readers.formats.office.old_slides.texts import Text, Texts
from wsb.readers.formats.office.slide_parts import Shape

_WORD_ART, _PICTURE, _PICTURE_FILL, _IS_TABLE, _NEWER_XML, _VISIBILITY = (
    0xC0,
    0x104,
    0x186,
    0x39F,
    0x3A9,
    0x3BF,
)
_HAS_MORE_DATA, _HIDDEN = 0x8000, 0x20002
_TITLES, _FREE_TEXT = (0, 6), 4  # roles of a text
_MARGINAL_PLACEHOLDERS = range(7, 11)
_LINE_HEIGHT = 57  # 2.5 mm. Shapes whose tops are closer than this are read from left to right.
_MAX_XML_BYTES = 10**5


class _Box(NamedTuple):
    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0


class Drawing:
    def __init__(self, slide: Record, listed: list[Text], texts: Texts) -> None:
        """`listed` are the texts of its placeholders, which the deck keeps in its list of slides."""
        self._texts, self._unplaced = texts, dict(enumerate(listed))
        self.has_picture = self.has_struck_text = False
        self.shapes = list(self._group(slide.first(Kind.DRAWING), hidden=False))
        self.shapes += [Shape(text.blocks, role=_role(text)) for text in self._unplaced.values()]

    def _group(self, group: Record, hidden: bool) -> Iterator[Shape]:
        for member in sorted(group.children(Kind.GROUP, Kind.SHAPE), key=_reading_place):
            options = _options(member.first(Kind.SHAPE) if member.kind == Kind.GROUP else member)
            is_hidden = hidden or _number(options, _VISIBILITY) & _HIDDEN == _HIDDEN
            if member.kind == Kind.SHAPE:
                text = self._text(member)
                yield Shape(text.blocks, is_hidden, _role(text, member))
            elif _number(options, _IS_TABLE) & 1:
                yield Shape(self._table(list(member.children(Kind.SHAPE))[1:]), is_hidden)
            else:
                yield from self._group(member, is_hidden)

    def _text(self, shape: Record) -> Text:
        options, box = _options(shape), shape.first(Kind.TEXT_BOX)
        self.has_picture |= _PICTURE in options or _PICTURE_FILL in options
        self.has_struck_text |= _strikes_out(options.get(_NEWER_XML, b""))
        nothing = Text(_FREE_TEXT, [])
        if word_art := options.get(_WORD_ART, b"").decode("utf-16-le", "replace").strip("\0"):
            return Text(_FREE_TEXT, [Paragraph(word_art)])
        if (reference := box.first(Kind.TEXT_IN_LIST)).data:
            return self._unplaced.pop(reference.number(0), nothing)
        return next(iter(self._texts.among(box.children())), nothing)

    def _table(self, shapes: list[Record]) -> list[Block]:
        """A table is a group of boxes and lines."""
        placed = sorted(((_box(shape), shape) for shape in shapes), key=lambda each: each[0])
        cells = [(box, shape) for box, shape in placed if box.left < box.right and box.top < box.bottom]
        lefts, tops = sorted({box.left for box, _ in cells}), sorted({box.top for box, _ in cells})
        rows: dict[int, list[FlowCell]] = {top: [] for top in tops}
        for box, shape in cells:
            across = bisect_left(lefts, box.right) - bisect_left(lefts, box.left)
            down = bisect_left(tops, box.bottom) - bisect_left(tops, box.top)
            rows[box.top].append(FlowCell(self._text(shape).blocks, across, down))
        return [FlowTable(list(rows.values()))] if rows else []


def _role(text: Text, shape: Record | None = None) -> str:
    placeholder = (shape or Record()).first(Kind.PLACEHOLDER, Kind.MARGINAL_PLACEHOLDER)
    if placeholder.kind == Kind.MARGINAL_PLACEHOLDER or placeholder.number(4, 1) in _MARGINAL_PLACEHOLDERS:
        return "ftr"
    return "title" if text.role in _TITLES else "body" if placeholder.data or text.role != _FREE_TEXT else ""


def _box(shape: Record) -> _Box:
    if (place := shape.first(Kind.PLACE_IN_GROUP, Kind.PLACE)).kind == Kind.PLACE_IN_GROUP:
        return _Box(*unpack_from("<4i", place.data))
    if not place.data:
        return _Box()
    top, left, right, bottom = unpack_from("<4h" if len(place.data) == 8 else "<4i", place.data)
    return _Box(left, top, right, bottom)


def _reading_place(shape: Record) -> tuple[int, int]:
    box = _box(shape)
    return round(box.top / _LINE_HEIGHT), box.left


def _options(shape: Record) -> dict[int, bytes]:
    """Each option has four bytes, which may be the size of its data after the list."""
    options = {}
    for listed in shape.children(Kind.OPTIONS, Kind.MORE_OPTIONS):
        at = 6 * min(listed.instance, len(listed.data) // 6)
        for code, value in iter_unpack("<H4s", listed.data[:at]):
            if code & _HAS_MORE_DATA:
                value = bytes(listed.data[at : at + int.from_bytes(value, "little")])
                at += len(value)
            options[code & 0x3FFF] = value
    return options


def _number(options: dict[int, bytes], code: int) -> int:
    return int.from_bytes(options.get(code, b"")[:4], "little")


def _strikes_out(newer_xml: bytes) -> bool:
    """The old format cannot strike text out. Newer PowerPoints add a zip with the shape's styles."""
    with (
        suppress(BadZipFile, ZlibError, KeyError),
        ZipFile(BytesIO(newer_xml)) as archive,
        archive.open("drs/shapexml.xml") as stream,
    ):
        xml = stream.read(_MAX_XML_BYTES)
        return b'"sngStrike"' in xml or b'"dblStrike"' in xml
    return False
