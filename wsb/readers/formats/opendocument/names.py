"""Name OpenDocument's elements and attributes as its specification does, such as `text:p`."""

import functools

from lxml import etree
from odfdo.element import ODF_NAMESPACES

_NAMESPACES = {**ODF_NAMESPACES, "field": "urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0"}
_PREFIXES = {address: prefix for prefix, address in _NAMESPACES.items()}


@functools.cache
def qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


def name_of(element: etree._Element) -> str:
    address, _, local = element.tag[1:].partition("}")
    return f"{_PREFIXES.get(address, '')}:{local}"


def attribute(element: etree._Element, name: str, default: str = "") -> str:
    return str(element.get(qualified(name), default))


def number(element: etree._Element, name: str, default: int = 1) -> int:
    written = attribute(element, name)
    return int(written) if written.isdecimal() else default
