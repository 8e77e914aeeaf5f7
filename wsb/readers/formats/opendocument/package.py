"""Open an OpenDocument file, zipped or flat, and parse its parts."""

import io
import posixpath
from pathlib import Path

from lxml import etree
from odfdo import Container
from odfdo.security import SecurityError, security

from wsb.protocol.errors import InputError
from wsb.readers.formats.office.package import MAX_TAGS
from wsb.readers.read import LOCKED

# A long table of like rows packs tighter than odfdo allows. Its limits on size and count still hold.
security.max_compression_ratio = 2000

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)


class Package:
    def __init__(self, path: Path) -> None:
        try:
            # Given a path, odfdo would open and check the whole archive again for each part.
            self._container = Container(io.BytesIO(path.read_bytes()))
        except SecurityError as error:
            raise InputError("it unpacks to too many or too large parts; split it") from error
        self._tags = 0
        self._names = set(self._container.parts)
        if self.part("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
            raise InputError(LOCKED)
        if "content.xml" not in self._names:
            raise ValueError("it has no content.xml")

    def content(self, name: str) -> bytes:
        name = posixpath.normpath(name)
        data = self._container.get_part(name) if name in self._names else None
        return data if isinstance(data, bytes) else b""

    def part(self, name: str) -> etree._Element:
        """Parse a part. One that is missing has no content."""
        if not (data := self.content(name)):
            return etree.Element("missing")
        self._tags += data.count(b"<")
        if self._tags > MAX_TAGS:
            raise InputError(f"its XML has more than {MAX_TAGS:,} tags; split it")
        root = etree.fromstring(data, _PARSER)
        etree.strip_elements(root, etree.Entity, with_tail=False)
        return root
