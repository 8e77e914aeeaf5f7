"""Read the figures in a text: their values, their units, and how far they may have been rounded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

ONE, PERCENT = Decimal(1), Decimal("0.01")
THOUSAND, MILLION, BILLION, TRILLION = (Decimal(10) ** power for power in (3, 6, 9, 12))
TELLING_DIGITS = 3  # a figure with this many seldom matches by chance
SLACK, HEDGED_SLACK = Decimal("0.005"), Decimal("0.05")  # the most that final zeros may hide

_UNITS = {
    Decimal("0.0001"): ("basis points", "bps"),
    PERCENT: ("%", "\uff05", "percentage", "percent", "per cent", "pp"),
    THOUSAND: ("thousand", "k"),
    Decimal(10) ** 4: ("万",),
    MILLION: ("million", "mm", "mn", "m"),
    Decimal(10) ** 8: ("亿",),
    BILLION: ("billion", "bn", "b"),
    TRILLION: ("trillion", "tn", "t"),
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words}
_ALSO_MEASURES = ("m", "mm", "t")  # 5 m may be metres, but not $5m
_UNIT = rf"(?i:{'|'.join(map(re.escape, _UNIT_OF))})(?![A-Za-z])"
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]{1,60})(?:\.[0-9]{1,60})?(?:[eE][-+]?[0-9]{1,3}\b)?"
_HEDGES = "about|around|roughly|approximately|nearly|almost|over|under|above|below|than"
_FIGURE = re.compile(
    rf"""
    (?P<hedge>(?:\b(?i:{_HEDGES})[ ]|[~≈])[$€£¥]?)?
    (?:(?<![A-Za-z0-9_])(?<![0-9]\.)|(?<![0-9.])(?=(?:19|20)[0-9]{{2}}(?![0-9])))  # FY2020, but not Q3
    (?P<digits>(?>{_DIGITS}))
    (?!-[A-Z]\b|(?:st|nd|rd|th)\b)      # nor the 10 of 10-K, or of 10th
    (?:[ ]?(?P<unit>{_UNIT})
      |(?=[ ]?(?:[-\u2013]|to|and)[ ]?[$€£¥]?{_DIGITS}[ ]?(?P<shared>{_UNIT})))?    # 40 to 47 billion
    """,
    re.VERBOSE,
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_NO_FIGURE = re.compile(
    rf"""
    ^\s*[0-9]{{1,2}}[.)]\s | \([0-9]\)(?=[ ][^\W\d])                    # the markers of a list
    | (?<=\b(?:19|20)[0-9]{{2}})(?:[-/][0-9]{{2}}){{1,2}}(?![0-9%])     # of a date, only the year counts
    | \b[0-9]{{1,2}}[/.][0-9]{{1,2}}[/.](?=[0-9]{{4}}\b)
    | \b[0-9]{{1,2}}[ ](?={_MONTH}) | \b{_MONTH}[ ][0-9]{{1,2}}(?![0-9%]|[.,][0-9])
    | (?<![0-9])[0-9]{{1,2}}(?::[0-9]{{2}}){{1,2}}(?![0-9])
    | (?i:\brounds?[ ][0-9]+)
    """,
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Figure:
    """A number as it is written. It has no sign, since a text writes -5 as `fell by 5`."""

    text: str
    start: int
    digits: Decimal
    units: tuple[Decimal, ...]  # what the digits may count, the likeliest first
    hedged: bool  # by a word such as `about` or `over`

    @property
    def value(self) -> Decimal:
        return self.digits * self.units[0]

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(19|20)[0-9]{2}", self.text))

    @property
    def is_percent(self) -> bool:
        return self.units[0] < ONE

    @property
    def has_decimals(self) -> bool:
        return "." in self.text

    @property
    def is_telling(self) -> bool:
        written = self.digits if self.has_decimals else self.digits.normalize()
        return len(written.as_tuple().digits) >= TELLING_DIGITS and not self.is_year

    def rounds(self, value: Decimal, unit: Decimal) -> bool:
        """Whether `value` could be written as this figure, counted in `unit`."""
        gap = abs(value / unit - self.digits)
        last = ONE.scaleb(int(self.digits.as_tuple().exponent))
        if self.is_year:
            return not gap
        # Zeros at the end of a whole number may be rounding too.
        step = last if self.has_decimals else ONE.scaleb(int(self.digits.normalize().as_tuple().exponent))
        if self.hedged:  # `over 34` may be 34.9
            return gap < max(last, min(step, self.digits * HEDGED_SLACK))
        return gap <= max(last / 2, min(step / 2, self.digits * SLACK))


def figures_in(text: str) -> Iterator[Figure]:
    """Find the figures, leaving out days, times of day, list markers and the digits in names."""
    for found in _FIGURE.finditer(_NO_FIGURE.sub(lambda match: " " * len(match[0]), text)):
        start = found.start("digits")
        word = (found["unit"] or found["shared"] or "").casefold()
        units = [_UNIT_OF.get(word, ONE)]
        if found["shared"]:
            units = [ONE, *units]
        elif found["unit"] in _ALSO_MEASURES and not text.endswith(tuple("$€£¥"), 0, start):
            units.append(ONE)
        digits = Decimal(found["digits"].replace(",", ""))
        yield Figure(text[start : found.end()], start, digits, tuple(units), bool(found["hedge"]))
