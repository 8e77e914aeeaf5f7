"""Generate questions for a unit, and seal them in a new version of it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from wsb.models.chat import Chat
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.questions.generated.documents import document_questions
from wsb.questions.generated.question import GeneratedQuestion
from wsb.questions.generated.tables import MAX_CELLS, table_questions
from wsb.readers.pool import read_files
from wsb.readers.records import Document
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import add_unit, verify_workspace
from wsb.util.progress import log, progress
from wsb.util.text import some_of


@dataclass(frozen=True)
class Generation:
    unit: Unit
    from_tables: int
    from_documents: int
    kept: int
    dropped: int


def generate_questions(
    store: Store, unit: Unit, count: int, seed: int, *, chat: Chat | None = None, replace: bool = False
) -> Generation:
    """Earlier generated questions make way. Imported ones stay, unless `replace` is set."""
    if unit.track not in ("task", "demo"):
        raise InputError(f"{unit.id} is on the {unit.track} track. Questions are generated for task units.")
    verify_workspace(store, unit)
    earlier = list(zip(open_questions(store, unit), open_gold(store, unit), strict=True))
    kept = [] if replace else [(question, gold) for question, gold in earlier if not gold.generated]
    tables, spans = _make(_read(store, unit), count, seed, chat)
    if not tables and not spans:
        raise _nothing_to_ask(unit, chat)
    if len(tables) + len(spans) < count:
        log.warning("The files gave only %d sound questions of the %d wanted.", len(tables + spans), count)
    asked = kept + _numbered(tables + spans, unit, taken={question.id for question, _ in kept})
    sealed = add_unit(store, _with_questions(store, unit, asked))
    return Generation(sealed, len(tables), len(spans), len(kept), len(earlier) - len(kept))


def _read(store: Store, unit: Unit) -> list[Document]:
    documents = []
    with progress("Reading", len(unit.files)) as advance:
        for document in read_files(store.workspace(unit.digest), [file.path for file in unit.files]):
            documents.append(document)
            advance()
    if faulty := [f"{each.path} ({each.problems[0].reason})" for each in documents if each.problems]:
        log.warning("Not read in full, or not for certain: %s", some_of(faulty))
    return documents


def _make(
    documents: Sequence[Document], count: int, seed: int, chat: Chat | None
) -> tuple[list[GeneratedQuestion], list[GeneratedQuestion]]:
    """With a model, half are about documents. Either sort makes up for a lack of the other."""
    tables = table_questions(documents, count, seed)
    spans = document_questions(documents, count - min(len(tables), count // 2), seed, chat) if chat else []
    return tables[: count - len(spans)], spans


def _nothing_to_ask(unit: Unit, chat: Chat | None) -> WsbError:
    needs = f"named columns, three rows or more, up to {MAX_CELLS:,} cells"
    lack = f"{unit.id} has no table to ask about ({needs})"
    own = "import it with questions of your own (--questions FILE)"
    if chat:
        failure = f"{chat.model} wrote no question that its documents bear out"
        return WsbError(f"{lack}, and {failure}. Try another model, or {own}.")
    return InputError(f"{lack}. Give --model for questions about its documents, or {own}.")


def _numbered(made: Sequence[GeneratedQuestion], unit: Unit, taken: set[str]) -> list[tuple[Question, Gold]]:
    ids = (name for number in itertools.count(1) if (name := f"gen_{number:03}") not in taken)
    return [
        (Question(id=name, text=question.text, workspace=unit.workspaces[0].id), question.gold(name))
        for question, name in zip(made, ids, strict=False)
    ]


def _with_questions(store: Store, unit: Unit, asked: Sequence[tuple[Question, Gold]]) -> UnitDraft:
    """The seed stays out of the public record: with it, anyone who has the files could make the questions."""
    upstream = store.upstream_record(unit.id, unit.version)
    return UnitDraft(
        id=unit.id,
        track=unit.track,
        role=unit.role,
        files={file.path: store.workspace(unit.digest) / file.path for file in unit.files},
        workspaces=unit.workspaces,
        questions=[question for question, _ in asked],
        gold=[gold for _, gold in asked],
        facts=unit.facts | {"generated_questions": sum(gold.generated for _, gold in asked)},
        upstream_record=upstream if upstream.is_file() else None,
    )
