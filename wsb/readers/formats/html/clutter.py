"""Recognise what a page holds only for its looks or its scripts."""

import re

from lxml import etree

from wsb.readers.formats.html.links import NAVIGATION

is_in_menu = etree.XPath(f"boolean(ancestor-or-self::*[{NAVIGATION}])")
_MENU_OR_SORT_KEY = re.compile(r"menu|dropdown|navbar|sortkey", re.IGNORECASE)


def is_clutter(hidden: etree._Element) -> bool:
    """Whether a hidden element is a closed menu, a sort key or padding, which tells a reader nothing."""
    if hidden.tag in ("td", "th"):
        return False
    is_menu = _MENU_OR_SORT_KEY.search(hidden.get("class", "")) or is_in_menu(hidden)
    return bool(is_menu) or not any(re.search(r"\w", text) for text in hidden.itertext())


def is_equation(element: etree._Element | None) -> bool:
    return element is not None and (element.tag == "math" or element.tag.endswith(":math"))


def wraps_equation(element: etree._Element | None) -> bool:
    return element is not None and len(element) == 1 and is_equation(element[0])


def is_picture_of_equation(element: etree._Element) -> bool:
    """KaTeX, MathJax and Wikipedia draw an equation for the eye, beside MathML that is hidden from it."""
    return element.get("aria-hidden") == "true" and any(
        map(wraps_equation, (element.getprevious(), element.getnext()))
    )
