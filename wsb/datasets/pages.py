"""Read page numbers as people write them: beside a file's name, or in a field of their own."""

import re
from collections.abc import Callable, Mapping, Sequence

from pydantic import JsonValue

PAGE_FIELDS = "page pages pagenumber pagenumbers pagenum pageno pagerange sourcepage slide slides 页码"

_WORD = r"(?:pages?|pgs?\.?|pp?\.?|slides?)[\s=:#]{0,5}"
_TO = r"[-–—]|to|\.\."
_NUMBERS = rf"\d{{1,6}}(?:\s{{0,3}}(?:{_TO}|,\s?and|[,;&]|and)\s{{0,3}}\d{{1,6}}){{0,100}}"
_END = r"[)\]]?\.?(?=\s*(?:,|$)|\s+and\s)"
_AFTER_A_NAME = re.compile(
    rf"""(?ix) (?:
        [\s,\#(\[:–—-]{{1,8}} {_WORD} ({_NUMBERS}) (?:&[\w=&.-]*)?    # a link may go on: &zoom=100
        | (?:(?<=\.pdf)|(?<=\.pptx)) [:\#] \s? ({_NUMBERS})
        | [\s,]{{0,3}} 第 \s? ({_NUMBERS}) \s? 页
    ) {_END}"""
)
_BEFORE_A_NAME = re.compile(rf"(?i){_WORD}({_NUMBERS}),?\s(?:of|in)\s")
_FIELD = re.compile(rf"(?i)[\[(]?(?:{_WORD})?({_NUMBERS})(?:\.0+)?[\])]?")
_SPAN = re.compile(rf"(?i)(\d+)(?:\s*(?:{_TO})\s*(\d+))?")
_HAS_PAGES = re.compile(r"(?i)\.(?:pdf|pptx?)\b")

NameWithPages = tuple[str, list[range]]


def names_with_pages(text: str, is_a_name: Callable[[str], object]) -> list[NameWithPages]:
    """Take apart a text such as `a.pdf, pp. 3-4, b.csv`. What is a file's name is never taken apart."""
    if is_a_name(text):
        return [(text, [])]
    named: list[NameWithPages] = []
    start = 0
    for mark in _AFTER_A_NAME.finditer(text):
        named += _names(text[start : mark.start()], is_a_name, follows_pages=start > 0)
        if named:
            named[-1][1].extend(spans(mark[1] or mark[2] or mark[3]))
        start = mark.end()
    return named + _names(text[start:], is_a_name, follows_pages=start > 0)


def _names(text: str, is_a_name: Callable[[str], object], *, follows_pages: bool) -> list[NameWithPages]:
    text = (re.sub(r"^[\s,]*(?:and\b)?", "", text) if follows_pages else text).strip()
    leading = None if is_a_name(text) else _BEFORE_A_NAME.match(text)
    text = text[leading.end() :] if leading else text
    names = [text] if is_a_name(text) else [part.strip() for part in text.split(",") if part.strip()]
    return [(name, spans(leading[1]) if leading and not at else []) for at, name in enumerate(names)]


def pages_of(item: Mapping[str, JsonValue]) -> list[range]:
    """Read the pages that an evidence object gives in a field."""
    fields = PAGE_FIELDS.split()
    values = [value for key, value in item.items() if re.sub(r"[\W_]", "", key.lower()) in fields]
    return spans(values)


def owners_of_pages(names: Sequence[str]) -> list[int]:
    """Find which of several files a page field is about: those whose format has pages, else all."""
    return [at for at, name in enumerate(names) if _HAS_PAGES.search(name)] or list(range(len(names)))


def spans(value: JsonValue) -> list[range]:
    """Read `3`, `pp. 3-5`, `3, 7` or a list of those. Other text names no page, and nor does 0."""
    if isinstance(value, list):
        return [span for item in value for span in spans(item)]
    field = _FIELD.fullmatch(str(value).strip())
    pairs = _SPAN.findall(field[1]) if field else []
    return [span for first, last in pairs if (span := _span(first, last or first))]


def _span(first: str, last: str) -> range:
    if len(last) < len(first):  # 123-25 is 123 to 125
        last = first[: -len(last)] + last
    low, high = sorted((int(first), int(last)))
    return range(max(low, 1), high + 1)
