"""Find text that is struck out by a drawn line, which a PDF does not tie to the text."""

from operator import attrgetter

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.picture import Picture
from wsb.readers.formats.pdf.text_layer import TextLayer
from wsb.readers.formats.pdf.words import Box

_PIXELS = 1600
_CONTRAST = 30
_THICKEST = 4.0  # In points.
# Where a line may cross a word's box, in shares of its height from the top. Some boxes end at the baseline.
_BAND = 0.3, 0.88
# These are shares of the text's size.
_LOWEST, _HIGHEST = 0.17, 0.5
_BOLDEST = 0.4
_SLACK = 0.1
_SPACE = 0.5  # A line may run on over a space.


def mark_struck(layer: TextLayer, drawn: NDArray[np.float32], page: pdfium.PdfPage) -> None:
    """An underline is too low for this, and a table's rule or a chart's is longer than the text."""
    width, thickness = (drawn[:, 2:] - drawn[:, :2]).T
    lines = drawn[(thickness <= _THICKEST) & (width > 1.5 * thickness)]
    if not lines.size:
        return
    levels = (lines[:, 1] + lines[:, 3]) / 2
    left, top, right, bottom = layer.boxes.T
    highest, lowest = (top + share * (bottom - top) for share in _BAND)
    words_at_level = np.searchsorted(np.sort(highest), levels) - np.searchsorted(np.sort(lowest), levels)
    picture = Picture(page, layer.turns, _PIXELS)
    for level in np.unique(levels[words_at_level > 0]):
        near = np.flatnonzero((highest < level) & (lowest >= level))
        alike = lines[levels == level]
        crosses = (alike[:, :1] < right[near]) & (alike[:, 2:3] > left[near])
        for at in np.flatnonzero(crosses.any(axis=1)):
            _strike(layer, near[crosses[at]].tolist(), tuple(alike[at].tolist()), picture)


def _strike(layer: TextLayer, numbers: list[int], line: Box, picture: Picture) -> None:
    left, top, right, bottom = line
    crossed = [
        each
        for number in numbers
        for each in layer.characters(number)
        if left <= each.middle <= right
        and _LOWEST * each.size < each.baseline - (top + bottom) / 2 < _HIGHEST * each.size
    ]
    if not any(each.run.text.isalnum() for each in crossed):
        return
    size, thickness = max(each.size for each in crossed), bottom - top
    first, last = min(crossed, key=attrgetter("left")), max(crossed, key=attrgetter("right"))
    ends = (first.left - left, first.index - 1), (right - last.right, last.index + 1)
    slack = _SLACK * size + thickness
    fits = all(
        -slack < overhang < slack + (0 if layer.text[beyond : beyond + 1].strip() else _SPACE * size)
        for overhang, beyond in ends
    )
    if fits and thickness < _BOLDEST * size and _is_seen(line, size, picture):
        for each in crossed:
            each.restyle(struck=True)


def _is_seen(line: Box, size: float, picture: Picture) -> bool:
    """A line may be clipped away, painted over, or of the paper's colour."""
    left, top, right, bottom = line
    cap = bottom - top  # A stroke's box is longer than the stroke.
    along = picture.shades[picture.pixels_of((left + cap, top, right - cap, bottom))]
    around = picture.shades[picture.pixels_of((left, top - size, right, bottom + size))]
    return bool(along.size and (np.abs(along - np.median(around)).max(axis=0) > _CONTRAST).mean() > 0.95)
