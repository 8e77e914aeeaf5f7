"""Read one raw file, in this process. `wsb.readers.pool` does so under limits of time and memory."""

import mmap
import pkgutil
import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from wsb.protocol.errors import InputError
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.readers.places import place_of
from wsb.readers.records import Document, Grid, Part, Passage, Problem, Table, TableSource
from wsb.readers.unpacking import UNPACKING, Unpacking, Watch

if TYPE_CHECKING:
    import pyarrow as pa

MAX_CHARACTERS = 50_000_000
WORKBOOK_SUFFIXES = ".xlsx .xlsm .xltx .xltm .xlsb .xls .xlt .ods"
COMPRESSED_SUFFIXES = ".gz .bz2 .xz"
LOCKED = "it is locked by a password; save a copy without one"

# A reader is a function in `wsb.readers.formats` that takes a path and yields parts.
READERS_BY_SUFFIX = {
    ".csv .tsv .tab": "delimited:read",
    WORKBOOK_SUFFIXES: "workbooks:read",
    ".json .jsonl .ndjson .geojson": "json_data:read",
    ".md .markdown": "markdown:read",
    ".html .htm .xhtml": "html:read",
    ".odt .ott .fodt .odp .otp .fodp": "opendocument:read",
    ".epub": "epub:read",
    ".ipynb": "notebooks:read",
    ".txt": "plain:read_txt",
    ".sql": "postgres:read_sql",
    ".pgdump": "postgres:read_dump",
    ".bson": "mongo:read",
    ".pdf": "pdf.document:read",
    ".docx .docm .dotx .dotm .doc": "office.word:read",
    ".pptx .pptm .ppsx .ppsm .potx .potm .ppt .pps": "office.slides:read",
    ".png .jpg .jpeg .tif .tiff .bmp .gif .webp": "ocr:read_image",
    ".eml": "mail.mime:read_message",
    ".mbox .mbx": "mail.mime:read_mailbox",
    ".mht .mhtml": "mail.mime:read_web_archive",
    ".zip": "archives:read_zip",
    ".tar .tgz .tbz2 .txz": "archives:read_tar",
    COMPRESSED_SUFFIXES: "archives:read_compressed",
    ".7z .rar .zst": "refused:archive",
    ".pst .ost .olm": "refused:outlook_store",
}
# A file's first bytes take precedence over its suffix.
READERS_BY_CONTENT = {
    rb"SQLite format 3\x00": "databases:read_sqlite",
    rb".{8}DUCK..\x00\x00": "databases:read_duckdb",
    rb"PAR1[\x00-\x1f]": "databases:read_parquet",
    rb"%PDF-\d": "pdf.document:read",
    rb"(?:\xef\xbb\xbf)?\s*\{\\rtf": "rtf:read",
}
_MAIL_HEADER = rb"(?:Return-Path:|Delivered-To:|Received: (?:from|by)|Message-ID:|MIME-Version:) "
# These are tried only on a file whose suffix has no reader. Mail programs give their files no suffix.
_READERS_OF_THE_UNNAMED = {
    rb"From (?:[^\n]*\d:\d\d[^\n]*|\r?)\n[\w-]+:": "mail.mime:read_mailbox",
    rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*)*" + _MAIL_HEADER: "mail.mime:read_message",
    rb"7z\xbc\xaf|Rar!\x1a": "refused:archive",
    rb"\x78\x9f\x3e\x22": "refused:winmail",
}

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ABOUT_A_PASSWORD = re.compile(r"incorrect password|password.protected|encrypted", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"\W*<(?:!doctype html|html|table|meta)", re.IGNORECASE)
_MIME = re.compile(rb"^MIME-Version:", re.IGNORECASE | re.MULTILINE)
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
        yield from _format_function(_reader(start, suffix))(path)


def is_readable(path: Path) -> bool:
    """Guess from its start whether a file is text, or of a format that has a reader."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    is_text = b"\0" not in start or start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return is_text or not re.match("plain:read$|refused:", _reader(start, path.suffix.lower()))


def table_batches(source: TableSource) -> Iterator["pa.RecordBatch"]:
    yield from _format_function(source.function)(Path(source.path), **source.arguments)


def _format_function(name: str) -> Any:
    return pkgutil.resolve_name(f"wsb.readers.formats.{name}")


def _reader(start: bytes, suffix: str) -> str:
    for signature, reader in READERS_BY_CONTENT.items():
        if re.match(signature, start, re.DOTALL):
            return reader
    # Web applications export pages and tab-separated text under the names of Office files.
    if suffix in (".xls", ".doc") and _WEB_PAGE.match(start):
        return "html:read"
    is_office_file = start.startswith((b"PK\x03\x04", _COMPOUND_FILE))
    if suffix == ".xls" and not is_office_file and b"\t" in start:
        return "delimited:read"
    if suffix == ".csv" and is_office_file:
        return "workbooks:read"
    if suffix in (".xls", ".doc") and _MIME.search(start):
        return "mail.mime:read_web_archive"
    if suffix in (".msg", ".oft") and start.startswith(_COMPOUND_FILE):  # Programs use .msg for text too.
        return "mail.outlook:read"
    if not suffix and start.startswith(b"PK\x03\x04"):
        return "archives:read_zip"
    named = (reader for suffixes, reader in READERS_BY_SUFFIX.items() if suffix in suffixes.split())
    recognised = (
        reader for signature, reader in _READERS_OF_THE_UNNAMED.items() if re.match(signature, start)
    )
    return next(named, None) or next(recognised, "plain:read")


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
            return data[:4] == _COMPOUND_FILE and data.find("EncryptedPackage".encode("utf-16-le")) >= 0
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
