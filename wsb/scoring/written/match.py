"""Decide whether a short answer says what the gold says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product

from wsb.protocol.questions import Asked
from wsb.scoring.written.dates import Date, Time, date_in_digits
from wsb.scoring.written.numbers import Number, is_known_unit, unit_names
from wsb.scoring.written.terms import Term, Value, is_a, terms_of
from wsb.scoring.written.text import folded, plain
from wsb.scoring.written.vocabulary import SCALES, Bound, conversion

TOLERANCE = Decimal("0.005")
MAX_ANSWER_CHARS = 2000
MIN_PHONE_DIGITS = 10
MIN_CODE_DIGITS = 8  # fewer may be two numbers, unless a code is asked for

_REMARK = re.compile(r"(?<=\S) \([^()]{3,}\)$")
_PHONE = re.compile(r"\+?[\d ()-]+")
_FLOAT_ZERO = re.compile(r"(?<=\d{4})\.0$")  # on an id or a year that went through a float
_CODE = re.compile(r"(?=.*\d)[A-Z\d]+(?:[ -][A-Z\d]+)*")
_TITLES = re.compile(r"(?:(?:Dr|Prof|Professor|Mr|Mrs|Ms|Miss|Mx|Sir|Dame|Herr|Frau|Mme)\.? )+(?=[^\Wa-z\d])")
_PERCENT = frozenset({"%"})


@dataclass(frozen=True)
class Matcher:
    """Compares answers with gold. `asked` and `unit` are what the question says of the gold's numbers."""

    asked: Asked = ""
    unit: str = ""
    tolerance: Decimal = TOLERANCE

    def matches(self, gold: str, answer: str) -> bool:
        if len(answer) > MAX_ANSWER_CHARS:
            return False
        gold, answer = plain(gold), plain(answer)
        if folded(gold) == folded(answer) or (self.asked == "name" and _same_phone(gold, answer)):
            return True
        if self._same_code(gold, answer):
            return True
        gold, answer = _without_titles(gold, answer)
        given = terms_of(answer, self.asked)
        return any(
            self._same_terms(terms_of(each, self.asked), given) for each in {gold, _REMARK.sub("", gold)}
        )

    def _same_code(self, gold: str, answer: str) -> bool:
        """Whether only spaces differ, as they may in an IBAN or a postcode."""
        code = gold.replace(" ", "")
        is_code = self.asked == "name" or len(code) >= MIN_CODE_DIGITS or any(map(str.isalpha, code))
        return is_code and bool(_CODE.fullmatch(gold)) and code == answer.replace(" ", "").upper()

    def _same_terms(self, expected: Sequence[Term], given: Sequence[Term]) -> bool:
        expected = _without_times(expected, only_midnight=True)
        given = _without_times(given, only_midnight=any(is_a(term, Time) for term in expected))
        # A question that asks for an amount does not say which part of the answer that is.
        matcher = Matcher() if len(expected) > 1 and self.asked != "name" else self
        return 0 < len(expected) == len(given) and all(map(matcher.same_term, expected, given))

    def same_term(self, expected: Term, given: Term) -> bool:
        if isinstance(expected, str) or isinstance(given, str):
            return expected == given
        # Two texts with the same ambiguity are read in the same way, so 03/04/2024 is not 04/03/2024.
        pairs = zip(expected, given, strict=True) if len(expected) == len(given) else product(expected, given)
        return any(_bounds_agree(a.bound, b.bound) and self._same_value(a, b) for a, b in pairs)

    def _same_value(self, expected: Value, given: Value) -> bool:
        match expected, given:
            case Number() as ours, Number() as theirs:
                return self._same_number(self._in_unit_of_question(ours, theirs), theirs)
            case Date() as day, Date() as other:
                return day._replace(year=day.year or other.year, bound=other.bound) == other
            case (Date() as day, Number() as number) | (Number() as number, Date() as day):
                return date_in_digits(number.digits) == day._replace(bound=Bound())
            case Time() as time, Time() as other_time:
                return time.seconds == other_time.seconds and len({time.zone, other_time.zone} - {""}) < 2
        return False

    def _same_number(self, expected: Number, given: Number) -> bool:
        if not _agree(expected.detail, given.detail):
            return False
        if expected.value is None or given.value is None or self._is_exact(expected, given):
            ours, theirs = (_FLOAT_ZERO.sub("", each.digits) for each in (expected, given))
            return ours == theirs and not given.scale and _agree(expected.unit, given.unit)
        wanted, value = expected.value.scaleb(expected.scale), given.value.scaleb(given.scale)
        if not _agree(expected.unit, given.unit):
            factor = conversion(given.unit, expected.unit)
            return factor is not None and abs(value * factor - wanted) <= self.tolerance * abs(wanted)
        if not given.scale and self._is_close(given.value, expected.value):
            return True
        if given.unit == _PERCENT and not expected.unit and 0 < abs(wanted) < 1:
            return self._is_close(value, wanted) or self._is_close(value.scaleb(-2), wanted)
        return self._is_close(value, wanted)

    def _in_unit_of_question(self, expected: Number, given: Number) -> Number:
        """Give bare gold the scale and unit of its question, as in "How many days" or "in millions"."""
        for word in self.unit.split():
            if word in SCALES:
                expected = expected._replace(scale=expected.scale or SCALES[word], is_measured=True)
            elif not expected.unit and any(map(is_known_unit, given.unit)):
                expected = expected._replace(unit=unit_names(word))
        return expected

    def _is_exact(self, expected: Number, given: Number) -> bool:
        """Whether digits may be a code, a year or a version, which a near miss gets wrong."""
        if expected.is_measured or self.asked:
            return not expected.is_measured and self.asked == "name"
        if expected.is_labelled or re.fullmatch(r"0\d+|(?:19|20)\d\d", expected.digits):
            return expected.is_labelled or not expected.unit
        is_amount = expected.unit or given.is_measured or expected.digits.endswith("000")
        return expected.is_plain and given.is_plain and not is_amount

    def _is_close(self, value: Decimal, wanted: Decimal) -> bool:
        """Whether a value rounds to the last digit written, halves away from zero, or is within tolerance."""
        half_step = Decimal("0.5").scaleb(int(wanted.as_tuple().exponent))
        gap = abs(value - wanted)
        rounds = gap < half_step or (gap == half_step and abs(value) < abs(wanted))
        return rounds or gap <= self.tolerance * abs(wanted)


def _same_phone(gold: str, answer: str) -> bool:
    first, second = (re.sub(r"\D", "", text) if _PHONE.fullmatch(text) else "" for text in (gold, answer))
    return len(first) >= MIN_PHONE_DIGITS and first == second


def _without_titles(gold: str, answer: str) -> tuple[str, str]:
    """Drop "Dr." and the like before a name, unless the two contradict each other."""
    ours, theirs = (found[0] if (found := _TITLES.match(text)) else "" for text in (gold, answer))
    if _agree(*(frozenset(re.findall(r"\w+", each.replace("Professor", "Prof"))) for each in (ours, theirs))):
        return gold.removeprefix(ours), answer.removeprefix(theirs)
    return gold, answer


def _without_times(terms: Sequence[Term], *, only_midnight: bool) -> list[Term]:
    """Drop the times that follow a date. Spreadsheets and databases add midnight to a plain one."""
    kept: list[Term] = []
    for term in terms:
        follows_date = kept and is_a(kept[-1], Date)
        if not (follows_date and isinstance(term[0], Time) and not (only_midnight and term[0].seconds)):
            kept.append(term)
    return kept


def _bounds_agree(expected: Bound, given: Bound) -> bool:
    if not expected.side:
        return not given.excludes_value
    return given.side in ("", expected.side)


def _agree(expected: frozenset[str], given: frozenset[str]) -> bool:
    """Whether one only leaves out words of the other."""
    return expected <= given or given <= expected
