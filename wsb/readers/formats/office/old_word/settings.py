"""Work out the settings of an old Word file's text from its styles, and write them as docx does."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from wsb.readers.formats.office.old_word.file import Index, WordFile, counted_at, number_at, text_at

Settings = dict[int, bytes]

_VALUE_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by the top three bits of a setting's code
_AS_STYLE, _UNLIKE_STYLE = b"\x80", b"\x81"
_MAX_ANCESTORS = 50
_FONT_NAME_OFFSET = 40
_ALIGNMENTS = {1: "superscript", 2: "subscript"}


class Code(IntEnum):
    """The codes of settings (Sprm)."""

    DELETED, INSERTED = 0x0800, 0x0801
    STRIKE, DOUBLE_STRIKE, HIDDEN = 0x0837, 0x2A53, 0x083C
    ALIGNMENT, OFFSET = 0x2A48, 0x4845
    CHARACTER_STYLE, FONT, SYMBOL = 0x4A30, 0x4A4F, 0x6A09
    IS_FORM, DATA_OFFSET = 0x0806, 0x6A03
    LIST, LIST_LEVEL, OUTLINE_LEVEL, DROP_CAP = 0x460B, 0x260A, 0x2640, 0x442C
    IN_TABLE, TABLE_DEPTH, ROW_LAYOUT = 0x2416, 0x6649, 0xD608
    ENDS_ROW, ENDS_INNER_CELL, ENDS_INNER_ROW = 0x2417, 0x244B, 0x244C
    MORE_IN_DATA = 0x6646
    HAS_TITLE_PAGE = 0x300A
    FOOTNOTE_RESTART, FOOTNOTE_START, FOOTNOTE_FORMAT = 0x303C, 0x503F, 0x5040
    ENDNOTE_RESTART, ENDNOTE_START, ENDNOTE_FORMAT = 0x303E, 0x5041, 0x5042


_SWITCHES = {Code.STRIKE: "strike", Code.DOUBLE_STRIKE: "dstrike", Code.HIDDEN: "vanish"}


class _Style(NamedTuple):
    built_in: int
    based_on: int
    paragraph: bytes
    character: bytes


class Styles:
    def __init__(self, file: WordFile) -> None:
        self._data = file.data
        self._styles = dict(_styles(file.structure(Index.STYLES)))
        self.fonts = dict(enumerate(_fonts(file.structure(Index.FONTS))))
        self.paragraph = cache(self._paragraph)
        self.character = cache(self._character)

    def _paragraph(self, style: int, stored: bytes) -> Settings:
        found: Settings = {}
        for ancestor in self._ancestors(style):
            if 1 <= ancestor.built_in <= 9:  # the headings
                found[Code.OUTLINE_LEVEL] = bytes([ancestor.built_in - 1])
            found |= settings_in(ancestor.paragraph)
        found |= settings_in(stored)
        if Code.MORE_IN_DATA in found:
            found |= settings_in(counted_at(self._data, value(found, Code.MORE_IN_DATA)))
        return found

    def _character(self, paragraph_style: int, stored: bytes) -> tuple[Settings, str]:
        """Give a run's settings, and the same in XML."""
        own = settings_in(stored)
        styles = [
            paragraph_style,
            *([value(own, Code.CHARACTER_STYLE)] if Code.CHARACTER_STYLE in own else []),
        ]
        layers = [settings_in(each.character) for style in styles for each in self._ancestors(style)]
        found: Settings = {}
        for code, given in (setting for layer in (*layers, own) for setting in layer.items()):
            is_relative = code >> 13 == 0 and given in (_AS_STYLE, _UNLIKE_STYLE)
            found[code] = (
                bytes([bool(value(found, code)) != (given == _UNLIKE_STYLE)]) if is_relative else given
            )
        xml = "".join(f"<w:{name}/>" for code, name in _SWITCHES.items() if value(found, code))
        if alignment := _ALIGNMENTS.get(value(found, Code.ALIGNMENT)):
            xml += tags(vertAlign=alignment)
        if offset := value(found, Code.OFFSET):
            xml += tags(position=offset)
        if Code.FONT in found:
            xml += f"<w:rFonts w:ascii={quoteattr(self.fonts.get(value(found, Code.FONT), ''))}/>"
        return found, f"<w:rPr>{xml}</w:rPr>"

    def _ancestors(self, style: int) -> list[_Style]:
        """Give a style and those that it is based on, the farthest first."""
        chain: list[_Style] = []
        while style in self._styles and len(chain) < _MAX_ANCESTORS:
            chain.append(self._styles[style])
            style = chain[-1].based_on
        return chain[::-1]


def settings_in(stored: bytes) -> Settings:
    found, at = {}, 0
    while at + 2 < len(stored):
        code, at = number_at(stored, at), at + 2
        if code == Code.ROW_LAYOUT:
            size, at = max(0, number_at(stored, at) - 1), at + 2
        elif (size := _VALUE_BYTES[code >> 13] or 0) == 0:
            size, at = stored[at], at + 1
        found[code], at = stored[at : at + size], at + size
    return found


def value(settings: Settings, code: int, default: int = 0) -> int:
    return int.from_bytes(settings[code], "little", signed=True) if code in settings else default


def tags(**values: object) -> str:
    return "".join(f"<w:{name} w:val={quoteattr(str(each))}/>" for name, each in values.items())


def _styles(sheet: bytes) -> Iterator[tuple[int, _Style]]:
    count, name_offset, at = number_at(sheet, 2), number_at(sheet, 4), 2 + number_at(sheet, 0)
    for number in range(count):
        style = counted_at(sheet, at)
        at += 2 + len(style)
        based_on, kind = divmod(number_at(style, 2), 16)
        start = text_at(style, name_offset)[1] + 2
        first = counted_at(style, start)
        if kind == 1:
            second = counted_at(style, start + 2 + len(first) + len(first) % 2)
            yield number, _Style(number_at(style, 0) & 0xFFF, based_on, first[2:], second)
        elif kind == 2:
            yield number, _Style(0, based_on, b"", first)


def _fonts(table: bytes) -> Iterator[str]:
    at = 4
    while at < len(table):
        names = table[at + _FONT_NAME_OFFSET : at + 1 + table[at]]
        yield names.decode("utf-16-le", errors="replace").partition("\0")[0]
        at += 1 + table[at]
