"""OpenDocument texts and presentations, as LibreOffice saves them."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from wsb.readers.formats.flow import add_blocks, one_line
from wsb.readers.formats.office.ole_objects import embedded_parts
from wsb.readers.formats.office.slide_parts import deck_parts
from wsb.readers.formats.opendocument.content import Content
from wsb.readers.formats.opendocument.names import attribute, qualified
from wsb.readers.formats.opendocument.package import Package
from wsb.readers.formats.opendocument.slides import read_slide
from wsb.readers.formats.opendocument.styles import Styles
from wsb.readers.formats.outline import ONLY_PICTURES, Outline
from wsb.readers.records import Part


def read(path: Path) -> Iterator[Part]:
    package = Package(path)
    body, shared = package.part("content.xml"), package.part("styles.xml")
    styles = Styles(shared, body)
    content = Content(package, body, styles)
    if pages := list(body.iter(qualified("draw:page"))):
        yield from deck_parts(
            read_slide(number, page, content, styles) for number, page in enumerate(pages, 1)
        )
    else:
        outline = Outline()
        outline.text("\n".join(dict.fromkeys(_headers_and_footers(package, shared))))
        add_blocks(outline, blocks := content.blocks(body.iterfind("{*}body")))
        if not blocks and body.find(".//{*}image") is not None:
            yield ONLY_PICTURES
        yield from outline.finish()
    yield from embedded_parts(content.embedded)


def _headers_and_footers(package: Package, shared: etree._Element) -> Iterator[str]:
    content = Content(package, shared, Styles(shared))
    for margin in shared.iterfind(".//{*}master-page/*"):
        if attribute(margin, "style:display") != "false" and (text := one_line(content.blocks([margin]))):
            yield f"Page {'footer' if 'footer' in margin.tag else 'header'}: {text}"
