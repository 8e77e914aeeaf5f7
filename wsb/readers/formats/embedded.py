"""Gather the objects embedded in a document, to read the files among them after its own text."""

from collections.abc import Iterable, Iterator

from wsb.readers.formats.office.ole_objects import unwrapped
from wsb.readers.inner import read_inner
from wsb.readers.records import Part, Problem


def embedded_parts(objects: Iterable[bytes]) -> Iterator[Part]:
    """Each object is an OLE file. One that holds no document, such as an old equation, is reported."""
    unread = 0
    for number, data in enumerate(objects, 1):
        if data.startswith(b"\xd0\xcf\x11\xe0") and (file := unwrapped(data, f"object {number}")):
            yield from read_inner(*file)
        else:
            unread += 1
    if unread:
        yield Problem(
            "cut", f"embedded objects, such as old equations, were not read ({unread}); save it as PDF"
        )
