"""Find the tables in nested data, such as JSON."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from wsb.readers.records import Part, Problem, Table
from wsb.readers.tables.cells import tidy
from wsb.readers.tables.columns import typed_table
from wsb.readers.tables.detection import MAX_TABLES, FormatHints
from wsb.readers.tables.grids import MAX_CELLS, MAX_COLUMNS
from wsb.readers.tables.sheets import tables_in

JsonObject = dict[str, Any]


def tables_in_data(data: object, name: str = "") -> Iterator[Part]:
    """Yield each table, named by the keys that lead to it. An object with no table in it becomes one row."""
    parts = list(islice(_search(data, name), MAX_TABLES + 1))
    if not parts and isinstance(data, dict):
        parts = list(_record_tables([data], name))
    yield from parts[:MAX_TABLES]
    if len(parts) > MAX_TABLES:
        yield Problem("cut", f"only the first {MAX_TABLES} tables were typed")


def _search(data: object, name: str) -> Iterator[Part]:
    if records := _as_records(data):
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


def _as_records(data: object) -> list[JsonObject]:
    """Read records from a list of objects, an object of similar objects, or an object of columns."""
    if isinstance(data, list):
        items = [item for item in data if item is not None]
        return items if all(isinstance(item, dict) for item in items) else []
    if not isinstance(data, dict) or len(data) < 2:
        return []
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


def _is_plain_list(data: object) -> bool:
    return isinstance(data, list) and not any(isinstance(item, list | dict) for item in data)


def _joined(prefix: str, key: str) -> str:
    return _text(f"{prefix}.{key}" if prefix else key)


def _text(value: object) -> str:
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else str(value)
    # JSON can spell half of a surrogate pair, which is no character.
    return text if text.isascii() else text.encode(errors="replace").decode()
