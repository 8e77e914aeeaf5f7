"""Decode bytes as text, whatever their encoding."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from wsb.protocol.errors import InputError
from wsb.readers.records import Problem

MAX_BYTES = 300_000_000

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
    import webencodings

    sample = _telling_part(data)
    found = chardet.detect(
        sample,
        # With the code pages of DOS and old Macs too, a lone € is taken for a Hebrew letter.
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_DISUSED,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    encoding = found["encoding"] or ""
    is_unicode = encoding.startswith("utf")
    # A label means what it means to a browser, for which Latin-1 has a €.
    if not is_unicode and (label := webencodings.lookup(declared or "")):
        text = label.codec_info.decode(data, "replace")[0].replace("\0", "")
        # A few bytes may be damaged.
        if 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
            return Decoded(text, None)
    if not encoding:
        raise InputError(
            "it is not text in a known encoding, nor a format that can be read; "
            "save it as PDF, docx, xlsx or UTF-8 text"
        )
    is_certain = is_unicode or sample.isascii() or found["mime_type"] != "text/plain"
    return Decoded(_text(data, encoding), None if is_certain else encoding)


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
    return data.decode(encoding, errors="replace").replace("\0", "")
