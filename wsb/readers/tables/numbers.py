"""Parse numbers as people write them: `$1,234`, `12%`, `(500)`, `1.234,5`, `$1.2M`."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

CURRENCY = r"(?:US|HK|NT|[ACRS])?\$|[€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|INR"
UNIT = (
    r"%|‰|°[CF]|kg|mg|lbs?|oz|km|cm|mm|ml|ms|min|hrs?|hours?|days?|pcs|k?Wh|kW|[KMGT]B|kr|zł"
    r"|[元件个台人天次吨]"
)
ONE_LETTER_UNIT = r"[ghlLmst]"
_SCALES = {"k": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "万": 4, "亿": 8}

# Also matched by Arrow, whose regular expressions cannot look ahead or behind.
PATTERN = (
    rf"(?P<sign>[-+]?) ?(?P<currency>{CURRENCY})? ?(?P<inner_sign>-?)"
    r"(?P<digits>\d(?:[\d,.' ]*\d)?|\.\d+)(?P<exponent>[eE][-+]?\d{1,3})?"
    r"(?: ?(?P<scale>[kKMB万亿]|[mb]n|[mb]illion))?"
    rf"(?P<unit> ?(?:{CURRENCY}|{UNIT})| {ONE_LETTER_UNIT})?(?P<last_sign>-?)[*†‡]*"
)
_NUMBER = re.compile(PATTERN, re.ASCII)
_BRACKETED = re.compile(rf"((?:{CURRENCY})?) ?\((.+)\)(%?)")
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_CODE = re.compile(r"0\d+|\+\d[\d ]{7,}")


class WrittenNumber(NamedTuple):
    """A number whose decimal mark is yet to be decided."""

    negative: bool
    digits: str
    exponent: int
    unit: str

    def fits(self, mark: str) -> bool:
        return _DIGITS[mark].fullmatch(self.digits) is not None

    def value(self, mark: str) -> Decimal:
        sign = "-" if self.negative else ""
        return Decimal(f"{sign}{self.digits.translate(_TO_PLAIN[mark])}e{self.exponent}")


def parse_number(text: str) -> WrittenNumber | None:
    """Parse a number; None for anything else, such as a code with leading zeros or a telephone number."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if bracketed := _BRACKETED.fullmatch(text):
        text = "-" + "".join(bracketed.groups())
    match = _NUMBER.fullmatch(text)
    if not match or _CODE.fullmatch(text):
        return None
    unit = (match["currency"] or match["unit"] or "").strip()
    scale = (match["scale"] or "").lower()
    if len(scale) == 1 and scale.isascii() and not unit:
        return None  # 4K and 12B are more often names than amounts.
    number = WrittenNumber(
        negative="-" in match.group("sign", "inner_sign", "last_sign"),
        digits=match["digits"],
        exponent=int((match["exponent"] or "e0")[1:]) + _SCALES.get(scale, 0),
        unit=unit,
    )
    return number if number.fits(".") or number.fits(",") else None


def decimal_marks(numbers: Iterable[WrittenNumber]) -> set[str]:
    """The decimal marks with which all of the numbers can be read."""
    marks = {".", ","}
    for number in numbers:
        marks = {mark for mark in marks if number.fits(mark)}
    return marks
