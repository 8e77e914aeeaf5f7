"""PowerPoint decks."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from wsb.readers.asides import aside
from wsb.readers.formats.flow import Block, Paragraph, one_line
from wsb.readers.formats.office import drawing_text
from wsb.readers.formats.office.graphics import GRAPHIC_NAMES, OTHER_OBJECTS, graphic_blocks
from wsb.readers.formats.office.kinds import is_zipped, true_suffix
from wsb.readers.formats.office.old_slides import read_ppt
from wsb.readers.formats.office.package import (
    A,
    Element,
    Member,
    P,
    Package,
    R,
    attribute,
    local_name,
    whole_number,
)
from wsb.readers.formats.office.slide_comments import comment_authors, slide_comments
from wsb.readers.formats.office.slide_parts import Shape, Slide, deck_parts
from wsb.readers.read import file_parts
from wsb.readers.records import Part

_SHAPES = (f"{P}sp", f"{P}grpSp", f"{P}graphicFrame", f"{P}pic", f"{P}cxnSp")
_PLACEHOLDER = f"*/{P}nvPr/{P}ph"
_TITLES = ("title", "ctrTitle")
_LINE_HEIGHT = 90_000  # 2.5 mm. Shapes whose tops are closer than this are read from left to right.


def read(path: Path) -> Iterator[Part]:
    if (suffix := true_suffix(path)) and not suffix.startswith(".ppt"):
        yield from file_parts(path, suffix)
    elif is_zipped(path):
        with ZipFile(path) as archive:
            package = Package(archive)
            yield from deck_parts(_Deck(package.main()).slides())
            yield from package.later_parts
    else:
        yield from read_ppt(path)


class _Template:
    """A layout or a master, from whose placeholders a slide's take their place and their list style."""

    def __init__(self, member: Member, master: "_Template | None") -> None:
        self.member = member
        self.master = master
        self.is_read = False
        shapes = [shape for shape in member.root.iter(f"{P}sp") if _role(shape)]
        self._by_role = {_role(shape): shape for shape in reversed(shapes)}
        self._by_index = {attribute(shape, _PLACEHOLDER, "idx"): shape for shape in shapes}

    def ancestors(self, shape: Element) -> list[Element]:
        index = attribute(shape, _PLACEHOLDER, "idx")
        found = self._by_index.get(index) if index and self.master else self._by_role.get(_role(shape))
        above = self.master.ancestors(shape if found is None else found) if self.master else []
        return above if found is None else [found, *above]


class _Deck:
    def __init__(self, main: Member) -> None:
        if main.root.tag != f"{P}presentation":
            raise BadZipFile("it holds no PowerPoint deck")
        self._main = main
        self._authors = comment_authors(main)
        self._templates: dict[str, _Template] = {}

    def slides(self) -> Iterator[Slide]:
        for number, listed in enumerate(self._main.root.iterfind(f"{P}sldIdLst/{P}sldId"), 1):
            with self._main.package.reporting_damage(f"slide {number}"):
                yield self._slide(number, self._main.linked(listed.get(f"{R}id")))

    def _slide(self, number: int, member: Member) -> Slide:
        root, layout = member.root, None
        with member.package.reporting_damage("a slide layout"):
            layout = self._template(member.related("slideLayout"))
        shapes = list(_shapes(root.find(f"{P}cSld/{P}spTree"), member, layout))
        title = next((shape for shape in shapes if shape.role in _TITLES and not shape.hidden), None)
        if root.find(f"{P}cSld/{P}controls/*") is not None:
            member.package.report(OTHER_OBJECTS)
        is_hidden = root.get("show") in ("0", "false")
        return Slide(
            number,
            one_line(title.blocks) if title else "",
            [shape for shape in shapes if shape is not title]
            + ([] if is_hidden else list(_fixed_text(root, layout))),
            notes=list(_speaker_notes(member)),
            comments=list(slide_comments(member, self._authors)),
            hidden=is_hidden,
            has_picture=next(root.iter(f"{A}blip"), None) is not None,
        )

    def _template(self, member: Member | None, is_layout: bool = True) -> _Template | None:
        if member and member.name not in self._templates:
            master = self._template(member.related("slideMaster"), is_layout=False) if is_layout else None
            self._templates[member.name] = _Template(member, master)
        return self._templates[member.name] if member else None


def _fixed_text(root: Element, template: _Template | None) -> Iterator[Shape]:
    """Give the words that a layout or master prints on its slides, once, for the first of them."""
    while template and root.get("showMasterSp") not in ("0", "false"):
        root = template.member.root
        if not template.is_read:
            template.is_read = True
            shapes = _shapes(root.find(f"{P}cSld/{P}spTree"), template.member, None)
            yield from (
                shape._replace(role="ftr")
                for shape in shapes
                if not shape.role and one_line(shape.blocks) != "‹#›"
            )
        template = template.master


def _speaker_notes(slide: Member) -> Iterator[Block]:
    with slide.package.reporting_damage("a slide's speaker notes"):
        if notes := slide.related("notesSlide"):
            for shape in _shapes(notes.root.find(f"{P}cSld/{P}spTree"), notes, None):
                yield from shape.blocks if shape.role in ("body", "") else ()


def _shapes(
    group: Element | None, member: Member, layout: _Template | None, hidden: bool = False
) -> Iterator[Shape]:
    """Give the shapes that hold something, from the top down."""
    placed = []
    for shape in () if group is None else group.iterchildren(*_SHAPES):
        ancestors = layout.ancestors(shape) if layout and _role(shape) else []
        placed.append((*_corner([shape, *ancestors]), shape, ancestors))
    line_tops = _line_tops([top for top, *_ in placed])
    for _, _, shape, ancestors in sorted(placed, key=lambda each: (line_tops[each[0]], each[1])):
        is_hidden = hidden or attribute(shape, f"*/{P}cNvPr", "hidden") in ("1", "true")
        if shape.tag == f"{P}grpSp":
            yield from _shapes(shape, member, layout, is_hidden)
        elif _role(shape) != "sldNum" and (blocks := _blocks(shape, member, ancestors)):
            yield Shape(blocks, is_hidden, _role(shape))


def _blocks(shape: Element, member: Member, ancestors: list[Element]) -> list[Block]:
    styles = [style for ancestor in ancestors for style in ancestor.iterfind(f"{P}txBody/{A}lstStyle")]
    if ancestors and _role(shape) == "body":
        styles += ancestors[-1].getroottree().iterfind(f"{P}txStyles/{P}bodyStyle")
    blocks: list[Block] = list(drawing_text.paragraphs(shape.find(f"{P}txBody"), member, styles))
    for graphic in shape.iterfind(f"{A}graphic/{A}graphicData/*"):
        if graphic.tag == f"{A}tbl":
            blocks.append(drawing_text.table(graphic, member))
        elif local_name(graphic) in GRAPHIC_NAMES:
            blocks += graphic_blocks(graphic, member)
    if address := member.address(attribute(shape, f"*/{P}cNvPr/{A}hlinkClick", f"{R}id")):
        blocks.append(Paragraph(aside("link", address)))
    return blocks


def _role(shape: Element) -> str:
    """Give the kind of placeholder that a shape is, if any. One for any content counts as a body."""
    placeholder = shape.find(_PLACEHOLDER)
    return "" if placeholder is None else placeholder.get("type", "body").replace("obj", "body")


def _corner(shapes: list[Element]) -> tuple[int, int]:
    for shape in shapes:
        for corner in (shape.find(f"*/{A}xfrm/{A}off"), shape.find(f"{P}xfrm/{A}off")):
            if corner is not None:
                return whole_number(corner.get("y")), whole_number(corner.get("x"))
    return 0, 0


def _line_tops(tops: list[int]) -> dict[int, int]:
    lines: dict[int, int] = {}
    line = min(tops, default=0)
    for top in sorted(tops):
        line = lines[top] = line if top - line < _LINE_HEIGHT else top
    return lines
