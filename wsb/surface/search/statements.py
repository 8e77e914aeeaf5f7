"""Know the primary financial statements by their several names, under US GAAP and IFRS.

A report mentions each on dozens of pages, and prints it under a title that seldom is the name people ask by.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_NAMES = (
    r"balance sheets?|statements? of financial (?:position|condition)",
    r"(?:income|earnings|operating) statements?"
    r"|statements? of (?:consolidated )?(?:income|earnings|operations)"
    r"|(?:statements? of )?profit (?:and|or|&) loss(?: accounts?| statements?)?|p ?& ?l",
    r"cash[- ]?flows? statements?|statements? of (?:consolidated )?cash[- ]?flows?",
    r"comprehensive (?:income|loss) statements?"
    r"|statements? of (?:other )?comprehensive (?:income|loss|earnings)",
    r"equity statements?|statements? of (?:changes in )?(?:(?:share|stock)(?:holder|owner)s?['’]? )?equity",
)
_QUALIFIER = r"(?:condensed|consolidated|combined|interim|group|unaudited)"
_AFTER = r"(?: ?[(,:–—-].{0,40}| (?:and|for|as) .{0,60})?"


def titles_asked_for(query: str) -> str:
    """Give a pattern, for Arrow, for the headings of the statements that the query names. Empty if none."""
    names = [
        name
        for name in _NAMES
        if re.search(rf"(?<!off.)(?<!comprehensive )\b(?:{name})\b", query, re.IGNORECASE)
    ]
    return rf"(?im)(?:^| > )(?:{_QUALIFIER} )*(?:{'|'.join(names)}){_AFTER}(?:$| > )" if names else ""


def have_title(headings: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    # Where a link ends before a title's last letter, a PDF prints a gap.
    whole = pc.replace_substring_regex(headings, r"(?m)([a-z]) ([a-z])($| >)", r"\1\2\3")
    return np.asarray(pc.match_substring_regex(whole, pattern).fill_null(False))
