"""Rich Text Format, as Word, WordPad, TextEdit and Outlook write it.

striprtf's own reader drops styles, notes and tables, so only its tables of words and code pages are used.
"""

from collections.abc import Iterator
from pathlib import Path

from striprtf.striprtf import destinations

from wsb.protocol.errors import InputError
from wsb.readers.formats.flow import add_blocks
from wsb.readers.formats.html import add_html
from wsb.readers.formats.office.ole_objects import embedded_parts
from wsb.readers.formats.outline import ONLY_PICTURES, Outline
from wsb.readers.formats.rtf.content import Content
from wsb.readers.formats.rtf.fonts import Fonts
from wsb.readers.formats.rtf.groups import Group, Word, parse
from wsb.readers.records import Part, Problem
from wsb.readers.text import MAX_BYTES


def read(path: Path) -> Iterator[Part]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES // 10**6} MB; save it as docx")
    outline = Outline()
    later_parts = add_rtf(outline, path.read_bytes())
    yield from outline.finish()
    yield from later_parts


def add_rtf(outline: Outline, data: bytes) -> list[Part]:
    """Add a document to an outline, and give its problems and the parts of the files that it embeds."""
    document, is_closed = parse(data)
    fonts = Fonts(document)
    problems = (
        [] if is_closed else [Problem("cut", "it breaks off before its end; restore it, or save it again")]
    )
    if "fromhtml" in document.words():
        add_html(outline, "".join(_wrapped_html(document, fonts, fonts.default)))
        return [*problems]
    content = Content(document, fonts)
    blocks = content.blocks(document)
    outline.text("\n".join(content.margins))
    add_blocks(outline, blocks)
    if not blocks and any(document.find("pict")):
        problems.append(ONLY_PICTURES)
    return [*problems, *embedded_parts(content.embedded)]


def _wrapped_html(group: Group, fonts: Fonts, font: int, is_rtf_only: bool = False) -> Iterator[str]:
    """Take out the page that Outlook wraps in RTF, leaving what it adds for readers of RTF alone."""
    for item in group:
        match item:
            case Word("htmlrtf", value):
                is_rtf_only = bool(value)
            case Word("f", value):
                font = value
            case Group(name="htmltag"):
                yield from _wrapped_html(item, fonts, fonts.default)
            case Group():
                if not item.is_optional and item.name not in destinations:
                    yield from _wrapped_html(item, fonts, font, is_rtf_only)
            case Word(name):
                yield "\n" if name == "par" and not is_rtf_only else ""
            case _ if not is_rtf_only:
                yield fonts.decoded(item, font)
