"""Read the records that make up the parts of an xlsb file, as [MS-XLSB] 2.1.4 describes them."""

import struct
from collections.abc import Container, Iterator

from wsb.readers.formats.office.package import Member

_NO_TEXT = 0xFFFFFFFF


def records(member: Member | None, kinds: Container[int]) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and content of a part's records. Kinds and sizes are written 7 bits to a byte."""
    data = member.package.unpacked(member.name) if member else b""
    at, end = 0, len(data)
    while at < end:
        kind = data[at]
        if kind > 127:
            at += 1
            kind += (data[at] - 1) << 7
        size = data[at + 1]
        at += 2
        for shift in (7, 14, 21) if size > 127 else ():
            if size >> shift:
                size += (data[at] - 1) << shift
                at += 1
        if kind in kinds:
            yield kind, data[at : at + size]
        at += size


def texts(record: bytes, at: int) -> Iterator[str]:
    """Yield the texts that follow one another from a position. Ask only for as many as there are."""
    while at < len(record):
        (length,) = struct.unpack_from("<I", record, at)
        start, at = at + 4, at + 4 + (0 if length == _NO_TEXT else 2 * length)
        yield record[start:at].decode("utf-16-le", "replace")


def rich_text(record: bytes) -> tuple[str, list[tuple[int, int]]]:
    """Give a text, and for each of its runs the start and the number of the font."""
    text = next(texts(record, 1))
    if not record[0] & 1:
        return text, []
    at = 5 + 2 * struct.unpack_from("<I", record, 1)[0]
    (count,) = struct.unpack_from("<I", record, at)
    return text, list(struct.iter_unpack("<2H", record[at + 4 : at + 4 + 4 * count]))


def cell_number(record: bytes, is_packed: bool) -> float:
    """Read a cell's number. A packed one is a whole number or the start of a float, perhaps times 100."""
    if not is_packed:
        return float(struct.unpack_from("<d", record, 8)[0])
    (bits,) = struct.unpack_from("<i", record, 8)
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<2i", 0, bits & ~3))[0]
    return float(number / 100 if bits & 1 else number)
