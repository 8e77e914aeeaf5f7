"""Web pages: what a browser would show, section by section, and their tables."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from wsb.readers.formats.outline import Cell, Outline
from wsb.readers.records import Part
from wsb.readers.text import text_of

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dt"),
    *("figcaption", "footer", "header", "hr", "li", "main", "nav", "option", "p", "section", "summary"),
    *("table", "td", "th", "title", "tr"),
}
_UNSEEN = "//script | //style | //template | //td//*[contains(translate(@style, ' ', ''), 'display:none')]"
_FOOTNOTE_MARKS = "//table//sup[a]"


def read(path: Path) -> Iterator[Part]:
    source = yield from text_of(path)
    outline = Outline()
    add_html(outline, source)
    yield from outline.finish()


def add_html(outline: Outline, source: str) -> None:
    """Add a page, or a piece of one, to an outline."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(), parser)
    if root is None:
        return
    for element in root.xpath(f"{_UNSEEN} | {_FOOTNOTE_MARKS}"):
        element.clear(keep_tail=True)
    words: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        is_whole = element.tag in _HEADINGS or element.tag == "pre" or _is_data_table(element)
        if is_whole or element.tag in _BLOCKS:
            outline.text(" ".join("".join(words).split()))
            words = []
        if event == "end":
            words.append(element.tail or "")
        elif is_whole:
            _add_whole(outline, element)
            walk.skip_subtree()
        else:
            words.append(element.text or "")
    outline.text(" ".join("".join(words).split()))


def _is_data_table(element: etree._Element) -> bool:
    """Whether an element is a table of data. One that holds another table only lays out the page."""
    return bool(element.tag == "table" and element.find(".//table") is None)


def _add_whole(outline: Outline, element: etree._Element) -> None:
    if element.tag == "pre":
        outline.text("".join(element.itertext()))
    elif element.tag == "table":
        rows = [[_cell(cell) for cell in row.iterchildren("td", "th")] for row in element.iter("tr")]
        outline.table(rows, caption=" ".join(map(_text, element.iter("caption"))))
    else:
        outline.heading(_HEADINGS[element.tag], _text(element))


def _cell(element: etree._Element) -> Cell:
    spans = (re.search(r"\d{1,6}", element.get(name, "")) for name in ("colspan", "rowspan"))
    return Cell(_text(element), *(int(span[0]) if span else 1 for span in spans))


def _text(element: etree._Element) -> str:
    for block in element.iterdescendants(*_BLOCKS):
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    return " ".join("".join(element.itertext()).split())
