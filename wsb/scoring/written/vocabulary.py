"""The words that stand round a number: units, currencies, scales and bounds."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple


def _by_spelling(table: str) -> dict[str, str]:
    """Map each spelling in `name spelling spelling, name spelling` to its name."""
    return {spelling: entry.split()[0] for entry in table.split(",") for spelling in entry.split()}


def any_of(spellings: Iterable[str]) -> str:
    """Make a pattern that takes the longest spelling, and never the start of a longer word."""
    return "|".join(
        re.escape(each) + ("(?![a-z])" if each[-1].isascii() and each[-1].isalpha() else "")
        for each in sorted(spellings, key=len, reverse=True)
    )


SCALES = {
    spelling: int(power)
    for spelling, power in _by_spelling(
        "2 hundred, 3 k thousand thousands tsd, 4 万, 5 lakh lakhs, 6 m mn mio mln mil million millions,"
        "7 crore crores, 8 亿, 9 b bn bln mrd billion billions, 12 tn trn trillion trillions"
    ).items()
}

# `$` is any dollar, so it agrees with both USD and CAD, which disagree with each other.
CURRENCIES = {
    spelling: frozenset(name.split("+"))
    for spelling, name in _by_spelling(
        "dollar dollars $, dollar+us usd us$ 美元, dollar+canadian cad c$ ca$, dollar+australian aud a$ au$,"
        "dollar+hk hkd hk$, dollar+nz nzd nz$, dollar+singapore sgd s$, euro euros eur € 欧元,"
        "pound+sterling gbp £ sterling, ¥, ¥+yen yen jpy 円, ¥+yuan yuan cny rmb 元, franc francs chf,"
        "rupee rupees inr rs ₹, krw ₩, rub ₽, pln zł, brl r$, mxn, zar, czk, kr, kr+sek sek, kr+nok nok,"
        "kr+dkk dkk"
    ).items()
    if "+" not in spelling
}

UNITS = _by_spelling(
    "% percent pct, pp, bp bps, ‰, cent cents ¢, millisecond ms msec, second s sec secs 秒,"
    "minute min mins 分钟,"
    "hour h hr hrs 小时, day d 天 tag tage tagen jour jours dias, week wk wks 周 woche wochen,"
    "month mo mos mth mths 个月 monat monate mois, quarter, year y yr yrs 年 jahr jahre,"
    "business working work, calendar, milligram mg, gram g, kilogram kg kgs kilo kilos 公斤,"
    "tonne t ton tons 吨, pound lb lbs, ounce oz, millimetre millimeter millimeters mm,"
    "centimetre centimeter centimeters cm, metre meter meters m 米, kilometre kilometer kilometers km 公里,"
    "mile mi, foot feet ft, inch inches, square sq, cubic, m2 sqm, m3, hectare ha, acre,"
    "millilitre milliliter milliliters ml, litre liter liters l, gallon gal, byte, kb kilobyte kilobytes,"
    "mb megabyte megabytes, gb gigabyte gigabytes, tb terabyte terabytes, kib, mib, gib, tib, mbps, gbps,"
    "watt w, kw kilowatt kilowatts, mw megawatt megawatts, wh, kwh, mwh, gwh, volt v, hz, mhz, ghz, mph, ppm,"
    "degree deg °, celsius centigrade, fahrenheit, times x ×, piece pcs pc"
)
UNITS |= {f"{name}s": name for name in set(UNITS.values()) if len(name) > 2 and f"{name}s" not in UNITS}

# Phrases that are respelt before a unit is read.
UNIT_PHRASES = {
    r"per ?cent\b": "%",
    r"(?:percentage|%) ?(?:points?|pts?)\b": "pp",
    r"basis points?\b": "bp",
    r"(?:°|deg(?:rees?)?) ?c\b": "degrees celsius",
    r"(?:°|deg(?:rees?)?) ?f\b": "degrees fahrenheit",
    r"(?:square|sq\.?) ?m(?:et(?:re|er)s?)?\b": "m2",
    r"u\.s\.? dollars?\b": "usd",
    r"(?:annually|yearly|per annum|p\.a\b\.?)": "per year",
    r"daily\b": "per day",
    r"(hour|week|month|quarter)ly\b": r"per \1",
    r"(?:an?|each|every) (hour|day|week|month|quarter|year)\b": r"per \1",
}

# A month has no fixed number of days, so those two are not converted.
_SIZES: dict[str, dict[str, int | str]] = {
    "time": {"millisecond": "0.001", "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800},
    "months": {"month": 1, "quarter": 3, "year": 12},
    "mass": {"milligram": "0.001", "gram": 1, "kilogram": 1000, "tonne": 10**6},
    "length": {"millimetre": 1, "centimetre": 10, "metre": 1000, "kilometre": 10**6},
    "volume": {"millilitre": 1, "litre": 1000},
    "share": {"bp": 1, "%": 100},
}


def conversion(source: frozenset[str], target: frozenset[str]) -> Decimal | None:
    """Give how many of one unit make another, such as 24 from days to hours."""
    if len(source) == len(target) == 1:
        for sizes in _SIZES.values():
            if source | target <= sizes.keys():
                return Decimal(sizes[min(source)]) / Decimal(sizes[min(target)])
    return None


class Bound(NamedTuple):
    """What a word such as "within" says of the value after it."""

    side: Literal["", "upper", "lower", "exact", "every"] = ""
    excludes_value: bool = False


def _phrases(table: dict[Bound, str]) -> dict[str, Bound]:
    return {phrase.strip(): bound for bound, phrases in table.items() for phrase in phrases.split(",")}


BOUNDS_BEFORE = _phrases(
    {
        Bound(): "about, approximately, approx, around, roughly, circa, ca, nearly, almost, some, ~, ≈, 约",
        Bound("upper"): "within, at most, up to, no more than, not more than, no later than, not later than,"
        "not exceeding, no longer than, maximum, maximum of, max, by, until, on or before, ≤, <=",
        Bound("upper", True): "under, below, less than, fewer than, before, earlier than, prior to, <",
        Bound("lower"): "at least, no less than, not less than, no fewer than, no earlier than, not before,"
        "minimum, minimum of, min, from, since, starting, on or after, ≥, >=",
        Bound("lower", True): "over, above, more than, greater than, longer than, exceeding, in excess of,"
        "after, later than, >",
        Bound("exact"): "exactly, precisely",
        Bound("every"): "every, once every",
    }
)
BOUNDS_AFTER = _phrases(
    {
        Bound(): "or so, approximately, approx",
        Bound("upper"): "or less, or fewer, or earlier, or below, at most, at the latest, maximum, max,"
        "以内, 内",
        Bound("lower"): "or more, or later, or above, or higher, or longer, and above, and up, at least,"
        "at the earliest, minimum, 以上, +",
    }
)

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
SPELT_NUMBER = (
    rf"(?:({_TENS.replace(' ', '|')})[- ](?=(?:{_ONES.replace(' ', '|')})\b))?({'|'.join(NUMBER_WORDS)})\b"
)
