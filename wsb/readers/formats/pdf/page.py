"""Read one page: gather all that a person sees on it as words, and lay them out."""

import re
from itertools import repeat
from typing import Any, Literal, NamedTuple

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.annotations import annotations_of
from wsb.readers.formats.pdf.attachments import pinned_files
from wsb.readers.formats.pdf.blocks import Block, Line
from wsb.readers.formats.pdf.comments import place_comments
from wsb.readers.formats.pdf.contents import Contents, set_active
from wsb.readers.formats.pdf.fonts import bold_fonts, text_object
from wsb.readers.formats.pdf.forms import filled_in
from wsb.readers.formats.pdf.headings import StyledLine, styled_lines
from wsb.readers.formats.pdf.layout import lay_out
from wsb.readers.formats.pdf.raised import mark_raised_and_lowered
from wsb.readers.formats.pdf.rules import drawn_boxes
from wsb.readers.formats.pdf.scans import invisible_words, is_scan, mark_hidden, recognised_words
from wsb.readers.formats.pdf.struck import mark_struck
from wsb.readers.formats.pdf.text_layer import TextLayer
from wsb.readers.formats.pdf.unicode import UNKNOWN, characters_of
from wsb.readers.formats.pdf.wording import finished_words
from wsb.readers.formats.pdf.words import Word, quarter_turns

Loss = Literal["", "scanned", "unmapped"]

_TOP_BLOCKS = 12  # These keep their words, as one may be a row of the table on the page before.
_BOTTOM_BLOCKS = 4  # So do these, as one may be the header of the table on the next.
_UNKNOWN_WORD = UNKNOWN * 3  # Fewer are a symbol or a ligature, and the reader can see what is missing.


class Page(NamedTuple):
    blocks: list[Block]
    lines: list[StyledLine]
    files: list[pdfium.PdfAttachment]
    has_fields: bool
    loss: Loss


def read_page(page: pdfium.PdfPage, index: int, form: Any, with_ocr: bool) -> Page:
    contents = Contents(page)
    contents.restore_missing_glyphs()
    text_page = page.get_textpage()
    layer = TextLayer(text_page, characters_of(text_page, contents), quarter_turns(text_page))
    invisible = invisible_words(layer, contents)
    loss = _loss(layer, page, contents, has_ocr_layer=bool(invisible))
    if loss == "scanned" and with_ocr:  # A stamp may run up the margin, so go by how the page is shown.
        layer = TextLayer(text_page, layer.text, -page.get_rotation() // 90 % 4)
    drawn = drawn_boxes(contents.drawings, layer.turns)
    mark_raised_and_lowered(layer)
    mark_struck(layer, drawn, page)
    mark_hidden(layer, invisible, page, contents)
    with annotations_of(page, index, layer.turns) as annotations:
        added = filled_in(layer, annotations, page, form) + place_comments(layer, annotations, page)
        files = pinned_files(annotations, page.pdf)
        has_fields = any(each.kind == pdfium.raw.FPDF_ANNOT_WIDGET for each in annotations)
    words = finished_words(layer)
    if loss and with_ocr:
        words, loss = _with_recognised(words, layer, page, loss)
    if loss == "unmapped":
        words = [word for word in words if word.text.strip(UNKNOWN)]
    blocks = lay_out(words + added, drawn)
    lines = styled_lines(blocks, layer.handle, bold_fonts(contents.font_names))
    middle = slice(_TOP_BLOCKS, -_BOTTOM_BLOCKS)
    blocks[middle] = map(_compact, blocks[middle], lines[middle])
    return Page(blocks, lines, files, has_fields, loss)


def _loss(layer: TextLayer, page: pdfium.PdfPage, contents: Contents, has_ocr_layer: bool) -> Loss:
    if not has_ocr_layer and is_scan(layer, page, contents):
        return "scanned"
    is_unknown = _UNKNOWN_WORD in layer.text or 2 * layer.text.count(UNKNOWN) > len(layer.text)
    return "unmapped" if is_unknown else ""


def _compact(block: Block, line: StyledLine) -> Block:
    """Keep a line as one word. The words of thousands of pages would fill the memory."""
    if not isinstance(block, Line):
        return block
    first = block.words[0]
    return Line([Word(line.text, first.left, first.top, block.words[-1].right, first.bottom)])


def _with_recognised(
    words: list[Word], layer: TextLayer, page: pdfium.PdfPage, loss: Loss
) -> tuple[list[Word], Loss]:
    """Keep the typed text that is readable, and show OCR the page without it."""
    objects = list(map(text_object, repeat(layer.handle), range(len(layer.text))))
    unreadable = {
        objects[at] for run in re.finditer(f"{_UNKNOWN_WORD}+", layer.text) for at in range(*run.span())
    }
    for readable in set(objects) - unreadable:
        set_active(readable, False)
    if not (recognised := recognised_words(page, layer.turns)):
        return words, "" if loss == "scanned" else loss
    return recognised + [word for word in words if objects[word.start] not in unreadable], ""
