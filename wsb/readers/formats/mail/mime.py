"""Internet mail (eml), mailboxes (mbox), and web pages that were saved as one file (mht)."""

import base64
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from email.errors import (
    CloseBoundaryNotFoundDefect,
    InvalidBase64LengthDefect,
    MessageDefect,
    MissingHeaderBodySeparatorDefect,
    StartBoundaryNotFoundDefect,
)
from email.message import Message
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import cast

from wsb.protocol.errors import InputError
from wsb.readers.formats.html import add_html
from wsb.readers.formats.mail.headers import file_name, header, parsed
from wsb.readers.formats.mail.letter import ENCRYPTED, HEADERS, Letter, forwarded_name
from wsb.readers.formats.outline import Outline
from wsb.readers.inner import inner_parts
from wsb.readers.records import Part, Problem
from wsb.readers.text import MAX_BYTES, decoded

_BODY_TYPES = ("text/html", "text/plain")
_MESSAGE_TYPES = ("message/rfc822", "message/global")
_PLAIN_SUFFIXES = (".txt", ".csv", ".tsv", ".ics", ".vcf")
_NOT_SHOWN = ("application/applefile", "text/x-amp-html", "text/watch-html", "text/css")
_STARTS_A_MESSAGE = re.compile(rb"From [^\n]*\n[!-9;-~]+:")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_TAG = re.compile(rb"<[^<>]*>")
_ENDS_EARLY = Problem("cut", "it ends too early; restore it, or save it again")


def read_message(path: Path) -> Iterator[Part]:
    yield from _saved_message(_bytes_of(path))


def read_web_archive(path: Path) -> Iterator[Part]:
    """Read the page and its frames. The other parts are its pictures, styles and scripts."""
    message = parsed(_bytes_of(path))
    leaves = list(_leaves(message))
    if any(part.get_content_disposition() == "attachment" for part in leaves):  # It is mail after all.
        yield from _message(message)
        return
    pages = [part for part in leaves if part.get_content_type() == "text/html"] or leaves[:1]
    outline = Outline()
    yield from _add_bodies(pages, outline)
    yield from outline.finish()


def read_mailbox(path: Path) -> Iterator[Part]:
    for number, data in enumerate(_messages_in(path), 1):
        yield from inner_parts(f"message {number}", _saved_message(_ESCAPED_FROM.sub(rb"\1", data)))


def _messages_in(path: Path) -> Iterator[bytes]:
    """`mailbox` splits at each line that starts with "From ", and some programs leave those in a body."""
    with path.open("rb") as lines:  # It also skips what is before the first: all of it, if there is none.
        top = b"".join(takewhile(re.compile(rb"(?!From )").match, lines))
    pieces = [top] if top.strip() else []
    with closing(mailbox.mbox(path, create=False)) as box:
        for key in box.iterkeys():
            piece = box.get_bytes(key, from_=True)
            if pieces and _STARTS_A_MESSAGE.match(piece):
                yield b"\n".join(pieces)
                pieces = []
            pieces.append(piece)
    yield from [b"\n".join(pieces)] if pieces else []


def _bytes_of(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; save its attachments as files")
    return path.read_bytes()


def _saved_message(data: bytes) -> Iterator[Part]:
    yield from _message(parsed(data))


def _message(message: Message) -> Iterator[Part]:
    letter = Letter({name: header(message, name) for name in HEADERS})
    bodies = []
    for part in _leaves(message):
        if part.get_content_type() == "multipart/encrypted":
            yield ENCRYPTED
        elif _is_body(part):
            bodies.append(part)
        else:
            _attach(part, letter)
    yield from letter.parts(partial(_add_bodies, bodies))
    if _has_defect(message, CloseBoundaryNotFoundDefect):
        yield _ENDS_EARLY
    has_stray_line = _has_defect(message, MissingHeaderBodySeparatorDefect)  # It ends the headers.
    if _has_defect(message, StartBoundaryNotFoundDefect) or (
        has_stray_line and b"\nContent-T" in _content(message)
    ):
        yield Problem(
            "cut", "its parts cannot be told apart, and were not decoded; restore it, or save it again"
        )


def _has_defect(part: Message, kind: type[MessageDefect]) -> bool:
    return any(isinstance(defect, kind) for defect in part.defects)


def _leaves(part: Message) -> Iterator[Message]:
    """List the bodies and attachments in order. Of a body that is there in several forms, give one."""
    kind = part.get_content_type()
    if not (kind.startswith("multipart/") and part.is_multipart()) or kind == "multipart/encrypted":
        yield from [] if kind in _NOT_SHOWN and not file_name(part) else [part]
        return
    groups = [list(_leaves(child)) for child in _children(part)]
    shown = max(reversed(groups), key=_richness, default=None) if kind == "multipart/alternative" else None
    for group in groups:
        yield from (leaf for leaf in group if shown is None or group is shown or not _is_body(leaf))


def _richness(leaves: list[Message]) -> tuple[bool, bool]:
    bodies = (leaf for leaf in leaves if _is_body(leaf))
    kinds = [body.get_content_type() for body in bodies if _TAG.sub(b"", _content(body)).strip()]
    return "text/html" in kinds, bool(kinds)


def _children(part: Message) -> list[Message]:
    return cast(list[Message], part.get_payload())


def _is_body(part: Message) -> bool:
    """A multipart that is a leaf has lost its boundaries, and is shown as text."""
    is_text = part.get_content_type() in _BODY_TYPES or part.get_content_maintype() == "multipart"
    return is_text and part.get_content_disposition() != "attachment" and not file_name(part)


def _content(part: Message) -> bytes:
    if part.is_multipart():  # such as the status in a notice of failed delivery
        return b"\n".join(child.as_bytes() for child in _children(part))
    return cast(bytes, part.get_payload(decode=True))


def _attach(part: Message, letter: Letter) -> None:
    name, kind = file_name(part), part.get_content_type()
    if kind in _MESSAGE_TYPES and part.is_multipart():
        inner = _children(part)[0]
        if header(part, "Content-Transfer-Encoding").lower() == "base64":  # not allowed, yet it is done
            inner = parsed(base64.b64decode(_content(inner) + b"=="))
        letter.attach_reading(name or forwarded_name(header(inner, "Subject"), ".eml"), _message(inner))
        return
    data = _content(part)
    if _has_defect(part, InvalidBase64LengthDefect):
        letter.attach_reading(name, [_ENDS_EARLY])
        return
    if (charset := part.get_content_charset()) and name.lower().endswith(_PLAIN_SUFFIXES):
        data = _as_utf8(data, charset)
    is_in_body = "Content-ID" in part or part.get_content_disposition() == "inline"
    letter.attach(name, kind, data, is_in_body=is_in_body)


def _as_utf8(data: bytes, charset: str) -> bytes:
    """A plain text file cannot name its own encoding, so apply the one that the message gives."""
    try:
        text = decoded(data, charset)
    except InputError:
        return data
    return data if text.guessed or b"\0" in data else text.text.encode()


def _add_bodies(bodies: list[Message], outline: Outline) -> Iterator[Problem]:
    for part in bodies:
        body = decoded(_content(part), part.get_content_charset())
        if body.guessed:
            yield Problem("guessed", body.warning)
        if _has_defect(part, InvalidBase64LengthDefect):
            yield _ENDS_EARLY
        elif body.text.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
            yield ENCRYPTED
        elif part.get_content_type() == "text/html":
            add_html(outline, body.text)
        else:
            outline.text(_unwrapped(body.text.replace("\r\n", "\n"), part))


def _unwrapped(text: str, part: Message) -> str:
    """Join the lines that `format=flowed` broke (RFC 3676). With `delsp`, it breaks words and numbers too."""
    if str(part.get_param("format")).lower() != "flowed":
        return text
    space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    return re.sub(r"(?<!^--) \n(?![>\n]) ?", space, text, flags=re.MULTILINE)
