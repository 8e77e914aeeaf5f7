"""Zip and tar archives, and single compressed files."""

import bz2
import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from wsb.protocol.errors import InputError
from wsb.readers.formats.office.kinds import suffix_as_document
from wsb.readers.inner import read_inner
from wsb.readers.read import LOCKED, file_parts
from wsb.readers.records import Part
from wsb.readers.unpacking import MAX_FILE_BYTES, UNPACKING
from wsb.util.clutter import clutter_kind

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_IS_LOCKED, _HAS_UTF8_NAME = 0x1, 0x800  # flags of a zip's member


def read_zip(path: Path) -> Iterator[Part]:
    with zipfile.ZipFile(path) as archive:
        if suffix := suffix_as_document(archive):
            yield from file_parts(path, suffix)
            return
        members = [
            (name, member)
            for name, member in zip(_names(archive.infolist()), archive.infolist(), strict=True)
            if not (
                name.endswith(("/", "\\")) or stat.S_ISLNK(member.external_attr >> 16) or _is_clutter(name)
            )
        ]
        if members and all(member.flag_bits & _IS_LOCKED for _, member in members):
            raise InputError(LOCKED)
        sizes = (member.file_size for _, member in members if member.file_size <= MAX_FILE_BYTES)
        UNPACKING.get().require_room(files=len(members), size=sum(sizes))
        for name, member in members:
            yield from read_inner(name, partial(_open_member, archive, member), member.file_size)


def _names(members: Sequence[zipfile.ZipInfo]) -> list[str]:
    """A name that is not marked as UTF-8 is in its maker's code page, which is guessed from all of them."""
    old = {member.filename: member.filename.encode("cp437") for member in members if _has_old_name(member)}
    if not old:
        return [member.filename for member in members]
    import chardet  # `decode` leaves out the code pages of DOS, which Windows still writes here.

    encoding = chardet.detect(b"\n".join(old.values()), compat_names=False)["encoding"] or "cp437"
    names = {name: written.decode(encoding, errors="replace") for name, written in old.items()}
    return [names.get(member.filename, member.filename) for member in members]


def _has_old_name(member: zipfile.ZipInfo) -> bool:
    # From Python 3.12, `filename` may come from an extra field, in which it is Unicode.
    is_unicode = member.flag_bits & _HAS_UTF8_NAME or member.filename != member.orig_filename
    return not (is_unicode or member.filename.isascii())


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _IS_LOCKED:
        raise InputError(LOCKED)
    if member.compress_type == zipfile.ZIP_BZIP2:
        # `zipfile` unpacks all that it has read at once, and a kilobyte of bzip2 can hold a gigabyte.
        packed = copy(member)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        del packed.CRC  # It is that of the unpacked bytes. bzip2 has checksums of its own.
        return bz2.open(archive.open(packed))
    try:
        return archive.open(member)
    except NotImplementedError:  # such as Deflate64, which Windows uses for large files
        raise InputError("it is compressed in a way that cannot be read; unpack the archive") from None


def read_tar(path: Path) -> Iterator[Part]:
    with _decompressed(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        members, damage = _listed(archive)
        for member in members:
            if member.isfile() and not _is_clutter(member.name):
                name = member.name.encode(errors="surrogateescape").decode(errors="replace")
                yield from read_inner(name, partial(_extracted, archive, member), member.size)
        if damage:
            raise damage


def _listed(archive: tarfile.TarFile) -> tuple[list[tarfile.TarInfo], Exception | None]:
    """List the members before any damage. There is no index, so that takes unpacking all of them."""
    members: list[tarfile.TarInfo] = []
    try:
        for member in archive:
            members.append(member)
            UNPACKING.get().require_room(files=len(members), size=member.offset_data + member.size)
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        return members, error
    return members, None


def _extracted(archive: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    stream = archive.extractfile(member)
    assert stream  # A regular file has one.
    return stream


def read_compressed(path: Path) -> Iterator[Part]:
    """Read `sales.csv.gz` as an archive that holds `sales.csv`."""
    with _decompressed(path) as stream:
        is_tar = stream.read(262)[257:] == b"ustar"
    if is_tar:
        yield from read_tar(path)
    else:
        yield from read_inner(PurePosixPath(UNPACKING.get().name).stem, partial(_decompressed, path))


def _decompressed(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        opener = _OPENERS.get(stream.read(3), open)
    decompressed: IO[bytes] = opener(path, "rb")
    return decompressed


def _is_clutter(name: str) -> bool:
    return any(clutter_kind(part) for part in name.replace("\\", "/").split("/") if part.strip("."))
