"""Read the large XML parts of a workbook piece by piece, without expanding entities."""

import re
from collections.abc import Iterable, Iterator
from typing import IO
from zipfile import BadZipFile

from lxml import etree

from wsb.protocol.errors import InputError
from wsb.readers.formats.office.package import MAX_UNPACKED_BYTES, Element, Member

Sign = bytes | re.Pattern[bytes]
"""Unparsed XML that gives away a detail."""

_CHUNK_BYTES = 2**20


def opened(member: Member) -> IO[bytes]:
    """Open a part that may be too large to parse whole."""
    if not (entry := member.package.entries.get(member.name.lower())):
        raise BadZipFile(f"{member.name} is missing")
    return member.package.archive.open(entry)


def parsed(xml: bytes, recover: bool = False) -> Element:
    return etree.fromstring(
        xml, etree.XMLParser(recover=recover, resolve_entities=False, remove_comments=True)
    )


def elements(stream: IO[bytes], *tags: str) -> Iterator[Element]:
    """Yield elements as they end, and then drop each, so that a large part needs little memory."""
    for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, remove_comments=True):
        yield element
        element.clear()
        previous, parent = element.getprevious(), element.getparent()
        if previous is not None and parent is not None and previous.tag == element.tag:
            parent.remove(previous)


def chunks(xml: IO[bytes], start: bytes = b"<") -> Iterator[bytes]:
    """Yield a part in chunks, each cut just before a `start`, and then close it."""
    held: list[bytes] = []
    with xml:
        while data := xml.read(_CHUNK_BYTES):
            whole, found, rest = data.rpartition(start)
            if found:
                yield b"".join([*held, whole])
                held = []
            held.append(found + rest)
            if len(held) * _CHUNK_BYTES > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"it has over {MAX_UNPACKED_BYTES // 10**6} MB in one row, or outside its rows; split it"
                )
    yield b"".join(held)


def has_any(xml: bytes, signs: Iterable[Sign]) -> bool:
    """Looking for each in turn is much quicker than one pattern with alternatives."""
    return any(sign in xml if isinstance(sign, bytes) else sign.search(xml) for sign in signs)


def is_on(text: str | None) -> bool:
    return text in ("1", "true")
