"""Recognise the marks that stand for no value, in a column that otherwise holds numbers or dates."""

import re

from wsb.readers.tables.numbers import CURRENCY

MISSING = (
    r"(?i:n/?a|n\.[adm]\.?|n/[dm]|k\. ?a\.|n\.v\.t\.?|н/д|nan|null|none|#n/a|#nv|#[a-z/0]+[!?])"
    rf"|[/?…]|\.{{1,4}}|[*†‡]+|#+(?: ?%)?|(?:{CURRENCY})? ?[-–—−―]+ ?(?:%|{CURRENCY})?"
    r"|\\N|\((?:[DLSXZ]|N[ADMR])\)|\[[cuwxz]\]"
)
"""Marks that are never a name, so they also tell a row of data from a header."""

_WORDS = (
    r"(?i:n[dmr]|tb[acd]|nil|trace|missing|unknown|suppressed|withheld|no data"
    r"|not (?:available|applicable|meaningful|reported))|:|\([a-h]\)"
)
_LETTERS = r"[MmXxSDTW]"
_NAMES_CODES = re.compile(
    r"(?<![a-z])(?:size|grade|class|code|id|type|level|floor|zone|group|chr\w*)$", re.IGNORECASE
)

ANY_MARK = f"{MISSING}|{_WORDS}|{_LETTERS}"

_ANY_MARK = re.compile(ANY_MARK)
_MARK_AMONG_CODES = re.compile(f"{MISSING}|{_WORDS}")


def marks_in(column_name: str) -> re.Pattern[str]:
    """Return the pattern of a column's marks. Among sizes or codes, a letter such as M is a value."""
    return _MARK_AMONG_CODES if _NAMES_CODES.search(column_name) else _ANY_MARK
