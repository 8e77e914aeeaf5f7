"""The straight lines and shaded boxes that are drawn on a page."""

import ctypes
from collections.abc import Iterator
from itertools import compress, repeat

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.calls import call_for_each, quick
from wsb.readers.formats.pdf.words import upright

THICKEST_RULE = 4.0
_LARGEST_MARKER = 8.0
_LONGEST_PATH = 2000  # A longer one is a picture.
_MOST_FORMS, _MOST_SEGMENTS = 100, 15_000  # On one page.

_ADDRESS, _INT = ctypes.c_void_p, ctypes.c_int
_form_size = quick("FPDFFormObj_CountObjects", _INT, _ADDRESS)
_form_object = quick("FPDFFormObj_GetObject", _ADDRESS, _ADDRESS, ctypes.c_ulong)
_type = quick("FPDFPageObj_GetType", _INT, _ADDRESS)
_bounds = quick("FPDFPageObj_GetBounds", _INT, *[_ADDRESS] * 5)
_matrix = quick("FPDFPageObj_GetMatrix", _INT, _ADDRESS, _ADDRESS)
_draw_mode = quick("FPDFPath_GetDrawMode", _INT, *[_ADDRESS] * 3)
_path_size = quick("FPDFPath_CountSegments", _INT, _ADDRESS)
_segment = quick("FPDFPath_GetPathSegment", _ADDRESS, _ADDRESS, _INT)
_segment_type = quick("FPDFPathSegment_GetType", _INT, _ADDRESS)
_segment_end = quick("FPDFPathSegment_GetPoint", _INT, *[_ADDRESS] * 3)

Boxes = NDArray[np.float32]


def drawn_boxes(objects: list[int], turns: int) -> Boxes:
    """A row of (left, top, right, bottom) for each line and filled rectangle, placed as words are."""
    return upright(_Walk().boxes(objects), turns)


class _Walk:
    """Goes through a page and its forms. It leaves out a plot, which has a form or a shape for each point."""

    def __init__(self) -> None:
        self._forms_left, self._segments_left = _MOST_FORMS, _MOST_SEGMENTS

    def boxes(self, objects: list[int]) -> Boxes:
        types = list(map(_type, objects))
        paths = list(compress(objects, map(pdfium.raw.FPDF_PAGEOBJ_PATH.__eq__, types)))
        boxes = np.zeros((len(paths), 4), np.float32)
        call_for_each(_bounds, paths, *_places(boxes))
        is_thin = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) <= THICKEST_RULE
        found = [boxes[is_thin], *self._shapes(list(compress(paths, (~is_thin).tolist())), boxes[~is_thin])]
        if 0 < (forms := types.count(pdfium.raw.FPDF_PAGEOBJ_FORM)) <= self._forms_left:
            self._forms_left -= forms
            for form in compress(objects, map(pdfium.raw.FPDF_PAGEOBJ_FORM.__eq__, types)):
                inner = list(map(_form_object, repeat(form), range(_form_size(form))))
                found.append(_placed(self.boxes(inner), form))
        return np.vstack(found)

    def _shapes(self, paths: list[int], boxes: Boxes) -> Iterator[Boxes]:
        """A filled rectangle as it is, and the straight sides of any other shape."""
        modes = np.zeros((len(paths), 2), np.int32)
        call_for_each(_draw_mode, paths, *_places(modes))
        sizes = np.fromiter(map(_path_size, paths), int, len(paths))
        is_shade = (modes[:, 1] == 0) & (sizes >= 4) & (sizes <= 6)
        yield boxes[is_shade]
        is_large = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) > _LARGEST_MARKER
        has_sides = ~is_shade & is_large & (sizes >= 2) & (sizes <= _LONGEST_PATH)
        if (segments := int(sizes[has_sides].sum())) <= self._segments_left:
            self._segments_left -= segments
            for at in np.flatnonzero(has_sides).tolist():
                yield from _sides(paths[at], int(sizes[at]), is_stroked=bool(modes[at, 1]))


def _sides(path: int, size: int, is_stroked: bool) -> Iterator[Boxes]:
    segments = list(map(_segment, repeat(path), range(size)))
    types = list(map(_segment_type, segments))
    if not is_stroked and pdfium.raw.FPDF_SEGMENT_BEZIERTO in types:
        return
    points = np.zeros((size, 2), np.float32)
    call_for_each(_segment_end, segments, *_places(points))
    is_line = np.array(types[1:]) == pdfium.raw.FPDF_SEGMENT_LINETO
    sides = _placed(np.hstack([points[:-1], points[1:]])[is_line], path)
    yield sides[(sides[:, 2:] - sides[:, :2]).min(axis=1) < 0.5]


def _placed(boxes: Boxes, owner: int) -> Boxes:
    """Move boxes from the coordinates of a path or a form to those of what holds it."""
    matrix = np.zeros((3, 2), np.float32)
    _matrix(owner, matrix.ctypes.data)
    corners = boxes.reshape(-1, 2, 2) @ matrix[:2] + matrix[2]
    return np.sort(corners, axis=1).reshape(-1, 4)


def _places(array: NDArray[np.generic]) -> list[range]:
    """For each column, the addresses of its items."""
    start, row = array.ctypes.data, array.shape[1] * array.itemsize
    return [range(start + column, start + array.nbytes, row) for column in range(0, row, array.itemsize)]
