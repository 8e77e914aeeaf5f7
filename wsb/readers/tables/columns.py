"""Give each column the type that all of its values share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import not_
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.tables import date_columns
from wsb.readers.tables.codes import refuse_codes
from wsb.readers.tables.conversions import Conventions, StaysTextError, Typed
from wsb.readers.tables.footnote_marks import without_mark
from wsb.readers.tables.missing import marks_in
from wsb.readers.tables.number_columns import typed_numbers
from wsb.readers.tables.numbers import decimal_marks, parse_number
from wsb.readers.tables.shapes import map_shapes
from wsb.readers.tables.tags import with_tags

# These match a whole column, with a NUL after each value.
_PLAIN_DECIMALS = re.compile(r"(?:-?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d+)?\0)++", re.ASCII)
_PLAIN_WHOLES = re.compile(r"(?:-?(?:0|[1-9]\d{0,17})\0)++", re.ASCII)
_STAND_INS = {"-999", "-9999", "-99999", "-999.0", "-9999.0", "-99.9", "-99.99", "-999.9", "-9999.9"}
_SAMPLE = 100
_MOST_NAMED = 3
_Parsed = TypeVar("_Parsed")


def typed_table(
    names: Sequence[str], columns: Sequence[pa.Array], usual_mark: str | None = "."
) -> tuple[pa.Table, list[str]]:
    """Convert columns of text to a typed table, and return it with notes on the conversions.

    A value such as 1.234 or 01/02/2024 is decided by its column, then by the other columns. Failing
    that, `usual_mark` is the decimal mark; if it is None, and for dates, the column stays text.
    """
    conventions = Conventions(usual_mark)
    for column in columns:
        _learn(conventions, list(filter(None, dict.fromkeys(column[: 10 * _SAMPLE].to_pylist()))))
    names = unique_names(names)
    typed = {name: _typed(name, column, conventions) for name, column in zip(names, columns, strict=True)}
    data = pa.table([column.array for column in typed.values()], names=names)
    units = [column.unit for column in typed.values()]
    return with_tags(data, "unit", units), _remark_notes(typed) + _missing_notes(typed)


def unique_names(names: Iterable[str]) -> list[str]:
    """Fill in blank names and number repeated ones, ignoring case as SQL does."""
    unique: dict[str, str] = {}
    repeats: dict[str, int] = {}
    for position, written in enumerate(names, 1):
        name = base = " ".join(written.split()) or f"column_{position}"
        while name.casefold() in unique:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}_{repeats[base]}"
        unique[name.casefold()] = name
    return list(unique.values())


def named(columns: Sequence[str], singular: str, plural: str, most: int = 4) -> str:
    """Start a note: `"Net" is`, or `"Jan", "Feb", "Mar", "Apr" and 8 more are`."""
    listed = ", ".join(f'"{name}"' for name in columns[:most])
    more = f" and {len(columns) - most} more" if len(columns) > most else ""
    return f"{listed}{more} {singular if len(columns) == 1 else plural}"


def _learn(conventions: Conventions, texts: list[str]) -> None:
    if not texts:
        return
    if parse_number(texts[0]):
        numbers = list(map(parse_number, texts))
        marks = decimal_marks(filter(None, numbers))
        if len(marks) == 1 and all(numbers):
            conventions.marks |= marks
    elif date_columns.as_date(texts[0]):
        orders = date_columns.date_orders(list(map(without_mark, texts)))
        if len(orders) == 1:
            conventions.orders.update(orders)


def _remark_notes(typed: dict[str, Typed]) -> list[str]:
    """Give the columns' remarks. A unit that several of them share is named once."""
    in_unit: dict[str, list[str]] = defaultdict(list)
    notes = []
    for name, column in typed.items():
        for remark in column.remarks:
            if remark == f"is in {column.unit}":
                in_unit[column.unit].append(name)
            else:
                notes.append(f'"{name}" {remark}.')
    return [f"{named(names, 'is', 'are')} in {unit}." for unit, names in in_unit.items()] + notes


def _missing_notes(typed: dict[str, Typed]) -> list[str]:
    """Say what was read as NULL: for each column, or in one note if there are many."""
    marked = {f'"{name}" is': column.missing for name, column in typed.items() if column.missing}
    if len(marked) > _MOST_NAMED:
        every_mark = dict.fromkeys(mark for marks in marked.values() for mark in marks)
        marked = {f"{len(marked)} columns are": tuple(every_mark)}
    return [f"{columns} NULL where the file has {', '.join(marks[:8])}." for columns, marks in marked.items()]


def _typed(name: str, column: pa.Array, conventions: Conventions) -> Typed:
    """Type one column, parsing each distinct value once."""
    encoded = column.dictionary_encode()
    marks = marks_in(name)

    def is_missing(text: str) -> bool:
        return marks.fullmatch(without_mark(text)) is not None

    sample = encoded.dictionary[:_SAMPLE].to_pylist()
    absent = list(map(is_missing, sample))
    convert = _conversion(list(compress(sample, map(not_, absent))))
    if convert is None:
        return Typed(column)
    texts, places = encoded.dictionary.to_pylist(), encoded.indices
    if len(texts) > _SAMPLE:
        absent = map_shapes(encoded.dictionary, is_missing, bool).tolist()
    if missing := list(compress(texts, absent)):
        texts = list(compress(texts, map(not_, absent)))
        places = pc.index_in(column, value_set=pa.array(texts, pa.string()))
    try:
        typed = convert(name, texts, conventions)
    except StaysTextError as cause:
        return Typed(column, (f"is text because {cause}",))
    if typed is None:
        return Typed(column)
    array = typed.array if len(texts) == len(column) else typed.array.take(places)
    return typed._replace(array=array, missing=tuple(missing))


def _conversion(sample: list[str]) -> Callable[[str, list[str], Conventions], Typed | None] | None:
    """Choose the conversion that suits most of a column's first values."""
    for fits, convert in (
        (parse_number, _numbers),
        (date_columns.as_date, _dates),
        (date_columns.DURATION.fullmatch, _durations),
        (lambda text: text.lower() in ("true", "false"), _booleans),
    ):
        if 2 * sum(map(bool, map(fits, sample))) > len(sample):
            return convert
    return None


def _numbers(name: str, texts: list[str], conventions: Conventions) -> Typed:
    refuse_codes(name, texts)
    typed = _plain_numbers(texts, conventions) or typed_numbers(
        texts, _parse_all(texts, parse_number, "a plain number"), conventions
    )
    if stand_ins := _STAND_INS.intersection(texts):
        typed = typed._replace(remarks=(*typed.remarks, f"has {min(stand_ins)}, which may mean no value"))
    return date_columns.with_day_numbers_as_dates(name, typed)


def _plain_numbers(texts: list[str], conventions: Conventions) -> Typed | None:
    """Convert the two commonest kinds of column, which need no parsing of each value."""
    joined = "\0".join([*texts, ""])
    if _PLAIN_WHOLES.fullmatch(joined):
        return Typed(pa.array(texts, pa.string()).cast(pa.int64()))
    if conventions.marks == {"."} and _PLAIN_DECIMALS.fullmatch(joined):
        decimals = pa.array(joined.replace(",", "").split("\0")[:-1], pa.string()).cast(pa.float64())
        return Typed(decimals if (decimals.to_numpy() % 1).any() else decimals.cast(pa.int64()))
    return None


def _dates(name: str, texts: list[str], conventions: Conventions) -> Typed:
    return date_columns.typed_dates(
        name, texts, _parse_all(texts, date_columns.as_date, "a date"), conventions
    )


def _durations(name: str, texts: list[str], _conventions: Conventions) -> Typed | None:
    return date_columns.typed_durations(name, texts)


def _booleans(_name: str, texts: list[str], _conventions: Conventions) -> Typed | None:
    words = [text.lower() for text in texts]
    return Typed(pa.array([word == "true" for word in words])) if set(words) <= {"true", "false"} else None


def _parse_all(texts: list[str], parse: Callable[[str], _Parsed | None], kind: str) -> list[_Parsed]:
    parsed = []
    for text in texts:
        value = parse(text)
        if value is None:
            raise StaysTextError(f'"{text[:40]}" is not {kind}')
        parsed.append(value)
    return parsed
