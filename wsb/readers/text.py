"""Decode bytes as text, whatever their encoding."""

from collections.abc import Generator
from math import inf
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from wsb.protocol.errors import InputError
from wsb.readers.records import Problem

MAX_BYTES = 300_000_000

# Only these are tried. Given all code pages, the detector often takes a Western file for a Baltic one.
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32"]
_LEGACY = ["cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"]
_SAMPLE_BYTES = 1_000_000
_MAX_CHAOS = 1.0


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
    """Decode a whole file, and drop its byte order mark."""
    return _decoded(data).text


def read_decoded(path: Path) -> Decoded:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; split it, or save it as Parquet")
    return _decoded(path.read_bytes())


def read_text(path: Path) -> str:
    return read_decoded(path).text


def text_of(path: Path) -> Generator[Problem, None, str]:
    """Read a file's text for a reader, as `text = yield from text_of(path)`. It yields a guessed encoding."""
    decoded = read_decoded(path)
    if decoded.guessed:
        yield Problem("guessed", decoded.warning)
    return decoded.text


def _decoded(data: bytes) -> Decoded:
    encodings = _UNICODE + _LEGACY
    matches = from_bytes(data, steps=1, chunk_size=_SAMPLE_BYTES, threshold=inf, cp_isolation=encodings)
    # Text rich in symbols ranks low as UTF-8, yet other encodings are hardly ever valid UTF-8 by chance.
    as_utf8 = [match for match in matches if "utf_8" in match.could_be_from_charset]
    plausible = as_utf8 or [match for match in matches if match.chaos <= _MAX_CHAOS]
    if not plausible:
        raise InputError(
            "it is not text in a known encoding, nor a format that can be read; "
            "save it as PDF, docx, xlsx or UTF-8 text, or unpack it if it is an archive"
        )
    best = plausible[0]
    return Decoded(str(best).replace("\0", ""), best.encoding if best.encoding in _LEGACY else None)
