"""Resolve OpenDocument's styles: what they make of text, and how they number lists and headings."""

import re

from lxml import etree

from wsb.readers.formats.numerals import numeral
from wsb.readers.formats.office.counting import BULLET
from wsb.readers.formats.opendocument.names import attribute, number, qualified
from wsb.readers.runs import Run

Properties = dict[str, str]
"""The attributes of a style and of its groups of properties, by their qualified names."""

_MAX_PARENTS = 50


class Styles:
    def __init__(self, *roots: etree._Element) -> None:
        """A style in a later root replaces one of the same name in an earlier root."""
        self._styles: dict[tuple[str, str], etree._Element] = {}
        self._fonts: dict[str, str] = {}
        self._resolved: dict[tuple[str, str], Properties] = {}
        self._levels: dict[str | None, dict[int, etree._Element]] = {}
        for holder in (child for root in roots for child in root):
            for each in holder:
                name, kind = attribute(each, "style:name"), etree.QName(each).localname
                if kind == "style":
                    self._styles[attribute(each, "style:family"), name] = each
                elif kind == "font-face":
                    self._fonts[name] = attribute(each, "svg:font-family", name)
                elif kind in ("list-style", "outline-style"):
                    levels = {number(level, "text:level"): level for level in each}
                    self._levels |= dict.fromkeys([name, None] if kind == "outline-style" else [name], levels)

    def get(self, family: str, name: str, wanted: str) -> str | None:
        if (family, name) not in self._resolved:
            self._resolved[family, name] = self._inherited(family, name)
        return self._resolved[family, name].get(qualified(wanted))

    def applied(self, family: str, name: str, style: Run, font: str) -> tuple[Run, str]:
        """Apply a named style over the style and font of the text around it."""
        if position := self.get(family, name, "style:text-position"):
            is_level = re.match(r"-?0(\.0*)?%", position)
            style = style._replace(
                position="" if is_level else "lowered" if position.startswith(("sub", "-")) else "raised"
            )
        if line := self.get(family, name, "style:text-line-through-style"):
            style = style._replace(struck=line != "none")
        if self.get(family, name, "text:display") == "none":
            style = style._replace(hidden=True)
        own_font = (
            self.get(family, name, "style:font-name") or self.get(family, name, "fo:font-family") or font
        )
        return style, self._fonts.get(own_font, own_font)

    def levels(self, list_style: str | None) -> dict[int, etree._Element]:
        """Give the levels of a list style, or for None those of the headings."""
        return self._levels.get(list_style, {})

    def _inherited(self, family: str, name: str) -> Properties:
        properties: Properties = {}
        for _ in range(_MAX_PARENTS):
            if (style := self._styles.get((family, name))) is None:
                break
            properties = {key: value for each in (style, *style) for key, value in each.items()} | properties
            name = attribute(style, "style:parent-style-name")
        return properties


class Numbering:
    """Counts the items of one list at each of its levels."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def next_marker(self, levels: dict[int, etree._Element], depth: int, item: etree._Element) -> str:
        level = levels.get(depth)
        if level is None or level.get(qualified("style:num-format")) is None:
            self._counts = {at: count for at, count in self._counts.items() if at < depth}
            return BULLET
        above = {
            at: self._counts.get(at, number(levels[at], "text:start-value")) for at in levels if at < depth
        }
        following = self._counts[depth] + 1 if depth in self._counts else number(level, "text:start-value")
        self._counts = above | {depth: number(item, "text:start-value", following)}
        first_shown = depth - number(level, "text:display-levels") + 1
        series = {
            at: attribute(levels[at], "style:num-format") for at in sorted(self._counts) if at >= first_shown
        }
        numbers = [numeral(self._counts[at], first) for at, first in series.items() if first]
        return (
            attribute(level, "style:num-prefix") + ".".join(numbers) + attribute(level, "style:num-suffix")
        ).strip()
