"""Find a short answer inside a longer text, in any spelling that would score."""

from decimal import Decimal

from wsb.protocol.questions import Inferred
from wsb.scoring.written.match import Matcher
from wsb.scoring.written.numbers import Number, is_known_unit
from wsb.scoring.written.terms import Term, terms_in, terms_of
from wsb.scoring.written.vocabulary import Bound


def states(text: str, written: str, inferred: Inferred) -> bool:
    """Whether a text states the gold. A number must round to it: to be within 0.5% is not enough."""
    wanted, terms = terms_of(written, inferred.asked), terms_in(text, inferred.asked)
    matcher = Matcher(inferred.asked, inferred.unit, tolerance=Decimal(0))
    is_bounded = any(not isinstance(term, str) and term[0].bound.side for term in wanted)
    found = [_in_prose(term, keep_bound=is_bounded) for term in terms]
    return any(
        all(map(matcher.same_term, wanted, found[start : start + len(wanted)]))
        for start in range(len(found) - len(wanted) + 1 if wanted else 0)
    )


def _in_prose(term: Term, *, keep_bound: bool) -> Term:
    """Drop the words round a value that may only belong to its sentence."""
    if isinstance(term, str):
        return term
    values = (each if keep_bound else each._replace(bound=Bound()) for each in term)
    return tuple(
        each._replace(unit=frozenset(filter(is_known_unit, each.unit)), detail=frozenset())
        if isinstance(each, Number)
        else each
        for each in values
    )
