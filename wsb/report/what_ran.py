"""Lines on the models behind results. Every report prints these beside its costs."""

from collections.abc import Sequence

from wsb.report.prices import price_notes
from wsb.scoring.summary import Summary


def what_ran(summaries: Sequence[Summary]) -> list[str]:
    return price_notes(price for summary in summaries for price in summary.costs.prices.values())
