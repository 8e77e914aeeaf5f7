"""DDR-Bench's `qa.json` and `entity_ids.json`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, TypeAdapter, ValidationError

from wsb.protocol.errors import InputError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.record import first_problem
from wsb.readers.text import read_text
from wsb.research.records import item_id
from wsb.util.text import some_of

CHECKLIST, ENTITIES = "qa.json", "entity_ids.json"
CHECKLIST_FORM = '{"results": [{"entity_id", "qa_pairs": [{"question", "answer"}]}]}'
HEAD_BYTES = 1 << 20

Parsed = TypeVar("Parsed")
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NUMBERS_AS_TEXT = ConfigDict(coerce_numbers_to_str=True)


class _Pair(BaseModel):
    model_config = _NUMBERS_AS_TEXT

    question: Text
    answer: Text


class _Entry(BaseModel):
    model_config = _NUMBERS_AS_TEXT

    entity_id: Text
    qa_pairs: list[_Pair]


class _File(BaseModel):
    results: list[_Entry]


@dataclass(frozen=True)
class Checklist:
    entities: list[str]
    questions: list[Question]
    gold: list[Gold]
    warnings: list[str]


def read_checklist(folder: Path, workspace: str) -> Checklist:
    path = folder / CHECKLIST
    entries = _read(path, TypeAdapter(_File), CHECKLIST_FORM).results
    for entity, count in Counter(entry.entity_id for entry in entries).items():
        if count > 1:
            raise InputError(f"{path} has {count} entries for the entity {entity!r}. Merge them.")
    pairs = {
        item_id(entry.entity_id, number): pair
        for entry in entries
        for number, pair in enumerate(entry.qa_pairs, 1)
    }
    if not pairs:
        raise InputError(f"{path} has no checklist items. Its form is {CHECKLIST_FORM}.")
    entities, warnings = _entities(folder, [entry.entity_id for entry in entries if entry.qa_pairs])
    return Checklist(
        entities,
        [Question(id=item, text=pair.question, workspace=workspace) for item, pair in pairs.items()],
        [Gold(id=item, answer=pair.answer, answer_type="freeform") for item, pair in pairs.items()],
        warnings,
    )


def holds_checklist(path: Path) -> bool:
    with path.open("rb") as stream:
        return b'"qa_pairs"' in stream.read(HEAD_BYTES)


def _entities(folder: Path, with_items: list[str]) -> tuple[list[str], list[str]]:
    """List the entities of both files, with a warning for each way in which the files disagree."""
    if not (folder / ENTITIES).exists():
        return with_items, [f"There is no {ENTITIES}, so the entities are those of {CHECKLIST}."]
    listed = _read(folder / ENTITIES, TypeAdapter(list[Text], config=_NUMBERS_AS_TEXT), '["1800", "6201"]')
    warnings = []
    if unlisted := sorted(set(with_items) - set(listed)):
        warnings.append(f"Added, being in {CHECKLIST} and not in {ENTITIES}: {some_of(unlisted)}")
    if without_items := sorted(set(listed) - set(with_items)):
        warnings.append(f"These have no checklist items, and cannot be scored: {some_of(without_items)}")
    return list(dict.fromkeys(listed + with_items)), warnings


def _read(path: Path, adapter: TypeAdapter[Parsed], form: str) -> Parsed:
    try:
        return adapter.validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path} is malformed ({first_problem(error)}). Its form is {form}.") from None
    except InputError as error:
        raise InputError(f"{path} cannot be read: {error}.") from None
