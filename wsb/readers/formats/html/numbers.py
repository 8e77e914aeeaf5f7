"""Work out the numbers that a browser puts before list items and headings."""

import re
from typing import Any

import tinycss2
from lxml import etree

from wsb.readers.formats.html.styles import Declarations, Styles, is_hidden
from wsb.readers.formats.numerals import numeral
from wsb.readers.formats.office.counting import BULLET

_FIRST_OF = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_FIRST_OF |= {"lower-roman": "i", "upper-roman": "I", "decimal": "1", "decimal-leading-zero": "01"}
_COUNTER = re.compile(r"([\w-]+)(?:\s+(-?\d{1,9}))?")


def whole_number(element: etree._Element, attribute: str, default: int) -> int:
    found = re.match(r"\s*(-?\d{1,9})", element.get(attribute, ""))
    return int(found[1]) if found else default


def list_markers(element: etree._Element, styles: Styles) -> dict[etree._Element, str]:
    """Give the number or bullet of each item of a list. A hidden item takes no number."""
    items = [item for item in element.iterchildren("li") if not is_hidden(item, styles.of(item))]
    step = 1 if element.get("reversed") is None else -1
    number = whole_number(element, "start", 1 if step > 0 else len(items)) - step
    kind_of_list = styles.of(element).get("list-style-type") or element.get("type")
    markers = {}
    for item in items:
        number = whole_number(item, "value", number + step)
        words = (styles.of(item).get("list-style-type") or item.get("type") or kind_of_list or "").split()
        first = next((_FIRST_OF.get(word, word) for word in words if word in {*_FIRST_OF, *"1aAiI"}), "")
        is_numbered = first or (element.tag == "ol" and not {"disc", "circle", "square"} & {*words})
        if "none" not in words:
            markers[item] = f"{numeral(number, first)}." if is_numbered else BULLET
    return markers


class Counters:
    """CSS counters, with which Google Docs numbers its lists, and many sites their headings."""

    def __init__(self) -> None:
        self._values: dict[str, dict[int, int]] = {}
        """For each counter, its nested values by the depth of the element that began each."""
        self._begun: dict[int, set[str]] = {}

    def enter(self, depth: int, css: Declarations, before: Declarations) -> str:
        """Count an element, and give the number that stands before it."""
        for each in (css, before):
            for name, start in _COUNTER.findall(each.get("counter-reset", "")):
                self._begin(name, depth, int(start or 0))
            for name, step in _COUNTER.findall(each.get("counter-increment", "")):
                values = self._values.get(name) or self._begin(name, depth, 0)
                values[max(values)] += int(step or 1)
        if "counter" not in before.get("content", ""):
            return ""
        return "".join(map(self._written, tinycss2.parse_component_value_list(before["content"]))).strip()

    def leave(self, depth: int) -> None:
        """End the counters that the children of the element at this depth began."""
        for name in self._begun.pop(depth + 1, ()):
            del self._values[name][depth + 1]

    def _begin(self, name: str, depth: int, start: int) -> dict[int, int]:
        self._begun.setdefault(depth, set()).add(name)
        self._values.setdefault(name, {})[depth] = start
        return self._values[name]

    def _written(self, token: Any) -> str:
        if token.type == "string":
            return str(token.value)
        if token.type != "function" or token.lower_name not in ("counter", "counters"):
            return ""
        name, *options = [each.value for each in token.arguments if each.type in ("ident", "string")] or [""]
        first = _FIRST_OF.get(options[-1], "1") if options else "1"
        numbers = [numeral(value, first) for _, value in sorted((self._values.get(name) or {0: 0}).items())]
        return str(options[0]).join(numbers) if token.lower_name == "counters" and options else numbers[-1]
