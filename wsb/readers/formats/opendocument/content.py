"""Walk the text, tables and shapes of an OpenDocument file, and collect what they show."""

from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from wsb.readers.asides import aside, comment
from wsb.readers.formats.flow import Block, Flow, one_line
from wsb.readers.formats.mathml import linear
from wsb.readers.formats.opendocument.fields import controls_in, shown_in_fieldmark
from wsb.readers.formats.opendocument.lists import markers_in
from wsb.readers.formats.opendocument.names import attribute, name_of, number, qualified
from wsb.readers.formats.opendocument.package import Package
from wsb.readers.formats.opendocument.styles import Styles
from wsb.readers.formats.opendocument.tables import Tables
from wsb.readers.runs import Run
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font

_UNSEEN = {
    *("text:tracked-changes", "office:change-info", "office:forms", "office:binary-data", "text:number"),
    *("text:page-number", "text:page-count", "text:script", "text:ruby-text", "text:index-title-template"),
    *("presentation:notes", "svg:title", "svg:desc"),
}
_EMBEDDED_BODIES = [qualified(f"office:{kind}") for kind in ("chart", "spreadsheet", "text")]
_PLAIN = Run("")
_MAX_QUOTED_PIECES = 50


class _Place(NamedTuple):
    flow: Flow
    style: Run
    font: str = ""
    is_in_paragraph: bool = False


class Content:
    def __init__(self, package: Package, root: etree._Element, styles: Styles) -> None:
        self.embedded: list[bytes] = []
        self._package, self._styles = package, styles
        self._markers = markers_in(root, styles)
        self._controls = controls_in(root)
        self._tables = Tables(lambda cell, hidden: self.blocks(cell, Run("", hidden=hidden)))
        self._deletions = {
            attribute(each.getparent(), "text:id") or attribute(each.getparent(), "xml:id"): each
            for each in root.iter(qualified("text:deletion"))
        }
        self._deleting: set[str] = set()
        self._ranges = {
            attribute(end, "office:name") for end in root.iter(qualified("office:annotation-end"))
        }
        self._open_comments: dict[str, tuple[etree._Element, int]] = {}
        self._pieces: list[str] = []
        """The text since a comment began, to quote with it."""
        self._objects_read: set[str] = set()

    def blocks(self, elements: Iterable[etree._Element], style: Run = _PLAIN) -> list[Block]:
        place = _Place(Flow(), style)
        for element in elements:
            self._visit(element, place)
        return place.flow.finish()

    def _visit(self, element: etree._Element, place: _Place) -> None:
        flow, style = place.flow, place.style
        match name := name_of(element):
            case "text:p" | "text:h":
                self._paragraph(element, place)
            case "text:span":
                self._children(element, self._styled("text", element, place))
            case "text:s":
                self._write(" ", place)
            case "text:tab" | "text:line-break":
                flow.add(style._replace(text="\t" if name == "text:tab" else "\n"))
            case "text:a" | "draw:a" if not attribute(element, "xlink:href").startswith("#"):
                self._children(
                    element, place._replace(style=style._replace(link=attribute(element, "xlink:href")))
                )
            case "text:section" if (
                attribute(element, "text:display") == "none" or attribute(element, "text:is-hidden") == "true"
            ):
                self._children(element, place._replace(style=style._replace(hidden=True)))
            case "text:hidden-text" if attribute(element, "text:is-hidden") == "true":
                flow.add(style._replace(text=attribute(element, "text:string-value"), hidden=True))
            case "text:change" | "text:change-start" | "text:change-end":
                self._change(attribute(element, "text:change-id"), name, place)
            case "text:note":
                body = one_line(self.blocks(element.iterfind("{*}note-body")))
                flow.add_aside(aside("footnote", body, element.findtext("{*}note-citation", "")), style)
            case "office:annotation" | "officeooo:annotation" | "office:annotation-end":
                self._comment(element, place)
            case "table:table":
                flow.add_blocks([self._tables.read(element, style.hidden)])
            case "draw:control":
                flow.add_apart(
                    style._replace(text=self._controls.get(attribute(element, "draw:control"), ""))
                )
            case "field:fieldmark":
                flow.add_apart(style._replace(text=shown_in_fieldmark(element)))
            case "draw:object" | "draw:object-ole":
                self._object(element, place)
            case "draw:image" if element.getprevious() is None:  # A later one only depicts the first child.
                frame = element.getparent()
                flow.add_aside(
                    aside("picture", frame.findtext("{*}desc") or frame.findtext("{*}title") or ""), style
                )
            case _ if (
                name.startswith("draw:")
                and name not in ("draw:frame", "draw:g", "draw:a")
                and place.is_in_paragraph
            ):
                flow.add_text_box(self.blocks(element), style)
            case _ if name not in _UNSEEN:
                self._children(element, place)

    def _children(self, element: etree._Element, place: _Place) -> None:
        has_text = place.is_in_paragraph and not name_of(element).startswith("draw:")
        if has_text:
            self._write(element.text, place)
        for child in element:
            self._visit(child, place)
            if has_text:
                self._write(child.tail, place)

    def _write(self, text: str | None, place: _Place) -> None:
        if text:
            text = from_private_use(from_symbol_font(text.replace("\n", " ").replace("\t", " "), place.font))
            place.flow.add(place.style._replace(text=text, struck=place.style.struck or bool(self._deleting)))
            if self._open_comments:
                self._pieces.append(text)

    def _styled(self, family: str, element: etree._Element, place: _Place) -> _Place:
        style, font = self._styles.applied(
            family, attribute(element, "text:style-name"), place.style, place.font
        )
        return _Place(place.flow, style, font, is_in_paragraph=True)

    def _paragraph(self, element: etree._Element, place: _Place) -> None:
        inside = self._styled("paragraph", element, place)
        if any(
            attribute(each, "text:is-hidden") == "true" for each in element.iterfind("{*}hidden-paragraph")
        ):
            inside = inside._replace(style=inside.style._replace(hidden=True))
        place.flow.end_paragraph()
        place.flow.marker = element.findtext("{*}number") or self._markers.get(element, "")
        self._children(element, inside)
        self._pieces += [" "] if self._open_comments else []
        place.flow.end_paragraph(number(element, "text:outline-level") if name_of(element) == "text:h" else 0)
        place.flow.marker = ""

    def _change(self, change: str, name: str, place: _Place) -> None:
        """Show a tracked deletion, whose text is either kept apart or left between a start and an end."""
        if name == "text:change-end":
            self._deleting.discard(change)
        elif (deletion := self._deletions.pop(change, None)) is None:
            return
        elif name == "text:change-start":
            self._deleting.add(change)
        else:
            place.flow.add(place.style._replace(text=one_line(self.blocks(deletion)), struck=True))

    def _comment(self, element: etree._Element, place: _Place) -> None:
        name, quoted = attribute(element, "office:name"), ""
        if name_of(element) == "office:annotation-end":
            if name not in self._open_comments:
                return
            element, start = self._open_comments.pop(name)
            quoted = "".join(self._pieces[start : start + _MAX_QUOTED_PIECES])
        elif name in self._ranges:
            self._open_comments[name] = element, len(self._pieces)
            return
        before = len(self._pieces)
        body = one_line(self.blocks(element.iterfind(qualified("text:*"))))
        del self._pieces[before:]
        place.flow.add_aside(comment(body, element.findtext("{*}creator", ""), quoted), place.style)

    def _object(self, element: etree._Element, place: _Place) -> None:
        """Show an equation, or the tables of a chart or a spreadsheet."""
        address = attribute(element, "xlink:href")
        if address in self._objects_read:
            return
        root = self._package.part(f"{address}/content.xml") if address else element
        self._objects_read |= {address} - {""}
        if (math := next(root.iter("{*}math"), None)) is not None:
            place.flow.add_apart(place.style._replace(text=linear(math)))
        elif blocks := self.blocks(root.iter(*_EMBEDDED_BODIES), place.style):
            place.flow.add_text_box(blocks, place.style)
        else:
            self.embedded.append(self._package.content(address))
