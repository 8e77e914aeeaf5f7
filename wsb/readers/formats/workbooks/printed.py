"""Read the header and footer that a sheet prints on each page."""

import re

from wsb.readers.asides import aside

PAGE_NUMBER = "\ue000"
"""Stands for the number of the page, or of all pages."""

_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|(.))', re.DOTALL)
_MEANINGS = {"&": "&", "P": PAGE_NUMBER, "N": PAGE_NUMBER, **dict.fromkeys("LCR", "\n")}
_MOST_LETTERS_OF_A_PAGE_LABEL = 10  # "Page 1 of 9", in most languages


def printed_on_pages(place: str, code: str) -> list[str]:
    """Read one that is written in Excel's codes, such as `&LDraft&RPage &P`."""
    return printed_lines(place, _CODE.sub(lambda found: _MEANINGS.get(found[1], ""), code).splitlines())


def printed_lines(place: str, lines: list[str]) -> list[str]:
    """Keep the lines that say more than the page's number. `place` is "header" or "footer"."""
    worded = [
        line.replace(PAGE_NUMBER, "").strip()
        for line in lines
        if sum(map(str.isalnum, line)) > (_MOST_LETTERS_OF_A_PAGE_LABEL if PAGE_NUMBER in line else 0)
    ]
    return [aside("printed", "; ".join(worded), place)] if worded else []
