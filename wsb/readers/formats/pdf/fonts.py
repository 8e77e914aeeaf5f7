"""What a page's fonts say of its text: how it is set, and which characters it shows."""

import ctypes
import math
import re

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.calls import ADDRESS, quick

_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|-bd|(?:cm|sf)(?:ss)?bx", re.IGNORECASE)
_MAX_NAME_BYTES = 256

text_object = quick("FPDFText_GetTextObject", ADDRESS, ADDRESS, ctypes.c_int)
font_of = quick("FPDFTextObj_GetFont", ADDRESS, ADDRESS)
render_mode = quick("FPDFTextObj_GetTextRenderMode", ctypes.c_int, ADDRESS)
_name = quick("FPDFFont_GetBaseFontName", ctypes.c_size_t, ADDRESS, ADDRESS, ctypes.c_size_t)
_size = quick("FPDFText_GetFontSize", ctypes.c_double, ADDRESS, ctypes.c_int)
_matrix = quick("FPDFText_GetMatrix", ctypes.c_int, ADDRESS, ctypes.c_int, ADDRESS)


def font_name(font: int | None) -> str:
    name = ctypes.create_string_buffer(_MAX_NAME_BYTES)
    _name(font, name, len(name))
    return name.value.decode(errors="replace")


def are_bold(objects: list[int | None]) -> list[bool]:
    """Goes by the font's name, as PDFium's weight is a guess from the stems and often puts italics first."""
    fonts = list(map(font_of, objects))
    bold = {font for font in set(fonts) if _BOLD.search(font_name(font))}
    thickened = map(pdfium.raw.FPDF_TEXTRENDERMODE_FILL_STROKE.__eq__, map(render_mode, objects))
    return list(map(bool.__or__, map(bold.__contains__, fonts), thickened))


def size_at(text_page: int, index: int) -> float:
    """The size in points at which a character is shown."""
    matrix = (ctypes.c_float * 6)()
    _matrix(text_page, index, matrix)
    return abs(float(_size(text_page, index))) * math.hypot(matrix[2], matrix[3])
