"""Convert PostgreSQL's types to DuckDB's. A type with no exact counterpart stays text."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wsb.readers.formats.casts import MAX_DECIMAL_DIGITS, computed, exact_decimal

_TYPES = {
    "SMALLINT": "smallint|int2|smallserial",
    "INTEGER": "integer|int|int4|serial",
    "BIGINT": "bigint|int8|bigserial|oid",
    "FLOAT": "real|float4",
    "DOUBLE": "double precision|float|float8",
    "DECIMAL": "numeric|decimal",
    "BOOLEAN": "boolean|bool",
    "DATE": "date",
    "TIME": "time( without time zone)?",
    "TIMESTAMP": "timestamp( without time zone)?",
    "TIMESTAMPTZ": "timestamp with time zone|timestamptz",
    "INTERVAL": "interval.*",
    "BLOB": "bytea",
    "JSON": "jsonb?",
}
_PRECISION = re.compile(r"\( (\d+)(?: , (\d+))? \)")
_ARRAY_PART = re.compile(r'[{}]|"(?:[^"\\]++|\\.)*+"|[^{},"\s](?:[^{},]*[^{},\s])?', re.DOTALL)


def typed(texts: pa.ChunkedArray, declared: str) -> pa.ChunkedArray:
    """Cast to the `declared` type (tokens joined by spaces). Raises `ValueError` if a value would change."""
    element, is_array, _ = declared.partition("[")
    name = " ".join(re.sub(r"\(.*\)", "", element).split())
    kind = next((kind for kind, names in _TYPES.items() if re.fullmatch(names, name)), "VARCHAR")
    if not is_array:
        return _scalars(texts, kind, element)
    cells = values = _arrays(texts)
    brackets = ""
    while pa.types.is_list(values.type):
        values, brackets = pc.list_flatten(values), f"{brackets}[]"
    if kind in ("VARCHAR", "BLOB", "JSON") and pa.types.is_string(values.type):
        return cells
    return computed(f"cell::{_exact_type(values.cast(pa.string()), kind, element)}{brackets}", cells)


def _scalars(texts: pa.ChunkedArray, kind: str, declared: str) -> pa.ChunkedArray:
    if kind == "VARCHAR":
        return texts
    if kind == "JSON":
        return texts.cast(pa.json_())
    if kind == "INTERVAL":
        return computed("replace(cell, '+', '')::INTERVAL", texts)
    if kind == "BLOB":
        return computed(r"unhex(regexp_replace(cell, '^\\x', ''))", texts)
    return computed(f"cell::{_exact_type(texts, kind, declared)}", texts)


def _exact_type(texts: pa.ChunkedArray, kind: str, declared: str) -> str:
    if kind.startswith(("DATE", "TIME")) and pc.any(pc.match_substring_regex(texts, " BC$|^24:")).as_py():
        raise ValueError("Arrow and DuckDB spell these differently")
    if kind != "DECIMAL":
        return kind
    given = _PRECISION.search(declared)
    if given and int(given[1]) <= MAX_DECIMAL_DIGITS:
        return f"DECIMAL({given[1]}, {given[2] or 0})"
    return exact_decimal(texts)


def _arrays(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parse array literals into lists of text."""
    filled = texts.filter(pc.not_equal(texts, "{}"))
    braces = pc.struct_field(pc.extract_regex(filled, r"^(?P<braces>\{*)"), "braces")
    dimensions = pc.unique(pc.utf8_length(braces)).to_pylist() or [1]
    if len(dimensions) > 1 or dimensions == [0]:
        raise ValueError("the arrays differ in depth, or do not count from 1")
    kind = pa.string()
    for _ in range(dimensions[0]):
        kind = pa.list_(kind)
    try:
        return pa.chunked_array([list(map(_array, chunk.to_pylist())) for chunk in texts.chunks], kind)
    except (pa.ArrowException, IndexError) as error:
        raise ValueError(str(error)) from None


def _array(text: str | None) -> list[Any] | None:
    if text is None:
        return None
    open_lists: list[list[Any]] = [[]]
    for part in _ARRAY_PART.findall(text):
        if part == "{":
            open_lists.append([])
        elif part == "}":
            closed = open_lists.pop()
            open_lists[-1].append(closed)
        else:
            open_lists[-1].append(_element(part))
    outermost: list[Any] = open_lists[0][0]
    return outermost


def _element(written: str) -> str | None:
    if written.startswith('"'):
        return re.sub(r"\\(.)", r"\1", written[1:-1], flags=re.DOTALL)
    return None if written.upper() == "NULL" else written
