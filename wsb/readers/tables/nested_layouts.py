"""Recognise the ways in which nested data lays out a table's rows."""

from typing import Any, TypeGuard

from wsb.readers.tables.columns import unique_names
from wsb.readers.tables.missing import marks_in
from wsb.readers.tables.numbers import parse_number

JsonObject = dict[str, Any]

_FEWEST_NAMED_NUMBERS = 3
_FEWEST_NAMED_WORDS = 10
_MARK = marks_in("value")


def as_pairs(data: object) -> list[JsonObject]:
    """Read rows of a name and a value from an object whose keys are data, as in {"Oslo": 4, "Alta": 7}."""
    if isinstance(data, dict):
        pairs = list(data.items())
    elif isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data):
        pairs = [pair for item in data for pair in item.items()]
    else:
        return []
    names = {name for name, _ in pairs}
    if len(names) < _FEWEST_NAMED_NUMBERS:
        return []
    if all(is_plain_list(values) for _, values in pairs) and not as_records(data):
        pairs = [(name, value) for name, values in pairs for value in values or [None]]
    values = [value for _, value in pairs if value is not None]
    if not values or any(isinstance(value, list | dict) for value in values):
        return []
    is_list = _are_numbers(values) or (len(names) >= _FEWEST_NAMED_WORDS and len(set(map(type, values))) == 1)
    return [{"name": name, "value": value} for name, value in pairs] if is_list else []


def _are_numbers(values: list[object]) -> bool:
    """Whether all are numbers, or all are numbers in quotes. Marks such as "n/a" may be among them."""
    known = [value for value in values if not (isinstance(value, str) and _MARK.fullmatch(value))]
    return all(type(value) in (int, float) for value in known) or all(
        isinstance(value, str) and parse_number(value) for value in known
    )


def as_records(data: object) -> list[JsonObject]:
    """Read records from a list of objects, an object of similar objects, or an object of columns."""
    if isinstance(data, list):
        items = [item for item in data if item is not None]
        return items if all(isinstance(item, dict) for item in items) else []
    if not isinstance(data, dict) or len(data) < 2:
        return []
    if records := _under_column_names(data):
        return records
    values = list(data.values())
    if all(isinstance(value, dict) and _counts_from_zero(value) for value in values):  # columns, from pandas
        return as_records({key: list(value.values()) for key, value in data.items()})
    if all(isinstance(value, dict) and 2 * len(value.keys() & values[0]) > len(value) for value in values):
        label = "_key" if any("key" in value for value in values) else "key"
        return [{label: key, **value} for key, value in data.items()]
    if all(is_plain_list(value) and len(value) == len(values[0]) > 1 for value in values):
        return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    return []


def _under_column_names(data: JsonObject) -> list[JsonObject]:
    """Read {"columns": [...], "data": [[...], ...]}, with the "index" that pandas adds."""
    names, rows, index = data.get("columns"), data.get("data", data.get("rows")), data.get("index")
    if not (names and is_plain_list(names) and isinstance(rows, list) and _are_rows(rows, len(names))):
        return []
    if is_plain_list(index) and len(index) == len(rows):
        names, rows = ["index", *names], [[label, *row] for label, row in zip(index, rows, strict=True)]
    keys = unique_names(map(str, names))
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _counts_from_zero(data: JsonObject) -> bool:
    return len(data) > 1 and all(key == str(at) for at, key in enumerate(data))


def _are_rows(rows: list[object], width: int) -> bool:
    return all(isinstance(row, list) and len(row) == width for row in rows)


def is_plain_list(data: object) -> TypeGuard[list[object]]:
    return isinstance(data, list) and not any(isinstance(item, list | dict) for item in data)
