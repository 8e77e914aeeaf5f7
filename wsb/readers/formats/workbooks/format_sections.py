"""One section of a number format: what it says about a number, and how it shows it."""

import functools
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

TEXT_PLACE = "\0"

_ROUNDING = Context(prec=2000, rounding=ROUND_HALF_UP)  # enough digits for any number in any format
_MAX_UNIT_CHARACTERS = 12
_DIGIT_PLACES = re.compile(r"[#?0][#?0,]*(?:\.[#?0]*)?,*|\.[#?0]+|(?i:General)")
_NUMBER_AND_UNIT = re.compile(r"[^0.:/]*0[0,.]*[^0.:/]*")
_DIGITS = "\1"
_SIGNS = " \xa0+-–—()▲▼△↑↓"


@dataclass(frozen=True, eq=False)
class Section:
    """One of a format's alternatives, such as that for negative numbers."""

    template: str
    """The codes. Each text is set aside, so that a 0 or a point in it is not taken for a digit's place."""
    texts: tuple[str, ...]
    condition: tuple[str, float] | None
    country: str
    """That of the currency, if the format names one."""

    @functools.cached_property
    def codes(self) -> str:
        return re.sub(f"{TEXT_PLACE}|general", "", self.template.lower())

    @functools.cached_property
    def has_date_letters(self) -> bool:
        return bool(re.search("[ymdhs]", self.codes))

    @functools.cached_property
    def is_date(self) -> bool:
        """A date or a time. The letters may also be a unit without quotes, as in `0.00 CHF`."""
        is_number = re.search("#|general", self.template.lower()) or _NUMBER_AND_UNIT.fullmatch(self.codes)
        return self.has_date_letters and (not is_number or "yy" in self.codes)

    @functools.cached_property
    def is_time(self) -> bool:
        return self.is_date and bool(re.search("[hs]", self.codes)) and not re.search("[yd]", self.codes)

    @functools.cached_property
    def is_code(self) -> bool:
        """Whether it shows an identifier, such as 00742, INV-0007 or 555-1234."""
        if self.is_date or re.search("[.,%/]|e[-+]", self.codes):
            return False
        if len(self._places) > 1:
            return "#" not in self.codes or "-" in self._with_texts(self.template)
        return self.codes.count("0") > 1 and "#" not in self.codes and not self.unit

    @functools.cached_property
    def rescales(self) -> bool:
        """Whether it shows another number than the stored one: a percentage, or thousands."""
        return "%" in self.codes or any(place[0].endswith(",") for place in self._places)

    @functools.cached_property
    def unit(self) -> str:
        if len(self._places) != 1:
            return ""
        before, after = (side.strip(_SIGNS) for side in self._sides)
        if currency := currency_in(f"{before} {after}"):
            return currency if self.rescales else before or after
        if self.rescales:
            return ""
        # A word before a whole number is a label, as in "Week 7", but before an amount it is like "kr".
        unit = after or (before if len(before) < 5 and re.search("[.,]", self.codes) else "")
        return unit if len(unit) <= _MAX_UNIT_CHARACTERS else ""

    @functools.cached_property
    def words(self) -> str:
        """What it shows besides digits and signs."""
        return "".join(piece.strip(_SIGNS) for piece in self._with_texts(self._undigited).split(_DIGITS))

    @functools.cached_property
    def is_blank(self) -> bool:
        return not self._with_texts(self.template).strip()

    def shown(self, value: float) -> str | None:
        """Give a number without its sign. None for a date, a fraction or an exponent."""
        return self._writer(Decimal(f"{abs(value):.15g}"))

    @functools.cached_property
    def _writer(self) -> Callable[[Decimal], str | None]:
        if self.is_date or re.search(r"e[-+]|[?#]/|@", self.codes):
            return lambda _: None
        return self._one_place() if len(self._places) == 1 else self._digit_by_digit

    @functools.cached_property
    def _places(self) -> list[re.Match[str]]:
        return list(_DIGIT_PLACES.finditer(self.template))

    @property
    def _undigited(self) -> str:
        return _DIGIT_PLACES.sub(_DIGITS, self.template)

    @property
    def _sides(self) -> list[str]:
        return unicodedata.normalize("NFC", self._with_texts(self._undigited).replace("￥", "¥")).split(
            _DIGITS
        )

    def _with_texts(self, template: str) -> str:
        for text in self.texts:
            template = template.replace(TEXT_PLACE, text, 1)
        return template

    def _one_place(self) -> Callable[[Decimal], str]:
        (place,) = self._places
        whole, _, fraction = place[0].rstrip(",").partition(".")
        thousands = len(place[0]) - len(place[0].rstrip(","))
        before, after = self._with_texts(self._undigited).split(_DIGITS)
        if thousands and not after.strip(_SIGNS):
            after = {1: " thousand", 2: " million"}.get(thousands, " billion") + after
        power, last_digit = 2 * self.template.count("%") - 3 * thousands, Decimal(1).scaleb(-len(fraction))
        layout, width = ",f" if "," in whole else "f", whole.count("0")
        optional_zeros = re.compile(rf"0{{0,{len(fraction) - fraction.count('0')}}}$")

        def write(number: Decimal) -> str:
            rounded = number if whole.isalpha() else _ROUNDING.quantize(number.scaleb(power), last_digit)
            text = format(rounded, layout).zfill(width)
            if fraction.strip("0"):
                text = optional_zeros.sub("", text, 1).removesuffix(".")
            return f"{before}{text}{after}".strip()

        return write

    def _digit_by_digit(self, number: Decimal) -> str | None:
        """Fill a format such as 00000-0000 from the right. Its first place takes the digits left over."""
        if "." in self.codes:
            return None
        pieces = re.split("([#?0])", self.template.replace(",", ""))
        digits = list(f"{_ROUNDING.to_integral_value(number.scaleb(-3 * self.codes.count(','))):f}")
        for at in range(len(pieces) - 2, 0, -2):
            pieces[at] = digits.pop() if digits else pieces[at].strip("#?")
        return self._with_texts(pieces[0] + "".join(digits * bool(self._places) + pieces[1:])).strip()


def currency_in(text: str) -> str:
    """Find a currency's sign, with a country's letters before it as in R$, or its three-letter code."""
    for at, character in enumerate(text):
        if unicodedata.category(character) == "Sc":
            return (re.split("[^A-Z]", text[:at])[-1] if character == "$" else "") + character
    return "".join(re.findall(r"\b[A-Z]{3}\b", text)[:1])
