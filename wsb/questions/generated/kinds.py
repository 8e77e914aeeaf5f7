"""The kinds of question about one table. Each gives None when its draw has no single right answer."""

import math
from collections import defaultdict
from collections.abc import Callable
from random import Random
from typing import Any

from pydantic import JsonValue

from wsb.questions.generated.columns import Askable, Column
from wsb.questions.generated.made import Made

LONGEST_LIST = 5

Kind = Callable[[Askable, Random], Made | None]


def look_up(table: Askable, draw: Random) -> Made | None:
    if not (table.keys and table.measures):
        return None
    key, measure = draw.choice(table.keys), draw.choice(table.measures)
    label, value = draw.choice(_pairs(key, measure))
    wordings = [
        f'what is the "{measure.name}" where "{key.name}" is "{label}"?',
        f'what "{measure.name}" is recorded for the "{key.name}" "{label}"?',
    ]
    return _made(table, draw, wordings, value, kind="look_up", column=measure.name, by=key.name, value=label)


def difference(table: Askable, draw: Random) -> Made | None:
    if not (table.keys and table.additive):
        return None
    key, measure = draw.choice(table.keys), draw.choice(table.additive)
    (low, least), (high, most) = sorted(draw.sample(_pairs(key, measure), 2), key=lambda pair: pair[1])
    if least <= 0.1 * most or least == most:  # or the larger value alone would be close enough
        return None
    wordings = [
        f'by how much does the "{measure.name}" of "{high}" exceed that of "{low}"?',
        f'what is the "{measure.name}" of "{high}" minus that of "{low}"?',
    ]
    recipe = {"kind": "difference", "column": measure.name, "by": key.name, "value": [high, low]}
    return _made(table, draw, wordings, round(most - least, 9), **recipe)


def extreme(table: Askable, draw: Random) -> Made | None:
    if not (table.keys and table.measures) or table.hides_a_total:
        return None
    key, measure = draw.choice(table.keys), draw.choice(table.measures)
    end = draw.choice(["highest", "lowest"])
    first, second, *_ = sorted(_pairs(key, measure), key=lambda pair: pair[1], reverse=end == "highest")
    if first[1] == second[1]:
        return None
    wordings = [
        f'which "{key.name}" has the {end} "{measure.name}"? Give it as written there.',
        f'the {end} "{measure.name}" belongs to which "{key.name}"? Give it as written there.',
    ]
    return _made(table, draw, wordings, str(first[0]), kind=end, column=measure.name, by=key.name)


def count_above(table: Askable, draw: Random) -> Made | None:
    if not table.measures or table.hides_a_total:
        return None
    measure = draw.choice(table.measures)
    levels = sorted(set(measure.filled))
    step = draw.randrange(len(levels) - 1)
    limit = _round_number_between(levels[step], levels[step + 1])
    wordings = [
        f'how many rows have "{measure.name}" above {limit}?',
        f'in how many rows is "{measure.name}" greater than {limit}?',
    ]
    count = sum(value > limit for value in measure.filled)
    return _made(table, draw, wordings, count, kind="count_above", column=measure.name, value=limit)


def list_above(table: Askable, draw: Random) -> Made | None:
    if not (table.keys and table.measures) or table.hides_a_total:
        return None
    key, measure = draw.choice(table.keys), draw.choice(table.measures)
    ranked = sorted(_pairs(key, measure), key=lambda pair: pair[1], reverse=True)
    length = draw.randint(2, LONGEST_LIST)
    labels: list[JsonValue] = [str(label) for label, _ in ranked[:length]]
    if (
        len(ranked) <= length
        or ranked[length][1] == ranked[length - 1][1]
        or "," in "".join(map(str, labels))
    ):
        return None
    limit = _round_number_between(ranked[length][1], ranked[length - 1][1])
    wordings = [
        f'list every "{key.name}" whose "{measure.name}" is above {limit}.',
        f'which values of "{key.name}" have "{measure.name}" over {limit}? List them all.',
    ]
    return _made(
        table, draw, wordings, labels, kind="list_above", column=measure.name, by=key.name, value=limit
    )


def count_in_category(table: Askable, draw: Random) -> Made | None:
    if not table.categories or table.hides_a_total:
        return None
    category = draw.choice(table.categories)
    label = draw.choice(category.filled)
    wordings = [
        f'how many rows have "{label}" as their "{category.name}"?',
        f'how often is "{category.name}" exactly "{label}"?',
    ]
    count = category.filled.count(label)
    return _made(table, draw, wordings, count, kind="count", by=category.name, value=label)


def count_distinct(table: Askable, draw: Random) -> Made | None:
    if not table.categories or table.hides_a_total:
        return None
    category = draw.choice(table.categories)
    wordings = [
        f'how many different values does "{category.name}" take, not counting blanks?',
        f'how many distinct non-blank values are in the column "{category.name}"?',
    ]
    return _made(table, draw, wordings, len(set(category.filled)), kind="distinct", by=category.name)


def aggregate(table: Askable, draw: Random) -> Made | None:
    """A sum or an average, of one category's rows if the table has categories."""
    if not table.additive or table.hides_a_total:
        return None
    measure, operation = draw.choice(table.additive), draw.choice(["sum", "average"])
    values, rows, recipe = measure.filled, "all rows", {}
    if table.categories:
        category = draw.choice(table.categories)
        label = draw.choice(category.filled)
        values = [value for other, value in _pairs(category, measure) if other == label]
        rows, recipe = f'the rows where "{category.name}" is "{label}"', {"by": category.name, "value": label}
    if len(values) < 2:
        return None
    result = round(math.fsum(values) / (1 if operation == "sum" else len(values)), 6)
    wordings = [
        f'what is the {operation} of "{measure.name}" over {rows}?',
        f'taking {rows}, what does the {operation} of "{measure.name}" come to?',
    ]
    return _made(table, draw, wordings, result, kind=operation, column=measure.name, **recipe)


def largest_group(table: Askable, draw: Random) -> Made | None:
    if not (table.categories and table.additive) or table.hides_a_total:
        return None
    category, measure = draw.choice(table.categories), draw.choice(table.additive)
    sums: dict[Any, float] = defaultdict(float)
    for label, value in _pairs(category, measure):
        sums[label] += value
    ranked = sorted(sums, key=sums.__getitem__, reverse=True)
    if len(ranked) < 2 or math.isclose(sums[ranked[0]], sums[ranked[1]]):
        return None
    wordings = [f'which "{category.name}" has the largest sum of "{measure.name}"? Give it as written there.']
    recipe = {"kind": "largest_group", "column": measure.name, "by": category.name}
    return _made(table, draw, wordings, str(ranked[0]), **recipe)


KINDS: tuple[Kind, ...] = (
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


def source(table: Askable) -> dict[str, JsonValue]:
    return {"file": table.document.path, "sheet": table.table.sheet}


def _pairs(labels: Column, measure: Column) -> list[tuple[Any, Any]]:
    return [pair for pair in zip(labels.values, measure.values, strict=True) if None not in pair]


def _round_number_between(low: float, high: float) -> int | float:
    """Strictly between, so that "above" and "at least" agree."""
    middle = (low + high) / 2
    limit = next((near for places in range(-12, 12) if low < (near := round(middle, places)) < high), low)
    return int(limit) if limit == int(limit) else limit


def _made(table: Askable, draw: Random, wordings: list[str], answer: Any, **recipe: Any) -> Made:
    text = f"{draw.choice(['In', 'According to'])} {table.place}, {draw.choice(wordings)}"
    is_of_named_rows = recipe["kind"] in ("look_up", "difference")
    if table.had_totals and not is_of_named_rows:
        text += " Leave out rows of totals."
    if isinstance(answer, float) and answer.is_integer():
        answer = int(answer)
    answer_type = "list" if isinstance(answer, list) else "string" if isinstance(answer, str) else "number"
    return Made(text, answer, answer_type, "table_only", [source(table)], recipe)
