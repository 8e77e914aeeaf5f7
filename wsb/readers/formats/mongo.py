"""MongoDB collections from mongodump. Each field is a column, and nested or mixed values become JSON."""

import datetime
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import bson
import pyarrow as pa
from bson import json_util
from bson.codec_options import CodecOptions, DatetimeConversion

from wsb.readers.formats.casts import MAX_DECIMAL_DIGITS
from wsb.readers.records import Part, Problem, TableSource
from wsb.readers.tables.grids import MAX_COLUMNS
from wsb.readers.tables.stored import BATCH_ROWS, read_stored

BATCH_BYTES = 20_000_000
LARGEST_EXACT_DOUBLE = 2**53

_OPTIONS: CodecOptions[dict[str, Any]] = CodecOptions(datetime_conversion=DatetimeConversion.DATETIME_AUTO)
_KINDS = {
    bool: "boolean",
    int: "integer",
    bson.Int64: "integer",
    float: "double",
    str: "text",
    bytes: "bytes",
    bson.ObjectId: "id",
    datetime.datetime: "time",
    list: "list",
}


@dataclass(frozen=True)
class _Converter:
    type: pa.DataType
    convert: Callable[[Any], Any] = lambda value: value

    def cell(self, value: Any) -> Any:
        return None if value is None else self.convert(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=json_util.default)


_COLUMNS = {
    "text": _Converter(pa.string()),
    "boolean": _Converter(pa.bool_()),
    "integer long": _Converter(pa.int64()),
    "integer double": _Converter(pa.float64(), float),
    "bytes": _Converter(pa.binary()),
    "id": _Converter(pa.string(), str),
    "time": _Converter(pa.timestamp("us")),
    "json": _Converter(pa.json_(), _json),
}
"""Column types, named by the kinds of value that they hold. A field gets the first that fits its values."""


def _column(type_name: str) -> _Converter:
    kind, _, detail = type_name.partition(":")
    if kind == "decimal":
        return _Converter(pa.decimal128(MAX_DECIMAL_DIGITS, int(detail)), bson.Decimal128.to_decimal)
    if kind == "list":
        item = _column(detail)
        return _Converter(pa.list_(item.type), lambda values: list(map(item.cell, values)))
    return _COLUMNS[kind]


class _Field:
    """The kinds of value that a field has in any document."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._items: _Field | None = None
        self._whole_digits = self._fraction_digits = 0

    def see(self, value: Any) -> None:
        if value is None:
            return
        kind = _KINDS.get(type(value), "other")
        if kind == "integer" and abs(value) > LARGEST_EXACT_DOUBLE:
            kind = "long"
        elif kind == "list":
            self._items = self._items or _Field()
            for item in value:
                self._items.see(item)
        elif isinstance(value, bson.Decimal128) and (number := value.to_decimal()).is_finite():
            kind = "decimal"
            self._whole_digits = max(self._whole_digits, number.adjusted() + 1)
            self._fraction_digits = max(self._fraction_digits, -int(number.as_tuple().exponent))
        self._kinds.add(kind)

    def type_name(self) -> str:
        """Name its column's type: a key of `_COLUMNS`, "decimal:<scale>" or "list:<type name>"."""
        if self._kinds == {"decimal"} and self._whole_digits + self._fraction_digits <= MAX_DECIMAL_DIGITS:
            return f"decimal:{self._fraction_digits}"
        if self._items and self._kinds == {"list"} and (item := self._items.type_name()) != "json":
            return f"list:{item}"
        return next((name for name in _COLUMNS if self._kinds <= set(name.split())), "json")


def read(path: Path) -> Iterator[Part]:
    """Read the file twice: first to choose types that fit every document, then for the rows."""
    fields: dict[str, _Field] = {}
    for documents in _batches(path):
        for name, value in (item for document in documents for item in document.items()):
            if name not in fields:
                fields[name] = _Field()
            fields[name].see(value)
    if len(fields) > MAX_COLUMNS:
        yield Problem("cut", f"the table holds only {MAX_COLUMNS:,} of {len(fields):,} fields")
    types = {name: field.type_name() for name, field in islice(fields.items(), MAX_COLUMNS)}
    yield from read_stored([(None, TableSource("mongo:rows", str(path), {"types": types}))])


def rows(path: Path, types: dict[str, str]) -> Iterator[pa.RecordBatch]:
    columns = {name: _column(type_name) for name, type_name in types.items()}
    schema = pa.schema((name, column.type) for name, column in columns.items())
    for documents in _batches(path):
        yield pa.record_batch(
            [[column.cell(document.get(name)) for document in documents] for name, column in columns.items()],
            schema=schema,
        )


def _batches(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open("rb") as stream:
        documents, start = [], 0
        for document in bson.decode_file_iter(stream, _OPTIONS):
            documents.append(document)
            if len(documents) >= BATCH_ROWS or stream.tell() - start >= BATCH_BYTES:
                yield documents
                documents, start = [], stream.tell()
        yield documents
