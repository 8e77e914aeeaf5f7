"""Find text that is struck out by a drawn line, which a PDF does not tie to the text."""

import numpy as np
from numpy.typing import NDArray

from wsb.readers.formats.pdf.text_layer import TextLayer

_THICKEST = 4.0  # In points.
_BAND = 0.3, 0.75  # Where a line may cross a word's box, in shares of its height from the top.
# These are shares of the text's size.
_LOWEST, _HIGHEST = 0.14, 0.55
_OVERHANG = 0.6


def mark_struck(layer: TextLayer, drawn: NDArray[np.float32]) -> None:
    """An underline is too low for this, and a table's rule or a chart's is longer than the text."""
    width, thickness = (drawn[:, 2:] - drawn[:, :2]).T
    lines = drawn[(thickness <= _THICKEST) & (width > 1.5 * thickness)]
    levels = (lines[:, 1] + lines[:, 3]) / 2
    left, top, right, bottom = layer.boxes.T
    highest, lowest = (top + share * (bottom - top) for share in _BAND)
    words_at_level = np.searchsorted(np.sort(highest), levels) - np.searchsorted(np.sort(lowest), levels)
    for level in np.unique(levels[words_at_level > 0]):
        near = np.flatnonzero((highest < level) & (lowest >= level))
        alike = lines[levels == level]
        crosses = (alike[:, :1] < right[near]) & (alike[:, 2:3] > left[near])
        for at in np.flatnonzero(crosses.any(axis=1)):
            _strike(layer, near[crosses[at]].tolist(), alike[at].tolist())


def _strike(layer: TextLayer, numbers: list[int], line: list[float]) -> None:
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
    size = max(each.size for each in crossed)
    overhangs = min(each.left for each in crossed) - left, right - max(each.right for each in crossed)
    if all(-0.2 * size < overhang < _OVERHANG * size for overhang in overhangs) and bottom - top < 0.4 * size:
        for each in crossed:
            each.restyle(struck=True)
