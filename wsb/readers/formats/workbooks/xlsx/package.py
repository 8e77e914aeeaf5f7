"""Follow the links between the parts of an xlsx file."""

import posixpath
from typing import NamedTuple
from zipfile import ZipFile

from wsb.readers.formats.workbooks.xml_parts import Element, parsed

BOOK = "xl/workbook.xml"


class Link(NamedTuple):
    kind: str
    """The last word of its type, such as "comments"."""
    target: str
    """The name of a part, or an address outside the file."""


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}

    def part(self, name: str) -> Element:
        """Parse a part. Those that the values depend on are parsed as leniently as calamine does."""
        return parsed(self.archive.read(name), recover=name.endswith((BOOK, ".rels")))

    def links(self, name: str) -> dict[str, Link]:
        """Give a part's links by their ids, without those to parts that are missing."""
        folder, base = posixpath.split(name)
        listing = self._names.get(f"{folder}/_rels/{base}.rels".lower())
        links = {}
        for link in self.part(listing) if listing else ():
            kind, target = link.get("Type", "").rpartition("/")[2], link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = self._names.get(posixpath.normpath(posixpath.join("/", folder, target))[1:].lower())
            elif kind != "hyperlink":
                continue
            if target:
                links[link.get("Id")] = Link(kind, target)
        return links

    def linked(self, name: str, *kinds: str) -> list[str]:
        return list(dict.fromkeys(link.target for link in self.links(name).values() if link.kind in kinds))


def link_id(element: Element) -> str:
    """The namespace of a link's id differs between strict and transitional files."""
    return next((value for key, value in element.items() if key.endswith("}id")), "")
