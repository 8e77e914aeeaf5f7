"""Find a short answer inside a longer text, in any spelling that would score."""

from decimal import Decimal

from wsb.protocol.questions import Inferred
from wsb.scoring.written.match import Matcher
from wsb.scoring.written.numbers import Number, is_known_unit
from wsb.scoring.written.terms import Term, terms_in, terms_of
from wsb.scoring.written.vocabulary import CURRENCIES, Bound

_CURRENCY_NAMES = frozenset[str]().union(*CURRENCIES.values())


def states(text: str, written: str, inferred: Inferred, *, strictly: bool = False) -> bool:
    """Whether a text states the gold. A number must round to it: to be within 0.5% is not enough.

    With `strictly`, the words round a value must not contradict the gold's, as "per hour" does "per day".
    """
    wanted, terms = terms_of(written, inferred.asked), terms_in(text, inferred.asked)
    matcher = Matcher(inferred.asked, inferred.unit, tolerance=Decimal(0))
    values = [term[0] for term in wanted if not isinstance(term, str)]
    keep_bound = strictly or any(value.bound.side for value in values)
    numbers = [value for value in values if strictly and isinstance(value, Number)]
    keep_unit = any(not is_known_unit(word) for number in numbers for word in number.unit - _CURRENCY_NAMES)
    keep_detail = any(number.detail for number in numbers)
    found = [_in_prose(term, keep_bound, keep_unit, keep_detail) for term in terms]
    return any(
        all(map(matcher.same_term, wanted, found[start : start + len(wanted)]))
        for start in range(len(found) - len(wanted) + 1 if wanted else 0)
    )


def _in_prose(term: Term, keep_bound: bool, keep_unit: bool, keep_detail: bool) -> Term:
    """Drop the words round a value that may only belong to its sentence."""
    if isinstance(term, str):
        return term
    values = (each if keep_bound else each._replace(bound=Bound()) for each in term)
    return tuple(
        each._replace(
            unit=each.unit if keep_unit else frozenset(filter(is_known_unit, each.unit)),
            detail=each.detail if keep_detail else frozenset(),
        )
        if isinstance(each, Number)
        else each
        for each in values
    )
