"""Messages that Outlook saved (msg), as [MS-OXMSG] describes them."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import compressed_rtf
from olefile import OleFileIO
from oxmsg.domain import constants as ids
from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.domain.model import (
    ATTACH_HDR_OFFSET,
    MSG_HDR_OFFSET,
    RECIP_HDR_OFFSET,
    UnrecognizedCodePageError,
    UnsupportedEncodingError,
)
from oxmsg.storage import Storage

from wsb.readers.formats.html import add_html
from wsb.readers.formats.mail.headers import text_in
from wsb.readers.formats.mail.letter import Letter, forwarded_name
from wsb.readers.formats.outline import Outline
from wsb.readers.formats.rtf import add_rtf
from wsb.readers.records import Part, Problem

_EMBEDDED_HEADER_BYTES = 24
_PROPERTY = struct.Struct("<2xH4xQ")  # its id, and its value if that is a number
_FIRST_DAY = datetime(1601, 1, 1, tzinfo=UTC)
_ATTACHED_OBJECT = "__substg1.0_3701000D"
_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
# Properties that the library has no names for.
_RECIPIENT_TYPE, _COMPRESSED_RTF, _SHORT_FILE_NAME, _CONTENT_ID = 0x0C15, 0x1009, 0x3704, 0x3712
_DISPLAYED = {"To": 0x0E04, "Cc": 0x0E03, "Bcc": 0x0E02}
_DELIVERY_TIME = 0x0E06
_NAMES, _NAME_ENTRIES = "__nameid_version1.0", "__substg1.0_00030102"
_FIRST_NAMED = 0x8000  # From here on, each file gives the properties ids of its own.
_CONTACT = {"Company": 0x3A16, "Job title": 0x3A17, "Email": 0x8083, "Phone": 0x3A08, "Mobile": 0x3A1C}
_CONTACT |= {"Home phone": 0x3A09, "Fax": 0x3A24, "Address": 0x3A15, "Web page": 0x3A51}
_MEETING = {"Start": 0x820D, "End": 0x820E, "Location": 0x8208}
_DETAILS_BY_CLASS = {
    "IPM.Appointment": _MEETING,
    "IPM.Schedule": _MEETING,
    "IPM.Task": {"Start": 0x8104, "Due": 0x8105},
    "IPM.Contact": _CONTACT,
}


class _Item:
    """A message, recipient or attachment.

    The library's own classes leave out forwarded messages, and fail on a wrong or unknown code page.
    """

    def __init__(self, storage: Storage, header_bytes: int, charset: str | None = None) -> None:
        self.storage, listed = storage, storage.properties_stream_bytes[header_bytes:]
        self.numbers: dict[int, int] = dict(_PROPERTY.iter_unpack(listed[: len(listed) // 16 * 16]))
        code_pages = map(self.code_page, (ids.PID_MESSAGE_CODEPAGE, ids.PID_INTERNET_CODEPAGE))
        self.charset = next(filter(None, code_pages), charset)

    def code_page(self, property_id: int) -> str | None:
        with suppress(UnrecognizedCodePageError, UnsupportedEncodingError):
            label = encoding_from_codepage(self.numbers.get(property_id, 0) & 0xFFFF)
            return label.replace("windows-", "cp")  # Python knows no windows-950.
        return None

    def data(self, property_id: int, kind: int = ids.PTYP_BINARY) -> bytes:
        with suppress(KeyError):
            return self.storage.property_stream_bytes(property_id, kind)
        return b""

    def text(self, *property_ids: int) -> str:
        """Give the first of these properties that is filled."""
        for each in property_ids:
            wide = self.data(each, ids.PTYP_STRING).decode("utf-16-le", errors="replace").rstrip("\0")
            if text := wide or text_in(self.data(each, ids.PTYP_STRING8).rstrip(b"\0"), self.charset):
                return text
        return ""

    def date(self, *property_ids: int) -> str:
        for ticks in filter(None, map(self.numbers.get, property_ids)):
            with suppress(OverflowError):
                return format_datetime(_FIRST_DAY + timedelta(seconds=ticks // 10**7))
        return ""


def read(path: Path) -> Iterator[Part]:
    with OleFileIO(path) as file:
        storage = Storage.from_ole(file)
    yield from _message(_Item(storage, MSG_HDR_OFFSET), _own_ids(storage))


def _own_ids(storage: Storage) -> dict[int, int]:
    """Give the id that this file uses for each property that is named by a number."""
    names = (each for each in storage.storages if each.name == _NAMES)
    streams = (stream for each in names for stream in each.streams if stream.name == _NAME_ENTRIES)
    entries = b"".join(stream.bytes_ for stream in streams)
    listed = struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8])
    return {name: _FIRST_NAMED + index for name, kind, index in listed if not kind & 1}


def _message(message: _Item, own_ids: dict[int, int]) -> Iterator[Part]:
    letter = Letter(_headers(message) | dict(_details(message, own_ids)))
    for storage in message.storage.iter_attachment_storages():
        _attach(_Item(storage, ATTACH_HDR_OFFSET, message.charset), letter, own_ids)
    yield from letter.parts(lambda outline: _add_body(message, outline))


def _headers(message: _Item) -> dict[str, str]:
    people: dict[str | None, list[str]] = {}
    for storage in message.storage.iter_recipient_storages():
        recipient = _Item(storage, RECIP_HDR_OFFSET, message.charset)
        header = _RECIPIENT_HEADERS.get(recipient.numbers.get(_RECIPIENT_TYPE, 1) & 3)
        address = recipient.text(ids.PID_SMTP_ADDRESS, ids.PID_EMAIL_ADDRESS)
        people.setdefault(header, []).append(_person(recipient.text(ids.PID_DISPLAY_NAME), address))
    sender = message.text(ids.PID_SENDER_NAME, ids.PID_SENT_REPRESENTING_NAME)
    return {
        "Subject": message.text(ids.PID_SUBJECT),
        "From": _person(sender, message.text(ids.PID_SENDER_SMTP_ADDRESS, ids.PID_SENDER_EMAIL_ADDRESS)),
        **{
            name: ", ".join(people.get(name, [])) or message.text(shown) for name, shown in _DISPLAYED.items()
        },
        "Date": message.date(ids.PID_CLIENT_SUBMIT_TIME, _DELIVERY_TIME),
    }


def _details(message: _Item, own_ids: dict[int, int]) -> Iterator[tuple[str, str]]:
    """Give the fields of a meeting, a task or a contact."""
    kind = ".".join(message.text(ids.PID_MESSAGE_CLASS).split(".")[:2])
    for label, name in _DETAILS_BY_CLASS.get(kind, {}).items():
        if own := name if name < _FIRST_NAMED else own_ids.get(name):
            is_date = label in ("Start", "End", "Due")
            yield label, message.date(own) if is_date else ", ".join(message.text(own).splitlines())


def _person(name: str, address: str) -> str:
    """An address that starts with a slash is Exchange's own, which Outlook does not show."""
    is_shown = "@" in address and not address.startswith("/")
    return f"{name} <{address}>" if name and name != address and is_shown else name or address


def _attach(attachment: _Item, letter: Letter, own_ids: dict[int, int]) -> None:
    name = attachment.text(ids.PID_ATTACH_LONG_FILENAME, _SHORT_FILE_NAME, ids.PID_DISPLAY_NAME)
    held = next((each for each in attachment.storage.storages if each.name == _ATTACHED_OBJECT), None)
    media_type = attachment.text(ids.PID_ATTACH_MIME_TAG).lower() or "application/octet-stream"
    if held and any(stream.name == "__properties_version1.0" for stream in held.streams):
        inner = _Item(held, _EMBEDDED_HEADER_BYTES, attachment.charset)
        letter.attach_reading(forwarded_name(inner.text(ids.PID_SUBJECT), ".msg"), _message(inner, own_ids))
    elif not (data := attachment.data(ids.PID_ATTACH_DATA_BINARY)):
        reason = "the message holds it only as a link or an embedded object; save it as a file"
        letter.attach_reading(name, [Problem("unread", reason)])
    elif media_type == "multipart/signed":  # The body and the attachments of a signed message are in here.
        letter.attach("signed message.eml", "message/rfc822", data)
    else:
        letter.attach(name, media_type, data, is_in_body=bool(attachment.text(_CONTENT_ID)))


def _add_body(message: _Item, outline: Outline) -> Iterator[Part]:
    html = text_in(message.data(ids.PID_HTML), message.code_page(ids.PID_INTERNET_CODEPAGE))
    if html := html or message.text(ids.PID_BODY_HTML):
        add_html(outline, html)
    elif rtf := _rich_text(message):
        yield from add_rtf(outline, rtf)
    else:
        outline.text(message.text(ids.PID_BODY))


def _rich_text(message: _Item) -> bytes:
    """Give the body as RTF, unless that was only made from the plain text."""
    packed = message.data(_COMPRESSED_RTF)
    rtf: bytes = packed and compressed_rtf.decompress(packed)
    return b"" if rb"\fromtext" in rtf[:100] and message.text(ids.PID_BODY) else rtf
