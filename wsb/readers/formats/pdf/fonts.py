"""How a character is set: its font, size, weight and direction."""

import ctypes
import math
import re

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.calls import ADDRESS, Reference, by_index, quick

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|-bd|(?:cm|sf)(?:ss)?bx", re.IGNORECASE)
_MAX_NAME_BYTES = 256

text_object = by_index("FPDFText_GetTextObject", ADDRESS)
font_of = quick("FPDFTextObj_GetFont", ADDRESS, ADDRESS)
render_mode = quick("FPDFTextObj_GetTextRenderMode", ctypes.c_int, ADDRESS)
_name = quick("FPDFFont_GetBaseFontName", ctypes.c_size_t, ADDRESS, ADDRESS, ctypes.c_size_t)
_size = by_index("FPDFText_GetFontSize", ctypes.c_double)
_matrix = by_index("FPDFText_GetMatrix", ctypes.c_int)


def font_name(font: int | None) -> str:
    name = ctypes.create_string_buffer(_MAX_NAME_BYTES)
    _name(font, name, len(name))
    return name.value.decode(errors="replace")


def bold_fonts(names: dict[int, str]) -> set[int]:
    """Goes by the name, as PDFium's weight is a guess from the stems and often puts italics first."""
    return {font for font, name in names.items() if _BOLD.search(name)}


def is_bold(text_page: Reference, index: int, fonts: set[int]) -> bool:
    """Text in a font that has no bold is made so with an outline."""
    text = text_object(text_page, index)
    return font_of(text) in fonts or render_mode(text) == pdfium.raw.FPDF_TEXTRENDERMODE_FILL_STROKE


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
