"""Recognise the marks that stand for no value, in a column that otherwise holds numbers or dates."""

import re

MISSING = (
    r"(?i:n/?a|n\.[ad]\.?|n/d|nan|null|none|[/?…]|[-–—]+|\.{1,4}|[*†‡]+|#+|#n/a|#[a-z/0]+[!?])"
    r"|\((?:[DLSXZ]|N[ADMR])\)|\[[cuwxz]\]"
)
"""Marks that are never a name, so they also tell a row of data from a header."""

_WORDS = (
    r"(?i:n[dr]|tb[acd]|missing|unknown|suppressed|withheld|no data|not (?:available|applicable|reported))|:"
)
_LETTERS = r"[MmXxSDW]"
_NAMES_CODES = re.compile(
    r"(?<![a-z])(?:size|grade|class|code|id|type|level|floor|zone|group|chr\w*)$", re.IGNORECASE
)

ANY_MARK = f"{MISSING}|{_WORDS}|{_LETTERS}"


def marks_in(column_name: str) -> str:
    """Return the pattern of a column's marks. Among sizes or codes, a letter such as M is a value."""
    return f"{MISSING}|{_WORDS}" if _NAMES_CODES.search(column_name) else ANY_MARK
