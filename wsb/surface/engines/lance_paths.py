"""Check that a LanceDB table refers to nothing outside its own folder, before LanceDB opens it."""

import struct
from collections.abc import Iterator
from pathlib import Path

from wsb.protocol.errors import ArtifactError

# Field numbers in Lance's table.proto.
_FRAGMENTS, _READER_FLAGS, _BASE_PATHS = 2, 9, 18
_DATA_FILES, _PATH = 2, 1
# Deletion files, stable row ids, the second file format, table settings, no transaction file.
_HARMLESS_FLAGS = 1 | 2 | 4 | 8 | 32
_FOOTER = struct.Struct("<Q4x4s")


def check_paths(table: Path) -> None:
    for path in table.rglob("*.manifest"):
        fields = list(_fields(_manifest_message(path.read_bytes())))
        for number, value in fields:
            if number == _BASE_PATHS:
                raise ArtifactError("keeps data outside its folder, as a shallow clone does")
            if number == _READER_FLAGS and isinstance(value, int) and value & ~_HARMLESS_FLAGS:
                raise ArtifactError(f"uses Lance features that are not supported (flags {value})")
            if number == _FRAGMENTS and isinstance(value, bytes):
                _check_fragment(table, value)


def _check_fragment(table: Path, fragment: bytes) -> None:
    # Besides data files, a fragment can name files of row ids and versions.
    if b"../" in fragment:
        raise ArtifactError("names a file outside its folder")
    for data_file in _nested(fragment, _DATA_FILES):
        for name in map(bytes.decode, _nested(data_file, _PATH)):
            if name.startswith("/") or "%" in name or not (table / "data" / name).is_file():
                raise ArtifactError(f"names the data file {name!r}, which is not in its folder")


def _manifest_message(data: bytes) -> bytes:
    position, magic = _FOOTER.unpack(data[-_FOOTER.size :])
    if magic != b"LANC":
        raise ValueError("a manifest is damaged")
    (length,) = struct.unpack_from("<I", data, position)
    if position + 4 + length != len(data) - _FOOTER.size:
        raise ValueError("a manifest's length is wrong")
    return data[position + 4 : position + 4 + length]


def _nested(message: bytes, wanted: int) -> list[bytes]:
    return [value for number, value in _fields(message) if number == wanted and isinstance(value, bytes)]


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """The numbers and values of a protocol buffer's fields."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == 0:
            value, at = _varint(message, at)
            yield number, value
            continue
        length, at = _varint(message, at) if wire_type == 2 else ({1: 8, 5: 4}[wire_type], at)
        yield number, message[at : at + length]
        at += length


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, at + index + 1
    raise ValueError("a manifest is cut short")
