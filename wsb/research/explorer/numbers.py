"""Find the numbers in an insight that no result showed, allowing for rounding and words like `billion`."""

import re
from bisect import bisect_left
from decimal import Decimal

_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]{1,60})(?:\.[0-9]{1,60})?(?:[eE][-+]?[0-9]{1,3}\b)?"
_SCALES = {
    "1e-2": ("%", "percent", "per cent"),
    "1e3": ("k", "thousand"),
    "1e6": ("m", "mm", "mn", "million"),
    "1e9": ("b", "bn", "billion"),
    "1e12": ("t", "tn", "trillion"),
}
_SCALE_OF = {word: Decimal(scale) for scale, words in _SCALES.items() for word in words}
_CLAIM = re.compile(
    rf"""
    (?<![A-Za-z0-9_])(?<![0-9]\.)       # not the 3 of Q3
    (?P<digits>(?>{_DIGITS}))
    (?!-[A-Z]\b|(?:st|nd|rd|th)\b)      # nor the 10 of 10-K, or of 10th
    (?:[ ]?(?P<scale>(?i:{"|".join(word.replace(" ", "[ ]") for word in _SCALE_OF)}))(?![A-Za-z]))?
    """,
    re.VERBOSE,
)
# Digits in a name such as col12 are not a number, unless they may be a year, as in FY2020.
_SHOWN = re.compile(rf"(?<![A-Za-z0-9_]){_DIGITS}|(?<![0-9])[0-9]{{4}}(?![0-9])")
_LIST_MARKER = re.compile(r"^\s*[0-9]{1,2}[.)]\s|\([0-9]\)", re.MULTILINE)


class ShownNumbers:
    """The numbers in all results so far, without their signs: an insight writes -5 as `fell by 5`."""

    def __init__(self) -> None:
        self._values: list[Decimal] = []

    def add(self, result: str) -> None:
        written = _SHOWN.findall(result.replace("\\n", " "))  # a cell's line ends are escaped
        # 120,340 may be one number, or two cells of a list.
        parts = (part for digits in written for part in (digits, *digits.split(",")))
        self._values = sorted({*self._values, *map(_value, parts)})

    def missing_from(self, text: str) -> tuple[str, ...]:
        claims = _CLAIM.finditer(_LIST_MARKER.sub(" ", text))
        return tuple(dict.fromkeys(claim[0] for claim in claims if not self._supports(claim)))

    def _supports(self, claim: re.Match[str]) -> bool:
        value = _value(claim["digits"])
        rounding = Decimal("0.5").scaleb(int(value.as_tuple().exponent))
        # A result may be in billions, or in percent, already.
        scales = (Decimal(1), _SCALE_OF.get((claim["scale"] or "").lower(), Decimal(1)))
        return any(self._any_between((value - rounding) * by, (value + rounding) * by) for by in scales)

    def _any_between(self, low: Decimal, high: Decimal) -> bool:
        first = bisect_left(self._values, low)
        return first < len(self._values) and self._values[first] <= high


def _value(digits: str) -> Decimal:
    return Decimal(digits.replace(",", ""))
