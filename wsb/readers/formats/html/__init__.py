"""Web pages: what a browser would show, section by section, and their tables."""

import re
from collections.abc import Iterator
from pathlib import Path

from wsb.readers.formats.flow import add_blocks
from wsb.readers.formats.html.page import blocks_of
from wsb.readers.formats.html.parsing import parsed
from wsb.readers.formats.outline import Outline
from wsb.readers.records import Part
from wsb.readers.text import text_of

# chardet looks for this only in the first few kilobytes, and styles or scripts may come before it.
_CHARSET = re.compile(rb"""<meta\s[^<>]{0,200}?charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_MAX_HEAD_BYTES = 500_000


def read(path: Path) -> Iterator[Part]:
    with path.open("rb") as stream:
        declared = _CHARSET.search(stream.read(_MAX_HEAD_BYTES))
    source = yield from text_of(path, declared[1].decode() if declared else None)
    outline = Outline()
    add_html(outline, source)
    yield from outline.finish()


def add_html(outline: Outline, source: str) -> None:
    """Add a page, or a piece of one, to an outline."""
    add_blocks(outline, blocks_of(parsed(source)))
