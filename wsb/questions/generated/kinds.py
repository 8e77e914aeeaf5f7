"""The kinds of table question. Each returns None when its random choice has no single right answer."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from pydantic import JsonValue

from wsb.questions.generated.columns import SourceColumn, SourceTable
from wsb.questions.generated.question import GeneratedQuestion

MAX_LIST_ITEMS = 5

QuestionKind = Callable[[SourceTable, Random], GeneratedQuestion | None]


def look_up(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not (table.keys and table.measures):
        return None
    key, measure = rng.choice(table.keys), rng.choice(table.measures)
    label, value = rng.choice(_pairs(key, measure))
    wordings = [
        f'what is the "{measure.name}" where "{key.name}" is "{label}"?',
        f'what "{measure.name}" is recorded for the "{key.name}" "{label}"?',
    ]
    recipe = {"kind": "look_up", "column": measure.name, "by": key.name, "value": label}
    return _question(table, rng, wordings, value, **recipe)


def difference(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not (table.keys and table.additive):
        return None
    key, measure = rng.choice(table.keys), rng.choice(table.additive)
    (low, least), (high, most) = sorted(rng.sample(_pairs(key, measure), 2), key=lambda pair: pair[1])
    if least <= 0.1 * most or least == most:  # the larger value alone must not score as right
        return None
    wordings = [
        f'by how much does the "{measure.name}" of "{high}" exceed that of "{low}"?',
        f'what is the "{measure.name}" of "{high}" minus that of "{low}"?',
    ]
    recipe = {"kind": "difference", "column": measure.name, "by": key.name, "value": [high, low]}
    return _question(table, rng, wordings, round(most - least, 9), **recipe)


def extreme(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not (table.keys and table.measures) or table.may_contain_total:
        return None
    key, measure = rng.choice(table.keys), rng.choice(table.measures)
    end = rng.choice(["highest", "lowest"])
    first, second, *_ = sorted(_pairs(key, measure), key=lambda pair: pair[1], reverse=end == "highest")
    if first[1] == second[1]:
        return None
    wordings = [
        f'which "{key.name}" has the {end} "{measure.name}"? Give it as written there.',
        f'the {end} "{measure.name}" belongs to which "{key.name}"? Give it as written there.',
    ]
    return _question(table, rng, wordings, str(first[0]), kind=end, column=measure.name, by=key.name)


def count_above(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not table.measures or table.may_contain_total:
        return None
    measure = rng.choice(table.measures)
    levels = sorted(set(measure.filled))
    step = rng.randrange(len(levels) - 1)
    limit = _round_number_between(levels[step], levels[step + 1])
    wordings = [
        f'how many rows have "{measure.name}" above {limit}?',
        f'in how many rows is "{measure.name}" greater than {limit}?',
    ]
    count = sum(value > limit for value in measure.filled)
    return _question(table, rng, wordings, count, kind="count_above", column=measure.name, value=limit)


def list_above(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not (table.keys and table.measures) or table.may_contain_total:
        return None
    key, measure = rng.choice(table.keys), rng.choice(table.measures)
    ranked = sorted(_pairs(key, measure), key=lambda pair: pair[1], reverse=True)
    length = rng.randint(2, MAX_LIST_ITEMS)
    labels: list[JsonValue] = [str(label) for label, _ in ranked[:length]]
    has_comma = any("," in str(label) for label in labels)
    if len(ranked) <= length or ranked[length][1] == ranked[length - 1][1] or has_comma:
        return None
    limit = _round_number_between(ranked[length][1], ranked[length - 1][1])
    wordings = [
        f'list every "{key.name}" whose "{measure.name}" is above {limit}.',
        f'which values of "{key.name}" have "{measure.name}" over {limit}? List them all.',
    ]
    recipe = {"kind": "list_above", "column": measure.name, "by": key.name, "value": limit}
    return _question(table, rng, wordings, labels, **recipe)


def count_in_category(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not table.categories or table.may_contain_total:
        return None
    category = rng.choice(table.categories)
    label = rng.choice(category.filled)
    wordings = [
        f'how many rows have "{label}" as their "{category.name}"?',
        f'how often is "{category.name}" exactly "{label}"?',
    ]
    count = category.filled.count(label)
    return _question(table, rng, wordings, count, kind="count", by=category.name, value=label)


def count_distinct(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not table.categories or table.may_contain_total:
        return None
    category = rng.choice(table.categories)
    wordings = [
        f'how many different values does "{category.name}" take, not counting blanks?',
        f'how many distinct non-blank values are in the column "{category.name}"?',
    ]
    return _question(table, rng, wordings, len(set(category.filled)), kind="distinct", by=category.name)


def aggregate(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    """Ask for a sum or an average, over one category's rows if the table has categories."""
    if not table.additive or table.may_contain_total:
        return None
    measure, operation = rng.choice(table.additive), rng.choice(["sum", "average"])
    values, rows, recipe = measure.filled, "all rows", {}
    if table.categories:
        category = rng.choice(table.categories)
        label = rng.choice(category.filled)
        values = [value for other, value in _pairs(category, measure) if other == label]
        rows, recipe = f'the rows where "{category.name}" is "{label}"', {"by": category.name, "value": label}
    if len(values) < 2:
        return None
    result = round(math.fsum(values) / (1 if operation == "sum" else len(values)), 6)
    wordings = [
        f'what is the {operation} of "{measure.name}" over {rows}?',
        f'taking {rows}, what does the {operation} of "{measure.name}" come to?',
    ]
    return _question(table, rng, wordings, result, kind=operation, column=measure.name, **recipe)


def largest_group(table: SourceTable, rng: Random) -> GeneratedQuestion | None:
    if not (table.categories and table.additive) or table.may_contain_total:
        return None
    category, measure = rng.choice(table.categories), rng.choice(table.additive)
    sums: dict[Any, float] = defaultdict(float)
    for label, value in _pairs(category, measure):
        sums[label] += value
    ranked = sorted(sums, key=sums.__getitem__, reverse=True)
    if len(ranked) < 2 or math.isclose(sums[ranked[0]], sums[ranked[1]]):
        return None
    wordings = [f'which "{category.name}" has the largest sum of "{measure.name}"? Give it as written there.']
    recipe = {"kind": "largest_group", "column": measure.name, "by": category.name}
    return _question(table, rng, wordings, str(ranked[0]), **recipe)


KINDS: tuple[QuestionKind, ...] = (
    look_up,
    aggregate,
    extreme,
    count_in_category,
    count_above,
    difference,
    largest_group,
    list_above,
    count_distinct,
)


class JoinKind:
    """Asks across two files: a row in one names a row in the other, which holds the answer."""

    def __init__(self, tables: Sequence[SourceTable]) -> None:
        self._by_column = defaultdict(list)
        for table in tables:
            for name in table.table.data.column_names:
                self._by_column[name.casefold()].append(table)

    def __call__(self, table: SourceTable, rng: Random) -> GeneratedQuestion | None:
        if not (table.keys and table.categories):
            return None
        key, link = rng.choice(table.keys), rng.choice(table.categories)
        other = rng.choice(self._by_column[link.name.casefold()])
        other_key = next((c for c in other.keys if c.name.casefold() == link.name.casefold()), None)
        row = rng.randrange(len(key.values))
        if other.document is table.document or not other_key or link.values[row] not in other_key.values:
            return None
        if not (wanted := _answer_columns(other_key, other)):
            return None
        fact = rng.choice(wanted)
        answer = fact.values[other_key.values.index(link.values[row])]
        if answer is None:
            return None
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
        evidence = [_evidence(table), _evidence(other)]
        return GeneratedQuestion(text, answer, answer_type, "cross_surface", evidence, recipe)


def _answer_columns(key: SourceColumn, table: SourceTable) -> list[SourceColumn]:
    texts = [column for column in table.columns if column.is_label and not column.is_numeric]
    return [column for column in table.measures + texts if column is not key]


def _evidence(table: SourceTable) -> dict[str, JsonValue]:
    return {"file": table.document.path, "sheet": table.table.sheet}


def _pairs(labels: SourceColumn, measure: SourceColumn) -> list[tuple[Any, Any]]:
    return [pair for pair in zip(labels.values, measure.values, strict=True) if None not in pair]


def _round_number_between(low: float, high: float) -> int | float:
    """Pick a round number strictly between the two, so that "above" and "at least" give the same answer."""
    middle = (low + high) / 2
    limit = next((near for places in range(-12, 12) if low < (near := round(middle, places)) < high), low)
    return int(limit) if limit == int(limit) else limit


def _question(
    table: SourceTable, rng: Random, wordings: list[str], answer: Any, **recipe: Any
) -> GeneratedQuestion:
    text = f"{rng.choice(['In', 'According to'])} {table.place}, {rng.choice(wordings)}"
    is_of_named_rows = recipe["kind"] in ("look_up", "difference")
    if table.had_totals and not is_of_named_rows:
        text += " Leave out rows of totals."
    if isinstance(answer, float) and answer.is_integer():
        answer = int(answer)
    answer_type = "list" if isinstance(answer, list) else "string" if isinstance(answer, str) else "number"
    return GeneratedQuestion(text, answer, answer_type, "table_only", [_evidence(table)], recipe)
