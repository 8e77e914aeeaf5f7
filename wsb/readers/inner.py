"""Read a file inside another, such as an attachment, with the ordinary readers."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO

from wsb.protocol.errors import InputError
from wsb.readers.places import Place, place_of
from wsb.readers.read import file_parts, gathered, holds_something
from wsb.readers.records import Part, Passage, Problem, Table
from wsb.readers.unpacking import MAX_FILE_BYTES, UNPACK_IT, UNPACKING

Opener = Callable[[], IO[bytes]]

_BLOCK_BYTES = 2**14  # Of a zip's LZMA member, so many packed bytes are unpacked at once, whatever they hold.
_SUFFIX = re.compile(r"\.[a-z0-9]{1,16}")


def read_inner(name: str, content: bytes | Opener, size: int = 0) -> list[Part]:
    """Read an inner file from its bytes, or from a function that opens it. `size` is the declared one.

    A bad file never raises. Its problems are listed among those of the raw file, under its name.
    """
    opener = (lambda: io.BytesIO(content)) if isinstance(content, bytes) else content
    return inner_parts(name, _copied_and_read(opener, size))


def inner_parts(name: str, reading: Iterable[Part]) -> list[Part]:
    """The same for an inner file that has no bytes of its own. `reading` has yet to start on it."""
    unpacking = UNPACKING.get()
    with unpacking.inside(name) as inner:
        parts = gathered(_admitted(inner, reading))
    kept: list[Part] = []
    is_read = holds_something(parts)
    for part in dict.fromkeys(part for part in parts if isinstance(part, Problem)):
        if is_read or part.kind != "guessed":
            unpacking.report(inner, part if is_read else replace(part, kind="unread"))
    for each in (part for part in parts if not isinstance(part, Problem)):
        if place_of(each.sheet).inner.startswith(f"{inner}/"):  # It comes from deeper inside.
            kept.append(each)
            continue
        unpacking.kept_bytes += len(each.text) if isinstance(each, Passage) else each.data.nbytes
        kept.append(replace(each, sheet=Place(inner, each.sheet or "").as_sheet))
    return kept


def _admitted(inner: str, reading: Iterable[Part]) -> Iterator[Part]:
    UNPACKING.get().admit(inner)
    yield from reading


def _copied_and_read(opener: Opener, declared_size: int) -> Iterator[Part]:
    unpacking = UNPACKING.get()
    _refuse_if_large(declared_size)
    unpacking.require_room(size=declared_size)
    suffix = PurePosixPath(unpacking.name).suffix.lower()
    with NamedTemporaryFile(suffix=suffix if _SUFFIX.fullmatch(suffix) else "") as copy:
        with opener() as stream:
            while block := stream.read(_BLOCK_BYTES):
                _refuse_if_large(copy.tell() + len(block))
                unpacking.count_bytes(len(block))
                copy.write(block)
        copy.flush()
        for part in file_parts(Path(copy.name), suffix):
            if isinstance(part, Table) and part.source:
                yield from _first_rows(part)
            elif isinstance(part, Problem):
                yield replace(part, reason=part.reason.replace(copy.name, unpacking.name))
            else:
                yield part


def _refuse_if_large(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"it unpacks to more than {MAX_FILE_BYTES // 10**6} MB; {UNPACK_IT}")


def _first_rows(table: Table) -> Iterator[Part]:
    """The other rows of a large table cannot be fetched later, since the copy of its file is gone by then."""
    rows = f"the first {table.data.num_rows:,} rows"
    yield replace(table, source=None, notes=(f"Only {rows}.", *table.notes))
    yield Problem("cut", f"only {rows} of {table.sheet or 'its table'} were read; {UNPACK_IT}")
