"""List a page's annotations: its comments, links, stamps and form fields."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from wsb.readers.formats.pdf.words import Box, upright_box

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


class Appearances:
    """The text that a page's annotations draw. PDFium gives it only once they are merged into the page."""

    def __init__(self, page: pdfium.PdfPage, index: int) -> None:
        self._page, self._index = page, index

    @cached_property
    def text_page(self) -> pdfium.PdfTextPage:
        self._copy = pdfium.PdfDocument.new()
        self._copy.import_pages(self._page.pdf, [self._index])
        with closing(self._copy[0]) as page:
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        merged = self._copy[0]
        for at in range(raw.FPDFPage_CountObjects(self._page)):
            raw.FPDFPageObj_SetIsActive(raw.FPDFPage_GetObject(merged, at), False)
        return merged.get_textpage()

    def close(self) -> None:
        if hasattr(self, "_copy"):
            self._copy.close()


@dataclass
class Annotation:
    handle: Any
    kind: int
    """One of PDFium's FPDF_ANNOT_ numbers."""
    turns: int
    appearances: Appearances

    @property
    def is_hidden(self) -> bool:
        return bool(raw.FPDFAnnot_GetFlags(self.handle) & _UNSEEN)

    @property
    def box(self) -> Box:
        return upright_box(_rectangle(self.handle), self.turns)

    @property
    def marked_boxes(self) -> list[Box]:
        """A highlight or a link has a box for each line that it covers."""
        boxes, quad = [], raw.FS_QUADPOINTSF()
        for at in range(raw.FPDFAnnot_CountAttachmentPoints(self.handle)):
            raw.FPDFAnnot_GetAttachmentPoints(self.handle, at, quad)
            across, up = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(upright_box((min(across), min(up), max(across), max(up)), self.turns))
        return boxes or [self.box]

    def entry(self, key: str) -> str:
        return wide_text(raw.FPDFAnnot_GetStringValue, self.handle, key.encode())

    def has(self, key: str) -> bool:
        return bool(raw.FPDFAnnot_HasKey(self.handle, key.encode()))

    def drawn_text(self) -> str:
        if not self.has("AP"):
            return ""
        return " ".join(self.appearances.text_page.get_text_bounded(*_rectangle(self.handle)).split())


@contextmanager
def annotations_of(page: pdfium.PdfPage, index: int, turns: int) -> Iterator[list[Annotation]]:
    handles = [raw.FPDFPage_GetAnnot(page, at) for at in range(raw.FPDFPage_GetAnnotCount(page))]
    with closing(Appearances(page, index)) as appearances:
        try:
            yield [
                Annotation(each, raw.FPDFAnnot_GetSubtype(each), turns, appearances)
                for each in handles
                if each
            ]
        finally:
            for handle in handles:
                raw.FPDFPage_CloseAnnot(handle)


def wide_text(function: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16, and give the text on one line."""
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    function(*arguments, buffer, size)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())


def _rectangle(handle: Any) -> tuple[float, float, float, float]:
    rectangle = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(handle, rectangle)
    left, right = sorted((rectangle.left, rectangle.right))
    bottom, top = sorted((rectangle.bottom, rectangle.top))
    return left, bottom, right, top
