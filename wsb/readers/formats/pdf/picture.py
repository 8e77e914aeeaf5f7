"""A page as pixels, for what only the eye can tell."""

from functools import cached_property

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from wsb.readers.formats.pdf.words import Box, upright_box


class Picture:
    """The upright page without its annotations. It is rendered only if it is looked at."""

    def __init__(self, page: pdfium.PdfPage, turns: int, longest_side: int) -> None:
        self._page, self._turns = page, turns
        self._scale = longest_side / max(page.get_size())

    @cached_property
    def bitmap(self) -> pdfium.PdfBitmap:
        rotation = (-self._page.get_rotation() - 90 * self._turns) % 360
        return self._page.render(scale=self._scale, rotation=rotation, draw_annots=False)

    @cached_property
    def shades(self) -> NDArray[np.int16]:
        """From 0 to 255. Any strong colour is dark."""
        blue, green, red = (self.bitmap.to_numpy()[..., channel] for channel in range(3))
        return np.asarray(np.minimum(np.minimum(blue, green), red), np.int16)

    @cached_property
    def _corner(self) -> tuple[float, ...]:
        return upright_box(self._page.get_bbox(), self._turns)[:2] * 2

    def pixels_of(self, box: Box, margin: int = 0) -> tuple[slice, slice]:
        left, top, right, bottom = (np.subtract(box, self._corner) * self._scale).astype(int).tolist()
        return np.s_[
            max(top - margin, 0) : max(bottom + margin + 1, 0),
            max(left - margin, 0) : max(right + margin + 1, 0),
        ]

    def box_of(self, pixels: tuple[float, ...]) -> Box:
        return tuple((np.divide(pixels, self._scale) + self._corner).tolist())
