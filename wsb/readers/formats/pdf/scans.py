"""Tell a scanned page from a typed one with a picture behind it, and read it with OCR."""

from collections.abc import Iterator
from itertools import compress, count, repeat

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wsb.readers.formats import ocr
from wsb.readers.formats.pdf.contents import Contents
from wsb.readers.formats.pdf.fonts import render_mode, text_object
from wsb.readers.formats.pdf.picture import Picture
from wsb.readers.formats.pdf.text_layer import TextLayer
from wsb.readers.formats.pdf.words import Box, Word, upright_box

_INVISIBLE = raw.FPDF_TEXTRENDERMODE_INVISIBLE
_CAPTION_CHARACTERS = 40
_STAMP_CHARACTERS = 600
_STAMP_HEIGHT = 20  # In points. Larger text is a title.
_OUTLINED_LETTERS = 50
# These are shares of the page.
_LOGO, _MOST = 0.1, 0.5
_MARGIN = 0.12
# A page is looked at in grey, this many pixels long.
_PIXELS = 800
_PAPER, _INK_CONTRAST = 150, 60
_STROKES_IN_A_ROW, _ROWS_OF_PRINT = 8, 3


def invisible_words(layer: TextLayer, contents: Contents) -> set[int]:
    if len(contents.objects) < len(layer.words) and _INVISIBLE not in map(render_mode, contents.objects):
        return set()
    modes = map(render_mode, map(text_object, repeat(layer.handle), layer.starts.tolist()))
    return set(compress(count(), map(_INVISIBLE.__eq__, modes)))


def mark_hidden(layer: TextLayer, invisible: set[int], page: pdfium.PdfPage, contents: Contents) -> None:
    """Invisible text is hidden, unless it spells out a picture or a drawing, as OCR's does."""
    if not invisible or (contents.drawings and len(invisible) == len(layer.words)):
        return
    for picture in _pictures(page, layer.turns):
        invisible = invisible - set(layer.words_in(picture))
    for number in invisible:
        for character in layer.characters(number):
            character.restyle(hidden=True)


def is_scan(layer: TextLayer, page: pdfium.PdfPage, contents: Contents) -> bool:
    """Whether a picture holds the page's content, and the typed text is at most a stamp on it."""
    typed = int((layer.ends - layer.starts).sum())
    if typed > _STAMP_CHARACTERS or not contents.drawings:
        return False
    if not typed and len(contents.objects) > _OUTLINED_LETTERS:
        return True
    sheet = upright_box(page.get_bbox(), layer.turns)
    covered = sum(map(_shared_area, _pictures(page, layer.turns), repeat(sheet)))
    if covered <= (_LOGO if typed <= _CAPTION_CHARACTERS else _MOST) * _shared_area(sheet, sheet):
        return False
    left, top, right, bottom = sheet
    across, down = _MARGIN * (right - left), _MARGIN * (bottom - top)
    in_body = layer.words_in((left + across, top + down, right - across, bottom - down))
    has_title = any(min(word.height, word.right - word.left) > _STAMP_HEIGHT for word in layer.words)
    return not (in_body or has_title) or _shows_print(layer, page)


def recognised_words(page: pdfium.PdfPage, turns: int) -> list[Word]:
    """A word for each stretch of text that OCR finds among the page's active objects."""
    picture = Picture(page, turns, ocr.LONGEST_SIDE)
    return [Word(text, *picture.box_of(pixels)) for text, pixels in ocr.pieces(picture.bitmap.to_pil())]


def _pictures(page: pdfium.PdfPage, turns: int) -> Iterator[Box]:
    for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, form = picture.get_bounds(), picture.container
        while form is not None:
            bounds, form = form.get_matrix().on_rect(*bounds), form.container
        yield upright_box(bounds, turns)


def _shared_area(one: Box, other: Box) -> float:
    width, height = (min(one[at + 2], other[at + 2]) - max(one[at], other[at]) for at in (0, 1))
    return max(width, 0) * max(height, 0)


def _shows_print(layer: TextLayer, page: pdfium.PdfPage) -> bool:
    """Whether the middle of the page is blank paper with rows of small marks, besides the typed words."""
    picture = Picture(page, layer.turns, _PIXELS)
    grey, paper = picture.shades, np.median(picture.shades)
    ink = grey < paper - _INK_CONTRAST
    for word in layer.words:
        ink[picture.pixels_of(word[1:5], margin=2)] = False
    down, across = (int(_MARGIN * length) for length in ink.shape)
    ink = ink[down : -down or None, across : -across or None]
    strokes = ((lines[:, 1:] & ~lines[:, :-1]).sum(axis=1) for lines in (ink, ink.T))
    has_print = any((each >= _STROKES_IN_A_ROW).sum() >= _ROWS_OF_PRINT for each in strokes)
    return bool(paper > _PAPER and (np.abs(grey - paper) < 20).mean() > 0.7 and has_print)
