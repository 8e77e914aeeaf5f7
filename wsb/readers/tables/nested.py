"""Find the tables in nested data, such as JSON."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeGuard

import pyarrow as pa

from wsb.readers.records import Part, Problem, Table
from wsb.readers.tables.cells import tidy
from wsb.readers.tables.columns import typed_table, unique_names
from wsb.readers.tables.detection import MAX_TABLES, FormatHints
from wsb.readers.tables.grids import MAX_CELLS, MAX_COLUMNS
from wsb.readers.tables.missing import marks_in
from wsb.readers.tables.numbers import parse_number
from wsb.readers.tables.sheets import tables_in

JsonObject = dict[str, Any]

_FEWEST_NAMED_NUMBERS = 3
_FEWEST_NAMED_WORDS = 10
_MARK = marks_in("value")


def tables_in_data(data: object, name: str = "") -> Iterator[Part]:
    """Yield each table, named by the keys that lead to it. An object with no records is one row."""
    parts = list(islice(_search(data, name), MAX_TABLES + 1))
    if isinstance(data, dict) and not _as_pairs(data) and _holds_only_pairs(parts):
        parts[:0] = _record_tables([_without_pairs(data)], name)
    yield from parts[:MAX_TABLES]
    if len(parts) > MAX_TABLES:
        yield Problem("cut", f"only the first {MAX_TABLES} tables were typed")


def _search(data: object, name: str) -> Iterator[Part]:
    if records := _as_pairs(data) or _as_records(data):
        yield from _record_tables(records, name)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from _search(value, _joined(name, key))
    elif isinstance(data, list) and len(data) > 1 and all(map(_is_plain_list, data)):
        yield from tables_in(
            ([_text(cell) for cell in row] for row in data), FormatHints(), sheet=name or None
        )
    elif isinstance(data, list):
        for position, item in enumerate(data):
            yield from _search(item, _joined(name, str(position)))


def _as_pairs(data: object) -> list[JsonObject]:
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
    if all(_is_plain_list(values) for _, values in pairs) and not _as_records(data):
        pairs = [(name, value) for name, values in pairs for value in values or [None]]
    kinds = {_kind(value) for _, value in pairs if value is not None}
    if kinds == {"number"} or (kinds and kinds <= {"number", "word"} and _are_many_alike(names, pairs)):
        return [{"name": name, "value": value} for name, value in pairs]
    return []


def _are_many_alike(names: set[str], pairs: list[tuple[str, object]]) -> bool:
    """Tell a list of names from one record, which has few fields or values of several types."""
    types = {type(value) for _, value in pairs if value is not None}
    return len(names) >= _FEWEST_NAMED_WORDS and len(types) == 1


def _kind(value: object) -> str:
    if isinstance(value, list | dict):
        return "nested"
    text = str(value)
    return "number" if parse_number(text) or _MARK.fullmatch(text) else "word"


def _holds_only_pairs(parts: list[Part]) -> bool:
    return all(isinstance(part, Table) and part.data.column_names == ["name", "value"] for part in parts)


def _without_pairs(record: JsonObject) -> JsonObject:
    return {
        key: _without_pairs(value) if isinstance(value, dict) else value
        for key, value in record.items()
        if not _as_pairs(value)
    }


def _as_records(data: object) -> list[JsonObject]:
    """Read records from a list of objects, an object of similar objects, or an object of columns."""
    if isinstance(data, list):
        items = [item for item in data if item is not None]
        return items if all(isinstance(item, dict) for item in items) else []
    if not isinstance(data, dict) or len(data) < 2:
        return []
    names, rows = data.get("columns"), data.get("data", data.get("rows"))
    if names and isinstance(rows, list) and _is_plain_list(names) and _are_rows(rows, len(names)):
        named = unique_names(map(_text, names))
        index = data.get("index")  # as pandas writes it
        labels = index if _is_plain_list(index) and len(index) == len(rows) else []
        return [
            ({"index": labels[at]} if labels else {}) | dict(zip(named, row, strict=True))
            for at, row in enumerate(rows)
        ]
    values = list(data.values())
    if all(isinstance(value, dict) and 2 * len(value.keys() & values[0]) > len(value) for value in values):
        label = "_key" if any("key" in value for value in values) else "key"
        return [{label: key, **value} for key, value in data.items()]
    if all(_is_plain_list(value) and len(value) == len(values[0]) > 1 for value in values):
        return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    return []


def _record_tables(records: list[JsonObject], name: str) -> Iterator[Part]:
    """Yield the records' table, then one for each nested list of records, linked by the first field."""
    rows = [dict(_flattened(record)) for record in records]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    room = min(MAX_COLUMNS, MAX_CELLS // len(rows))
    if len(keys) > room:
        yield Problem("cut", f"the table holds only {room:,} of {len(keys):,} fields")
        del keys[room:]
    if not keys:
        return
    columns = [tidy(pa.array([_text(row.get(key)) for row in rows], pa.string())) for key in keys]
    data, notes = typed_table(keys, columns)
    yield Table(sheet=name or None, page=None, title="", notes=tuple(notes), data=data)
    parent = next((key for key in keys if not isinstance(rows[0].get(key), list)), "")
    for key in keys:
        children = [
            ({f"parent.{parent}": row.get(parent)} if parent else {}) | child
            for row in rows
            if isinstance(row.get(key), list)
            for child in _as_records(row[key])
        ]
        if children:
            yield from _record_tables(children, _joined(name, key))


def _flattened(record: JsonObject, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, _joined(prefix, key))
        else:
            yield _joined(prefix, key), value


def _are_rows(rows: list[object], width: int) -> bool:
    return all(isinstance(row, list) and len(row) == width for row in rows)


def _is_plain_list(data: object) -> TypeGuard[list[object]]:
    return isinstance(data, list) and not any(isinstance(item, list | dict) for item in data)


def _joined(prefix: str, key: str) -> str:
    return _text(f"{prefix}.{key}" if prefix else key)


def _text(value: object) -> str:
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else str(value)
    # JSON can spell half of a surrogate pair, which is no character.
    return text if text.isascii() else text.encode(errors="replace").decode()
