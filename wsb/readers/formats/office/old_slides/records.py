"""The nested records of a PowerPoint 97-2003 file, as [MS-PPT] and [MS-ODRAW] describe them."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import count
from struct import unpack_from
from typing import NamedTuple

from olefile import OleFileIO

from wsb.protocol.errors import InputError
from wsb.readers.read import LOCKED

_FOLDERS = ("PP97_DUALSTORAGE/", "")  # PowerPoint 97 could add a copy for PowerPoint 95 at the top.
_HEADER_BYTES = 8
_IS_PLAIN, _IS_LOCKED = b"\x5f\xc0\x91\xe3", b"\xdf\xc4\xd1\xf3"


class Kind(IntEnum):
    SLIDE_LIST, SLIDE_ENTRY, SLIDE_SETTINGS, SHOW_SETTINGS = 0x0FF0, 0x03F3, 0x03EF, 0x03F9
    TEXT_START, WIDE_TEXT, NARROW_TEXT, TEXT_STYLES, TEXT_IN_LIST = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FA1, 0x0F9E
    FONT, WORDS, COMMENT, LATER_ADDITIONS = 0x0FB7, 0x0FBA, 0x2EE0, 0x138B
    LINK, LINK_ID, ACTION, ACTION_RANGE = 0x0FD7, 0x0FD3, 0x0FF3, 0x0FDF
    FOOTERS, FOOTER_SETTINGS = 0x0FD9, 0x0FDA
    OBJECT, PLACEHOLDER, MARGINAL_PLACEHOLDER = 0x0FC3, 0x0BC3, 0x0420
    DRAWING, GROUP, SHAPE, OPTIONS, MORE_OPTIONS = 0xF002, 0xF003, 0xF004, 0xF00B, 0xF122
    TEXT_BOX, PLACE_IN_GROUP, PLACE = 0xF00D, 0xF00F, 0xF010


class Record(NamedTuple):
    kind: int = 0
    instance: int = 0
    data: memoryview = memoryview(b"")
    holds_records: bool = False

    def children(self, *kinds: int) -> Iterator["Record"]:
        at = 0
        while self.holds_records and at + _HEADER_BYTES <= len(self.data):
            child = _record_at(self.data, at)
            if not kinds or child.kind in kinds:
                yield child
            at += _HEADER_BYTES + len(child.data)

    def find(self, *kinds: int) -> Iterator["Record"]:
        """Yield the outermost records of these kinds."""
        for child in self.children():
            yield from [child] if child.kind in kinds else child.find(*kinds)

    def first(self, *kinds: int) -> "Record":
        return next(self.find(*kinds), Record())

    def number(self, at: int, size: int = 4) -> int:
        return int.from_bytes(self.data[at : at + size], "little")

    def words(self) -> dict[int, str]:
        """Give the short texts in it, by their role."""
        return {each.instance: str(each.data, "utf-16-le", "replace") for each in self.children(Kind.WORDS)}


def stored_records(container: OleFileIO) -> tuple[Record, dict[int, Record]]:
    """Give the deck's record, and all the top ones by their ids. Each quick save adds newer copies."""
    folder = next((each for each in _FOLDERS if container.exists(f"{each}Current User")), None)
    start = b"" if folder is None else container.openstream(f"{folder}Current User").read(20)
    if start[12:16] != _IS_PLAIN:
        too_old = "it is no deck, or one from PowerPoint 95 or earlier; save it as pptx"
        raise InputError(LOCKED if start[12:16] == _IS_LOCKED else too_old)
    stream = memoryview(container.openstream(f"{folder}PowerPoint Document").read())
    saves: dict[int, Record] = {}
    at = int.from_bytes(start[16:], "little")
    while at and at not in saves:
        saves[at] = _record_at(stream, at)
        at = saves[at].number(8)
    offsets: dict[int, int] = {}
    for listed in dict.fromkeys(save.number(12) for save in reversed(saves.values())):
        offsets.update(_offsets(_record_at(stream, listed)))
    names = {at: name for name, at in offsets.items()}  # One each, so that no record is read many times.
    records = {name: _record_at(stream, at) for at, name in names.items()}
    return records[next(iter(saves.values())).number(16)], records


def _offsets(directory: Record) -> Iterator[tuple[int, int]]:
    at = 0
    while at < len(directory.data):
        how_many, first = divmod(directory.number(at), 1 << 20)
        yield from zip(count(first), unpack_from(f"<{how_many}I", directory.data, at + 4))
        at += 4 + 4 * how_many


def _record_at(data: memoryview, at: int) -> Record:
    flags, kind, size = unpack_from("<HHI", data, at)
    content = data[at + _HEADER_BYTES : at + _HEADER_BYTES + size]
    return Record(kind, flags >> 4, content, flags & 15 == 15 or kind == Kind.LATER_ADDITIONS)
