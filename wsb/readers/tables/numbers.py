"""Parse numbers as people write them: `$1,234`, `12%`, `(500)`, `1.234,5`, `$1.2M`, `1½`, `3×10^6`."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from wsb.readers.tables.footnote_marks import with_carets, without_mark

CURRENCY = (
    r"(?:US|HK|NT|NZ|[ACRS])?\$|[€£¥₹₩₽₺₪₫₴₦₱฿]"
    r"|USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|INR|DKK|SEK|NOK|PLN|CZK|HUF|BRL|MXN|ZAR|KRW|HKD|SGD|NZD"
)
UNIT = (
    r"%|‰|°[CF]|kg|mg|lbs?|oz|km|cm|mm|ml|ms|min|hrs?|hours?|days?|pcs|[kMG]?Wh|[kM]W|[KMGT]B|kr|zł|Kč"
    r"|[元件个台人天次吨]"
)
ONE_LETTER_UNIT = r"[ghlLmst]"
_SCALES = {"k": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "万": 4, "亿": 8}
_PLURALS = {"lb": "lbs", "hr": "hrs", "hour": "hours", "day": "days"}

_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{CURRENCY})? ?(?P<inner_sign>-?)"
    r"(?P<digits>\d(?:[\d,.' ]*\d)?|\.\d+)"
    r"(?:(?:[eE]| ?[×x*·] ?10\^)(?P<exponent>[-+]?\d{1,3})| (?P<fraction>[1-9]\d?/(?:[2348]|16|32|64)))?"
    r"(?: ?(?P<scale>[kKmMB万亿]|[mb]n|[mb]illion))??"
    rf"(?P<unit> ?(?:{CURRENCY}|{UNIT})| {ONE_LETTER_UNIT})?(?P<last_sign>-?)(?: ?(?P<side>[CD]R))?",
    re.ASCII,
)
_LIKE_A_NUMBER = re.compile(rf"(?:{CURRENCY})? ?[(−]?(?:{_NUMBER.pattern})\)?%?", re.ASCII)
_DIGIT = re.compile(r"[\d¼-¾⅓-⅞]")
_BRACKETED = re.compile(rf"((?:{CURRENCY})?) ?\( ?(.*[^ ]) ?\)( ?(?:%|{CURRENCY}|[mb]illion)?)")
_POWER_OF_TEN = re.compile(r"10\^[-+]?\d+")
_MAY_BE_POWER = re.compile(r"[2-9]\^(?:[2-9]|\d\d)|10\^[23]")
_POWER_OF_A_UNIT = re.compile(r"[ms]\^[23]$")
_FRACTION = re.compile("(?P<whole>[0-9]?) ?(?P<part>[¼½¾⅓⅔⅛⅜⅝⅞])")
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?")
_TYPOGRAPHY = str.maketrans("−–‑‐’⁄٫٬٠١٢٣٤٥٦٧٨٩", "----'/.,0123456789")
_CODE = re.compile(r"0\d[\d.]*|\+\d[\d ]{7,}")
_LONGEST = 400


class WrittenNumber(NamedTuple):
    """A number whose decimal mark is yet to be decided."""

    negative: bool
    digits: str
    exponent: int
    unit: str
    marks: str
    """The decimal marks with which the digits can be read."""
    side: str = ""
    """CR or DR, for a credit or a debit."""
    has_footnote: bool = False

    def plain(self, mark: str) -> str:
        """Write it as `float` and `Decimal` read it."""
        digits = self.digits.replace("," if mark == "." else ".", "").replace("'", "").replace(" ", "")
        return f"{'-' * self.negative}{digits.replace(',', '.')}e{self.exponent}"


@lru_cache(maxsize=4096)  # Finding a table's totals and typing it parse the same cells.
def parse_number(text: str) -> WrittenNumber | None:
    """Parse a number; None for anything else, such as a code with leading zeros or a telephone number."""
    if len(text) > _LONGEST or not _DIGIT.search(text):
        return None
    text = _in_plain_characters(text)
    if number := _parsed(text):
        return number
    bare = without_mark(text)
    number = _parsed(bare) if bare != text and not _POWER_OF_A_UNIT.search(text) else None
    return number and number._replace(has_footnote=True)


def looks_like_number(text: str) -> bool:
    """Whether a text is a number, or a code that is written like one, such as 007 or 4K."""
    return bool(_DIGIT.search(text) and (_LIKE_A_NUMBER.fullmatch(text) or parse_number(text)))


def doubtful_power(texts: list[str]) -> str | None:
    """Find a value such as 2^8 or 10^2, which may be a power or have a footnote mark."""
    raised = [_in_plain_characters(text) for text in texts if "^" in text or not text.isascii()]
    doubtful = [text for text in raised if _MAY_BE_POWER.fullmatch(text)]
    if doubtful and any(re.search(r"(?:^|[×x*·] ?)10\^", text) for text in set(raised) - set(doubtful)):
        doubtful = [text for text in doubtful if not _POWER_OF_TEN.fullmatch(text)]
    return next(iter(doubtful), None)


def decimal_marks(numbers: Iterable[WrittenNumber]) -> set[str]:
    """The decimal marks with which all of the numbers can be read."""
    return {".", ","}.intersection(*{number.marks for number in numbers})


def _in_plain_characters(text: str) -> str:
    if text.isascii():
        return text
    text = _FRACTION.sub(_spelled_fraction, with_carets(text))
    if any(unicodedata.category(character) == "No" for character in text):
        return text  # Normalising would make 4101 of 410①.
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def _spelled_fraction(found: re.Match[str]) -> str:
    return f"{found['whole'] or 0} {unicodedata.normalize('NFKC', found['part'])}"


def _parsed(text: str) -> WrittenNumber | None:
    if ")" in text and (bracketed := _BRACKETED.fullmatch(text)):
        text = "-" + "".join(bracketed.groups())
    elif "^" in text and _POWER_OF_TEN.fullmatch(text):
        text = f"1×{text}"
    match = _NUMBER.fullmatch(text)
    if not match or _CODE.fullmatch(text):
        return None
    sign, currency, inner_sign, digits, power, fraction, scale, unit, last_sign, side = match.groups("")
    unit = unit.strip()
    if currency and unit == "m":
        scale, unit = unit, ""
    if len(scale) == 1 and scale.isascii() and not (currency or re.fullmatch(CURRENCY, unit)):
        return None  # 4K and 12B are more often names than amounts.
    exponent = int(power or 0) + _SCALES.get(scale.lower(), 0)
    if fraction:
        above, below = map(Decimal, fraction.split("/"))
        if not digits.isdigit() or above >= below:
            return None
        digits, exponent = str(round((Decimal(digits) + above / below).scaleb(15))), exponent - 15
    marks = "." * bool(_WITH_POINT.fullmatch(digits)) + "," * bool(_WITH_COMMA.fullmatch(digits))
    unit = f"{currency} {_PLURALS.get(unit, unit)}".strip()
    negative = "-" in (sign, inner_sign, last_sign)
    return WrittenNumber(negative, digits, exponent, unit, marks, side) if marks else None
