"""Say where prices came from."""

from collections.abc import Iterable

from wsb.report.figures import listed
from wsb.scoring.money import PRICE_FLAGS, PriceSource


def price_notes(prices: Iterable[PriceSource]) -> list[str]:
    """Write a line for the prices that are known, and one for those that are not."""
    found = list(dict.fromkeys(prices))
    known = dict.fromkeys(_origin(price) for price in found if price.source)
    notes = [f"Prices: {'; '.join(known)}."] if known else []
    if len({price.currency for price in found if price.source}) > 1:
        notes[0] += " Your price is taken to be in US dollars too."
    if unknown := {price.model: price.role for price in reversed(found) if not price.source}:
        roles = set(unknown.values())
        flag = PRICE_FLAGS[roles.pop() if len(roles) == 1 else "worker"]
        notes.append(f"The price of {listed(sorted(unknown))} is unknown. Give {flag} IN/OUT to see money.")
    return notes


def _origin(price: PriceSource) -> str:
    return f"{price.model} {'in US dollars, from' if price.currency else 'from'} {price.source}"
