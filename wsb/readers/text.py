"""Decode bytes as text, whatever their encoding."""

import codecs
import re
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wsb.protocol.errors import InputError
from wsb.readers.records import Problem

MAX_BYTES = 300_000_000

# Text is often labelled with an older encoding than the one it is in, which adds letters to it.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
}
# Hardly ever used, yet they fit Western text: Peña would read as Peņa.
_DISUSED = ("iso8859-3", "iso8859-4", "iso8859-10", "iso8859-14", "iso8859-16")
_LONG_ASCII_START = re.compile(rb"\A([ -~\s]{100})[ -~\s]{4000,}(?=[ -~\s]{20})")


class Decoded(NamedTuple):
    text: str
    guessed: str | None
    """The encoding, if it is neither Unicode nor declared, and so could be another."""

    @property
    def warning(self) -> str:
        if not self.guessed:
            return ""
        return f"The encoding was guessed ({self.guessed}); if letters look wrong, save as UTF-8."


def decode(data: bytes, declared: str | None = None) -> str:
    """Decode a whole file, and drop its byte order mark."""
    return decoded(data, declared).text


def decoded(data: bytes, declared: str | None = None) -> Decoded:
    """Decode by the `declared` encoding, such as a mail's charset, or else by the one that chardet finds.

    Declarations go stale, so one is ignored if the bytes are Unicode or do not fit it.
    chardet itself reads the declaration at the top of XML, HTML, CSS and Python.
    """
    import chardet

    sample = _telling_part(data)
    eras = chardet.EncodingEra
    found = chardet.detect(
        sample,
        # With the code pages of DOS and old Macs too, a lone € is taken for a Hebrew letter.
        encoding_era=eras.MODERN_WEB | eras.LEGACY_ISO,
        exclude_encodings=_DISUSED,
        max_bytes=len(sample) + 1,
        compat_names=False,
    )
    encoding = found["encoding"] or ""
    is_unicode = encoding.startswith(("utf", "ascii"))
    if declared and not is_unicode:
        with suppress(LookupError, ValueError):
            text = _text(data, declared)
            unfit = text.count("\ufffd")
            if 2 * unfit <= len(text) - len(text.encode("ascii", "ignore")):  # A few bytes may be damaged.
                return Decoded(text, None)
    if not encoding:
        raise InputError(
            "it is not text in a known encoding, nor a format that can be read; "
            "save it as PDF, docx, xlsx or UTF-8 text, or unpack it if it is an archive"
        )
    declares_itself = found["mime_type"] != "text/plain"
    return Decoded(_text(data, encoding), None if is_unicode or declares_itself else _superset(encoding))


def read_decoded(path: Path, declared: str | None = None) -> Decoded:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; split it, or save it as Parquet")
    return decoded(path.read_bytes(), declared)


def read_text(path: Path) -> str:
    return read_decoded(path).text


def text_of(path: Path, declared: str | None = None) -> Generator[Problem, None, str]:
    """Read a file's text for a reader, as `text = yield from text_of(path)`. It yields a guessed encoding."""
    found = read_decoded(path, declared)
    if found.guessed:
        yield Problem("guessed", found.warning)
    return found.text


def _telling_part(data: bytes) -> bytes:
    """Leave out what misleads chardet: it weighs only the start, and takes colour codes for binary data."""
    return _LONG_ASCII_START.sub(rb"\1", data, count=1).replace(b"\x1b[", b"").rstrip(b"\0\x1a") or data


def _text(data: bytes, encoding: str) -> str:
    return data.decode(_superset(encoding), errors="replace").replace("\0", "")


def _superset(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)
