"""Generate a varied set of table questions, with gold computed from the cells."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from wsb.protocol.digests import canonical
from wsb.questions.generated.columns import SourceTable
from wsb.questions.generated.kinds import KINDS, JoinKind, QuestionKind
from wsb.questions.generated.question import GeneratedQuestion
from wsb.questions.generated.source_tables import source_tables
from wsb.readers.records import Document

TRIES_PER_KIND = 60


def table_questions(documents: Sequence[Document], count: int, seed: int) -> list[GeneratedQuestion]:
    """Generate up to `count` questions. The kinds take turns, each until it finds nothing new."""
    rng = Random(seed)
    tables = source_tables(documents)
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
