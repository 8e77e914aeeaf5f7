"""Convert a column of written dates, of a spreadsheet's day numbers, or of durations."""

import re
from datetime import datetime, time
from typing import get_args

import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.tables.conversions import Conventions, StaysTextError, Typed, footnote_remarks
from wsb.readers.tables.dates import FIRST_SHORT_YEAR, Order, has_short_year, parse_date
from wsb.readers.tables.footnote_marks import without_mark

DURATION = re.compile(r"(-?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?", re.ASCII)

_DIGIT = re.compile(r"\d")
_NAMES_DATES = re.compile(r"(?:^|[ _])(?<!to[ _])(?:date|datum)$|日期$", re.IGNORECASE)
_NAMES_HOURS = re.compile(r"hours|\bhrs\b|worked|overtime|stunden|heures|horas|工时", re.IGNORECASE)
_NAMES_DURATIONS = re.compile(r"duration|elapsed|spent|dauer|durée|duración|时长", re.IGNORECASE)
_NAMES_CLOCK_TIMES = re.compile(r"open|clos|start|\bend|arriv|depart", re.IGNORECASE)
_NAMES_BIRTHS = re.compile(
    r"birth|(?<![a-z])(?:born|d\.?o\.?b|bday|née?)(?![a-z])|geb(?:urt|oren|oorte)|naissance|nacimiento|nasci"
    r"|urodz|född|fød|рожд|出生|生年|生日|생년",
    re.IGNORECASE,
)
_DAY_NUMBER_OF_1970 = 25569
_DAY_NUMBER_OF_2064 = 59902
_LAST_LIKELY_YEAR, _LAST_LIKELY_BIRTH = 2034, 2009


def as_date(text: str) -> str | None:
    """Give a date's text without any footnote mark; None if it is no date in either order."""
    if not _DIGIT.search(text):
        return None
    text = without_mark(text)
    return text if parse_date(text, "day") or parse_date(text, "month") else None


def date_orders(texts: list[str]) -> list[Order]:
    return [order for order in get_args(Order) if all(parse_date(text, order) for text in texts)]


def typed_dates(name: str, written: list[str], texts: list[str], conventions: Conventions) -> Typed:
    """Convert `texts`, which are the `written` values without their footnote marks."""
    order = _date_order(texts, conventions)
    moments = [moment for text in texts if (moment := parse_date(text, order))]
    remarks = footnote_remarks([each for each, text in zip(written, texts, strict=True) if each != text])
    remarks += _century_remarks(
        name, {t: m for t, m in zip(texts, moments, strict=True) if has_short_year(t)}
    )
    zoned = {moment.tzinfo is not None for moment in moments}
    if len(zoned) > 1:
        raise StaysTextError("only some of its times have a time zone")
    if zoned == {True}:
        return Typed(pa.array(moments, pa.timestamp("us", "UTC")), remarks)
    if all(moment.time() == time.min for moment in moments):
        return Typed(pa.array([moment.date() for moment in moments], pa.date32()), remarks)
    return Typed(pa.array(moments, pa.timestamp("us")), remarks)


def with_day_numbers_as_dates(name: str, typed: Typed) -> Typed:
    """Restore dates that lost their format in a spreadsheet, such as 45322."""
    array = typed.array
    if array.type != pa.int64() or not _NAMES_DATES.search(name):
        return typed
    if pc.min(array).as_py() < _DAY_NUMBER_OF_1970 or pc.max(array).as_py() >= _DAY_NUMBER_OF_2064:
        return typed
    dates = pc.subtract(array, _DAY_NUMBER_OF_1970).cast(pa.int32()).cast(pa.date32())
    return Typed(dates, (*typed.remarks, "holds a spreadsheet's day numbers, which were read as dates"))


def typed_durations(name: str, texts: list[str]) -> Typed | None:
    """Convert durations to hours. None if they may be times of day, or minutes and seconds."""
    parts = [match.groups("") for text in texts if (match := DURATION.fullmatch(text))]
    if len(parts) < len(texts) or _NAMES_CLOCK_TIMES.search(name):
        return None
    have_seconds = all(seconds for *_, seconds in parts)
    past_a_day = any(int(hours) > 24 for _, hours, _, _ in parts)
    if not (_NAMES_HOURS.search(name) or (have_seconds and (past_a_day or _NAMES_DURATIONS.search(name)))):
        return None
    values = [
        (-1 if sign else 1) * (3600 * int(hours) + 60 * int(minutes) + float(seconds or 0)) / 3600
        for sign, hours, minutes, seconds in parts
    ]
    return Typed(pa.array(values, pa.float64()), (f"is in hours: {texts[0]} is {values[0]:g}",), "hours")


def _date_order(texts: list[str], conventions: Conventions) -> Order:
    doubtful = next((text for text in texts if parse_date(text, "day") != parse_date(text, "month")), None)
    if doubtful is None:
        return "day"
    orders = date_orders(texts)
    if not orders:
        raise StaysTextError("it mixes day-first and month-first dates")
    if len(orders) == 1:
        return orders[0]
    if len(conventions.orders) == 1:
        return next(iter(conventions.orders))
    raise StaysTextError(f"{doubtful} may have the day or the month first")


def _century_remarks(name: str, dates: dict[str, datetime]) -> tuple[str, ...]:
    """Say how two-digit years were read. One such as 55 may be a birth's or a bond's, so it is not read."""
    if not dates:
        return ()
    if doubtful := _in_either_century(name, dates):
        raise StaysTextError(f"the century of {doubtful} is not known")
    text, moment = next(iter(dates.items()))
    if _may_start_with_years(dates):
        raise StaysTextError(f"{text} may have the day or the year first")
    return (
        f"has two-digit years, whose century was assumed ({FIRST_SHORT_YEAR} to {_LAST_LIKELY_YEAR}): "
        f"{text} is {moment.date()}",
    )


def _in_either_century(name: str, dates: dict[str, datetime]) -> str | None:
    """Find a date that may as well be a hundred years earlier, by itself, its column's name or the others."""
    years = {moment.year for moment in dates.values()}
    last_likely = _LAST_LIKELY_BIRTH if _NAMES_BIRTHS.search(name) else _LAST_LIKELY_YEAR
    earlier = {1900 + year % 100 for year in years}
    if max(earlier) - min(earlier) < max(years) - min(years):  # 30 lies nearer to 72 and 85 as 1930.
        last_likely = 1999
    return next((text for text, moment in dates.items() if moment.year > last_likely), None)


def _may_start_with_years(dates: dict[str, datetime]) -> bool:
    """Whether dates such as 24-01-05 and 24-02-27 vary much at their end, and little at their start."""
    days = {moment.day for moment in dates.values()}
    years = {moment.year % 100 for moment in dates.values()}
    like_days = min(years) > 0 and max(years) <= 31 and max(years) - min(years) > 10
    return like_days and max(days) - min(days) < min(5, len(years) - 1)
