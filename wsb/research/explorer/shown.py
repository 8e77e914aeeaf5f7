"""The values that a round showed, each with what it may stand for: an amount, a percentage, millions."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from operator import attrgetter
from typing import TypeGuard

from wsb.research.explorer.descriptions import named_in
from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.numbers import BILLION, MILLION, ONE, PERCENT, THOUSAND, Figure, figures_in

LABEL_CHARS = 25  # in running text, a number is labelled by what stands just before it
LONGEST_NAME = 80
SMALLEST_SCALED = 100  # with no word on its scale, 47664 may be millions, but 47.66 is more likely a price
LARGEST_FRACTION = 10  # 1.35 may be 135%, but 47.7 is hardly 4770%

_PERCENT_LABEL = re.compile(r"%|percent|pct|(?<![a-z])(?:perc|share|rate|margin|growth|yoy)(?![a-z])")
_MAKES_PERCENT = re.compile(r"percent|pct|\*\s*100(?![0-9])|(?<![0-9.])100(?:\.0*)?\s*\*")
_SCALE_NAMES = {
    THOUSAND: r"thousand|\b000s|(?:_|usd|eur|[$€£(])k(?![a-z])|\bk(?:usd|eur)",
    MILLION: r"million|(?:_|usd|eur|[$€£(])m[mn]?(?![a-z])|(?<![a-z])(?:m(?:usd|eur)|mn|mio)(?![a-z])",
    BILLION: r"billion|(?:_|usd|eur|[$€£(])b(?![a-z])|(?<![a-z])bn(?![a-z])",
}
_BY_AMOUNT = attrgetter("amount")
_DIVISOR = re.compile(r"/\s*(1e[369]|1(?:_?000){1,3})(?![0-9])")


@dataclass(frozen=True, slots=True)
class Value:
    """One reading of a number that was shown."""

    amount: Decimal  # 0.127 for 12.7%
    is_percent: bool = False
    is_guess: bool = False  # at a scale that nothing states
    beside: tuple[Decimal, ...] = ()  # the cells above and below it
    total: Decimal = Decimal(0)  # of its column


class Shown:
    """All that a round's figures may rest on. `notes` describe its tables. `reasoning` may name a scale."""

    def __init__(self, evidence: Evidence, notes: str = "", reasoning: str = "") -> None:
        query = evidence.query.casefold()
        text = "" if evidence.columns else evidence.result
        self._notes = notes.casefold().splitlines()
        self._has_percents = bool(_MAKES_PERCENT.search(query) or _PERCENT_LABEL.search(_bare(text)))
        self._scales = _stated_scales(query, _bare(f"{evidence.result}\n{notes}\n{reasoning}"))
        values = [*self._of_text(text), *self._of_table(evidence.columns, evidence.rows)]
        for given in (evidence.query, notes, *evidence.columns, str(len(evidence.rows) or "")):
            values += self._of_text(given)
        values.sort(key=_BY_AMOUNT)
        self._percents = [value for value in values if value.is_percent]
        self._amounts_and_guesses = [value for value in values if not value.is_percent]
        self._amounts = [value for value in self._amounts_and_guesses if not value.is_guess]

    def match(self, figure: Figure) -> Value | None:
        """Find the value that the figure states, if any."""
        for unit in figure.units:
            values = self._percents if unit < ONE else self._amounts
            if unit > ONE and figure.is_telling:
                values = self._amounts_and_guesses
            amount = figure.digits * unit
            above = bisect_left(values, amount, key=_BY_AMOUNT)
            around = values[max(0, above - 1) : above + 1]
            nearest = min(around, key=lambda value: abs(value.amount - amount), default=None)
            if nearest and figure.rounds(nearest.amount, unit):
                return nearest
        return None

    def _of_text(self, text: str, label: str = "") -> Iterator[Value]:
        for figure in figures_in(text):
            before = text[max(0, figure.start - LABEL_CHARS) : figure.start]
            yield from self._readings(figure, label or re.split(r"[0-9]%?", before)[-1].casefold())

    def _of_table(self, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[Value]:
        # In a table of names and values, the row says what a cell is.
        names = [" ".join(_words(cell) for cell in row if _is_name(cell)) for row in rows]
        for position, column in enumerate(columns):
            described = (line for line in self._notes if named_in([column], line))
            label = " ".join([_words(column), *(line for line in described if re.search("%|percent", line))])
            yield from self._of_column([str(row[position]) for row in rows], label, names)

    def _of_column(self, cells: Sequence[str], label: str, row_names: Sequence[str]) -> Iterator[Value]:
        amounts = list(map(_amount, cells))
        total = abs(sum(filter(None, amounts), Decimal(0)))
        if total:
            yield from (Value(total * scale) for scale in (ONE, *self._scales))
        for at, (cell, amount) in enumerate(zip(cells, amounts, strict=True)):
            if not amount:
                yield from self._of_text(cell)
                continue
            beside = list(filter(None, amounts[max(0, at - 1) : at] + amounts[at + 1 : at + 2]))
            for value in self._of_text(cell, f"{label} {row_names[at]}"):
                scale = value.amount / amount
                yield replace(
                    value, beside=tuple(other * scale for other in beside), total=abs(total * scale)
                )

    def _readings(self, figure: Figure, label: str) -> Iterator[Value]:
        digits = figure.digits
        yield Value(digits)
        yield from (Value(digits * unit, is_percent=unit < ONE) for unit in figure.units if unit != ONE)
        if figure.units[0] != ONE or figure.is_year:
            return
        if _PERCENT_LABEL.search(label) or (self._has_percents and figure.has_decimals):
            yield Value(digits * PERCENT, is_percent=True)
        if figure.has_decimals and digits < LARGEST_FRACTION:
            yield Value(digits, is_percent=True)
        for scale in self._scales or (_SCALE_NAMES if digits >= SMALLEST_SCALED else ()):
            yield Value(digits * scale, is_guess=not self._scales)


def _stated_scales(query: str, text: str) -> list[Decimal]:
    """List what plain numbers may count, going by `in millions`, `revenue_bn` or `/ 1e9`."""
    named = {scale for scale, names in _SCALE_NAMES.items() if re.search(names, f"{_bare(query)}\n{text}")}
    divisors = set(map(Decimal, _DIVISOR.findall(query)))
    return sorted(named | {divisor * scale for divisor in divisors for scale in (ONE, *named)})


def _bare(text: str) -> str:
    """Remove the units that belong to one number, and so say nothing of the others."""
    return re.sub(r"[0-9] ?(?:%|percent|thousand|million|billion|[bm]n\b)", "", text.casefold())


def _is_name(cell: object) -> TypeGuard[str]:
    return isinstance(cell, str) and len(cell) <= LONGEST_NAME


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()


def _amount(cell: str) -> Decimal | None:
    is_number = re.fullmatch(r"-?[0-9]{1,60}(\.[0-9]{1,60})?(e[-+]?[0-9]{1,3})?", cell)
    return Decimal(cell) if is_number else None
