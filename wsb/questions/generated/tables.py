"""A varied set of table questions, with gold computed from the cells."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from wsb.protocol.digests import canonical
from wsb.questions.generated.columns import Askable, Column
from wsb.questions.generated.kinds import KINDS, Kind, source
from wsb.questions.generated.made import Made
from wsb.questions.generated.places import askable_tables
from wsb.readers.records import Document

DRAWS_FOR_A_KIND = 60


def table_questions(documents: Sequence[Document], count: int, seed: int) -> list[Made]:
    """Up to `count`. The kinds take turns, each until it finds nothing new."""
    draw = Random(seed)
    tables = askable_tables(documents)
    if not tables:
        return []
    picks = _tables_in_turn(tables, draw)
    kinds: list[Kind] = [*KINDS, _Join(tables)]
    made: dict[bytes, Made] = {}
    while kinds and len(made) < count:
        kind = kinds.pop(0)
        if question := _new_question(kind, picks, draw, made):
            made[_identity(question)] = question
            kinds.append(kind)
    return list(made.values())


def _tables_in_turn(tables: Sequence[Askable], draw: Random) -> Iterator[Askable]:
    """Tables with the same columns share one turn, so that a hundred monthly exports crowd out nothing."""
    alike = defaultdict(list)
    for table in tables:
        alike[tuple(table.table.data.column_names)].append(table)
    groups = list(alike.values())
    draw.shuffle(groups)
    return map(draw.choice, itertools.cycle(groups))


def _identity(question: Made) -> bytes:
    return canonical([question.evidence, question.recipe])


def _new_question(kind: Kind, picks: Iterator[Askable], draw: Random, made: dict[bytes, Made]) -> Made | None:
    tries = (kind(table, draw) for table in itertools.islice(picks, DRAWS_FOR_A_KIND))
    return next((question for question in tries if question and _identity(question) not in made), None)


class _Join:
    """A row of one file names a row of another, which holds the answer."""

    def __init__(self, tables: Sequence[Askable]) -> None:
        self._by_column = defaultdict(list)
        for table in tables:
            for name in table.table.data.column_names:
                self._by_column[name.casefold()].append(table)

    def __call__(self, table: Askable, draw: Random) -> Made | None:
        if not (table.keys and table.categories):
            return None
        key, link = draw.choice(table.keys), draw.choice(table.categories)
        other = draw.choice(self._by_column[link.name.casefold()])
        other_key = next((c for c in other.keys if c.name.casefold() == link.name.casefold()), None)
        row = draw.randrange(len(key.values))
        if other.document is table.document or not other_key or link.values[row] not in other_key.values:
            return None
        if not (wanted := _facts_beside(other_key, other)):
            return None
        fact = draw.choice(wanted)
        answer = fact.values[other_key.values.index(link.values[row])]
        text = (
            f'Take the "{link.name}" of the "{key.name}" "{key.values[row]}" in {table.place}. '
            f'What is its "{fact.name}" in {other.place}?'
        )
        recipe = {
            "kind": "join",
            "column": fact.name,
            "by": key.name,
            "value": key.values[row],
            "on": link.name,
        }
        answer_type = "string" if isinstance(answer, str) else "number"
        evidence = [source(table), source(other)]
        return None if answer is None else Made(text, answer, answer_type, "cross_surface", evidence, recipe)


def _facts_beside(key: Column, table: Askable) -> list[Column]:
    texts = [column for column in table.columns if column.is_label and not column.is_numeric]
    return [column for column in table.measures + texts if column is not key]
