"""The text of a Word 97-2003 file, and the settings at each place in it. Names in brackets are [MS-DOC]'s."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from struct import unpack_from
from typing import NamedTuple

from olefile import OleFileIO

from wsb.protocol.errors import InputError
from wsb.readers.read import LOCKED

_IS_LOCKED, _USES_SECOND_TABLE = 0x100, 0x200
_HAS_NARROW_CHARACTERS = 1 << 30
_PAGE_BYTES = 512
_MOST_CHARACTERS_FOR_A_BYTE = 4  # A quick save stores pasted text only once.
_STORIES = ("body", "footnote", "header", "unused", "comment", "endnote", "box", "header box")
# A piece of text may carry one setting in a short form (Prm0), which stands for these.
_SHORT_SETTINGS = {0x0C: 0x260A, 0x18: 0x2416, 0x19: 0x2417, 0x41: 0x0800, 0x42: 0x0801, 0x57: 0x0837}
_SHORT_SETTINGS |= {0x5C: 0x083C, 0x68: 0x2A48, 0x73: 0x2A53, 0x78: 0x2640}


class Index(IntEnum):
    """Where the file's header lists each structure (FibRgFcLcb97)."""

    STYLES = 1
    FOOTNOTE_PLACES, FOOTNOTES = 2, 3
    COMMENT_PLACES, COMMENTS = 4, 5
    SECTIONS, HEADERS = 6, 11
    CHARACTER_PAGES, PARAGRAPH_PAGES = 12, 13
    FONTS, OPTIONS, PIECES = 15, 31, 33
    AUTHORS, COMMENT_TAGS, COMMENT_STARTS = 36, 37, 42
    SHAPE_PLACES, HEADER_SHAPE_PLACES = 40, 41
    ENDNOTE_PLACES, ENDNOTES = 46, 47
    BOXES, HEADER_BOXES = 56, 58
    LISTS, LIST_USES = 73, 74


class _Piece(NamedTuple):
    start: int
    end: int
    offset: int
    character_bytes: int
    settings: bytes


class _Stretches(NamedTuple):
    """Settings, and the offset in the main stream at which each stops."""

    ends: list[int]
    settings: list[bytes]


class WordFile:
    def __init__(self, container: OleFileIO) -> None:
        self.main: bytes = container.openstream("WordDocument").read()
        flags = number_at(self.main, 10)
        if flags & _IS_LOCKED:
            raise InputError(LOCKED)
        self.table: bytes = container.openstream("1Table" if flags & _USES_SECOND_TABLE else "0Table").read()
        self.data: bytes = container.openstream("Data").read() if container.exists("Data") else b""
        bounds = pairwise(accumulate(unpack_from("<8I", self.main, 0x4C), initial=0))
        self.stories = {name: range(*bound) for name, bound in zip(_STORIES, bounds, strict=True)}
        self._pieces = list(self._read_pieces())
        self._piece_ends = [piece.end for piece in self._pieces]
        if max(self._piece_ends) > _MOST_CHARACTERS_FOR_A_BYTE * len(self.main):
            raise ValueError("its text is longer than the file")
        self.text = "".join(map(self._text_of, self._pieces))
        """It has one character for each place, so the halves of a surrogate pair stand apart."""
        self._characters = self._stretches(Index.CHARACTER_PAGES)
        self._paragraphs = self._stretches(Index.PARAGRAPH_PAGES)

    def location(self, index: Index) -> tuple[int, int]:
        start, size = unpack_from("<2I", self.main, 0x9A + 8 * index)
        return start, size

    def structure(self, index: Index) -> bytes:
        start, size = self.location(index)
        return self.table[start : start + size]

    def placed(self, index: Index, item_bytes: int = 0) -> list[tuple[range, bytes]]:
        return _placed(self.structure(index), item_bytes)

    def character_settings(self, place: int) -> tuple[bytes, int]:
        """Give the settings at a place, and the place at which they stop."""
        piece, offset = self._located(place)
        at = bisect_right(self._characters.ends, offset)
        if at == len(self._characters.ends):
            return piece.settings, piece.end
        length = max(1, (self._characters.ends[at] - offset) // piece.character_bytes)
        return self._characters.settings[at] + piece.settings, min(place + length, piece.end)

    def paragraph_settings(self, place: int) -> tuple[int, bytes]:
        """Give the style and the settings of the paragraph whose mark is at a place."""
        piece, offset = self._located(place)
        at = bisect_right(self._paragraphs.ends, offset)
        stored = b"".join(self._paragraphs.settings[at : at + 1])
        return number_at(stored, 0), stored[2:] + piece.settings

    def _located(self, place: int) -> tuple[_Piece, int]:
        piece = self._pieces[bisect_right(self._piece_ends, place)]
        return piece, piece.offset + (place - piece.start) * piece.character_bytes

    def _read_pieces(self) -> Iterator[_Piece]:
        data, at, shared = self.structure(Index.PIECES), 0, []
        while data[at] == 1:
            shared.append(counted_at(data, at + 1))
            at += 3 + len(shared[-1])
        for places, item in _placed(data[at + 5 :][: number_at(data, at + 1, 4)], 8):
            offset, change = unpack_from("<2xIH", item)
            short = _SHORT_SETTINGS.get(change >> 1 & 0x7F)
            settings = short.to_bytes(2, "little") + item[7:] if short else b""
            settings = shared[change >> 1] if change & 1 else settings
            if offset & _HAS_NARROW_CHARACTERS:
                yield _Piece(places.start, places.stop, (offset - _HAS_NARROW_CHARACTERS) // 2, 1, settings)
            else:
                yield _Piece(places.start, places.stop, offset, 2, settings)

    def _text_of(self, piece: _Piece) -> str:
        size = (piece.end - piece.start) * piece.character_bytes
        if len(data := self.main[piece.offset : piece.offset + size]) < size:
            raise ValueError("some of its text is missing")
        if piece.character_bytes == 1:
            return data.decode("cp1252", errors="replace")
        return "".join(map(chr, array("H", data)))

    def _stretches(self, index: Index) -> _Stretches:
        """Read the pages that list the settings of characters (ChpxFkp) or of paragraphs (PapxFkp)."""
        found: dict[int, bytes] = {}
        for number in {number_at(item, 0, 4) & 0x3FFFFF for _, item in self.placed(index, 4)}:
            page = self.main[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
            count = number_at(page, _PAGE_BYTES - 1, 1)
            item_bytes = 1 if index == Index.CHARACTER_PAGES else 13
            for offsets, item in _placed(page[: 4 + count * (4 + item_bytes)], item_bytes):
                size, rest = page[2 * item[0]], page[2 * item[0] + 1 :]
                if index == Index.PARAGRAPH_PAGES:  # Its size is in pairs of bytes, and may come a byte late.
                    size, rest = (2 * size - 1, rest) if size else (2 * rest[0], rest[1:])
                found.setdefault(offsets.stop, rest[:size] if item[0] else b"")
        ends = sorted(found)
        return _Stretches(ends, [found[end] for end in ends])


def number_at(data: bytes, at: int, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


def counted_at(data: bytes, at: int) -> bytes:
    """Give the bytes that follow their count."""
    return data[at + 2 : at + 2 + number_at(data, at)]


def text_at(data: bytes, at: int) -> tuple[str, int]:
    """Give the text that follows its count of characters (Xst), and the offset after it."""
    end = at + 2 + 2 * number_at(data, at)
    return data[at + 2 : end].decode("utf-16-le", errors="replace"), end


def _placed(data: bytes, item_bytes: int) -> list[tuple[range, bytes]]:
    """Read a list of rising places that is followed by an item for each (PLC)."""
    if (count := (len(data) - 4) // (4 + item_bytes)) < 1:
        return []
    places = accumulate(unpack_from(f"<{count + 1}I", data), max)
    items = data[4 * (count + 1) :]
    return [
        (range(*bounds), items[at * item_bytes : (at + 1) * item_bytes])
        for at, bounds in enumerate(pairwise(places))
    ]
