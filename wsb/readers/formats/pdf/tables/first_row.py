"""Tell whether a first row with figures in it is a header, by the words of the cells alone."""

import re
from itertools import pairwise

from wsb.readers.formats.pdf.tables.cells import is_figure

_NOT_WHOLE = re.compile(r"[:%$€£]|[.,]\d\d?(?!\d)|^\D+$")
_CENTS = re.compile(r"(?<![\d.])\d[\d,]*\.\d\d(?![\d.%])|\d,\d\d(?![\d%])")
_DATE = re.compile(r"\d\d?\.\d\d?\.(?:19|20)\d\d")


def has_money(texts: list[str]) -> bool:
    """Whether words stand beside sums such as 41.20, which a row has and a header has not."""
    has_words = any(text[:1].isalpha() for text in texts)
    return has_words and any(_CENTS.search(text) and is_figure(text) for text in texts[1:])


def is_header_with_figures(first: list[str], rows: list[list[str]]) -> bool:
    """Whether its figures differ in kind from those of the rows below."""
    if len(rows) < 2 or not any(map(is_figure, first[1:])) or has_money(first):
        return False
    figures = [text for row in rows for text in row[1:] if is_figure(text)]
    if all(map(_DATE.fullmatch, first[1:] if first[0][:1].isalpha() else filter(None, first))):
        return bool(figures) and not any(map(_DATE.fullmatch, figures))
    if _are_rising_whole_numbers(first[1:]):
        return len(figures) >= len(first) and all(map(_NOT_WHOLE.search, figures))
    return _has_words_over_figures(first, rows)


def _are_rising_whole_numbers(texts: list[str]) -> bool:
    """As sizes are, or the numbers of trains."""
    are_whole = len(texts) > 2 and all(text.isdecimal() and is_figure(text) for text in texts)
    return are_whole and all(int(text) < int(after) for text, after in pairwise(texts))


def _has_words_over_figures(first: list[str], rows: list[list[str]]) -> bool:
    if any(len(row) != len(first) for row in rows[:3]):
        return False
    words = {
        label
        for label, *below in list(zip(first, *rows[:3], strict=True))[1:]
        if label[:1].isalpha() and not is_figure(label) and all(map(is_figure, below))
    }
    return len(words) > sum(map(is_figure, first[1:]))
