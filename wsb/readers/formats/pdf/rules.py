"""The straight lines that are drawn on a page."""

import ctypes
from collections.abc import Iterator
from itertools import compress, repeat

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.calls import address, call_for_each, quick
from wsb.readers.formats.pdf.words import upright

_ADDRESS = ctypes.c_void_p
_object = quick("FPDFPage_GetObject", _ADDRESS, _ADDRESS, ctypes.c_int)
_type = quick("FPDFPageObj_GetType", ctypes.c_int, _ADDRESS)
_bounds = quick("FPDFPageObj_GetBounds", ctypes.c_int, *[_ADDRESS] * 5)


def drawn_boxes(page: pdfium.PdfPage, turns: int) -> NDArray[np.float32]:
    """A row of (left, top, right, bottom) for each line and rectangle, placed as words are."""
    paths = list(_paths(page))
    boxes = np.zeros((len(paths), 4), np.float32)
    start, end = boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes
    call_for_each(_bounds, paths, *(range(start + side, end, 16) for side in range(0, 16, 4)))
    return upright(boxes, turns)


def _paths(page: pdfium.PdfPage) -> Iterator[int]:
    objects = list(map(_object, repeat(address(page)), range(pdfium.raw.FPDFPage_CountObjects(page))))
    return compress(objects, map(pdfium.raw.FPDF_PAGEOBJ_PATH.__eq__, map(_type, objects)))
