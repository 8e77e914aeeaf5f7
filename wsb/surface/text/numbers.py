"""Match a number however it is spelled: `1,207.50`, `1207.5` or `1.207,5`."""

import re
from decimal import Decimal
from string import digits
from typing import NamedTuple, Self

_GROUP_MARK = r"[,.'’ \u00a0\u202f]"
_SPELLINGS = (
    re.compile(r"([1-9]\d{0,2}(?:[,'’ \u00a0\u202f]\d{3})+|[1-9]\d*|0)(?:\.(\d+))?"),
    re.compile(r"([1-9]\d{0,2}(?:[.'’ \u00a0\u202f]\d{3})+|[1-9]\d*|0)(?:,(\d+))?"),
)
WIDE_DIGITS = "０１２３４５６７８９"
_WIDE = str.maketrans(digits, WIDE_DIGITS)
NUMBER = re.compile(r"(?<![\w.,])\d+(?:[,.'’]\d+)*(?!\w)", re.ASCII)
"""Finds what may be a number among other words."""


class Number(NamedTuple):
    whole: str
    decimals: str  # with no zeros at the end

    @classmethod
    def read(cls, text: str) -> Self | None:
        """Read a number, with any currency sign. A code such as `007` is none."""
        for spelling in _SPELLINGS:
            if parts := spelling.fullmatch(text.strip("$€£¥￥₹ ")):
                return cls(re.sub(r"\D", "", parts[1]), (parts[2] or "").rstrip("0"))
        return None

    @property
    def digits(self) -> str:
        """The digits that every spelling has."""
        return (self.whole + self.decimals).strip("0")

    @property
    def groups(self) -> list[str]:
        """The whole part, in thousands."""
        first = len(self.whole) % 3 or 3
        return [self.whole[:first], *re.findall("...", self.whole[first:])]

    @property
    def pattern(self) -> str:
        """A regular expression for the whole number, and never a part of a longer one."""
        first, *others = self.groups
        # `1.207` is a fraction, unless a second dot or a decimal comma shows that the dot divides thousands.
        marks = _GROUP_MARK if len(others) > 1 else r"(?:[,'’ \u00a0\u202f]|\.(?=\d{3},\d))"
        whole = first + "".join(f"{marks}?{group}" for group in others)
        # Likewise `1,200` is not 1.2.
        point = r"(?:\.|,(?!\d{3}(?!\d)))"
        decimals = f"{point}{self.decimals}0*" if self.decimals else f"(?:{point}0+)?"
        spellings = [whole + decimals, self._exponent_pattern, self._wide_pattern]
        return rf"(?<!\d)(?<!\d[,.'’])(?:{'|'.join(spellings)})(?![,.'’]?\d)"

    @property
    def _exponent_pattern(self) -> str:
        """As a spreadsheet saves a large number: `1.2075E+03`."""
        first, fraction = self.digits[:1] or "0", self.digits[1:]
        power = Decimal(f"{self.whole}.{self.decimals}").adjusted()
        return rf"{first}[.,]?{fraction}0*[eE]{'-' if power < 0 else '[+]?'}0*{abs(power)}"

    @property
    def _wide_pattern(self) -> str:
        """As Chinese and Japanese keyboards type it: `１２０７．５`."""
        whole, decimals = "[,，]?".join(self.groups).translate(_WIDE), self.decimals.translate(_WIDE)
        return whole + (f"[.．]{decimals}０*" if decimals else "(?:[.．]０+)?") + "(?!．\\d)"
