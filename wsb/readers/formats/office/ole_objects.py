"""Take an embedded file out of the OLE object that Office wraps it in."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import PureWindowsPath

from wsb.protocol.host_faults import raise_if_host_fault
from wsb.readers.choice import COMPOUND_FILE
from wsb.readers.formats.office.kinds import SUFFIXES_BY_STREAM
from wsb.readers.inner import read_inner
from wsb.readers.records import Part, Problem

_GRAPH = re.compile(rb"\x09\x08..\x80\x06", re.DOTALL)  # Microsoft Graph's charts only look like workbooks.
_ATTACHED = "\x01Ole10Native"
# A size, the type, the label, the source's path, two numbers, a temporary path, and the size of the data.
_ATTACHED_HEADER = re.compile(rb".{4}\x02\0([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(.{4})", re.DOTALL)


def embedded_parts(objects: Iterable[bytes]) -> Iterator[Part]:
    """Read the documents among these OLE objects, and report the others, such as old equations."""
    unread = 0
    for number, data in enumerate(objects, 1):
        if data.startswith(COMPOUND_FILE) and (file := unwrapped(data, f"object {number}")):
            yield from read_inner(*file)
        else:
            unread += 1
    if unread:
        yield Problem(
            "cut", f"embedded objects, such as old equations, were not read ({unread}); save it as PDF"
        )


def unwrapped(data: bytes, stem: str) -> tuple[str, bytes] | None:
    """Give the file's name and bytes, or None if the object is damaged or is no file."""
    from olefile import OleFileIO

    try:
        with OleFileIO(BytesIO(data)) as wrapper:
            for stream, suffix in SUFFIXES_BY_STREAM.items():
                if wrapper.exists(stream):
                    return None if _GRAPH.match(wrapper.openstream(stream).read(6)) else (stem + suffix, data)
            for stream in ("CONTENTS", "Package", "package_stream", _ATTACHED):
                if wrapper.exists(stream) and wrapper.get_size(stream) <= len(data):
                    content = wrapper.openstream(stream).read()
                    return _attached(content) if stream == _ATTACHED else _named(content, stem)
    except (OSError, ValueError) as error:
        raise_if_host_fault(error)
    return None


def _attached(content: bytes) -> tuple[str, bytes] | None:
    if not (header := _ATTACHED_HEADER.match(content)):
        return None
    name = PureWindowsPath(header[1].decode("cp1252", "replace")).name
    return (name, content[header.end() :][: int.from_bytes(header[2], "little")]) if name else None


def _named(content: bytes, stem: str) -> tuple[str, bytes] | None:
    signs = {b"%PDF-": ".pdf"}
    if content.startswith(b"PK"):
        signs = {b"xl/workbook.xml": ".xlsx", b"word/document.xml": ".docx", b"ppt/presentation.xml": ".pptx"}
        signs |= {b"opendocument.spreadsheet": ".ods", b"opendocument.text": ".odt"}
    return next(((stem + suffix, content) for sign, suffix in signs.items() if sign in content), None)
