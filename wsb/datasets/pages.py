"""Read page numbers as people write them: after a file's name, or in a field of their own."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

PAGE_FIELDS = (
    "page pages pagenumber pagenumbers pagenum pageno pagerange sourcepage sourcepages slide slides 页码"
)

_SPAN = re.compile(r"(?i)(\d{1,6})(?:\s*(?:[-–—]|to|\.\.)\s*(\d{1,6}))?")
_WORD = r"(?:pages?|pgs?\.?|pp?\.?|slides?)[\s=:#]{0,5}"
_NUMBERS = r"\d{1,6}(?:\s{0,3}(?:[-–—]|to|\.\.|,\s?and|,|and|&)\s{0,3}\d{1,6}){0,100}"
_END = r"[)\]]?\.?(?=\s*(?:,|$))"
# Each takes the pages out of a text, and leaves the names.
_AFTER = re.compile(rf"(?i)[\s,#(\[:–—-]{{1,8}}{_WORD}({_NUMBERS})(?:&[\w=&.-]*)?{_END}")
_BARE = re.compile(rf"(?i)(?:(?<=\.pdf)|(?<=\.pptx))[:#]\s?({_NUMBERS}){_END}")
_BEFORE = re.compile(rf"(?i){_WORD}({_NUMBERS}),?\s(?:of|in)\s")


def names_with_pages(text: str) -> list[tuple[str, list[range]]]:
    """Split a text such as `a.pdf, pp. 3-4, b.csv` at its commas, and give each name its pages."""
    named: list[tuple[str, list[range]]] = []
    start = 0
    for mark in sorted([*_AFTER.finditer(text), *_BARE.finditer(text)], key=lambda each: each.start()):
        named += _names(text[start : mark.start()])
        if named:
            named[-1][1].extend(spans(mark[1]))
        start = mark.end()
    return named + _names(text[start:])


def _names(text: str) -> list[tuple[str, list[range]]]:
    if leading := _BEFORE.match(text.lstrip(", ")):
        first, _, rest = text.lstrip(", ")[leading.end() :].partition(",")
        return [(first.strip(), spans(leading[1])), *_names(rest)]
    return [(part.strip(), []) for part in text.split(",") if part.strip()]


def pages_of(item: Mapping[str, JsonValue]) -> list[range]:
    """Read the pages that an evidence object gives in a field."""
    fields = PAGE_FIELDS.split()
    return [
        span
        for key, value in item.items()
        if re.sub(r"[\W_]", "", key.lower()) in fields
        for span in spans(value)
    ]


def spans(value: JsonValue) -> list[range]:
    """Read `3`, `3-5`, `3, 7` or a list of those. Pages count from 1, so 0 names none."""
    if isinstance(value, list):
        return [span for item in value for span in spans(item)]
    text = re.sub(r"(?<=\d)\.0+\b", "", str(value)) if isinstance(value, str | int | float) else ""
    return [span for first, last in _SPAN.findall(text) if (span := _span(first, last or first))]


def _span(first: str, last: str) -> range:
    if len(last) < len(first):  # 123-25 is 123 to 125
        last = first[: -len(last)] + last
    low, high = sorted((int(first), int(last)))
    return range(max(low, 1), high + 1)
