"""JSON and JSON Lines: the text as saved, and a table for each list of records."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from wsb.readers.records import Part, Passage, Problem
from wsb.readers.tables.nested import tables_in_data
from wsb.readers.text import text_of

_DECODER = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"\S")
_RECORD_LINE = re.compile(r"[\r\n]\{")
_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_MOST_PROBLEMS = 100


def read(path: Path) -> Iterator[Part]:
    text = yield from text_of(path)
    yield Passage(_ESCAPES.sub(_unescaped, text))
    values, problems = _values(text)
    if values:
        yield from tables_in_data(values[0] if len(values) == 1 else values)
    if problems:
        more = f" (and {len(problems) - 1} more problems)" if len(problems) > 1 else ""
        yield Problem(
            "cut", f"it is kept as text, but no table holds what is not valid JSON: {problems[0]}{more}"
        )


def _unescaped(escapes: re.Match[str]) -> str:
    """Decode JSON escapes. Many programs save 运费 as \\u8fd0\\u8d39, which no search would find."""
    if escapes[0] == "\\\\":
        return escapes[0]
    return str(json.loads(f'"{escapes[0]}"').encode(errors="replace").decode())


def _values(text: str) -> tuple[list[object], list[str]]:
    """Parse one JSON value or many, whatever the suffix. After an error, resume at the next record."""
    values: list[object] = []
    problems: list[str] = []
    position = 0
    while (start := _VALUE_START.search(text, position)) and len(problems) < _MOST_PROBLEMS:
        try:
            value, position = _DECODER.raw_decode(text, start.start())
            values.append(value)
        except json.JSONDecodeError as error:
            problems.append(f"line {error.lineno}, column {error.colno}: {error.msg}")
            record = _RECORD_LINE.search(text, start.end())
            position = record.start() if record else len(text)
    return values, problems
