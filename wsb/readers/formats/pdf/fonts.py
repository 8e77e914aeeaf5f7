"""What a page's fonts say of its text: how it is set, and which characters it shows."""

import ctypes
import math
import re
from itertools import compress
from operator import not_
from typing import NamedTuple

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.calls import ADDRESS, Reference, by_index, quick

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|-bd|(?:cm|sf)(?:ss)?bx", re.IGNORECASE)
_BUILT_IN = re.compile("Arial(?!.?Unicode)|Courier|Helvetica|Times")
_MAX_NAME_BYTES = 256

text_object = by_index("FPDFText_GetTextObject", ADDRESS)
font_of = quick("FPDFTextObj_GetFont", ADDRESS, ADDRESS)
render_mode = quick("FPDFTextObj_GetTextRenderMode", ctypes.c_int, ADDRESS)
set_active = quick("FPDFPageObj_SetIsActive", ctypes.c_int, ADDRESS, ctypes.c_int)
_type = quick("FPDFPageObj_GetType", ctypes.c_int, ADDRESS)
_form_size = quick("FPDFFormObj_CountObjects", ctypes.c_int, ADDRESS)
_form_object = quick("FPDFFormObj_GetObject", ADDRESS, ADDRESS, ctypes.c_ulong)
_set_render_mode = quick("FPDFTextObj_SetTextRenderMode", ctypes.c_int, ADDRESS, ctypes.c_int)
_transform = quick("FPDFPageObj_Transform", None, ADDRESS, *[ctypes.c_double] * 6)
_bounds = quick("FPDFPageObj_GetBounds", ctypes.c_int, *[ADDRESS] * 5)
_is_embedded = quick("FPDFFont_GetIsEmbedded", ctypes.c_int, ADDRESS)
_name = quick("FPDFFont_GetBaseFontName", ctypes.c_size_t, ADDRESS, ADDRESS, ctypes.c_size_t)
_size = by_index("FPDFText_GetFontSize", ctypes.c_double)
_matrix = by_index("FPDFText_GetMatrix", ctypes.c_int)


class Contents(NamedTuple):
    """What a page draws, also inside its forms."""

    objects: list[int]
    fonts: list[int | None]
    """The font of each object. Only text has one."""
    font_names: dict[int, str]
    drawings: int = 0
    """How many of the objects are not text."""


def contents_of(objects: list[int]) -> Contents:
    contents, drawings = Contents([], [], {}), 0
    while objects:
        fonts = list(map(font_of, objects))
        contents.objects.extend(objects)
        contents.fonts.extend(fonts)
        others = list(compress(objects, map(not_, fonts)))
        drawings += len(others)
        forms = compress(others, map(pdfium.raw.FPDF_PAGEOBJ_FORM.__eq__, map(_type, others)))
        objects = [_form_object(form, at) for form in forms for at in range(_form_size(form))]
    names = {font: font_name(font) for font in set(contents.fonts) if font}
    return contents._replace(font_names=names, drawings=drawings)


def font_name(font: int | None) -> str:
    name = ctypes.create_string_buffer(_MAX_NAME_BYTES)
    _name(font, name, len(name))
    return name.value.decode(errors="replace")


def bold_fonts(contents: Contents) -> set[int]:
    """Goes by the name, as PDFium's weight is a guess from the stems and often puts italics first."""
    return {font for font, name in contents.font_names.items() if _BOLD.search(name)}


def is_bold(text_page: Reference, index: int, fonts: set[int]) -> bool:
    """Text in a font that has no bold is made so with an outline."""
    text = text_object(text_page, index)
    return font_of(text) in fonts or render_mode(text) == pdfium.raw.FPDF_TEXTRENDERMODE_FILL_STROKE


def restore_missing_glyphs(contents: Contents) -> None:
    """PDFium drops text that has no width, as when this machine lacks its font. An outline gives it one."""
    absent = {
        font
        for font, name in contents.font_names.items()
        if not _is_embedded(font) and not _BUILT_IN.match(name)
    }
    left, right, unused = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    for text in compress(contents.objects, map(absent.__contains__, contents.fonts)) if absent else ():
        _bounds(text, *map(ctypes.addressof, (left, unused, right, unused)))
        if right.value - left.value < 0.01 and render_mode(text) == pdfium.raw.FPDF_TEXTRENDERMODE_FILL:
            _set_render_mode(text, pdfium.raw.FPDF_TEXTRENDERMODE_STROKE)
            _transform(text, 1, 0, 0, 1, 0, 0)  # This has PDFium measure it again.


def is_level(text_page: Reference, index: int, turns: int) -> bool:
    """Whether a character stands on a horizontal line of the upright page."""
    along, across, *_ = _matrix_at(text_page, index)
    return abs(math.remainder(math.atan2(across, along) + turns * math.pi / 2, math.tau)) < 0.005


def size_at(text_page: Reference, index: int) -> float:
    """The size in points at which a character is shown."""
    matrix = _matrix_at(text_page, index)
    return abs(float(_size(text_page, index))) * math.hypot(matrix[2], matrix[3])


def _matrix_at(text_page: Reference, index: int) -> "ctypes.Array[ctypes.c_float]":
    matrix = (ctypes.c_float * 6)()
    _matrix(text_page, index, matrix)
    return matrix
