"""Check that a LanceDB table refers to nothing outside its own folder, before LanceDB opens it."""

import struct
from pathlib import Path

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from wsb.protocol.errors import ArtifactError

# Field numbers in Lance's table.proto.
_FRAGMENTS, _READER_FLAGS, _BASE_PATHS = 2, 9, 18
_DATA_FILES, _PATH = 2, 1
# Deletion files, stable row ids, the second file format, table settings, no transaction file.
_HARMLESS_FLAGS = 1 | 2 | 4 | 8 | 32
_FOOTER = struct.Struct("<Q4x4s")


def check_paths(table: Path) -> None:
    for path in table.rglob("*.manifest"):
        for number, value in _fields(_manifest_message(path.read_bytes())):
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


def _fields(message: bytes) -> list[tuple[int, object]]:
    """List the number and value of each field. Parsed as `Empty`, a message has only unknown fields."""
    return [(field.field_number, field.data) for field in UnknownFieldSet(Empty.FromString(message))]
