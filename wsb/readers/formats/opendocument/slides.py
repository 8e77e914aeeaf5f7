"""Read the slides of an OpenDocument presentation."""

import re

from lxml import etree

from wsb.readers.formats.flow import one_line
from wsb.readers.formats.office.slide_parts import Shape, Slide
from wsb.readers.formats.opendocument.content import Content
from wsb.readers.formats.opendocument.names import attribute, name_of
from wsb.readers.formats.opendocument.styles import Styles

_LENGTH = re.compile(r"(-?\d{1,9}(?:\.\d+)?)(cm|mm|in|pt)")
_MILLIMETRES = {"cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72}
_LINE_MILLIMETRES = 2.5


def read_slide(number: int, page: etree._Element, content: Content, styles: Styles) -> Slide:
    drawn = sorted((each for each in page if name_of(each).startswith("draw:")), key=_corner)
    titles = [shape for shape in drawn if attribute(shape, "presentation:class") == "title"][:1]
    shapes = [
        Shape(content.blocks([shape]), hidden=attribute(shape, "draw:display") == "none")
        for shape in drawn
        if shape not in titles
    ]
    return Slide(
        number,
        one_line(content.blocks(titles)),
        [shape for shape in shapes if shape.blocks],
        notes=content.blocks(page.iterfind("{*}notes/*")),
        comments=[one_line(content.blocks([comment])) for comment in page.iterfind("{*}annotation")],
        hidden=styles.get("drawing-page", attribute(page, "draw:style-name"), "presentation:visibility")
        == "hidden",
        has_picture=page.find(".//{*}image") is not None,
    )


def _corner(shape: etree._Element) -> tuple[int, float]:
    """Order shapes from the top down, and then from the left. A group stands where its first shape does."""
    placed = next((each for each in shape.iter() if attribute(each, "svg:y")), shape)
    lengths = (_LENGTH.match(attribute(placed, name)) for name in ("svg:y", "svg:x"))
    top, left = (float(length[1]) * _MILLIMETRES[length[2]] if length else 0 for length in lengths)
    return round(top / _LINE_MILLIMETRES), left
