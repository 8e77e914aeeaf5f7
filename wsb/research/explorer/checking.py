"""Check a text's figures against rounds: each must be shown there, or follow from figures that are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from wsb.research.explorer.evidence import Evidence
from wsb.research.explorer.numbers import ONE, Figure, figures_in
from wsb.research.explorer.shown import Shown, Value

# Any figure follows from some pair in a long result. So only the few that stand nearest to it are tried.
OPERANDS = 3


@dataclass(frozen=True)
class Checked:
    unsupported: tuple[str, ...]
    rests_on: tuple[int, ...]  # the positions of the rounds that show its figures, other than years


def check_figures(text: str, rounds: Sequence[Shown]) -> Checked:
    """Each figure is credited to the first of `rounds` that shows it."""
    stated: list[tuple[Figure, Value]] = []
    others, rests_on = [], set()
    for figure in figures_in(text):
        matches = {at: value for at, shown in enumerate(rounds) if (value := shown.match(figure))}
        if not matches:
            others.append(figure)
        elif not figure.is_year:
            # A table's cell has neighbours, which the same figure in a passage lacks.
            stated.append((figure, max(matches.values(), key=lambda value: bool(value.beside))))
            rests_on.add(min(matches))
    unsupported = (figure.text for figure in others if not _follows(figure, stated))
    return Checked(tuple(dict.fromkeys(unsupported)), tuple(sorted(rests_on)))


def recalled(reasoning: str, earlier: Sequence[Shown]) -> Shown:
    """Keep the figures in the explorer's reasoning that an earlier round shows."""
    true = (figure.text for figure in figures_in(reasoning) if any(shown.match(figure) for shown in earlier))
    return Shown(Evidence("", "", "\n".join(true)))


def _follows(figure: Figure, stated: Sequence[tuple[Figure, Value]]) -> bool:
    """Whether it is a sum, difference, ratio, share or change of figures that the text gives."""
    if figure.is_year:
        return False
    nearest = sorted(stated, key=lambda each: abs(each[0].start - figure.start))[:OPERANDS]
    return any(
        figure.rounds(result, unit) for unit in figure.units for result in _results(nearest, unit < ONE)
    )


def _results(nearest: Sequence[tuple[Figure, Value]], as_percent: bool) -> Iterator[Decimal]:
    for (first, one), (second, other) in combinations(nearest, 2):
        if one.is_percent != other.is_percent:
            continue
        # A writer may work from the result, or from its own rounded figures.
        for pair in ((one.amount, other.amount), (first.value, second.value)):
            low, high = sorted(pair)
            yield from _changes(low, high, one.is_percent, as_percent)
            if as_percent == one.is_percent:
                yield low + high
            if low and not one.is_percent:
                yield low / high if as_percent else high / low
    for _, value in nearest[:1]:  # `rose 19% to 47.7` leaves the other figure to the table
        for neighbour in value.beside:
            yield from _changes(value.amount, neighbour, value.is_percent, as_percent)
        if as_percent and value.total and not value.is_percent:
            yield value.amount / value.total


def _changes(first: Decimal, second: Decimal, are_percents: bool, as_percent: bool) -> list[Decimal]:
    gap = abs(first - second)
    if as_percent and not are_percents:
        return [gap / abs(base) for base in (first, second) if base]
    return [gap * 100 if are_percents and not as_percent else gap]  # `up 3 points`
