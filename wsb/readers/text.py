"""Bytes to text, and small tabular files to rows of text."""

from collections.abc import Generator, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from wsb.protocol.errors import InputError
from wsb.readers.read import WORKBOOK_SUFFIXES, reason_for
from wsb.readers.records import Problem

MAX_BYTES = 300_000_000

# Offered every code page, the detector often takes a Western file for a Baltic or Central European one.
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32"]
_LEGACY = ["cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]
_BYTES_WEIGHED = 1_000_000
_MOST_MESS = 1.0


class Decoded(NamedTuple):
    text: str
    guessed: str | None
    """The encoding, if the file is not Unicode and so could be in another."""

    @property
    def warning(self) -> str:
        if not self.guessed:
            return ""
        return f"The encoding was guessed ({self.guessed}); if letters look wrong, save as UTF-8."


def decode(data: bytes) -> str:
    """The text of a whole file, without its byte order mark."""
    return _decoded(data).text


def read_decoded(path: Path) -> Decoded:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; split it, or save it as Parquet")
    return _decoded(path.read_bytes())


def read_text(path: Path) -> str:
    return read_decoded(path).text


def text_of(path: Path) -> Generator[Problem, None, str]:
    """For a format's reader: `text = yield from text_of(path)` also reports a guessed encoding."""
    decoded = read_decoded(path)
    if decoded.guessed:
        yield Problem("guessed", decoded.warning)
    return decoded.text


def read_rows(path: Path) -> dict[str | None, list[list[str]]]:
    """All cells of a CSV file or of each sheet of a workbook, as saved. A CSV file's key is None."""
    from wsb.readers.formats import delimited, workbooks

    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES.split()
    try:
        sheets = workbooks.sheets(path) if is_workbook else [delimited.sheet(path)]
        return {sheet.name: _padded(list(sheet.rows)) for sheet in sheets}
    except Exception as error:
        raise InputError(f"{path} cannot be read: {reason_for(error)}") from error


def _padded(rows: list[Sequence[str]]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [[*row, *[""] * (width - len(row))] for row in rows]


def _decoded(data: bytes) -> Decoded:
    encodings = _UNICODE + _LEGACY
    matches = from_bytes(data, steps=1, chunk_size=_BYTES_WEIGHED, threshold=inf, cp_isolation=encodings)
    # Text rich in symbols ranks low as UTF-8, yet other encodings are hardly ever valid UTF-8 by chance.
    as_utf8 = [match for match in matches if "utf_8" in match.could_be_from_charset]
    plausible = as_utf8 or [match for match in matches if match.chaos <= _MOST_MESS]
    if not plausible:
        raise InputError("it is not text in a known encoding, nor a format that can be read")
    best = plausible[0]
    return Decoded(str(best).replace("\0", ""), best.encoding if best.encoding in _LEGACY else None)
