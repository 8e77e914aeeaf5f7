"""EPUB books: the chapters in reading order, each read as a web page."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from epubx import Book, TocNode, open_book
from lxml import etree

from wsb.protocol.errors import InputError
from wsb.readers.formats.flow import Paragraph, add_blocks
from wsb.readers.formats.html.notes import Notes, beside
from wsb.readers.formats.html.page import blocks_of
from wsb.readers.formats.html.parsing import parsed
from wsb.readers.formats.outline import ONLY_PICTURES, Outline
from wsb.readers.records import Part, Problem
from wsb.readers.text import decode
from wsb.util.text import some_of

MAX_TEXT_BYTES = 200_000_000

_MEDIA = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".mp3", ".mp4", ".m4a", ".ttf", ".otf", ".woff", ".woff2")


def read(path: Path) -> Iterator[Part]:
    with zipfile.ZipFile(path) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    sizes = {name: size for name, size in sizes.items() if not name.lower().endswith(_MEDIA)}
    if sum(sizes.values()) > MAX_TEXT_BYTES:
        raise InputError(f"its text unpacks to more than {MAX_TEXT_BYTES // 10**6} MB; split it")
    with open_book(path) as book:
        obstacle = book.unsupported or ""
        if obstacle.startswith("drm"):
            raise InputError("it is locked by DRM; get a copy without it")
        names = list(dict.fromkeys(book.spine))
        pages = {name: parsed(decode(book.member(name))) for name in names if sizes.get(name)}
        yield from _chapters(book, pages, {name for name in sizes if name.lower().endswith(".css")})
    if missing := [name for name in names if name not in sizes]:
        yield Problem(
            "cut", f"chapters are missing or are pictures ({some_of(missing)}); restore it, or save it as PDF"
        )
    if obstacle.startswith("image-only") and len(names) > 2:
        yield ONLY_PICTURES


def _chapters(book: Book, pages: dict[str, etree._Element], sheet_names: set[str]) -> list[Part]:
    outline, notes = Outline(), Notes(pages)
    sheets = {name: book.member(name).decode("utf-8-sig", errors="replace") for name in sheet_names}
    titles = dict(reversed(list(_titles(book.toc))))
    outline.text(", ".join(filter(None, [book.metadata.title, *map(str, book.metadata.creators)])))
    for name, root in pages.items():
        etree.strip_elements(root, "title", with_tail=False)
        linked = (beside(name, unquote(link.get("href", ""))) for link in root.iter("link"))
        blocks = blocks_of(root, notes, [sheets[sheet] for sheet in linked if sheet in sheets])
        if name in titles and not any(
            isinstance(block, Paragraph) and block.heading_level for block in blocks[:3]
        ):
            outline.heading(*titles[name])
        add_blocks(outline, blocks)
    return outline.finish()


def _titles(entries: Iterable[TocNode], level: int = 1) -> Iterator[tuple[str, tuple[int, str]]]:
    """Yield each chapter's level and title in the table of contents."""
    for entry in entries:
        yield entry.href or "", (level, entry.label)
        yield from _titles(entry.children, level + 1)
