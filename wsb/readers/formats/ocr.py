"""Text in images, read by RapidOCR. Its models come in its wheel, so it needs no network."""

import functools
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wsb.protocol.errors import InputError
from wsb.readers.records import Part, Passage

HOW_TO_INSTALL = (
    "reading pictures needs OCR; run `pip install 'worksurface-build[ocr]'`, then build with --rebuild"
)
LONGEST_SIDE = 1600
SECONDS = 150
"""The time for one file. It is well under the readers' limit, so that the finished pages are kept."""
OUT_OF_TIME = f"OCR stops after {SECONDS} seconds for each file; split it"


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def read_image(path: Path) -> Iterator[Part]:
    if not is_installed():
        raise InputError(f"it is an image: {HOW_TO_INSTALL}")
    from PIL import Image, ImageOps

    deadline = time.monotonic() + SECONDS
    with Image.open(path) as image:
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        for number in range(pages):
            if number and time.monotonic() > deadline:
                raise InputError(f"{number} of its {pages} pages were read: {OUT_OF_TIME}")
            image.seek(number)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
            on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
            yield Passage(recognise(on_white), page=number + 1 if pages > 1 else None)


def recognise(image: Any) -> str:
    """Read the text of a Pillow image. Pieces that stand side by side share a line."""
    lines: list[list[tuple[float, str]]] = []
    line_bottom = -1.0
    for text, (left, top, _, bottom) in pieces(image):
        if (top + bottom) / 2 > line_bottom:
            lines.append([])
            line_bottom = bottom
        lines[-1].append((left, text))
    return "\n".join(" ".join(text for _, text in sorted(line)) for line in lines)


def pieces(image: Any) -> list[tuple[str, tuple[float, ...]]]:
    """Each stretch of text in a Pillow image, from the top, with its left, top, right and bottom."""
    found = _engine()(image.convert("RGB"))
    if not getattr(found, "txts", None):
        return []
    boxes = [(*corners.min(axis=0), *corners.max(axis=0)) for corners in found.boxes]
    return list(zip(found.txts, boxes, strict=True))


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    settings = {
        "Global.log_level": "error",
        "Global.max_side_len": LONGEST_SIDE,
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # Other files are being read on the other cores.
    }
    return RapidOCR(params=settings)
