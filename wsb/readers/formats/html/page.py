"""Walk a page's elements, and collect what they show."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from wsb.readers.asides import aside
from wsb.readers.formats.flow import Block, Flow, FlowCell, FlowTable, one_line
from wsb.readers.formats.html.clutter import (
    is_clutter,
    is_equation,
    is_in_menu,
    is_picture_of_equation,
    wraps_equation,
)
from wsb.readers.formats.html.fields import FIELDS, shown_in
from wsb.readers.formats.html.links import worth_showing
from wsb.readers.formats.html.notes import Note, Notes, is_note_mark, words_of
from wsb.readers.formats.html.numbers import Counters, list_markers, whole_number
from wsb.readers.formats.html.styles import Styles, font_of, is_hidden, styled
from wsb.readers.formats.mathml import linear
from wsb.readers.formats.office.counting import BULLET
from wsb.readers.runs import Run
from wsb.readers.symbol_fonts import from_symbol_font

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "nav"),
    *("ol", "p", "pre", "section", "summary", "table", "td", "text", "th", "title", "tr", "ul", *_HEADINGS),
}
_UNSEEN = {"script", "style", "template", "datalist", "rp", "xml", "ix:header", "iframe", "noembed"}
_MAX_REPEATED_NOTE_CHARACTERS = 200
_ALL_ROWS = 65534


class _Place(NamedTuple):
    """Where an element's content goes, and what it inherits."""

    flow: Flow
    style: Run = Run("")
    font: str = ""
    rows: list[list[FlowCell]] | None = None
    """The rows of the table, between its cells."""
    is_in_table: bool = False
    is_preformatted: bool = False
    is_in_note: bool = False


_Steps = Iterator[tuple[etree._Element, _Place]]


def blocks_of(
    root: etree._Element, book_notes: Notes | None = None, sheets: Iterable[str] = ()
) -> list[Block]:
    """Read a page, or a chapter with the notes and style sheets of its book."""
    links = worth_showing(root, has_relative_links=book_notes is None)
    flow = Flow()
    _Page(Styles(root, sheets), book_notes or Notes({"": root}), links).walk(root, _Place(flow))
    return flow.finish()


class _Page:
    def __init__(self, styles: Styles, notes: Notes, links: set[etree._Element]) -> None:
        self._styles, self._notes, self._links = styles, notes, links
        self._markers: dict[etree._Element, str] = {}
        self._counters = Counters()
        self._note_texts: dict[etree._Element, str] = {}

    def walk(self, root: etree._Element, place: _Place) -> None:
        """Each step yields the children to visit, since unclosed tags nest deeper than Python can recurse."""
        steps = [self._visit(root, place, 0)]
        while steps:
            if child := next(steps[-1], None):
                steps.append(self._visit(*child, len(steps)))
            else:
                steps.pop()

    def _visit(self, element: etree._Element, place: _Place, depth: int) -> _Steps:
        tag, css = element.tag, self._styles.of(element)
        if tag in _UNSEEN or is_picture_of_equation(element) or self._is_moved(element, place):
            return
        style = styled(place.style, element, css)
        if is_hidden(element, css) and not place.is_in_note and not wraps_equation(element):
            if not style.hidden and is_clutter(element):
                return
            style = style._replace(hidden=True)
        elif number := self._counters.enter(depth, css, self._styles.before(element)):
            self._markers[element] = number
        if element in self._links:
            style = style._replace(link=element.get("href").strip())
        font = font_of(element, css, place.font)
        if style is not place.style or font != place.font:
            place = place._replace(style=style, font=font)
        if tag in _BLOCKS or css.get("display") in ("block", "flex", "grid", "table-cell", "table-row"):
            yield from self._block(element, place)
        else:
            yield from self._inline(element, place)
            if tag in ("button", "label") or self._styles.sets_children_apart(element.getparent()):
                _write(" ", place)
        self._counters.leave(depth)

    def _is_moved(self, element: etree._Element, place: _Place) -> bool:
        """Whether an element is a note, which is shown at its mark, or the link from a note back to there."""
        if not place.is_in_note:
            return element in self._notes.bodies
        page, is_to_a_part, _ = element.get("href", "").partition("#")
        leads_back = is_to_a_part and ":" not in page and len(words_of(element).strip("[].")) <= 3
        return bool(leads_back) or "backlink" in element.get("class", "")

    def _block(self, element: etree._Element, place: _Place) -> _Steps:
        tag, flow = element.tag, place.flow
        flow.end_paragraph(keep_spaces=place.is_preformatted)
        marker = self._markers.pop(element, "")
        if marker and not (
            place.style.hidden or place.is_in_note or (marker == BULLET and place.is_in_table)
        ):
            flow.marker = f"{flow.marker} {marker}".strip()
        if tag in ("ol", "ul"):
            self._markers |= list_markers(element, self._styles)
        if tag == "table":
            yield from self._table(element, place)
        elif place.rows is not None and tag in ("tr", "td", "th"):
            yield from self._row_or_cell(element, place, place.rows)
        elif tag in _HEADINGS:
            yield from self._content(element, place._replace(flow=(heading := Flow())))
            flow.add(Run(one_line(heading.finish())))
            flow.end_paragraph(_HEADINGS[tag])
        else:
            inside = place._replace(is_preformatted=True) if tag == "pre" else place
            yield from self._inline(element, inside)
            flow.end_paragraph(keep_spaces=inside.is_preformatted)
        if marker:
            flow.marker = ""

    def _table(self, element: etree._Element, place: _Place) -> _Steps:
        rows: list[list[FlowCell]] = []
        caption = Flow()
        inside = place._replace(style=place.style._replace(hidden=False), rows=rows, is_in_table=True)
        _write(element.text, inside)
        for child in sorted(element, key=lambda child: child.tag == "tfoot"):
            yield child, inside._replace(flow=caption) if child.tag == "caption" else inside
            _write(child.tail, inside)
        place.flow.add_blocks([FlowTable(rows, one_line(caption.finish()), place.style.hidden)])

    def _row_or_cell(self, element: etree._Element, place: _Place, rows: list[list[FlowCell]]) -> _Steps:
        if element.tag == "tr" or not rows:
            rows.append([])
        if element.tag == "tr":
            yield from self._content(element, place)
            return
        row, cell = rows[-1], Flow()
        yield from self._content(element, place._replace(flow=cell, rows=None))
        spans = whole_number(element, "colspan", 1), whole_number(element, "rowspan", 1) or _ALL_ROWS
        row.append(FlowCell(cell.finish(), *spans))

    def _inline(self, element: etree._Element, place: _Place) -> _Steps:
        tag, flow, style = element.tag, place.flow, place.style
        if tag in FIELDS:
            flow.add_apart(style._replace(text=shown_in(element)))
        elif is_equation(element):
            flow.add_apart(style._replace(text=linear(element)))
        elif tag == "img":
            _add_picture(element, place)
        elif tag == "rt":
            flow.add(style._replace(text=f"({words_of(element)})"))
        elif element in self._notes.by_mark and not place.is_in_note:
            flow.add_aside(self._note(self._notes.by_mark[element]), style)
        elif tag == "a" and is_note_mark(element):
            yield from self._content(element, place._replace(style=style._replace(position="raised")))
        else:
            yield from self._content(element, place)

    def _content(self, element: etree._Element, place: _Place) -> _Steps:
        _write(element.text, place)
        for child in element:
            yield child, place
            _write(child.tail, place)

    def _note(self, note: Note) -> str:
        """Write a note at its mark. A long one is written in full only once."""
        if (text := self._note_texts.get(note.body)) is None:
            body = Flow()
            _Page(self._styles, self._notes, self._links).walk(note.body, _Place(body, is_in_note=True))
            text = note.without_mark(one_line(body.finish()))
            is_long = len(text) > _MAX_REPEATED_NOTE_CHARACTERS
            self._note_texts[note.body] = "see above" if is_long else text
        return aside(note.kind, text, note.mark if note.kind == "footnote" else "")


def _write(text: str | None, place: _Place) -> None:
    if text:
        text = text if place.is_preformatted else text.replace("\n", " ").replace("\t", " ")
        place.flow.add(Run(from_symbol_font(text, place.font) if place.font else text, *place.style[1:]))


def _add_picture(picture: etree._Element, place: _Place) -> None:
    """A picture that is all of a cell, a heading or a link stands for its words, as a tick does for Yes."""
    words, holder = picture.get("alt", "").strip(), picture.getparent()
    is_alone = picture.getprevious() is None and picture.getnext() is None
    if holder.tag in ("td", "th", *_HEADINGS) and is_alone and not words_of(holder):
        _write(words, place)
    elif words and not is_in_menu(picture):
        place.flow.add(place.style._replace(text=f" {aside('picture', words)} ", position=""))
