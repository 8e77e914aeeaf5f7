"""Give each column the type that all of its values share."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import time
from decimal import Decimal
from typing import NamedTuple, TypeVar, get_args

import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.tables.dates import Order, parse_date
from wsb.readers.tables.missing import marks_in
from wsb.readers.tables.numbers import WrittenNumber, decimal_marks, parse_number
from wsb.readers.tables.tags import with_tags

_PLAIN_WHOLE = r"-?(?:0|[1-9]\d{0,17})"
_PLAIN_DECIMAL = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?"
_DATE_NAME = re.compile(r"(?:^|[ _])(?<!to[ _])(?:date|datum)$|日期$", re.IGNORECASE)
_DAY_NUMBER_OF_1970 = 25569
_DAY_NUMBER_OF_2064 = 59902
_SAMPLE = 100
_MOST_NAMED = 3
_Parsed = TypeVar("_Parsed")


class _StaysTextError(Exception):
    """A column cannot be typed. The message completes "The column is text because ..."."""


class _Typed(NamedTuple):
    array: pa.Array
    remarks: tuple[str, ...] = ()
    unit: str = ""
    missing: tuple[str, ...] = ()
    """The marks that were read as NULL."""


@dataclass
class _Conventions:
    """The decimal marks and date orders that a table's unambiguous columns use."""

    usual_mark: str | None
    marks: set[str] = field(default_factory=set)
    orders: set[Order] = field(default_factory=set)


def typed_table(
    names: Sequence[str], columns: Sequence[pa.Array], usual_mark: str | None = "."
) -> tuple[pa.Table, list[str]]:
    """Convert columns of text to a typed table, and return it with notes on the conversions.

    A value such as 1.234 or 01/02/2024 is decided by its column, then by the other columns. Failing
    that, `usual_mark` is the decimal mark; if it is None, and for dates, the column stays text.
    """
    conventions = _Conventions(usual_mark)
    for column in columns:
        _learn(conventions, column.slice(0, 10 * _SAMPLE).drop_null().unique().to_pylist())
    names = unique_names(names)
    typed = {name: _typed(name, column, conventions) for name, column in zip(names, columns, strict=True)}
    notes = [f'"{name}" {remark}.' for name, column in typed.items() for remark in column.remarks]
    data = pa.table([column.array for column in typed.values()], names=names)
    return with_tags(data, "unit", [column.unit for column in typed.values()]), notes + _missing_notes(typed)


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


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def _learn(conventions: _Conventions, texts: list[str]) -> None:
    if not texts:
        return
    if parse_number(texts[0]):
        numbers = [parse_number(text) for text in texts]
        marks = decimal_marks(filter(None, numbers))
        if len(marks) == 1 and all(numbers):
            conventions.marks |= marks
    elif _as_any_date(texts[0]):
        orders = _date_orders(texts)
        if len(orders) == 1:
            conventions.orders.update(orders)


def _holds_day_numbers(name: str, array: pa.Array) -> bool:
    """Whether a column holds dates that lost their format in a spreadsheet, such as 45322."""
    if array.type != pa.int64() or not _DATE_NAME.search(name):
        return False
    return bool(pc.min(array).as_py() >= _DAY_NUMBER_OF_1970 and pc.max(array).as_py() < _DAY_NUMBER_OF_2064)


def _missing_notes(typed: dict[str, _Typed]) -> list[str]:
    """Say what was read as NULL: for each column, or in one note if there are many."""
    marked = {f'"{name}" is': column.missing for name, column in typed.items() if column.missing}
    if len(marked) > _MOST_NAMED:
        every_mark = dict.fromkeys(mark for marks in marked.values() for mark in marks)
        marked = {f"{len(marked)} columns are": tuple(every_mark)}
    return [f"{columns} NULL where the file has {', '.join(marks[:8])}." for columns, marks in marked.items()]


def _typed(name: str, column: pa.Array, conventions: _Conventions) -> _Typed:
    """Type one column, parsing each distinct value once."""
    distinct = column.drop_null().unique()
    missing = matches(distinct, marks_in(name))
    values = distinct.filter(pc.invert(missing))
    try:
        typed = _converted(values, conventions) if len(values) else None
    except _StaysTextError as cause:
        return _Typed(column, (f"is text because {cause}",))
    if typed is None:
        return _Typed(column)
    array, remarks = typed.array.take(pc.index_in(column, value_set=values)), typed.remarks
    if _holds_day_numbers(name, array):
        array = pc.subtract(array, _DAY_NUMBER_OF_1970).cast(pa.int32()).cast(pa.date32())
        remarks += ("holds a spreadsheet's day numbers, which were read as dates",)
    return _Typed(array, remarks, typed.unit, tuple(distinct.filter(missing).to_pylist()))


def _converted(values: pa.Array, conventions: _Conventions) -> _Typed | None:
    def all_match(pattern: str) -> bool:
        return bool(pc.all(matches(values, pattern)).as_py())

    # The two commonest kinds of column need no loop in Python.
    if all_match(_PLAIN_WHOLE):
        return _Typed(values.cast(pa.int64()))
    if all_match(_PLAIN_DECIMAL) and conventions.marks == {"."} and not all_match(r"[^.]*(?:\.0+)?"):
        return _Typed(values.cast(pa.float64()))
    if all_match("(?i:true|false)"):
        return _Typed(pc.equal(pc.utf8_lower(values), "true"))
    if numbers := _parse_all(values, parse_number, "a plain number"):
        return _numbers(numbers, conventions)
    if dates := _parse_all(values, _as_any_date, "a date"):
        return _Typed(_dates(dates, conventions))
    return None


def _parse_all(values: pa.Array, parse: Callable[[str], _Parsed | None], kind: str) -> list[_Parsed]:
    """Parse every value, or none if most are of another kind. A few odd values raise `_StaysTextError`."""
    sample = values.slice(0, _SAMPLE).to_pylist()
    if 2 * sum(parse(text) is not None for text in sample) <= len(sample):
        return []
    parsed = []
    for text in values.to_pylist():
        value = parse(text)
        if value is None:
            raise _StaysTextError(f'"{text[:40]}" is not {kind}')
        parsed.append(value)
    return parsed


def _numbers(numbers: list[WrittenNumber], conventions: _Conventions) -> _Typed:
    units = sorted({number.unit for number in numbers if number.digits.strip("0.,")})
    named = [unit for unit in units if unit]
    if len(named) > 1 or units == ["", "%"]:
        raise _StaysTextError(f"it mixes units: {', '.join(unit or 'none' for unit in units)}")
    mark, remarks = _decimal_mark(numbers, conventions)
    remarks += [f"is in {unit}" if len(units) == 1 else f"is partly in {unit}" for unit in named]
    return _Typed(_number_array([number.value(mark) for number in numbers]), tuple(remarks), "".join(named))


def _decimal_mark(numbers: list[WrittenNumber], conventions: _Conventions) -> tuple[str, list[str]]:
    marks = decimal_marks(numbers)
    if not marks:
        raise _StaysTextError("it mixes decimal points and decimal commas")
    if len(marks) == 1:
        return marks.pop(), []
    doubtful = next((number.digits for number in numbers if number.value(".") != number.value(",")), None)
    if doubtful is None:
        return ".", []
    # A workbook or a JSON file stores 1.234 with a point in any country, and never stores 1.230.
    may_be_stored = "." in doubtful and not any(re.search(r"\.\d\d0$", each.digits) for each in numbers)
    if conventions.marks == {"."} or (
        conventions.marks == {","} and not (may_be_stored and conventions.usual_mark)
    ):
        return next(iter(conventions.marks)), []
    if conventions.usual_mark is None:
        raise _StaysTextError(f"the mark in {doubtful} may stand for decimals or for thousands")
    return conventions.usual_mark, [f"takes the point in {doubtful} for a decimal point"] * ("." in doubtful)


def _number_array(values: list[Decimal]) -> pa.Array:
    largest = max(map(Decimal.copy_abs, values))
    if all(value == value.to_integral_value() for value in values) and largest < 2**63:
        return pa.array([int(value) for value in values], pa.int64())
    for value in values:
        if value.copy_abs() > 2**53 and Decimal(repr(float(value))) != value:
            raise _StaysTextError(f"{str(value)[:40]} has more digits than a number can keep")
    return pa.array([float(value) for value in values], pa.float64())


def _as_any_date(text: str) -> str | None:
    return text if parse_date(text, "day") or parse_date(text, "month") else None


def _date_orders(texts: list[str]) -> list[Order]:
    return [order for order in get_args(Order) if all(parse_date(text, order) for text in texts)]


def _dates(texts: list[str], conventions: _Conventions) -> pa.Array:
    order = _date_order(texts, conventions)
    moments = [moment for text in texts if (moment := parse_date(text, order))]
    zoned = {moment.tzinfo is not None for moment in moments}
    if len(zoned) > 1:
        raise _StaysTextError("only some of its times have a time zone")
    if zoned == {True}:
        return pa.array(moments, pa.timestamp("us", "UTC"))
    if all(moment.time() == time.min for moment in moments):
        return pa.array([moment.date() for moment in moments], pa.date32())
    return pa.array(moments, pa.timestamp("us"))


def _date_order(texts: list[str], conventions: _Conventions) -> Order:
    doubtful = next((text for text in texts if parse_date(text, "day") != parse_date(text, "month")), None)
    if doubtful is None:
        return "day"
    orders = _date_orders(texts)
    if not orders:
        raise _StaysTextError("it mixes day-first and month-first dates")
    if len(orders) == 1:
        return orders[0]
    if len(conventions.orders) == 1:
        return next(iter(conventions.orders))
    raise _StaysTextError(f"{doubtful} may have the day or the month first")
