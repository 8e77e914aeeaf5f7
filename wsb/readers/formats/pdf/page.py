"""Read one page: gather its words, and lay them out."""

from typing import NamedTuple

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.blocks import Block
from wsb.readers.formats.pdf.calls import address
from wsb.readers.formats.pdf.headings import StyledLine, styled_lines
from wsb.readers.formats.pdf.layout import lay_out
from wsb.readers.formats.pdf.rules import drawn_boxes, objects_of
from wsb.readers.formats.pdf.words import quarter_turns, words_of


class Page(NamedTuple):
    blocks: list[Block]
    lines: list[StyledLine]


def read_page(page: pdfium.PdfPage) -> Page:
    text_page = page.get_textpage()
    turns = quarter_turns(text_page)
    blocks = lay_out(words_of(text_page, turns), drawn_boxes(objects_of(page), turns))
    return Page(blocks, styled_lines(blocks, address(text_page)))
