"""Read the words, numbers and dates of a text, each in one standard form however it is written."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Context, Decimal

Span = tuple[int, int]

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_POWERS = {"%": -2, "percent": -2, "per cent": -2, "hundred": 2, "k": 3, "thousand": 3}
_POWERS |= {"m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# Chinese and Japanese put no spaces between words, so each character counts as one.
_WORD = re.compile(r"\d+|[\u3040-\u9fff]|(?:[^\W\d_\u3040-\u9fff][\u0300-\u036f]*)+")
_UNIT = rf"(?:\s?(?P<unit>{'|'.join(_POWERS)})(?![a-z]))?"
_START = r"(?<![\d.a-z])|(?<=[^\d\s]\.)"  # not within a number or an identifier
# Each is one way to read digits. `3,548` is read in all three.
_NOTATIONS = [
    (re.compile(rf"(?:{_START})(?P<digits>{digits}){_UNIT}", re.IGNORECASE), point)
    for digits, point in [
        (r"(?:\d{1,3}(?:[,_]\d{3}(?!\d)){1,6}|\d{1,30})(?:\.\d{1,30})?(?:e[+-]?\d{1,2}\b)?|\.\d{1,30}", "."),
        (r"\d{1,3}(?:[ '’\u00a0\u202f]\d{3}(?!\d)){1,6}(?:\.\d{1,30})?", "."),
        (r"\d{1,3}(?:[. ]\d{3}){0,6},\d{1,30}|\d{1,3}(?:\.\d{3}(?!\d)){1,6}", ","),
    ]
]
_FRACTION = re.compile(r"(?<![\d./])(\d{1,9})\s?(?:/|out of)\s?([1-9]\d{0,8})(?![\d/])")
_NUMBER_WORD = rf"(?:{'|'.join(_NUMBER_WORDS)})\b"
_SPELLED = re.compile(
    rf"\b(?P<digits>{_NUMBER_WORD}(?:[\s-]+(?:{_NUMBER_WORD}|point\b|hundred\b(?: and)?"
    rf"|thousand(?: and)?(?=\s+{_NUMBER_WORD}))){{0,12}}){_UNIT}",
    re.IGNORECASE,
)
_MONTH, _DAY = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})",
        r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})",
        rf"{_DAY}[ -](?:of )?{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]


@dataclass(frozen=True)
class Word:
    span: Span
    text: str  # in lower case, without accents


@dataclass(frozen=True)
class Number:
    span: Span
    value: Decimal  # without its sign or unit, and with the precision that it was written in
    power: int = 0  # of ten, that a unit such as `%` or `million` stands for

    @property
    def is_whole(self) -> bool:
        return int(self.value.as_tuple().exponent) >= 0

    @property
    def digits(self) -> int:
        """Count its significant digits. Zeros at the end say little, so they are left out."""
        return len(self.value.normalize().as_tuple().digits)

    @property
    def step(self) -> Decimal:
        """The unit that it may have been rounded to: 0.01 for 3.70, and 100 for 12,500."""
        written = self.value.normalize() if self.is_whole else self.value
        return Decimal(1).scaleb(int(written.as_tuple().exponent))


def words_in(text: str) -> list[Word]:
    return [Word(found.span(), _plain(found[0])) for found in _WORD.finditer(text)]


def dates_in(text: str) -> Iterator[tuple[Span, str]]:
    """Yield each date as year-month-day. One such as 01/02/2024 is read both ways."""
    for found in (found for form in _DATES for found in form.finditer(text)):
        month = (
            int(found["month"]) if found["month"].isdecimal() else _MONTHS.index(_plain(found["month"])) + 1
        )
        yield found.span(), f"{int(found['year'])}-{month}-{int(found['day'])}"


def numbers_in(text: str, *, every_reading: bool) -> Iterator[Number]:
    """Yield the numbers outside dates. `every_reading` adds words, fractions and other countries' marks."""
    for (start, end), _ in list(dates_in(text)):
        text = text[:start] + "#" * (end - start) + text[end:]
    for pattern, point in _NOTATIONS if every_reading else _NOTATIONS[:1]:
        for found in pattern.finditer(text):
            digits = re.sub(rf"[^\deE+{point}-]", "", found["digits"]).replace(point, ".")
            yield Number(found.span(), Decimal(digits), _power(found))
    if every_reading:
        for found in _SPELLED.finditer(text):
            yield Number(found.span(), _spelled_value(found["digits"]), _power(found))
        for found in _FRACTION.finditer(text):
            yield Number(found.span(), Context(prec=4).divide(Decimal(found[1]), Decimal(found[2])))


def _plain(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word).casefold() if not unicodedata.combining(c))


def _power(found: re.Match[str]) -> int:
    return _POWERS.get((found["unit"] or "").lower(), 0)


def _spelled_value(text: str) -> Decimal:
    whole, *decimals = text.casefold().split("point")
    thousands, rest = 0, 0
    for word in re.findall(r"\w+", whole):
        if word == "thousand":
            thousands, rest = 1000 * rest, 0
        else:
            rest = 100 * rest if word == "hundred" else rest + _NUMBER_WORDS.get(word, 0)
    after = (str(_NUMBER_WORDS.get(word, "")) for word in re.findall(r"\w+", " ".join(decimals)))
    return Decimal(f"{thousands + rest}.{''.join(after)}")
