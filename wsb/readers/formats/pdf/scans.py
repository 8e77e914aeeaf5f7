"""Tell a scanned page from a typed one with a picture behind it, and read it with OCR."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wsb.readers.formats import ocr
from wsb.readers.formats.pdf.text_layer import TextLayer
from wsb.readers.formats.pdf.words import Box, Word, upright_box

_CAPTION_CHARACTERS = 40
_STAMP_CHARACTERS = 600
_STAMP_HEIGHT = 20  # In points. Larger text is a title.
_OUTLINED_LETTERS = 200
# These are shares of the page.
_LOGO, _MOST = 0.1, 0.5
_MARGIN = 0.12
# A page is looked at in grey, this many pixels long.
_PIXELS = 800
_PAPER, _INK_CONTRAST = 150, 60
_STROKES_IN_A_ROW, _ROWS_OF_PRINT = 8, 3


def mark_invisible(layer: TextLayer, page: pdfium.PdfPage, drawings: int) -> None:
    """Mark invisible text as hidden, unless it spells out a picture or a drawing, as OCR's does."""
    modes = layer.render_modes
    if raw.FPDF_TEXTRENDERMODE_INVISIBLE not in modes:
        return
    invisible = {number for number, mode in enumerate(modes) if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE}
    if drawings and len(invisible) == len(modes):
        return
    for picture in _pictures(page, layer.turns):
        invisible -= set(layer.words_in(picture))
    for number in invisible:
        for character in layer.characters(number):
            character.restyle(hidden=True)


def is_scan(layer: TextLayer, page: pdfium.PdfPage, drawings: int) -> bool:
    """Whether a picture holds the page's content, and the typed text is at most a stamp on it."""
    typed = int((layer.ends - layer.starts).sum())
    if typed > _STAMP_CHARACTERS or raw.FPDF_TEXTRENDERMODE_INVISIBLE in layer.render_modes:
        return False
    if not typed and drawings > _OUTLINED_LETTERS:
        return True
    sheet = upright_box(page.get_bbox(), layer.turns)
    covered = sum(map(_shared_area, _pictures(page, layer.turns), repeat(sheet)))
    if covered <= (_LOGO if typed <= _CAPTION_CHARACTERS else _MOST) * _shared_area(sheet, sheet):
        return False
    left, top, right, bottom = sheet
    across, down = _MARGIN * (right - left), _MARGIN * (bottom - top)
    in_body = layer.words_in((left + across, top + down, right - across, bottom - down))
    has_title = any(min(word.height, word.right - word.left) > _STAMP_HEIGHT for word in layer.words)
    return not (in_body or has_title) or _shows_print(layer, page, sheet)


def recognised_words(page: pdfium.PdfPage, turns: int) -> list[Word]:
    """A word for each stretch of text that OCR finds among the page's active objects."""
    scale = ocr.LONGEST_SIDE / max(page.get_size())
    corner = upright_box(page.get_bbox(), turns)[:2] * 2
    pieces = ocr.pieces(_rendered(page, turns, scale).to_pil())
    return [Word(text, *(np.divide(box, scale) + corner).tolist()) for text, box in pieces]


def _pictures(page: pdfium.PdfPage, turns: int) -> Iterator[Box]:
    for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, form = picture.get_bounds(), picture.container
        while form is not None:
            bounds, form = form.get_matrix().on_rect(*bounds), form.container
        yield upright_box(bounds, turns)


def _shared_area(one: Box, other: Box) -> float:
    width, height = (min(one[at + 2], other[at + 2]) - max(one[at], other[at]) for at in (0, 1))
    return max(width, 0) * max(height, 0)


def _shows_print(layer: TextLayer, page: pdfium.PdfPage, sheet: Box) -> bool:
    """Whether the middle of the page is blank paper with rows of small marks, besides the typed words."""
    scale = _PIXELS / max(page.get_size())
    grey = _rendered(page, layer.turns, scale).to_numpy()[..., 1].astype(int)
    paper = np.median(grey)
    ink = grey < paper - _INK_CONTRAST
    for left, top, right, bottom in (
        ((layer.boxes - sheet[:2] * 2) * scale + (-2, -2, 3, 3)).clip(0).astype(int)
    ):
        ink[top:bottom, left:right] = False
    down, across = (int(_MARGIN * length) for length in ink.shape)
    ink = ink[down : -down or None, across : -across or None]
    strokes = ((lines[:, 1:] & ~lines[:, :-1]).sum(axis=1) for lines in (ink, ink.T))
    has_print = any((each >= _STROKES_IN_A_ROW).sum() >= _ROWS_OF_PRINT for each in strokes)
    return bool(paper > _PAPER and (np.abs(grey - paper) < 20).mean() > 0.7 and has_print)


def _rendered(page: pdfium.PdfPage, turns: int, scale: float) -> pdfium.PdfBitmap:
    return page.render(scale=scale, rotation=(-page.get_rotation() - 90 * turns) % 360, draw_annots=False)
