"""Find the CSS that changes what a page's text means: raised, struck out, hidden, or in a symbol font."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import cssselect2
import tinycss2
from lxml import etree

from wsb.readers.runs import Run
from wsb.readers.symbol_fonts import is_symbol_font

Declarations = dict[str, str]

_PROPERTIES = {
    *("display", "visibility", "mso-hide", "text-decoration", "vertical-align", "font-variant-position"),
    *("position", "top", "bottom", "font-size", "font-family"),
    *("list-style-type", "content", "counter-reset", "counter-increment"),
}
_SAME_AS = {"text-decoration-line": "text-decoration", "list-style": "list-style-type"}
_MEANINGFUL = re.compile(
    r"none|hidden|through|su[bp]|relative|symbol|dings|counter|list-style|flex|grid|block", re.IGNORECASE
)
# Matching these takes time that grows faster than the page.
_SLOW_SELECTOR = re.compile(r"~(?!=)|:has\(|-of-type| of |(?:\s[^\s,>+]{1,200}){4}")
_ON_SCREEN = {"all", "screen", "only screen"}
_LENGTH = re.compile(r"-?\d{0,9}\.?\d{1,9}")
_MAX_SHIFTED_CHARACTERS = 12
_MAX_RULES_OF_A_SUBJECT = 200
_MAX_STYLED_DEPTH = 60


class Styles:
    """The declarations that apply to each element of a page, and to what CSS puts before it."""

    def __init__(self, root: etree._Element, linked_sheets: Iterable[str] = ()) -> None:
        self._matched: dict[tuple[etree._Element, str | None], Declarations] = {}
        own_sheets = (
            sheet.text or "" for sheet in root.iter("style") if sheet.get("media", "all") in _ON_SCREEN
        )
        rules = [rule for sheet in (*linked_sheets, *own_sheets) for rule in _rules(sheet)]
        matcher, alike = cssselect2.Matcher(), Counter[str | None]()
        for selector, declarations in rules:
            alike[subject := selector.id or selector.class_name or selector.local_name] += 1
            if alike[subject] <= _MAX_RULES_OF_A_SUBJECT:
                matcher.add_selector(selector, declarations)
        level = [cssselect2.ElementWrapper.from_html_root(root)] if rules else []
        for _ in range(_MAX_STYLED_DEPTH):
            for element in level:
                for _, _, pseudo_element, declarations in matcher.match(element):
                    self._matched.setdefault((element.etree_element, pseudo_element), {}).update(declarations)
            level = [child for element in level for child in element.iter_children()]

    def of(self, element: etree._Element) -> Declarations:
        matched, own = self._matched.get((element, None), {}), element.get("style")
        return matched | _declarations(own) if own else matched

    def sets_children_apart(self, element: etree._Element | None) -> bool:
        return element is not None and self.of(element).get("display", "").endswith(("flex", "grid"))

    def before(self, element: etree._Element) -> Declarations:
        return self._matched.get((element, "before"), {})


def is_hidden(element: etree._Element, css: Declarations) -> bool:
    """A page that is hidden as a whole only waits for a script to show it."""
    return element.tag not in ("html", "body") and (
        css.get("display") == "none"
        or css.get("visibility") in ("hidden", "collapse")
        or css.get("mso-hide") == "all"
        or element.get("hidden") not in (None, "until-found")
    )


def styled(style: Run, element: etree._Element, css: Declarations) -> Run:
    """Add what an element's tag and CSS say to the style that it inherits."""
    if element.tag in ("s", "del", "strike") or "line-through" in css.get("text-decoration", ""):
        style = style._replace(struck=True)
    shifts = (element.tag, css.get("vertical-align"), css.get("font-variant-position"), _offset(element, css))
    if element.tag in ("td", "th", "tr"):
        return style
    if "sup" in shifts or "super" in shifts:
        return style._replace(position="raised")
    return style._replace(position="lowered") if "sub" in shifts else style


def font_of(element: etree._Element, css: Declarations, inherited: str) -> str:
    """Name the element's font if it is a symbol font."""
    font = css.get("font-family") or element.get("face") or "inherit"
    return inherited if font == "inherit" else font if is_symbol_font(font) else ""


def _offset(element: etree._Element, css: Declarations) -> str:
    """Recognise a mark that is set small and moved up or down by a length, as company filings do."""
    if "font-size" not in css or element.tag not in ("span", "font") or len(element):
        return ""
    if len(element.text or "") > _MAX_SHIFTED_CHARACTERS:
        return ""
    rise = _length(css.get("vertical-align", ""))
    if css.get("position") == "relative":
        rise += _length(css.get("bottom", "")) - _length(css.get("top", ""))
    return (
        "super"
        if rise > 0.2 * _length(css["font-size"]) > 0
        else "sub"
        if -rise > 0.15 * _length(css["font-size"]) > 0
        else ""
    )


def _length(value: str) -> float:
    """Give a CSS length in points, roughly."""
    number = _LENGTH.match(value)
    scale = {"pt": 1, "px": 0.75, "em": 10, "rem": 10, "%": 0.1}
    return float(number[0]) * scale.get(value[number.end() :], 0) if number else 0


@functools.lru_cache(maxsize=16)  # The chapters of a book share their sheets.
def _rules(sheet: str) -> list[tuple[Any, Declarations]]:
    rules = []
    for rule in _on_screen(tinycss2.parse_stylesheet(sheet) if _MEANINGFUL.search(sheet) else []):
        declarations = _kept(tinycss2.parse_blocks_contents(rule.content))
        if declarations and not _SLOW_SELECTOR.search(tinycss2.serialize(rule.prelude).strip()):
            with suppress(cssselect2.SelectorError):
                rules += [
                    (selector, declarations) for selector in cssselect2.compile_selector_list(rule.prelude)
                ]
    return rules


def _on_screen(rules: list[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
            media = tinycss2.serialize(rule.prelude).strip().lower()
            is_for_wide_screens = "min-width" in media and "max-" not in media
            if media in _ON_SCREEN or is_for_wide_screens:
                yield from _on_screen(tinycss2.parse_rule_list(rule.content))


@functools.lru_cache(maxsize=4096)
def _declarations(source: str) -> Declarations:
    return _kept(tinycss2.parse_blocks_contents(source))


def _kept(nodes: list[Any]) -> Declarations:
    kept = {}
    for node in nodes:
        if (
            node.type == "declaration"
            and (name := _SAME_AS.get(node.lower_name, node.lower_name)) in _PROPERTIES
        ):
            value = tinycss2.serialize(node.value).strip()
            kept[name] = value if name.startswith(("content", "counter")) else value.lower()
    return kept
