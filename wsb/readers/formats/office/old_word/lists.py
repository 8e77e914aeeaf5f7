"""Write the lists of an old Word file as the numbering of a docx."""

import re
from collections.abc import Iterator
from struct import unpack_from

from wsb.readers.formats.office.counting import format_with_code
from wsb.readers.formats.office.old_word.file import Index, WordFile, number_at, text_at
from wsb.readers.formats.office.old_word.settings import Styles, tags

_LIST_BYTES, _LEVEL_BYTES, _USE_BYTES = 28, 28, 16
_HAS_ONE_LEVEL = 0x1
_IS_LEGAL, _HAS_OWN_RESTART = 0x4, 0x8
_HAS_OWN_START, _HAS_OWN_LEVEL = 0x10, 0x20
_PLACE_OF_A_NUMBER = re.compile(r"[\x00-\x08]")


def numbering(file: WordFile, styles: Styles) -> Iterator[str]:
    lists = file.structure(Index.LISTS)
    count = number_at(lists, 0)
    at = file.location(Index.LISTS)[0] + 2 + count * _LIST_BYTES  # The levels follow the lists.
    for number in range(count):
        name, flags = unpack_from("<I22xB", lists, 2 + number * _LIST_BYTES)
        yield f'<w:abstractNum w:abstractNumId="{name}">'
        for depth in range(1 if flags & _HAS_ONE_LEVEL else 9):
            level, _, at = _level(file.table, at, depth, styles)
            yield level
        yield "</w:abstractNum>"
    yield from _uses(file.structure(Index.LIST_USES), styles)


def _uses(uses: bytes, styles: Styles) -> Iterator[str]:
    """A paragraph names a use of a list (LFO), which may change its levels."""
    count = number_at(uses, 0, 4)
    at = 4 + count * _USE_BYTES
    for number in range(count):
        name, changes = unpack_from("<I8xB", uses, 4 + number * _USE_BYTES)
        yield f'<w:num w:numId="{number + 1}">{tags(abstractNumId=name)}'
        at += 4
        for _ in range(changes):
            (start, flags), level, at = unpack_from("<iB", uses, at), "", at + 8
            if flags & _HAS_OWN_LEVEL:
                level, start, at = _level(uses, at, flags & 15, styles)
            restart = tags(startOverride=start) if flags & _HAS_OWN_START else ""
            yield f'<w:lvlOverride w:ilvl="{flags & 15}">{restart}{level}</w:lvlOverride>'
        yield "</w:num>"


def _level(data: bytes, at: int, depth: int, styles: Styles) -> tuple[str, int, int]:
    """Give a level (LVL), its first number, and the offset after it."""
    start, code, flags, character_bytes, paragraph_bytes, restart = unpack_from("<iBB18x3B", data, at)
    at += _LEVEL_BYTES + paragraph_bytes
    _, look = styles.character(0, data[at : at + character_bytes])
    pattern, end = text_at(data, at + character_bytes)
    xml = tags(
        start=start,
        numFmt=format_with_code(code),
        lvlText=_PLACE_OF_A_NUMBER.sub(lambda place: f"%{ord(place[0]) + 1}", pattern),
        lvlRestart=restart if flags & _HAS_OWN_RESTART else depth,
        isLgl=int(bool(flags & _IS_LEGAL)),
    )
    return f'<w:lvl w:ilvl="{depth}">{xml}{look}</w:lvl>', start, end
