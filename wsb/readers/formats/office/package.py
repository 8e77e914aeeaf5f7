"""Open the zip file of a document or a deck, and follow the links between its members."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from lxml import etree

from wsb.protocol.errors import InputError
from wsb.readers.records import Part, Problem

MAX_UNPACKED_BYTES = 200 * 10**6  # without pictures
MAX_TAGS = 10**7  # Each takes about 150 bytes of memory. A thousand pages have about a million.

Element: TypeAlias = etree._Element

_SCHEMAS = "http://schemas.openxmlformats.org"
W = f"{{{_SCHEMAS}/wordprocessingml/2006/main}}"
A = f"{{{_SCHEMAS}/drawingml/2006/main}}"
P = f"{{{_SCHEMAS}/presentationml/2006/main}}"
M = f"{{{_SCHEMAS}/officeDocument/2006/math}}"
R = f"{{{_SCHEMAS}/officeDocument/2006/relationships}}"
_MC = f"{{{_SCHEMAS}/markup-compatibility/2006}}"
_STRICT_NAMESPACE = re.compile(rb"""(xmlns(?::\w{1,30})?=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_OFF = ("0", "false", "off")


class Link(NamedTuple):
    kind: str
    target: str
    is_external: bool


class Package:
    """An open file. It gathers the problems, and the embedded files' parts, that follow its own text."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.entries = {entry.filename.replace("\\", "/").lower(): entry for entry in archive.infolist()}
        self.later_parts: list[Part] = []
        self.embedded: set[str] = set()
        self._room = MAX_UNPACKED_BYTES
        self._tags = 0

    def main(self) -> "Member":
        if not (main := Member(self, "").related("officeDocument")):
            raise BadZipFile("it holds no Office document")
        return main

    def unpacked(self, name: str) -> bytes:
        if not (entry := self.entries.get(name.lower())):
            raise BadZipFile(f"{name} is missing")
        if entry.file_size > self._room:
            raise InputError(
                f"it unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB without its pictures; split it"
            )
        self._room -= entry.file_size
        with self.archive.open(entry) as stream:
            return stream.read(entry.file_size)

    def parsed(self, name: str) -> Element:
        data = self.unpacked(name)
        self._tags += data.count(b"<")
        if self._tags > MAX_TAGS:
            raise InputError(f"its XML has more than {MAX_TAGS:,} tags; split it")
        if b"//purl.oclc.org/ooxml/" in data:
            data = _STRICT_NAMESPACE.sub(rb"\1%b/\2/2006/" % _SCHEMAS.encode(), data)
        parser = etree.XMLParser(
            resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True
        )
        root = etree.fromstring(data, parser)
        _keep_one_alternative(root)
        return root

    def report(self, reason: str) -> None:
        self.later_parts.append(Problem("cut", reason))

    @contextmanager
    def reporting_damage(self, what: str) -> Iterator[None]:
        """Go on with the rest of the file if this piece of it is damaged."""
        try:
            yield
        except (BadZipFile, ZlibError, EOFError, etree.XMLSyntaxError):
            self.report(f"{what} could not be read, being damaged; restore the file, or save it again")


class Member:
    """One file in the zip file."""

    def __init__(self, package: Package, name: str) -> None:
        self.package = package
        self.name = name

    @cached_property
    def root(self) -> Element:
        return self.package.parsed(self.name)

    @cached_property
    def links(self) -> dict[str, Link]:
        folder, name = posixpath.split(self.name)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing.lower() not in self.package.entries:
            return {}
        links = {}
        for link in self.package.parsed(listing):
            target, is_external = link.get("Target", ""), link.get("TargetMode") == "External"
            if not is_external:
                target = posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))).lstrip(
                    "/"
                )
                target = target if target.lower() in self.package.entries else unquote(target)
            links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target, is_external)
        return links

    def linked(self, link_id: str | None) -> "Member":
        if not (link := self.links.get(link_id or "")) or link.is_external:
            raise BadZipFile(f"a link of {self.name} leads nowhere")
        return Member(self.package, link.target)

    def related(self, kind: str) -> "Member | None":
        targets = (link.target for link in self.links.values() if link.kind == kind and not link.is_external)
        return next((Member(self.package, target) for target in targets), None)

    def related_root(self, kind: str) -> Element:
        """Give the XML of the related member of this kind, or an empty element if there is none to read."""
        with self.package.reporting_damage(f"its {kind}"):
            if member := self.related(kind):
                return member.root
        return etree.Element("nothing")

    def address(self, link_id: str | None) -> str:
        link = self.links.get(link_id or "")
        return link.target if link and link.is_external else ""


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, path: str, name: str = f"{W}val") -> str:
    """Give an attribute of the element at `path`, or "" if any of them is missing."""
    found = None if element is None else element.find(path)
    return "" if found is None else found.get(name, "")


def is_on(switch: Element | None, name: str = f"{W}val") -> bool:
    return switch is not None and switch.get(name) not in _OFF


def whole_number(text: str | None, default: int = 0) -> int:
    """Read the number that starts an attribute, which may go on with a unit, as in `30%`."""
    digits = re.match(r"-?\d{1,12}", text or "")
    return int(digits[0]) if digits else default


def _keep_one_alternative(root: Element) -> None:
    """Office writes newer features twice, the second time for older programs."""
    groups = list(root.iter(f"{_MC}AlternateContent"))
    for group in groups:
        with_text = (each for each in group if next(each.iter("{*}t", "{*}graphicData"), None) is not None)
        kept = next(with_text, next(iter(group), None))
        group[:] = [] if kept is None else [kept]
    if groups:
        etree.strip_tags(root, f"{_MC}*")
