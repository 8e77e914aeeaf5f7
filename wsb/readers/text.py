"""Bytes to text, and small tabular files to rows of text."""

from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from wsb.protocol.errors import InputError
from wsb.readers.read import read_file

MAX_BYTES = 300_000_000

# Offered every code page, the detector often takes a Western file for a Baltic or Central European one.
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32"]
_LEGACY = ["cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]
_BYTES_WEIGHED = 1_000_000
_MOST_MESS = 2.0


class Decoded(NamedTuple):
    text: str
    guessed: str | None
    """The encoding, if the file is not Unicode and so could be in another."""


def decode(data: bytes) -> str:
    """The text of a whole file, without its byte order mark."""
    return _decoded(data).text


def read_decoded(path: Path) -> Decoded:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; split it, or save it as Parquet")
    return _decoded(path.read_bytes())


def read_text(path: Path) -> str:
    return read_decoded(path).text


def read_rows(path: Path) -> dict[str | None, list[list[str]]]:
    """The cells of a CSV file or of each sheet of a workbook, as saved. A CSV file's key is None."""
    document = read_file(path, path.name)
    for problem in document.problems:
        if problem.kind == "unread":
            raise InputError(f"{path} cannot be read: {problem.reason}")
    return {
        grid.sheet: [[cell or "" for cell in row.values()] for row in grid.data.to_pylist()]
        for grid in document.grids
    }


def _decoded(data: bytes) -> Decoded:
    matches = from_bytes(
        data, steps=1, chunk_size=_BYTES_WEIGHED, threshold=_MOST_MESS, cp_isolation=_UNICODE + _LEGACY
    )
    # Text rich in symbols ranks low as UTF-8, yet other encodings are hardly ever valid UTF-8 by chance.
    match = min(matches, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if match is None:
        raise InputError("it is not text in a known encoding, nor a format that can be read")
    return Decoded(str(match), match.encoding if match.encoding in _LEGACY else None)
