"""Work out what a Word paragraph or run inherits from its styles."""

import re
from typing import Literal, NamedTuple

from wsb.readers.formats.office.package import Element, W, attribute, is_on, whole_number

_MAX_ANCESTORS = 50
_LEAST_OFFSET = 4  # in half-points. Smaller ones only align text.
_BODY_TEXT = 9  # as an outline level
_SWITCHES = {f"{W}strike": "strike", f"{W}dstrike": "double_strike", f"{W}vanish": "hidden"}
_VALUES = {f"{W}rStyle": "style", f"{W}vertAlign": "alignment", f"{W}position": "offset"}
_FONTS = f"{W}rFonts"
_HEADING = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_POSITIONS: dict[str, Literal["raised", "lowered"]] = {"superscript": "raised", "subscript": "lowered"}

Settings = dict[str, str | bool]


class Look(NamedTuple):
    """What changes the meaning of a run's text."""

    position: Literal["", "raised", "lowered"]
    is_offset: bool
    """The position comes from a shift of the baseline, which is also used for mere layout."""
    struck: bool
    hidden: bool
    font: str


class ParagraphStyle(NamedTuple):
    name: str = ""
    heading_level: int = 0
    list_id: str = ""
    list_level: str = ""
    list_style: str = ""
    """The style that named the list, which tells the level if none is given."""


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get(f"{W}styleId", ""): style for style in root.iterfind(f"{W}style")}
        defaults = (
            name
            for name, style in self._styles.items()
            if style.get(f"{W}type") == "paragraph" and style.get(f"{W}default") in ("1", "true", "on")
        )
        self._default = next(defaults, "")
        self._paragraphs: dict[str, ParagraphStyle] = {}
        self._looks: dict[tuple[object, ...], Look] = {}

    def paragraph(self, properties: Element | None) -> ParagraphStyle:
        name = attribute(properties, f"{W}pStyle") or self._default
        if name not in self._paragraphs:
            style = ParagraphStyle(name, _heading_level(name))
            for ancestor in self._ancestors(name):
                level = _heading_level(attribute(ancestor, f"{W}name")) or style.heading_level
                style = _with(
                    style._replace(heading_level=level),
                    ancestor.find(f"{W}pPr"),
                    ancestor.get(f"{W}styleId", ""),
                )
            self._paragraphs[name] = style
        return _with(self._paragraphs[name], properties, name)

    def look(self, properties: Element | None, paragraph_style: str) -> Look:
        direct = _settings(properties)
        key = (paragraph_style, *direct.items())
        if key not in self._looks:
            outer, inner = self._inherited(paragraph_style), self._inherited(str(direct.get("style", "")))
            # Switched on by both the paragraph's style and the run's, these are off.
            toggled = {name: bool(outer.get(name)) != bool(inner.get(name)) for name in ("strike", "hidden")}
            self._looks[key] = _look(outer | inner | toggled | direct)
        return self._looks[key]

    def _inherited(self, name: str) -> Settings:
        settings: Settings = {}
        for ancestor in self._ancestors(name):
            settings |= _settings(ancestor.find(f"{W}rPr"))
        return settings

    def _ancestors(self, name: str) -> list[Element]:
        """Give a style and those that it is based on, the farthest first."""
        chain: list[Element] = []
        while name in self._styles and len(chain) < _MAX_ANCESTORS:
            chain.append(self._styles[name])
            name = attribute(chain[-1], f"{W}basedOn")
        return chain[::-1]


def _heading_level(name: str) -> int:
    found = _HEADING.fullmatch(name)
    return int(found[1]) if found else 0


def _with(style: ParagraphStyle, properties: Element | None, owner: str) -> ParagraphStyle:
    for setting in () if properties is None else properties.iterchildren(f"{W}outlineLvl", f"{W}numPr"):
        if setting.tag == f"{W}outlineLvl":
            level = whole_number(setting.get(f"{W}val"), _BODY_TEXT)
            style = style._replace(heading_level=level + 1 if 0 <= level < _BODY_TEXT else 0)
            continue
        if list_id := attribute(setting, f"{W}numId"):
            style = style._replace(list_id=list_id, list_style=owner)
        style = style._replace(list_level=attribute(setting, f"{W}ilvl") or style.list_level)
    return style


def _settings(properties: Element | None) -> Settings:
    settings: Settings = {}
    for setting in () if properties is None else properties:
        tag = setting.tag
        if tag in _VALUES:
            settings[_VALUES[tag]] = setting.get(f"{W}val", "")
        elif tag in _SWITCHES:
            settings[_SWITCHES[tag]] = is_on(setting)
        elif tag == _FONTS and (
            font := setting.get(f"{W}asciiTheme") or setting.get(f"{W}ascii") or setting.get(f"{W}hAnsi")
        ):
            settings["font"] = font
    return settings


def _look(settings: Settings) -> Look:
    position: Literal["", "raised", "lowered"] = _POSITIONS.get(str(settings.get("alignment"))) or ""
    written = str(settings.get("offset", ""))
    offset = whole_number(written) * (2 if written.endswith("pt") else 1)
    is_offset = not position and abs(offset) >= _LEAST_OFFSET
    if is_offset:
        position = "raised" if offset > 0 else "lowered"
    struck = bool(settings["strike"] or settings.get("double_strike"))
    return Look(position, is_offset, struck, bool(settings["hidden"]), str(settings.get("font", "")))
