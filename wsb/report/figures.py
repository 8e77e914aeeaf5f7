"""Format numbers, the same way in every report."""

import math
from collections.abc import Callable, Sequence

from wsb.scoring.costs import Measure
from wsb.scoring.statistics import TIE, Interval

ABSENT = "–"
_NEAR_ZERO = {"-0.01": "just under 0", "+0.01": "just over 0"}


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{100 * share:.1f}"


def points(difference: float | None) -> str:
    """Format a difference between two fractions in percentage points."""
    return ABSENT if difference is None else _signed(100 * difference, decimals=1)


def signed_count(difference: float) -> str:
    return _signed(difference, decimals=0)


def _signed(difference: float, decimals: int) -> str:
    """Give a small difference one more decimal, and never round it to 0, so that it keeps its sign."""
    if abs(difference) > TIE and not round(difference, decimals):
        decimals += 1
        difference = math.copysign(max(abs(difference), 10**-decimals), difference)
    return f"{difference:+z,.{decimals}f}"


def span(interval: Interval | None) -> str:
    return ABSENT if interval is None else f"{percent(interval.low)}–{percent(interval.high)}"


def signed_span(interval: Interval | None, signed: Callable[[float], str] = points) -> str:
    """Format an interval. An end that only just misses 0 is put in words, since its side is what matters."""
    if interval is None:
        return ABSENT
    low, high = signed(interval.low), signed(interval.high)
    return f"{_NEAR_ZERO.get(low, low)} to {_NEAR_ZERO.get(high, high)}"


def p_value(value: float | None) -> str:
    if value is None:
        return ABSENT
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def count(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M")):
        if value >= size:
            return f"{value / size:.1f}{suffix}"
    return f"{value:,.0f}"


def tokens(value: float, estimated: bool) -> str:
    return f"~{count(value)}" if estimated else count(value)


def tick(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def duration(seconds: float) -> str:
    for size, unit in ((3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{1000 * seconds:.0f} ms" if 0 < seconds < 1 else f"{seconds:.1f} s"


def money(amount: float) -> str:
    """Format an amount with no currency sign. A note says where its price came from."""
    decimals = 2 - math.floor(math.log10(amount)) if 0 < amount < 1 else 2
    return f"{amount:,.{decimals}f}"


def cost(amount: float | None, measure: Measure) -> str:
    if amount is None:
        return ABSENT
    if measure == "tokens":
        return count(amount)
    return duration(amount) if measure == "seconds" else money(amount)


def plural(number: int, noun: str, nouns: str = "") -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def one_line(text: str) -> str:
    """Replace line ends and other control characters with spaces."""
    return "".join(char if char.isprintable() else " " for char in text)
