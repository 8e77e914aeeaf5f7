"""Read the rows of a questions file: JSON Lines, JSON, CSV or a workbook, under any usual headings."""

import functools
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wsb.datasets.answer_types import WrittenFloat
from wsb.datasets.pages import PAGE_FIELDS, pages_of
from wsb.datasets.shown_cells import FormattedText, Sheets, with_shown_text
from wsb.protocol.errors import InputError
from wsb.readers.rows import read_rows
from wsb.readers.text import decode
from wsb.util.progress import log

MAX_BYTES = 64 << 20
MAX_DEPTH = 32
MAX_HEADING_CHARS = 200
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
JSON_FILES = {".json", ".jsonl"}
SUFFIXES = {".csv", ".tsv", *JSON_FILES, *WORKBOOKS}

# Each field's spellings, best first, without case, spaces or punctuation.
SPELLINGS = {
    "id": "id questionid qid questionno questionnumber no nr number #",
    "question": "question questions questiontext query prompt q 问题",
    "gold_answer": "goldanswer gold expectedanswer correctanswer referenceanswer groundtruth "
    "answer answers expected reference a 答案",
    "answer_type": "answertype",
    "gold_evidence": "goldevidence sources sourcefiles sourcefile files file filenames filename "
    "evidence source documents document 来源",
    "page": PAGE_FIELDS,
    "task_type": "tasktype questiontype",
    "type": "type",
    "efficiency_budget_tokens": "efficiencybudgettokens budgettokens tokenbudget",
    "qualitative_anchors": "qualitativeanchors anchors",
}
_NOT_DATA = re.compile(r"(?m)^[ \t]*(?:```|//|#).*")  # fences from a chat, and comments
_SPACE = re.compile(r"\s*")
_BETWEEN_ITEMS = re.compile(r"\s*,?\s*")


class QuestionRow(NamedTuple):
    place: str  # for messages, such as "questions.csv, row 4"
    fields: dict[str, Any]  # under the names in SPELLINGS
    upstream: dict[str, Any] | None = None  # a benchmark record's `source`


def check_is_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(
            f"The questions file {path} {'is not a file' if path.exists() else 'does not exist'}."
        )


def read_question_rows(path: Path) -> list[QuestionRow]:
    check_is_file(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a questions file.")
    try:
        text = "" if path.suffix.lower() in WORKBOOKS else decode(path.read_bytes())
        is_json = path.suffix.lower() in JSON_FILES or re.match(r'\s*(\[\s*)?\{\s*"', text)
        sheets = {} if is_json else read_rows(path)
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read questions from {path}: {error}.") from None
    if sheets and path.suffix.lower() in WORKBOOKS:
        sheets = with_shown_text(path, sheets)
    return list(_json_rows(text, path) if is_json else _sheet_rows(sheets, path))


@functools.lru_cache
def _spelling(heading: str) -> str:
    heading = unicodedata.normalize("NFKC", heading.strip()[:MAX_HEADING_CHARS]).casefold()
    return re.sub(r"\(.*?\)|[^\w#]|_", "", heading)


def _columns(headings: Iterable[str]) -> dict[str, int]:
    """Map each field that has a heading to that heading's position."""
    spelt = [_spelling(heading) for heading in headings]
    columns = {}
    for name, spellings in SPELLINGS.items():
        if best := next((spelling for spelling in spellings.split() if spelling in spelt), None):
            columns[name] = spelt.index(best)
    return columns


def _json_rows(text: str, path: Path) -> Iterator[QuestionRow]:
    for line, value in _json_values(text, path):
        place = f"{path}, line {line}"
        check_json(value, place)
        wrapped = _wrapped_records(value)
        if wrapped is None:
            yield _json_row(value, place)
        else:
            yield from (_json_row(item, f"{path}, item {n}") for n, item in enumerate(wrapped, 1))


def _json_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a file, or in the one array that it holds, with its first line's number."""
    text = _NOT_DATA.sub("", text).rstrip()
    position = len(text) - len(text.lstrip())
    if text.startswith("[", position) and text.endswith("]"):
        text, position = text[:-1], _after(_SPACE, text, position + 1)
    decoder, line, counted = json.JSONDecoder(parse_float=WrittenFloat), 1, 0
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: not valid JSON ({error}).") from None
        yield line, value
        position = _after(_BETWEEN_ITEMS, text, position)


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def check_json(value: Any, place: str, depth: int = 0) -> None:
    """Refuse JSON that Python's parser accepts but a sealed record cannot hold."""
    if depth > MAX_DEPTH:
        raise InputError(f"{place}: nested more than {MAX_DEPTH} deep.")
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise InputError(f"{place}: a \\u escape stands for half a character.")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{place}: {value} is not a JSON number.")
    if isinstance(value, dict | list):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(member, place, depth + 1)


def _wrapped_records(value: Any) -> list[Any] | None:
    """Find the list in an object such as {"questions": [...]}. None if there is none."""
    if not isinstance(value, dict) or "gold_answer" in _columns(value):
        return None
    lists = (member for member in value.values() if isinstance(member, list) and member)
    return next(
        (items for items in lists if isinstance(items[0], dict) and "question" in _columns(items[0])), None
    )


def _json_row(record: Any, place: str) -> QuestionRow:
    if not isinstance(record, dict):
        raise InputError(f'{place}: expected an object such as {{"question": "...", "gold_answer": "..."}}.')
    source = record.get("source")  # with a page, it is evidence
    upstream = record.pop("source") if isinstance(source, dict) and not pages_of(source) else None
    values = list(record.values())
    return QuestionRow(place, {name: values[index] for name, index in _columns(record).items()}, upstream)


def _sheet_rows(sheets: Sheets, path: Path) -> Iterator[QuestionRow]:
    with_questions = {name: rows for name, rows in sheets.items() if any(map(_is_header, rows))}
    if not with_questions:
        raise InputError(f"{path} has no header row with the columns `question` and `answer`. Add one.")
    for name, rows in with_questions.items():
        yield from _table_rows(rows, f"{path}, sheet {name}" if name else str(path), ragged=name is None)


def _is_header(cells: Sequence[str]) -> bool:
    return {"question", "gold_answer"} <= _columns(cells).keys()


def _stripped(cell: str) -> str:
    return cell if isinstance(cell, FormattedText) else cell.strip()


def _table_rows(rows: Sequence[Sequence[str]], table: str, *, ragged: bool) -> Iterator[QuestionRow]:
    columns: dict[str, int] = {}
    for number, cells in enumerate(rows, 1):
        place = f"{table}, row {number}"
        filled = {index: _stripped(cell) for index, cell in enumerate(cells) if cell.strip()}
        if _is_header(cells):
            columns, last_column = _columns(cells), max(filled)
        elif not columns or not filled:
            continue
        elif len(filled) == 1 and not re.search("[?？]", "".join(filled.values())):
            log.warning("%s has one cell only, and is taken for a heading or a note.", place)
        elif ragged and max(filled) > last_column:
            raise InputError(
                f"{place} has more cells than the header. Put quotes round text with a separator."
            )
        else:
            yield QuestionRow(
                place, {name: filled[index] for name, index in columns.items() if index in filled}
            )
