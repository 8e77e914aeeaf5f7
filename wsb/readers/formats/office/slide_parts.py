"""Turn slides into passages and tables, whichever format they were read from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wsb.readers.formats.flow import Block, add_blocks, as_hidden
from wsb.readers.formats.outline import Outline
from wsb.readers.records import Part, Problem
from wsb.util.text import some_of

_MARGINAL_ROLES = ("ftr", "dt")


class Shape(NamedTuple):
    blocks: list[Block]
    hidden: bool = False
    role: str = ""
    """The kind of placeholder that it is."""


class Slide(NamedTuple):
    number: int
    title: str
    shapes: Sequence[Shape]
    notes: Sequence[Block]
    comments: Sequence[str]
    hidden: bool
    has_picture: bool


def deck_parts(slides: Iterable[Slide]) -> Iterator[Part]:
    textless = []
    for slide in slides:
        has_text = slide.title or any(shape.role not in _MARGINAL_ROLES for shape in slide.shapes)
        if slide.has_picture and not has_text:
            textless.append(str(slide.number))
        outline = Outline(page=slide.number)
        outline.heading(1, f"{slide.title} (hidden slide)" if slide.hidden and has_text else slide.title)
        for shape in slide.shapes:
            add_blocks(
                outline, map(as_hidden, shape.blocks) if slide.hidden or shape.hidden else shape.blocks
            )
        if slide.notes:
            outline.text("Speaker notes:")
            add_blocks(outline, map(as_hidden, slide.notes) if slide.hidden else slide.notes)
        for comment in slide.comments:
            outline.text(comment)
        yield from outline.finish()
    if textless:
        yield Problem(
            "cut", f"slides with only pictures were not read ({some_of(textless)}); save it as PDF, for OCR"
        )
