"""Generate questions for a unit, and seal them in a new version of it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsb.models.chat import Chat
from wsb.options.commands import QuestionsOptions
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.questions.generated.documents import document_questions
from wsb.questions.generated.question import GeneratedQuestion
from wsb.questions.generated.tables import MAX_CELLS, table_questions
from wsb.readers.pool import read_files
from wsb.readers.records import Document
from wsb.run.context import Context
from wsb.run.importing import fetch_units
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.selection import only_unit
from wsb.store.sources import unit_origin
from wsb.store.units import add_unit, verify_workspace
from wsb.util.output import Output
from wsb.util.progress import log, progress
from wsb.util.text import some_of


@dataclass(frozen=True, repr=False)
class Generation(Output):
    """The new version of a unit, with counts of its questions."""

    unit: str
    version: str
    questions: int
    generated: int
    from_tables: int
    from_documents: int
    kept: int
    dropped: int

    def lines(self) -> Iterator[str]:
        if not self.generated:
            yield f"Dropped {self.dropped} questions; {self.unit} now has {self.kept}."
            return
        kinds = f"{self.from_tables} on tables, {self.from_documents} on documents"
        yield f"Sealed {self.generated} questions: {kinds}."
        if self.kept:
            yield f"The {self.kept} imported questions stay beside them; --replace would drop those."
        if self.dropped:
            yield f"They replace {self.dropped} earlier questions. Earlier runs keep theirs."
        yield f"Next: wsb run {self.unit}"


def generate_questions(context: Context, name: str, options: QuestionsOptions) -> Generation:
    """Replace a unit's generated questions with new ones. Imported ones stay, unless `options.replace`."""
    store, count = context.store, options.count
    chat = context.chat(options.model) if options.model else None
    unit = only_unit(fetch_units(store, [name]), name)
    if unit.track not in ("task", "demo"):
        raise InputError(f"{unit.id} is on the {unit.track} track. Questions are generated for task units.")
    verify_workspace(store, unit)
    earlier = list(zip(open_questions(store, unit), open_gold(store, unit), strict=True))
    kept = [] if options.replace else [(question, gold) for question, gold in earlier if not gold.generated]
    tables, spans = _make(_read(store, unit), count, options.seed, chat) if count else ([], [])
    if count and not tables and not spans:
        raise _nothing_to_ask(unit, chat)
    if len(tables) + len(spans) < count:
        log.warning("The files gave only %d sound questions of the %d wanted.", len(tables + spans), count)
    asked = kept + _numbered(tables + spans, unit, taken={question.id for question, _ in kept})
    sealed = add_unit(store, _with_questions(store, unit, asked))
    return Generation(
        unit=sealed.id,
        version=sealed.version,
        questions=sealed.questions,
        generated=len(tables) + len(spans),
        from_tables=len(tables),
        from_documents=len(spans),
        kept=len(kept),
        dropped=len(earlier) - len(kept),
    )


def _read(store: Store, unit: Unit) -> list[Document]:
    documents = []
    with progress("Reading", len(unit.files)) as advance:
        for document in read_files(store.workspace(unit.digest), [file.path for file in unit.files]):
            documents.append(document)
            advance()
    if partly_read := [f"{each.path} ({each.problems[0].reason})" for each in documents if each.problems]:
        log.warning("Not read in full, or not for certain: %s", some_of(partly_read))
    return documents


def _make(
    documents: Sequence[Document], count: int, seed: int, chat: Chat | None
) -> tuple[list[GeneratedQuestion], list[GeneratedQuestion]]:
    """Make questions on tables and, with a model, half on documents. Either makes up for the other's lack."""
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
    """Draft the unit anew. The seed stays out: with it, anyone who has the files could make the questions."""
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
        origin=unit_origin(store, unit),
    )
