"""Read a short text as a row of terms: dates, times, numbers and words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from wsb.protocol.questions import Asked, Gold
from wsb.scoring.written.dates import Date, Time, date_at, time_at
from wsb.scoring.written.numbers import BOUND_AFTER, NEGATIONS, Number, number_at, unit_names
from wsb.scoring.written.text import folded, plain
from wsb.scoring.written.vocabulary import BOUNDS_AFTER, BOUNDS_BEFORE, NUMBER_WORDS, Bound, any_of

Value = Date | Time | Number
# A word, or each reading of a value: 03/04/2024 has two.
Term = str | tuple[Value, ...]

_CJK = "\u3040-\u9fff"
_RESPELLINGS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in {
        r"\s*\n\s*": "; ",
        rf"\s+|(?<=\d)(?=[{_CJK}])|(?<=[{_CJK}])(?=\d)": " ",
        r"(?<=\d) ([万亿])": r"\1 ",
        r"^(?:it|that|this|there|they)(?: is| was| are| were|'s) (?=.)": "",
        r"^([$€£¥]?) ?\(([$€£¥]? ?\d[\d,. ]*(?:%|[a-z]{1,8})?)\)(%| [a-z]+)?$": r"-\1\2\3",  # a loss
        rf"\b(?:(?:{'|'.join(NUMBER_WORDS)})[- ]){{1,4}}\((\d+)\)": r"\1",  # "thirty (30) days"
        r"\bfy(?=\d)": "fy ",
        r"\bbetween (.{1,40}?\d.{0,20}?) and (?=.{0,12}\d)": r"\1 to ",
        r"\bfrom (?=.{0,12}\d.{0,30} to )": "",
        r" & ": " and ",
    }.items()
]
_BOUND = re.compile(rf"({any_of(BOUNDS_BEFORE)})(?:\.(?!\d))? ?(?:the )?", re.IGNORECASE)
_RANGE_MARK = re.compile(r" ?- ?(?=[$€£¥]?\d)| (?:through|until|till) ", re.IGNORECASE)
# Punctuation inside a word is part of it, and so is the end of `C++`, `A-` and `A*`.
_WORD = re.compile(r"[^\s,;:()\[\]\"|、]+(?::[^\s,;:()\[\]\"|]+)*|[,;:|、]")
_SEPARATORS = {",", ";", ":", "|", "、", "-"}
_LEADING = {"a", "an", "on", "in", "at", "for", "as", "of"}


@lru_cache(maxsize=4096)
def terms_of(text: str, asked: Asked) -> tuple[Term, ...]:
    """Read an answer. Punctuation between terms, "the", and an opening such as "on" are dropped."""
    terms = list(_scan(plain(text), asked))
    while len(terms) > 1 and terms[0] in _LEADING and (terms[1] not in _SEPARATORS):
        del terms[0]
    kept: list[Term] = []
    for term in _with_label(terms):
        if kept and is_a(term, Time) and kept[-1] == "at":
            kept.pop()
        if term not in _SEPARATORS:
            kept.append(term)
    return tuple(kept)


def is_a(term: Term, kind: type) -> bool:
    return isinstance(term[0], kind)


def ambiguous_dates(gold: Gold) -> list[str]:
    """Give the parts of the gold in which either the day or the month may come first."""
    written = gold.inferred.written if gold.inferred else ()
    return [
        text for text in written if any(is_a(each, Date) and len(each) > 1 for each in terms_of(text, ""))
    ]


def ambiguous_amounts(gold: Gold) -> list[str]:
    """Give the parts of the gold in which a point may be a decimal point or group thousands."""

    def has_two_values(term: Term) -> bool:
        return len({each.value for each in term if isinstance(each, Number)}) > 1

    written = gold.inferred.written if gold.inferred else ()
    return [text for text in written if any(map(has_two_values, terms_of(text, "")))]


@lru_cache(maxsize=50_000)  # an audit looks for many answers in the same sentences
def terms_in(text: str, asked: Asked) -> tuple[Term, ...]:
    """Read running text."""
    return tuple(term for term in _scan(plain(text), asked) if term not in _SEPARATORS)


def _scan(text: str, asked: Asked) -> Iterator[Term]:
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    position = 0
    while word := _WORD.search(text, position):
        if found := _bounded_value_at(text, word.start(), asked):
            values, position = found
            yield values
            if mark := _RANGE_MARK.match(text, position):
                position = mark.end()
                yield "to"
        else:
            position = word.end()
            yield from _words(word[0])


def _words(written: str) -> list[str]:
    word = folded(written).rstrip(".!?").strip("'")
    is_compound = re.fullmatch(r"[a-z]{2,}(?:-[a-z]{2,})+", word)
    return word.split("-") if is_compound else [] if word in ("", "the") else [word]


def _bounded_value_at(text: str, start: int, asked: Asked) -> tuple[tuple[Value, ...], int] | None:
    bound, position = Bound(), start
    for _ in range(2):  # as in "within about"
        if word := _BOUND.match(text, position):
            bound, position = max(bound, BOUNDS_BEFORE.get(folded(word[1]), bound)), word.end()
    found = date_at(text, position) or time_at(text, position) or number_at(text, position, asked)
    if not found:
        return None
    values, end = found
    if after := BOUND_AFTER.match(text, end):
        bound, end = max(bound, BOUNDS_AFTER.get(folded(after[1]), bound)), after.end()
    if text[start:position].lower().strip() == "after" and getattr(values[0], "is_measured", False):
        bound = Bound("lower")  # "after 30 days" is when they have passed
    return tuple(value._replace(bound=max(bound, value.bound)) for value in values), end


def _with_label(terms: list[Term]) -> list[Term]:
    """Take the word in "Room 12" or "version 3.10" for the number's unit, so that it may be left out."""
    match terms:
        case [str(label), (Number() as number,)] if label.isalpha() and label not in NEGATIONS | {"a"}:
            return [(number._replace(unit=number.unit | unit_names(label), is_labelled=True),)]
    return terms
