"""Read one raw file, in this process. `wsb.readers.pool` does so under limits of time and memory."""

import mmap
import pkgutil
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from wsb.protocol.errors import InputError
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.readers.choice import COMPOUND_FILE, reader_for
from wsb.readers.places import place_of
from wsb.readers.records import Document, Grid, Part, Passage, Problem, Table, TableSource
from wsb.readers.unpacking import UNPACKING, Unpacking, Watch

if TYPE_CHECKING:
    import pyarrow as pa

MAX_CHARACTERS = 50_000_000
LOCKED = "it is locked by a password; save a copy without one"

_ABOUT_A_PASSWORD = re.compile(r"incorrect password|password.protected|encrypted", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ufeff]")


def read_file(path: Path, relative: str, watch: Watch | None = None) -> Document:
    """Read a file. A bad one never raises: the document keeps what could be read, and lists the problems."""
    size = 0
    with suppress(OSError):  # Reading it will say what is wrong.
        size = path.stat().st_size
    unpacking = Unpacking(relative, size, watch or Watch())
    before = UNPACKING.set(unpacking)
    try:
        parts = file_parts(path, PurePosixPath(relative).suffix.lower())
    finally:
        UNPACKING.reset(before)
    return _document(relative, [*parts, *unpacking.problems()])


def file_parts(path: Path, suffix: str) -> list[Part]:
    """Read a file as one with this suffix."""
    return gathered(
        _parts(path, suffix), lambda error: LOCKED if _is_locked_office_file(path) else reason_for(error)
    )


def gathered(reading: Iterable[Part], explain: Callable[[BaseException], str] | None = None) -> list[Part]:
    """List what a reader yields. If it fails, the last part is the problem."""
    parts: list[Part] = []
    try:
        for part in reading:
            parts.append(part)  # One at a time, so that an error keeps the earlier parts.
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        raise_if_host_fault(error)
        parts.append(Problem("cut", (explain or reason_for)(error)))
    return parts


def holds_something(parts: Iterable[Part]) -> bool:
    return any(isinstance(part, Table) or (isinstance(part, Passage) and part.text.strip()) for part in parts)


def _parts(path: Path, suffix: str) -> Iterator[Part]:
    if not path.is_file():
        raise InputError("it is missing, or not a regular file")
    with path.open("rb") as stream:
        start = stream.read(512)
    if start:
        yield from _format_function(reader_for(start, suffix))(path)


def table_batches(source: TableSource) -> Iterator["pa.RecordBatch"]:
    yield from _format_function(source.function)(Path(source.path), **source.arguments)


def _format_function(name: str) -> Any:
    return pkgutil.resolve_name(f"wsb.readers.formats.{name}")


def reason_for(error: BaseException) -> str:
    """Explain to a user why a file could not be read."""
    match error:
        case InputError():
            return str(error)
        case MemoryError():
            return "reading it needs too much memory; split it"
        case RecursionError():
            return "it is nested too deeply; flatten it"
        case OSError(strerror=str(cause)):
            return f"it cannot be opened ({cause}); check the file and its permissions"
        case _ if _ABOUT_A_PASSWORD.search(str(error)):
            return LOCKED
        case _:
            detail = " ".join(str(error).split())[:150] or type(error).__name__
            return f"it is damaged, or not what its name says ({detail}); restore it, or save it again"


def _is_locked_office_file(path: Path) -> bool:
    """Office wraps a locked file in a compound file, which the readers take for a damaged one."""
    if path.is_file():
        with (
            suppress(OSError, ValueError),
            path.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            return data[:4] == COMPOUND_FILE and data.find("EncryptedPackage".encode("utf-16-le")) >= 0
    return False


def _document(relative: str, parts: list[Part]) -> Document:
    tables: list[Table] = []
    grids: list[Grid] = []
    for part in parts:
        if isinstance(part, Grid):
            grids.append(part)
        elif isinstance(part, Table):
            has_grid = grids and place_of(grids[-1].sheet).inner == place_of(part.sheet).inner
            tables.append(replace(part, grid=len(grids) - 1 if has_grid else None))
    passages, cuts = _within_limit([part for part in parts if isinstance(part, Passage)])
    problems = [part for part in parts if isinstance(part, Problem)] + cuts
    if not passages and not tables:
        problems = [replace(problem, kind="unread") for problem in problems if problem.kind != "guessed"]
        problems = problems or [Problem("empty", "it holds no text and no table")]
    return Document(relative, tuple(passages), tuple(tables), tuple(grids), tuple(dict.fromkeys(problems)))


def _within_limit(passages: list[Passage]) -> tuple[list[Passage], list[Problem]]:
    kept = []
    room = MAX_CHARACTERS
    for passage in passages:
        if text := _tidy(passage.text[:room]):
            kept.append(replace(passage, text=text, heading=_tidy(passage.heading)))
        room -= len(passage.text)
        if room < 0:
            return kept, [Problem("cut", f"only the first {MAX_CHARACTERS:,} characters of text were kept")]
    return kept, []


def _tidy(text: str) -> str:
    return normalised(text).lstrip("\n").rstrip()


def normalised(text: str) -> str:
    """Normalise line ends, accents and spaces, and remove control characters."""
    text = _CONTROL.sub("", text).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", text)
