"""Read the header and footer that a sheet prints on each page."""

import re

from wsb.readers.asides import aside

_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|(.))', re.DOTALL)
_PAGE_WORDS = re.compile(r"(?i)\b(?:page|of|seite|von|sur|p[aá]gina|de|di|van)\b|[第页頁共]")


def printed_on_pages(place: str, code: str) -> list[str]:
    """Read one that is written in Excel's codes, such as `&LDraft&RPage &P`."""
    text = _CODE.sub(lambda found: {"&": "&", "L": "\n", "C": "\n", "R": "\n"}.get(found[1], ""), code)
    return printed_lines(place, text.splitlines())


def printed_lines(place: str, lines: list[str]) -> list[str]:
    """Keep the lines that say more than the page's number. `place` is "header" or "footer"."""
    worded = [line.strip() for line in lines if re.search(r"\w", _PAGE_WORDS.sub("", line))]
    return [aside("printed", "; ".join(worded), place)] if worded else []
