"""Parse a message, and decode its headers.

The `email` package's modern policy is several times slower, raises on some malformed headers, and cannot
decode those whose charset is missing or wrong.
"""

import re
from codecs import BOM_UTF8
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32

from wsb.protocol.errors import InputError
from wsb.readers.text import decoded

MAX_HEADER_CHARACTERS = 100_000
MAX_PARAMETER_CHARACTERS = 4_000  # The time to parse them grows faster than their length.

_WORD = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*")


class _AsWritten(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return value[:MAX_PARAMETER_CHARACTERS].strip() if name.lower().startswith("content-") else value


def parsed(data: bytes) -> Message:
    return message_from_bytes(data.removeprefix(BOM_UTF8).lstrip(b"\r\n"), policy=_AsWritten())


def header(message: Message, name: str) -> str:
    return _plain(", ".join(message.get_all(name, [])), message)


def file_name(part: Message) -> str:
    return _plain(part.get_filename(""), part)


def text_in(data: bytes, charset: str | None) -> str:
    """Decode a few words, which must not cost the message if they are garbled."""
    try:
        return decoded(data, charset).text
    except InputError:
        return data.decode(errors="replace")


def _plain(value: str, message: Message) -> str:
    value = " ".join(value[:MAX_HEADER_CHARACTERS].split())
    if re.search("[\x1b\udc80-\udcff]", value):  # raw bytes, most likely in the charset of the body
        charset = next(filter(None, message.get_charsets()), None)
        value = text_in(value.encode(errors="surrogateescape"), charset)
    return " ".join(_ENCODED_WORDS.sub(_decoded_words, value).split())


def _decoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(text_in(data, charset and charset.partition("*")[0]) for data, charset in pieces)
