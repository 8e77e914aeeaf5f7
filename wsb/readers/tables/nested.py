"""Find the tables in nested data, such as JSON."""

import json
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from wsb.readers.records import Part, Problem, Table
from wsb.readers.tables.cells import tidy
from wsb.readers.tables.columns import typed_table
from wsb.readers.tables.detection import MAX_TABLES, FormatHints
from wsb.readers.tables.grids import MAX_CELLS, MAX_COLUMNS
from wsb.readers.tables.nested_layouts import JsonObject, as_pairs, as_records, is_plain_list
from wsb.readers.tables.sheets import tables_in


def tables_in_data(data: object, name: str = "") -> Iterator[Part]:
    """Yield each table, named by the keys that lead to it. An object with no records is one row."""
    parts = list(islice(_search(data, name), MAX_TABLES + 1))
    if isinstance(data, dict) and not as_pairs(data) and _holds_only_pairs(parts):
        parts[:0] = _record_tables([_without_pairs(data)], name)
    yield from parts[:MAX_TABLES]
    if len(parts) > MAX_TABLES:
        yield Problem("cut", f"only the first {MAX_TABLES} tables were typed")


def _search(data: object, name: str) -> Iterator[Part]:
    if records := as_pairs(data) or as_records(data):
        yield from _record_tables(records, name)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from _search(value, _joined(name, key))
    elif isinstance(data, list) and len(data) > 1 and all(map(is_plain_list, data)):
        yield from tables_in(
            ([_text(cell) for cell in row] for row in data), FormatHints(), sheet=name or None
        )
    elif isinstance(data, list):
        for position, item in enumerate(data):
            yield from _search(item, _joined(name, str(position)))


def _holds_only_pairs(parts: list[Part]) -> bool:
    return all(isinstance(part, Table) and part.data.column_names == ["name", "value"] for part in parts)


def _without_pairs(record: JsonObject) -> JsonObject:
    return {
        key: _without_pairs(value) if isinstance(value, dict) else value
        for key, value in record.items()
        if not as_pairs(value)
    }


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
            for child in as_records(row[key])
        ]
        if children:
            yield from _record_tables(children, _joined(name, key))


def _flattened(record: JsonObject, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, _joined(prefix, key))
        else:
            yield _joined(prefix, key), value


def _joined(prefix: str, key: str) -> str:
    return _text(f"{prefix}.{key}" if prefix else key)


def _text(value: object) -> str:
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list) else str(value)
    # JSON can spell half of a surrogate pair, which is no character.
    return text if text.isascii() else text.encode(errors="replace").decode()
