"""Profile a column: its type, and its range or its most frequent values."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

ColumnType = Literal["text", "integer", "number", "date", "boolean", "nested", "other"]

MAX_KEPT_VALUES = 2000
MAX_VALUE_CHARACTERS = 60


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    kind: ColumnType
    span: str = ""
    """The least and the greatest value of numbers and dates."""
    values: tuple[str, ...] = ()
    """A text column's short values, the most frequent first."""
    is_blank: bool = False


def profile_column(name: str, cells: pa.ChunkedArray) -> ColumnProfile:
    kind = _kind(cells.type)
    if cells.null_count == len(cells):
        return ColumnProfile(name, kind, is_blank=True)
    if kind in ("boolean", "nested", "other"):
        return ColumnProfile(name, kind)
    if kind == "text":
        return ColumnProfile(name, kind, values=_frequent_values(cells))
    extremes = pc.min_max(cells)
    least, greatest = (extremes[end].cast(pa.string()).as_py() for end in ("min", "max"))
    return ColumnProfile(name, kind, span=least if least == greatest else f"{least} to {greatest}")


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


def _frequent_values(cells: pa.ChunkedArray) -> tuple[str, ...]:
    short = cells.filter(pc.less_equal(pc.utf8_length(cells), MAX_VALUE_CHARACTERS))
    counts = pc.value_counts(short)
    order = pc.array_sort_indices(counts.field("counts"), order="descending")
    return tuple(counts.field("values").take(order[:MAX_KEPT_VALUES]).to_pylist())
