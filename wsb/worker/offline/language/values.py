"""The dates, amounts, codes and names that a text holds."""

import re
from typing import NamedTuple

MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?"
    "|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
YEAR = re.compile(r"(?:19|20)\d\d")
_SIGN = r"(?:(?<![\w)%-])-)?"
_KINDS = {
    "date": rf"\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?/\d{{4}}|\d{{4}}年\d\d?月(?:\d\d?日)?"
    rf"|{MONTH}\.? \d\d?(?:, \d{{4}})?(?!\d)|\d\d? {MONTH} \d{{4}}",
    "code": r"[A-Za-z]+(?:[-_][A-Za-z]+)*[-_]?\d[A-Za-z0-9]*(?:[-_.][A-Za-z0-9]+)*|\d+(?:\.\d+){2,}"
    r"|\d\d?:\d\d(?::\d\d)?",
    "percent": rf"{_SIGN}{NUMBER} ?[%％]",
    "money": rf"{_SIGN}[$€£¥￥] ?{NUMBER}",
    "number": _SIGN + NUMBER,
}
_VALUE = re.compile(
    r"(?<![A-Za-z0-9])(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()) + ")"
)
_NAME = re.compile(
    r"\b(?!(?:The|From|In|On|At|For|By|To|With|Our|An) )[A-Z][a-zà-ÿ]+(?:[ -][A-Z][a-zà-ÿ'’]+){1,2}"
    r"|(?<=：)[\u3400-\u9fff]{2,4}$"
)


class Value(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def values(text: str) -> list[Value]:
    return [Value(match.lastgroup or "", match[0], *match.span()) for match in _VALUE.finditer(text)]


def names(text: str) -> list[Value]:
    return [Value("name", match[0], *match.span()) for match in _NAME.finditer(text)]


def proper_nouns(text: str) -> list[str]:
    """Capitalised words inside a sentence."""
    return re.findall(r"(?<=[a-z] )[A-Z][a-z]+", text)


def month_number(name: str) -> int:
    return re.findall("[A-Z][a-z]{2}", MONTH).index(name[:3]) + 1


def as_number(text: str) -> float | None:
    digits = re.sub(r"[$€£¥￥%％,\s]", "", text)
    return float(digits) if re.fullmatch(r"-?\d+(?:\.\d+)?", digits) else None
