"""Generate a varied set of table questions, with gold computed from the cells."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from random import Random

from wsb.protocol.digests import canonical
from wsb.questions.generated.columns import MAX_LABEL_CHARS, SourceTable
from wsb.questions.generated.kinds import KINDS, JoinKind, QuestionKind
from wsb.questions.generated.question import GeneratedQuestion
from wsb.readers.places import inner_path, place_of
from wsb.readers.records import ONLY_TEXT_WAS_CUT, Document, Table

MAX_CELLS = 2_000_000
MIN_ROWS = 3
TRIES_PER_KIND = 60


def table_questions(documents: Sequence[Document], count: int, seed: int) -> list[GeneratedQuestion]:
    """Generate up to `count` questions. The kinds take turns, each until it finds nothing new."""
    rng = Random(seed)
    tables = _source_tables(documents)
    if not tables:
        return []
    picks = _tables_in_turn(tables, rng)
    kinds: list[QuestionKind] = [*KINDS, JoinKind(tables)]
    questions: dict[bytes, GeneratedQuestion] = {}
    while kinds and len(questions) < count:
        kind = kinds.pop(0)
        if question := _new_question(kind, picks, rng, questions):
            questions[_dedup_key(question)] = question
            kinds.append(kind)
    return list(questions.values())


def _tables_in_turn(tables: Sequence[SourceTable], rng: Random) -> Iterator[SourceTable]:
    """Cycle through the tables. Those with the same columns share a turn, so many alike do not dominate."""
    alike = defaultdict(list)
    for table in tables:
        alike[tuple(table.table.data.column_names)].append(table)
    groups = list(alike.values())
    rng.shuffle(groups)
    return map(rng.choice, itertools.cycle(groups))


def _dedup_key(question: GeneratedQuestion) -> bytes:
    return canonical([question.evidence, question.recipe])


def _new_question(
    kind: QuestionKind, picks: Iterator[SourceTable], rng: Random, questions: dict[bytes, GeneratedQuestion]
) -> GeneratedQuestion | None:
    tries = (kind(table, rng) for table in itertools.islice(picks, TRIES_PER_KIND))
    return next((question for question in tries if question and _dedup_key(question) not in questions), None)


def _source_tables(documents: Sequence[Document]) -> list[SourceTable]:
    """Choose the tables to ask about, and the words with which a question names each."""
    file_names = _short_names([document.path for document in documents])
    titles = Counter(table.title.casefold() for document in documents for table in document.tables)
    tables = []
    for document in filter(_has_reliable_tables, documents):
        # Gold must not rest on our own reading of a page's layout.
        for table in (table for table in document.tables if _has_usable_size(table) and not table.printed):
            if _has_distinctive_title(table) and titles[table.title.casefold()] == 1:
                # With no file named, the Worker has to find the table first.
                tables.append(SourceTable(document, table, f'the table "{table.title}"'))
            elif place := _place_in_file(document, table, file_names[document.path]):
                tables.append(SourceTable(document, table, place))
    return tables


def _short_names(paths: Sequence[str]) -> dict[str, str]:
    """Map each path to its file's name, or to the whole path when another file has that name."""
    names = {path: PurePosixPath(path).name for path in paths}
    uses = Counter(name.casefold() for name in names.values())
    return {path: name if uses[name.casefold()] == 1 else path for path, name in names.items()}


def _has_reliable_tables(document: Document) -> bool:
    """Whether a file's tables are complete and exact. A PDF's are a guess, and a cut may lose rows."""
    cuts = [problem.reason for problem in document.problems if problem.kind == "cut"]
    is_whole = all(reason.endswith(ONLY_TEXT_WAS_CUT) for reason in cuts)
    return is_whole and not document.path.lower().endswith(".pdf")


def _has_usable_size(table: Table) -> bool:
    rows, columns = table.data.shape
    return table.source is None and bool(rows >= MIN_ROWS and rows * columns <= MAX_CELLS)


def _own_title(table: Table) -> str:
    """Give the title just above a table, without the outer titles. Empty if a question cannot quote it."""
    title = table.title.rpartition(" > ")[2]
    return title if len(title) <= MAX_LABEL_CHARS and "\n" not in title else ""


def _has_distinctive_title(table: Table) -> bool:
    return table.title == _own_title(table) and len(table.title.split()) > 2


def _place_in_file(document: Document, table: Table, file_name: str) -> str | None:
    others = [other for other in document.tables if other is not table]
    neighbours = [other for other in others if other.sheet == table.sheet]
    inner, sheet = place_of(table.sheet)
    place = inner_path(file_name, inner)
    if sheet and len(neighbours) < len(others):
        place = f'the {"table" if table.grid is None else "sheet"} "{sheet}" of {place}'
    if not neighbours:
        return place
    title = _own_title(table)
    if title and not any(title in other.title for other in neighbours):
        return f'the table "{title}" in {place}'
    return None
