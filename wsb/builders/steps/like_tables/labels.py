"""Read what a table's path, sheet and title say of it: a subject, a period, a version."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from wsb.builders.steps.database import StoredTable
from wsb.surface.search.words import STOP_WORDS, split_words

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    form: number for number, month in enumerate(_MONTHS.split(), 1) for form in (month, month[:3], month[:4])
}
_PERIOD = re.compile(r"[qhw]|fy|wk|week|month|quarter|year|spring|summer|autumn|fall|winter|[年月日]")
_DATE_DIGITS = re.compile(r"(?:19|20)\d\d(?:\d\d){0,2}")
_REGION = re.compile(
    r"(?:north|south)?(?:east|west)?(?:ern)?|central|europe|asia|pacific|africa|americas?|emea|apac|latam"
)
_FILLER = re.compile(r"all|data|dataset|tables?|files?|sheets?|exports?|csvs?|xlsx?|json|parquet")
_HASH = re.compile(r"(?<![^\W_])(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{8,}(?![^\W_])")
_VERSION = re.compile(
    r"(?<![^\W_])(?:(?:v|ver|version|rev) ?(?P<number>\d{1,3})"
    r"|(?P<later>final|latest|new|revised|updated|corrected|fixed|clean(?:ed)?)"
    r"|(?P<earlier>old|draft|backups?|bak|archived?|copy(?: \d)?|orig(?:inal)?|raw))(?![^\W_])"
    r"|\(\d{1,2}\)|副本",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Label:
    words: tuple[str, ...]
    """All but hashes and those that mark a version."""
    unversioned: tuple[str, ...]
    """The words with any hash, which may be all that tells two files apart."""
    subject: frozenset[str]
    """The words that name neither a period, a number nor a part of the world."""
    period: tuple[str, ...]
    version: tuple[int, int]
    """Greater for a later version."""

    def is_other_period(self, other: "Label") -> bool:
        return len(self.period) == len(other.period) and self.period != other.period


def read_label(text: str) -> Label:
    marks = list(_VERSION.finditer(text))
    stage = sum(bool(mark["later"]) - bool(mark["earlier"]) for mark in marks)
    number = max((int(mark["number"] or 0) for mark in marks), default=0)
    words = tuple(split_words(_VERSION.sub(" ", _HASH.sub(" ", text))))
    is_dated = any(_is_period(word) for word in words)
    period = [
        str(_MONTH_NUMBERS.get(w, w)).lstrip("0") for w in words if w.isdecimal() or w in _MONTH_NUMBERS
    ]
    subject = (word for word in telling(words) if not (word.isdecimal() or _is_period(word)))
    return Label(
        words=words,
        unversioned=tuple(split_words(_VERSION.sub(" ", text))),
        subject=frozenset(word.removesuffix("s") for word in subject if not _REGION.fullmatch(word)),
        period=tuple(period) if is_dated else (),
        version=(stage, number),
    )


def place_label(table: StoredTable) -> Label:
    """Label a table by its folders, file and sheet."""
    return read_label(f"{PurePosixPath(table.file).with_suffix('')} {table.sheet or ''}")


def telling(words: tuple[str, ...]) -> list[str]:
    return [w for w in words if w not in STOP_WORDS and not _FILLER.fullmatch(w) and not _PERIOD.fullmatch(w)]


def _is_period(word: str) -> bool:
    return bool(word in _MONTH_NUMBERS or _PERIOD.fullmatch(word) or _DATE_DIGITS.fullmatch(word))
