"""Check the rows of a questions file, and turn each into a question with its gold."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from wsb.datasets.answer_types import (
    TYPE_SPELLINGS,
    infer_gold,
    known_type,
    parse_written_number,
    split_list,
    typed_answer,
)
from wsb.datasets.pages import owners_of_pages, pages_of, spans
from wsb.datasets.question_files import QuestionRow, check_json, read_question_rows
from wsb.datasets.shown_cells import FormattedText
from wsb.protocol.errors import InputError
from wsb.protocol.questions import ABSTAIN, Gold, Inferred
from wsb.scoring.written.text import plain
from wsb.util.progress import log

EVIDENCE = "evidence"  # the key in `Gold.details`
_NONE = re.compile(r"(?i)[-–—]|n/?a|none")
_FILE_FIELDS = ("filename", "path", "filepath", "document", "doc", "source", "name")


@dataclass(frozen=True)
class QuestionEntry:
    place: str  # for messages, such as "questions.csv, row 4"
    text: str
    gold: Gold  # with no files yet
    evidence: Sequence[dict[str, JsonValue]]
    task: str = ""
    persona: str = ""


def read_entries(path: Path) -> list[QuestionEntry]:
    rows = read_question_rows(path)
    if not rows:
        raise InputError(f"{path} holds no questions.")
    entries = []
    for row, question_id in zip(rows, _ids(rows), strict=True):
        try:
            entries.append(_entry(row, question_id))
        except InputError as error:
            raise InputError(f"{row.place}: {error}.") from None
    return entries


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).replace("\xa0", " ").replace("\0", "").strip()


def _ids(rows: Sequence[QuestionRow]) -> Iterator[str]:
    """Give each row's id as text, refusing duplicates. A row with none gets the first free of q1, q2, ..."""
    places: dict[str, str] = {}
    given = [_text(row.fields.get("id")) for row in rows]
    for row, name in zip(rows, given, strict=True):
        if name and name in places:
            raise InputError(f"The id {name!r} is used twice: {places[name]} and {row.place}. Change one.")
        places[name] = row.place
    free = (f"q{number}" for number in itertools.count(1) if f"q{number}" not in places)
    return (name or next(free) for name in given)


def _entry(row: QuestionRow, question_id: str) -> QuestionEntry:
    fields, source = row.fields, row.upstream or {}
    text = _text(fields.get("question"))
    if not text or isinstance(fields["question"], list | dict):
        raise InputError("the text of the `question` is missing")
    is_upstream = row.upstream is not None
    answer, answer_type, inferred = _upstream_answer(fields) if is_upstream else _user_answer(fields, text)
    evidence = _evidence(fields.get("gold_evidence"))
    if page := fields.get("page"):
        evidence = _with_pages(evidence, page, row.place)
    gold = Gold(
        id=question_id,
        answer=answer,
        answer_type=answer_type,
        budget_tokens=_budget(_text(fields.get("efficiency_budget_tokens"))),
        task_type=_task_type(fields),
        anchors=tuple(split_list(fields.get("qualitative_anchors") or [], ";")),
        details={EVIDENCE: list(evidence)} if evidence else {},
        inferred=inferred,
    )
    return QuestionEntry(
        row.place, text, gold, evidence, _text(source.get("task_id")), _text(source.get("persona"))
    )


def _upstream_answer(fields: dict[str, Any]) -> tuple[JsonValue, str, None]:
    """Read a benchmark record's answer and type. The gold is kept unchanged, and is a string by default."""
    if "gold_answer" not in fields:
        raise InputError("`gold_answer` is missing")
    return fields["gold_answer"], _text(fields.get("answer_type")) or "string", None


def _user_answer(fields: dict[str, Any], question: str) -> tuple[JsonValue, str, Inferred | None]:
    answer, spelling = fields.get("gold_answer"), _text(fields.get("answer_type"))
    answer_type = known_type(spelling or _text(fields.get("type")))
    if spelling and not answer_type:
        raise InputError(f"the answer type {spelling!r} is none of {', '.join(TYPE_SPELLINGS)}")
    if answer_type == "abstain" or plain(_text(answer)).upper().replace(" ", "_") == ABSTAIN:
        return ABSTAIN, "abstain", None
    if not _text(answer) or answer == []:
        raise InputError(f"the answer is missing. If the files do not hold it, write {ABSTAIN}")
    if isinstance(answer, dict):
        raise InputError("the answer is an object. Give a text, a number or a list")
    # A stated type has tolerances of its own, so it gets the value before the cell's format rounded it.
    if isinstance(answer, FormattedText):
        answer = answer.shown if not answer_type or "%" in answer.shown else str(answer)
    if answer_type:
        return typed_answer(answer, answer_type), answer_type, None
    return infer_gold(question, answer)


def _task_type(fields: dict[str, Any]) -> str:
    """Read the question's category. A plain `type` column gives it, unless that names an answer type."""
    category = _text(fields.get("type"))
    return _text(fields.get("task_type")) or ("" if known_type(category) else category)


def _budget(text: str) -> int | None:
    if not text:
        return None
    tokens = parse_written_number(text)
    if tokens is None or tokens < 0:
        raise InputError(f"the token budget {text!r} is not a count")
    return round(tokens) or None


def _evidence(value: Any) -> list[dict[str, JsonValue]]:
    items: list[dict[str, JsonValue]] = []
    for item in value if isinstance(value, list) else _objects_in(value) or [value]:
        if isinstance(item, dict):
            items.append(_with_file_field(item))
        elif _text(item):
            items += [{"file": name} for name in split_list(item, "|;") if not _NONE.fullmatch(name)]
    return items


def _objects_in(cell: Any) -> list[Any]:
    """Read a spreadsheet's cell that holds evidence with pages, as JSON."""
    with suppress(ValueError, RecursionError):
        value = json.loads(str(cell))
        items = value if isinstance(value, list) else [value]
        if any(isinstance(item, dict) and pages_of(item) for item in items):
            check_json(items, "the sources")
            return items
    return []


def _with_file_field(item: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Let an object that gives pages name its file in any usual way."""
    name = next((value for key, value in item.items() if key.lower().replace("_", "") in _FILE_FIELDS), None)
    return {"file": name, **item} if name and pages_of(item) else item


def _with_pages(items: list[dict[str, JsonValue]], page: Any, place: str) -> list[dict[str, JsonValue]]:
    """Give the evidence the pages of a `page` column. `3; 7` goes with `a.pdf; b.pdf` one for one."""
    parts = page if isinstance(page, list) else re.split(r"[;|\n]", _text(page))
    if not spans(parts):
        if not _NONE.fullmatch(_text(page)):
            log.warning("%s: %r is not a page number, so any page counts.", place, _text(page)[:50])
        return items
    owners = owners_of_pages([str(item.get("file")) for item in items])
    if len(parts) == len(items) > 1:
        given = dict(enumerate(parts))
    elif len(parts) == len(owners):
        given = dict(zip(owners, parts, strict=True))
    else:
        given = dict.fromkeys(owners, parts)
    return [{"page": given[at], **item} if spans(given.get(at)) else item for at, item in enumerate(items)]
