"""Parse dates as people write them: `2024-01-31`, `31/01/2024`, `31 Jan 2024`, `2024年1月31日`."""

import re
from datetime import UTC, datetime, time
from typing import Literal

Order = Literal["day", "month"]
"""Which comes first in a date such as 01/02/2024."""

FIRST_SHORT_YEAR = 1969
"""Two digits stand for one of the hundred years from this one on, as in POSIX."""

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_MONTH = "|".join(_MONTHS)
_YEAR = r"\d{4}|\d\d"
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>{_YEAR})",
    rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>{_MONTH})\.?,?[- ](?P<year>{_YEAR})",
    rf"(?P<month>{_MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
)
_TIME = r"(?:,?[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d))? ?(?P<half>[ap]m)?)?"
_DATES = [re.compile(spelling + _TIME, re.IGNORECASE) for spelling in _SPELLINGS]
_FULL_YEAR = re.compile(r"\d{4}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:.*)?")

PATTERN = "(?i:{})(?:,?[ T]\\d.*)?".format(re.sub(r"\?P<\w+>", "?:", "|".join(_SPELLINGS)))
"""Matches what looks like a date, valid or not."""


def parse_date(text: str, order: Order) -> datetime | None:
    """Parse a date and any time; None if it is invalid. A time with an offset is converted to UTC."""
    try:
        if _ISO.fullmatch(text) and not text.lower().endswith("m"):
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment
        for pattern in _DATES:
            if match := pattern.fullmatch(text):
                return _moment(match.groupdict(), order)
    except (ValueError, OverflowError):
        pass
    return None


def has_short_year(date: str) -> bool:
    return not _FULL_YEAR.search(date)


def _moment(parts: dict[str, str], order: Order) -> datetime:
    if "first" not in parts:
        day, month = parts["day"], parts["month"]
    elif order == "day":
        day, month = parts["first"], parts["second"]
    else:
        month, day = parts["first"], parts["second"]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    return datetime.combine(datetime(year, _MONTHS.get(month.lower()) or int(month), int(day)), _time(parts))


def _time(parts: dict[str, str]) -> time:
    hour = int(parts["hour"] or 0)
    if half := parts["half"]:
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    return time(hour, int(parts["minute"] or 0), int(parts["seconds"] or 0))
