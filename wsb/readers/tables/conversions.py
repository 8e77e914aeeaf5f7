"""What the conversions of a column to each type take and give."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from wsb.readers.tables.dates import Order

_MOST_EXAMPLES = 5


class StaysTextError(Exception):
    """A column cannot be typed. The message completes "The column is text because ..."."""


class Typed(NamedTuple):
    array: pa.Array
    remarks: tuple[str, ...] = ()
    unit: str = ""
    missing: tuple[str, ...] = ()
    """The marks that were read as NULL."""


@dataclass
class Conventions:
    """The decimal marks and date orders that a table's unambiguous columns use."""

    usual_mark: str | None
    marks: set[str] = field(default_factory=set)
    orders: set[Order] = field(default_factory=set)


def footnote_remarks(marked: list[str]) -> tuple[str, ...]:
    more = " and others" * (len(marked) > _MOST_EXAMPLES)
    return (f"leaves out the footnote marks of {', '.join(marked[:_MOST_EXAMPLES])}{more}",) if marked else ()
