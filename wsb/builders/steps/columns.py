"""Profile a column: its type, and its range or its most frequent values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.tables.tags import tag_of

ColumnType = Literal["text", "integer", "number", "date", "boolean", "nested", "other"]

KINDS_WITH_A_SPAN = ("integer", "number", "date")
MAX_KEPT_VALUES = 2000
MAX_COUNTED_VALUES = 8
MAX_COMPARED_VALUES = 20_000  # for their spelling
MAX_VALUE_CHARACTERS = 60
MAX_SPELLINGS_SHOWN = 4


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: ColumnType
    span: str = ""
    """The least and the greatest value of numbers and dates."""
    values: tuple[str, ...] = ()
    """A text column's short values, the most frequent first. Other spellings of a value follow it."""
    is_blank: bool = False
    spellings: tuple[str, ...] = ()
    """The most frequent of the values that are written in several ways, in each of those ways."""
    unit: str = ""
    group: str = ""
    """The heading above its name, in a header of several rows."""
    distinct: int | None = None
    """The number of different values; None if not all rows were counted."""
    counts: tuple[tuple[str, int], ...] = ()
    """Each value with its rows, if there are only a few."""


def profile_column(field: pa.Field, cells: pa.ChunkedArray) -> ColumnProfile:
    kind, is_blank = _kind(cells.type), cells.null_count == len(cells)
    frequent = _frequent_values(cells) if kind == "text" else {}
    values, spellings = _by_spelling(frequent)
    distinct = pc.count_distinct(cells).as_py() if kind in ("text", *KINDS_WITH_A_SPAN) else None
    counts = (
        tuple(frequent.items()) if len(frequent) == distinct and len(frequent) <= MAX_COUNTED_VALUES else ()
    )
    span = span_of(cells) if kind in KINDS_WITH_A_SPAN else ""
    unit, group = tag_of(field, "unit"), tag_of(field, "group")
    return ColumnProfile(field.name, kind, span, values, is_blank, spellings, unit, group, distinct, counts)


def span_of(cells: pa.ChunkedArray) -> str:
    if cells.null_count == len(cells):
        return ""
    extremes = pc.min_max(cells)
    least, greatest = (extremes[end].cast(pa.string()).as_py() for end in ("min", "max"))
    return str(least) if least == greatest else f"{least} to {greatest}"


def merged_values(columns: Sequence[ColumnProfile]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Give the `values` and `spellings` of columns that are stacked. The columns take turns."""
    in_turn = chain.from_iterable(zip_longest(*(column.values for column in columns)))
    return _by_spelling(dict.fromkeys(value for value in in_turn if value is not None))


def spelling_notes(columns: Iterable[ColumnProfile]) -> Iterator[str]:
    for column in columns:
        if column.spellings:
            listed = "/".join(f"'{value}'" for value in column.spellings[:MAX_SPELLINGS_SHOWN])
            yield f'"{column.name}" varies in case or spacing: {listed}.'


def _by_spelling(values: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Put together the values that differ only in case or spacing, and return the first such set too."""
    alike: dict[str, list[str]] = defaultdict(list)
    for value in values:
        alike["".join(value.casefold().split())].append(value)
    spellings = next((ways for ways in alike.values() if len(ways) > 1), [])
    return tuple(chain.from_iterable(alike.values()))[:MAX_KEPT_VALUES], tuple(spellings)


def _kind(arrow: pa.DataType) -> ColumnType:
    if pa.types.is_string(arrow) or pa.types.is_large_string(arrow):
        return "text"
    if pa.types.is_integer(arrow):
        return "integer"
    if pa.types.is_floating(arrow) or pa.types.is_decimal(arrow):
        return "number"
    if pa.types.is_date(arrow) or pa.types.is_timestamp(arrow):
        return "date"
    if pa.types.is_boolean(arrow):
        return "boolean"
    return "nested" if pa.types.is_nested(arrow) else "other"


def _frequent_values(cells: pa.ChunkedArray) -> dict[str, int]:
    short = cells.filter(pc.less_equal(pc.utf8_length(cells), MAX_VALUE_CHARACTERS))
    counts = pc.value_counts(short)
    order = pc.array_sort_indices(counts.field("counts"), order="descending")
    kept = counts.take(order[:MAX_COMPARED_VALUES])
    return dict(zip(kept.field("values").to_pylist(), kept.field("counts").to_pylist(), strict=True))
