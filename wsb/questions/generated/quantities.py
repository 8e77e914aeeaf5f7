"""Tell a column of amounts from numbers that only name or date a row. In doubt it is no amount."""

import re
from collections.abc import Sequence

from wsb.datasets.asked import asked_by_word
from wsb.scoring.written.numbers import is_known_unit

# These make a label wherever they stand in a heading.
_LABEL = re.compile(
    r"\b(?:ids?|[ug]uid|pk|fk|codes?|zip\w*|post(?:al|code)|plz|fips|naics|sku|ean|upc|gtin|isbn|ssn|rank\w*|"
    r"(?:tele)?phone|tel|index|idx|key|seq\w*|year|month|no|nr|timestamp|datetime|date|ts|epoch|unix\w*|"
    r"lat|latitude|lon|lng|longitude)\b"
    r"|\w(?:number|nummer|code)$|\b(?!\w*paid|(?:a|b|m|gr|val|liqu|flu|sol|ac|hybr)id)\w+id$|[号码]$"
)
# These do when they end it: a "customer" is an id, and "customer spend" is not.
_ENDS_AS_LABEL = re.compile(
    r"(?:#|\b(?:at|on|num|row|line|position|yr|fy|quarter|weekday|period|created|updated|modified|customer|client|"
    r"user|member|employee|vendor|supplier|product|item|store|site|branch|region|department|type|category|class))$"
    r"|^(?:day|week|hour)(?: of .*)?$"
)
_YEAR_OR_DAY = re.compile(r"(?:19|20)\d\d(?:(?:0[1-9]|1[0-2])(?:[0-3]\d(?:\d{4}|\d{6})?)?)?")
EPOCH_SECONDS = (9e8, 2.2e9)  # 1998 to 2039
MIN_CODE_DIGITS = 5


def is_quantity(heading: str, values: Sequence[float]) -> bool:
    name = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
    subject = re.sub(r"\(.*?\)|[\d.:]+$", "", name).strip()
    words = re.findall(r"[^\W\d]+|[%$€£¥]", name)
    last = subject.rpartition(" ")[2]
    is_plural = bool(re.search(r"\w\w[^\Wsui]s$", last))
    is_rate = " per " in name
    if not is_rate and (_LABEL.search(subject) or _ENDS_AS_LABEL.search(subject)):
        return False
    if not is_rate and not is_plural and asked_by_word(last) == "name":
        return False
    if any(asked_by_word(word) == "amount" for word in words) and subject != "value":
        return True
    if _are_moments(values):
        return False
    says_what_it_counts = (
        is_plural
        or not subject
        or any(is_known_unit(word) for word in words if len(word) != 1 or not word.isalpha())
    )
    return says_what_it_counts or not _are_codes(values)


def _are_moments(values: Sequence[float]) -> bool:
    """Whether they are years, days such as 20240304, or Unix times in seconds or finer."""
    low, high = min(values), max(values)
    if any(EPOCH_SECONDS[0] <= low / 1000**n and high / 1000**n <= EPOCH_SECONDS[1] for n in range(4)):
        return True
    return all(value == int(value) and _YEAR_OR_DAY.fullmatch(str(int(value))) for value in values)


def _are_codes(values: Sequence[float]) -> bool:
    """Whether they number the rows, or are whole numbers too alike to be measurements."""
    if not all(value == int(value) and value >= 0 for value in values):
        return False
    low, high = int(min(values)), int(max(values))
    is_unique = len(set(values)) == len(values)
    if is_unique and high - low < len(values) * (2 if list(values) == sorted(values) else 1):
        return True
    if len(str(low)) != len(str(high)) or all(value % 100 == 0 for value in values):
        return False
    return len(str(low)) >= MIN_CODE_DIGITS or (low >= 100 and high - low < low / 4)
