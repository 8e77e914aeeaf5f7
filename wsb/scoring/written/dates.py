"""Read a date or a time of day, in any ordinary spelling and whichever parts it has."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from wsb.scoring.written.vocabulary import Bound

# English, German, French and Spanish.
_MONTH_NAMES = (
    "january jan januar janvier enero, february feb februar février febrero, march mar märz mars marzo,"
    "april apr avril abril, may mai mayo, june jun juni juin junio, july jul juli juillet julio,"
    "august aug août agosto, september sep sept septembre septiembre,"
    "october oct oktober okt octobre octubre,"
    "november nov novembre noviembre, december dec dezember dez décembre diciembre"
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_QUARTERS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?![^\W\d])\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"'?(?P<year>[12]\d{3}|\d\d(?!:| ?[ap]m))"
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? (?:the )?)?"
_END = r"(?:t(?=\d\d:)|(?!\w|[-/.,:]\d))"
_DATES = [
    re.compile(_WEEKDAY + spelling + _END, re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_DAY}",
        rf"{_YEAR} ?年 ?(?P<month>\d\d?) ?月(?: ?{_DAY} ?[日号])?",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_ANY_YEAR}",
        rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}\.?[-/ ]?(?:(?:day )?of |de )?{_MONTH},?[-/ ]?(?:de )?{_ANY_YEAR}",
        rf"{_MONTH}[-/ ]?(?:the )?{_DAY}(?:, ?|[-/ ]){_ANY_YEAR}",
        rf"{_YEAR}[- ]{_MONTH}(?:[- ]{_DAY})?",
        rf"{_MONTH},?[-/ ]?(?:of |de )?{_YEAR}",
        rf"{_DAY}\.?[- ](?:of |de )?{_MONTH}",
        rf"{_MONTH} (?:the )?{_DAY}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"q(?P<quarter>[1-4])(?:,? |[-/]| of ){_ANY_YEAR}",
        rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"(?P<quarter>{'|'.join(_QUARTERS)}) quarter,? (?:of )?{_YEAR}",
        rf"(?:^|(?<=^in )){_MONTH}$",
    )
]
_DIGIT_AHEAD = re.compile(r"\D{0,30}\d")  # without one, only a month's name can follow
_DIGITS_ONLY = [
    re.compile(r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"),
    re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d\d)"),
]
_TIME = re.compile(
    r"(?:(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.0+)?)?"
    r"|(?:\.(?P<dotted>\d\d))?(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?|(?P<noon>noon)|midnight)"
    r"(?: ?(?P<zone>z|utc|gmt|bst|[cew]es?t|[cemp][sd]?t|\+\d\d:?\d\d))?(?!\w|[:.]\d)",
    re.IGNORECASE,
)
_UTC = {"z", "gmt", "+00:00", "+0000"}


class Date(NamedTuple):
    year: int | None
    month: int | None
    day: int | None
    quarter: int | None = None
    bound: Bound = Bound()


class Time(NamedTuple):
    seconds: int
    zone: str
    bound: Bound = Bound()


def date_at(text: str, position: int) -> tuple[tuple[Date, ...], int] | None:
    """Give the date that starts here, and its end. 03/04/2024 has two readings, with the day first first."""
    for pattern in _DATES if _DIGIT_AHEAD.match(text, position) else _DATES[-1:]:
        if found := pattern.match(text, position):
            parts = found.groupdict()
            orders = [parts]
            if "first" in parts:
                pair = (parts["first"], parts["second"])
                orders = [parts | {"day": day, "month": month} for day, month in (pair, pair[::-1])]
            if readings := tuple(dict.fromkeys(filter(None, map(_date, orders)))):
                return readings, found.end()
    return None


def date_in_digits(digits: str) -> Date | None:
    """Read 20240304 or 4.3.24, which are dates only when they are compared with one."""
    matches = (pattern.fullmatch(digits) for pattern in _DIGITS_ONLY)
    return next((_date(found.groupdict()) for found in matches if found), None)


def _date(parts: dict[str, str]) -> Date | None:
    names = _MONTHS | _QUARTERS
    with suppress(ValueError):
        year, month, day, quarter = (
            names.get(part.lower()) or int(part) if (part := parts.get(name)) else None
            for name in ("year", "month", "day", "quarter")
        )
        if year is not None and year < 100:
            year += 1900 if year >= 69 else 2000  # as POSIX does
        date(year or 2000, 1 if month is None else month, 1 if day is None else day)
        return Date(year, month, day, quarter)
    return None


def time_at(text: str, position: int) -> tuple[tuple[Time], int] | None:
    if not (found := _TIME.match(text, position)):
        return None
    hour = int(found["hour"] or (12 if found["noon"] else 0))
    minute, second = int(found["minute"] or found["dotted"] or 0), int(found["second"] or 0)
    if hour > (12 if found["half"] else 24) or max(minute, second) > 59:
        return None
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
    zone = (found["zone"] or "").lower()
    return (Time(3600 * hour + 60 * minute + second, "utc" if zone in _UTC else zone),), found.end()
