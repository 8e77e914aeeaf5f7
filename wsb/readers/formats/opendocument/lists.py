"""Work out the numbers of list items and headings, which OpenDocument does not store."""

from lxml import etree

from wsb.readers.formats.office.counting import BULLET
from wsb.readers.formats.opendocument.names import attribute, name_of, number, qualified
from wsb.readers.formats.opendocument.styles import Numbering, Styles


def markers_in(root: etree._Element, styles: Styles) -> dict[etree._Element, str]:
    """Give the number or bullet of each paragraph that has one."""
    lists = _Lists(styles)
    for element in root.iter(*map(qualified, ("text:list", "text:h", "text:numbered-paragraph"))):
        if name_of(element.getparent()) in (
            "text:list-item",
            "text:list-header",
            "text:numbered-paragraph",
            "text:deletion",
        ):
            continue
        if name_of(element) == "text:list":
            lists.add_list(element)
        elif name_of(element) == "text:h":
            lists.add_heading(element)
        else:
            lists.add_numbered_paragraph(element)
    return lists.markers


class _Lists:
    def __init__(self, styles: Styles) -> None:
        self.markers: dict[etree._Element, str] = {}
        self._styles = styles
        self._headings = Numbering()
        self._by_id: dict[str, Numbering] = {}
        self._last_by_style: dict[str, Numbering] = {}

    def add_list(self, element: etree._Element) -> None:
        style = attribute(element, "text:style-name")
        numbering = self._by_id.get(attribute(element, "text:continue-list") or "none")
        if attribute(element, "text:continue-numbering") == "true":
            numbering = numbering or self._last_by_style.get(style)
        if style and self._styles.levels(style) is self._styles.levels(None):
            numbering = numbering or self._headings
        numbering = self._last_by_style[style] = self._by_id[attribute(element, "xml:id")] = (
            numbering or Numbering()
        )
        self._add_items(element, numbering, style, 1)

    def add_heading(self, heading: etree._Element) -> None:
        style = attribute(heading, "text:style-name")
        list_style = self._styles.get("paragraph", style, "style:list-style-name")
        is_in_outline = not style or self._styles.get("paragraph", style, "style:default-outline-level")
        if is_in_outline and list_style != "" and attribute(heading, "text:is-list-header") != "true":
            marker = self._headings.next_marker(
                self._styles.levels(list_style), number(heading, "text:outline-level"), heading
            )
            self.markers[heading] = marker if marker != BULLET else ""

    def add_numbered_paragraph(self, holder: etree._Element) -> None:
        numbering = self._by_id.setdefault(attribute(holder, "text:list-id"), Numbering())
        self._mark(holder, numbering, attribute(holder, "text:style-name"), number(holder, "text:level"))

    def _add_items(self, element: etree._Element, numbering: Numbering, style: str, depth: int) -> None:
        for item in element:
            if name_of(item) == "text:list-item":
                self._mark(item, numbering, attribute(item, "text:style-override", style), depth)
            for inner in item.iterchildren(qualified("text:list")):
                self._add_items(inner, numbering, attribute(inner, "text:style-name", style), depth + 1)

    def _mark(self, item: etree._Element, numbering: Numbering, style: str, depth: int) -> None:
        """An item that starts with another list only indents that one, and takes no number."""
        first = next(item.iterchildren(*map(qualified, ("text:p", "text:h", "text:list"))), None)
        if first is not None and name_of(first) != "text:list":
            style = (
                style
                or self._styles.get("paragraph", attribute(first, "text:style-name"), "style:list-style-name")
                or ""
            )
            self.markers[first] = numbering.next_marker(self._styles.levels(style), depth, item)
