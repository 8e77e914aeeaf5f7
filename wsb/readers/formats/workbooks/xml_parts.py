"""Parse the XML inside a workbook, without expanding entities."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZipFile

from lxml import etree

Element = Any
Sign = bytes | re.Pattern[bytes]
"""Unparsed XML that gives away a detail."""

_CHUNK_BYTES = 2**20


def parsed(xml: bytes, recover: bool = False) -> Element:
    return etree.fromstring(
        xml, etree.XMLParser(recover=recover, resolve_entities=False, remove_comments=True)
    )


def elements(stream: IO[bytes], *tags: str) -> Iterator[Element]:
    """Yield elements as they end, and then drop each, so that a large part needs little memory."""
    for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, remove_comments=True):
        yield element
        element.clear()
        previous = element.getprevious()
        if previous is not None and previous.tag == element.tag:
            element.getparent().remove(previous)


def chunks(archive: ZipFile, name: str, start: bytes = b"<") -> Iterator[bytes]:
    """Yield a part in chunks, each cut just before a `start`."""
    held: list[bytes] = []
    with archive.open(name) as xml:
        while data := xml.read(_CHUNK_BYTES):
            whole, found, rest = data.rpartition(start)
            if found:
                yield b"".join([*held, whole])
                held = []
            held.append(found + rest)
    yield b"".join(held)


def has_any(xml: bytes, signs: Iterable[Sign]) -> bool:
    """Looking for each in turn is much quicker than one pattern with alternatives."""
    return any(sign in xml if isinstance(sign, bytes) else sign.search(xml) for sign in signs)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def is_on(text: str | None) -> bool:
    return text in ("1", "true")
