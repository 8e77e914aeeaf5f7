"""Write a Worker's answer as the plain rows that DAB's validators read.

They look for a value within a few characters of its name, so JSON's labels must not come between the two.
Only the answer's own shape is used, never the gold.
"""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from wsb.models.loose_json import json_value_at

Row = list[str]

_NUMBER = re.compile(r"[-+$]?\d[\d,]*(?:\.\d+)?%?")
_LABEL = re.compile(r"[a-z][\w ]*|[^\W_]+_\w+")
# In a wider row, a key such as `Monday` may be part of the answer.
_MAX_BARE_CELLS = 4
_MAX_CHARS = 100_000


def plain_rows(answer: JsonValue) -> str:
    """Give one line for each record, its name first. Text that is not JSON is left as it is."""
    rows = _rows(_parsed(answer) if isinstance(answer, str) else answer)
    # A validator that expects an average reads `5.0`, but not `5`.
    decimal = {at for row in rows for at, cell in enumerate(row) if at and re.fullmatch(r"-?\d+\.\d+", cell)}
    return "\n".join(
        ", ".join(f"{cell}.0" if at in decimal and cell.isdecimal() else cell for at, cell in enumerate(row))
        for row in rows
    )


def _parsed(text: str) -> Any:
    """Read text that is one JSON or Python container, which is how models pass one in a text argument."""
    inner = text.strip()
    if inner.startswith("```"):
        inner = inner.strip("`").removeprefix("json").removeprefix("python").strip()
    if not inner.startswith(("[", "{")) or len(inner) > _MAX_CHARS:
        return text
    if (found := json_value_at(inner, 0)) and found[1] == len(inner):
        return found[0]
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(inner)
    return text


def _rows(value: Any) -> list[Row]:
    if isinstance(value, dict):
        return _rows_of_object(value)
    if not _is_list(value):
        return [[_text(value)]]
    if _kinds_of_columns(value) == {True, False}:
        return _transposed(value)
    if not any(_is_list(item) or isinstance(item, dict) for item in value):
        row = list(map(_text, value))
        # With several names, moving a number would give it to another of them.
        return [_name_first(row) if sum(not _is_number(cell) for cell in row) == 1 else row]
    if (
        len(value) > 1
        and all(isinstance(item, dict) for item in value)
        and set(value[0]).intersection(*value)
    ):
        return list(map(_record, value))
    return [row for item in value for row in _rows(item)]


def _rows_of_object(value: dict[Any, Any]) -> list[Row]:
    """An object is a table by columns, one record, or a map from names to their values."""
    items = list(value.values())
    tables = list(map(_is_table, items))
    if _has_labels(value):
        if _kinds_of_columns(items) and not all(tables):
            return _transposed(items)
        texts = [isinstance(item, str) and not _is_number(item) for item in items]
        if any(texts) and not all(texts) and not any(tables):
            return [_record(value)]
    rows = []
    for key, item in value.items():
        if _is_table(item):
            rows += [*([] if len(value) == 1 and _has_labels(value) else [[str(key)]]), *_rows(item)]
        else:
            is_record = isinstance(item, dict) and _has_labels(item) and not _has_labels(value)
            rows.append([str(key), *(_record(item) if is_record else [_text(item)])])
    return rows


def _record(record: dict[Any, Any]) -> Row:
    bare = len(record) if len(record) <= _MAX_BARE_CELLS or _has_labels(record) else 2
    cells = [_text(item if at < bare else {key: item}) for at, (key, item) in enumerate(record.items())]
    return _name_first(cells)


def _transposed(columns: Sequence[Any]) -> list[Row]:
    return [_name_first(list(map(_text, row))) for row in zip(*columns, strict=True)]


def _name_first(row: Row) -> Row:
    """Move numbers that lead a row, such as a rank, to its end."""
    first = next((at for at, cell in enumerate(row) if not _is_number(cell)), 0)
    return row[first:] + row[:first]


def _kinds_of_columns(lists: Sequence[Any]) -> set[bool]:
    """If these could be a table's columns, say whether they hold numbers (True), other values, or both."""
    if len(lists) < 2 or not all(_is_list(each) and len(each) == len(lists[0]) > 1 for each in lists):
        return set()
    kinds = [set(map(_is_number, each)) for each in lists]
    return set().union(*kinds) if all(len(kind) == 1 for kind in kinds) else set()


def _is_table(value: Any) -> bool:
    if isinstance(value, dict):
        return not _has_labels(value) and any(map(_is_number, value.values()))
    return _is_list(value) and any(isinstance(item, dict) for item in value)


def _has_labels(value: dict[Any, Any]) -> bool:
    return all(_LABEL.fullmatch(str(key)) for key in value)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_number(value: Any) -> bool:
    return isinstance(value, str | int | float) and bool(_NUMBER.fullmatch(str(value)))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    if _is_list(value):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value)
