"""Read a file of answers that are already labelled right or wrong."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.readers.rows import read_rows
from wsb.readers.text import decode
from wsb.scoring.answers import TRUTH_VALUES, normalise

FIELDS = ("question", "gold_answer", "prediction", "correct")
TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods"}
MAX_BYTES = 64 * 10**6

_LABELS = TRUTH_VALUES | {"correct": True, "incorrect": False, "right": True, "wrong": False}

Place = str
Fields = Mapping[str, object]


@dataclass(frozen=True)
class LabelledAnswer:
    place: Place  # such as "line 4"
    question: str
    gold_answer: object
    prediction: object
    correct: bool


def read_labelled(path: Path) -> list[LabelledAnswer]:
    """Read labelled answers from JSON Lines, CSV or a workbook."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Measure the judge on a sample of it.")
    records = _table_records(path) if path.suffix.lower() in TABLES else _json_records(path)
    try:
        labelled = [_labelled(place, fields) for place, fields in records]
    except InputError as error:
        raise InputError(f"Cannot read labels from {path}: {error}") from None
    if not labelled:
        raise InputError(f"{path} has no labelled answers. Each needs {', '.join(FIELDS)}.")
    return labelled


def _json_records(path: Path) -> Iterator[tuple[Place, Fields]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", decode(path.read_bytes())), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"line {number} is not a JSON object. Write one object on each line.")
        yield f"line {number}", {_field_name(name): value for name, value in record.items()}


def _table_records(path: Path) -> Iterator[tuple[Place, Fields]]:
    for sheet, rows in read_rows(path).items():
        header: list[str] = []
        for number, cells in enumerate(rows, 1):
            names = [_field_name(cell) for cell in cells]
            if set(FIELDS) <= set(names):
                header = names
            elif header and any(names):
                place = f"row {number} of {sheet}" if sheet else f"row {number}"
                yield place, dict(zip(header, cells, strict=False))


def _field_name(heading: str) -> str:
    return re.sub(r"[ -]", "_", normalise(heading))


def _labelled(place: Place, fields: Fields) -> LabelledAnswer:
    if missing := [name for name in FIELDS if name not in fields]:
        raise InputError(f"{place} lacks {', '.join(missing)}.")
    correct = _LABELS.get(normalise(fields["correct"]))
    if correct is None:
        raise InputError(f"{place} has {fields['correct']!r} as `correct`. Write true or false.")
    return LabelledAnswer(
        place, str(fields["question"]), fields["gold_answer"], fields["prediction"], correct
    )
