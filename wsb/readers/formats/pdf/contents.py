"""The objects that a page draws, by their addresses."""

import ctypes
import re
from itertools import compress, repeat
from operator import not_

import pypdfium2 as pdfium

from wsb.readers.formats.pdf.calls import ADDRESS, by_index, quick, reference
from wsb.readers.formats.pdf.fonts import font_name, font_of, render_mode

_BUILT_IN_FONT = re.compile("Arial(?!.?Unicode)|Courier|Helvetica|Times")

set_active = quick("FPDFPageObj_SetIsActive", ctypes.c_int, ADDRESS, ctypes.c_int)
_page_object = by_index("FPDFPage_GetObject", ADDRESS)
_type = quick("FPDFPageObj_GetType", ctypes.c_int, ADDRESS)
_form_size = quick("FPDFFormObj_CountObjects", ctypes.c_int, ADDRESS)
_form_object = quick("FPDFFormObj_GetObject", ADDRESS, ADDRESS, ctypes.c_ulong)
_set_render_mode = quick("FPDFTextObj_SetTextRenderMode", ctypes.c_int, ADDRESS, ctypes.c_int)
_transform = quick("FPDFPageObj_Transform", None, ADDRESS, *[ctypes.c_double] * 6)
_bounds = quick("FPDFPageObj_GetBounds", ctypes.c_int, *[ADDRESS] * 5)
_is_embedded = quick("FPDFFont_GetIsEmbedded", ctypes.c_int, ADDRESS)


class Contents:
    def __init__(self, page: pdfium.PdfPage) -> None:
        count = pdfium.raw.FPDFPage_CountObjects(page)
        self.objects: list[int] = list(map(_page_object, repeat(reference(page)), range(count)))
        """Those of the page itself, then those inside its form objects."""
        self.fonts: list[int | None] = list(map(font_of, self.objects))
        """The font of each object. Only text has one."""
        self.drawings = list(compress(self.objects, map(not_, self.fonts)))
        """The page's own objects that are not text."""
        holders = self.drawings
        while forms := list(compress(holders, map(pdfium.raw.FPDF_PAGEOBJ_FORM.__eq__, map(_type, holders)))):
            holders = [_form_object(form, at) for form in forms for at in range(_form_size(form))]
            self.objects += holders
            self.fonts += map(font_of, holders)
        self.font_names = {font: font_name(font) for font in set(self.fonts) if font}

    def restore_missing_glyphs(self) -> None:
        """PDFium drops text of no width, as when this machine lacks its font. An outline gives it one."""
        names = self.font_names.items()
        absent = {font for font, name in names if not _is_embedded(font) and not _BUILT_IN_FONT.match(name)}
        left, right, unused = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
        for text in compress(self.objects, map(absent.__contains__, self.fonts)) if absent else ():
            _bounds(text, *map(ctypes.addressof, (left, unused, right, unused)))
            if right.value - left.value < 0.01 and render_mode(text) == pdfium.raw.FPDF_TEXTRENDERMODE_FILL:
                _set_render_mode(text, pdfium.raw.FPDF_TEXTRENDERMODE_STROKE)
                _transform(text, 1, 0, 0, 1, 0, 0)  # This has PDFium measure it again.
