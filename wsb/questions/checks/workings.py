"""Guess how a person got an answer from a table, so that it can be worked out again after an edit."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from wsb.datasets.asked import what_is_asked
from wsb.questions.generated.columns import SourceColumn, SourceTable
from wsb.questions.spans import contains_span, fold_text

MAX_FILTERS = 6

Filter = tuple[str, Any]  # a column, and the value that the question names

_OPERATIONS: dict[str, Callable[[list[Any]], Any]] = {
    "cell": lambda values: values[0] if len(set(values)) == 1 else None,
    "list": lambda values: sorted(set(map(str, values))),
    "count": len,
    "distinct": lambda values: len(set(values)),
    "sum": math.fsum,
    "average": lambda values: math.fsum(values) / len(values),
    "highest": max,
    "lowest": min,
}
# The words without which a question cannot mean an operation. That keeps out most chance matches.
_CUES = {
    "count": r"how many|how often|number of|count",
    "distinct": r"how many|number of|count",
    "average": r"average|mean|avg",
    "highest": r"\b(?:most|max\w*|top|(?:high|larg|bigg|great|long|heavi|lat|new|b)est)\b",
    "lowest": r"\b(?:min\w*|least|first|(?:low|small|few|short|cheap|light|earli|old)est)\b",
}


class Working(NamedTuple):
    operation: str
    column: str
    filters: tuple[Filter, ...]
    by: str = ""  # the column whose label is the answer, as in "Which depot has the most docks?"

    def result(self, table: SourceTable) -> Any:
        """None if the table no longer has the columns, or one answer."""
        columns = {column.name: column.values for column in table.columns}
        try:
            rows = [
                at
                for at, cell in enumerate(columns[self.column])
                if cell is not None and all(columns[name][at] == value for name, value in self.filters)
            ]
            if not self.by:
                return _OPERATIONS[self.operation]([columns[self.column][at] for at in rows])
            sums: dict[Any, float] = defaultdict(float)
            for at in rows:
                sums[columns[self.by][at]] += 1 if self.by == self.column else columns[self.column][at]
            return _OPERATIONS[self.operation](list(zip(sums.values(), map(str, sums), strict=True)))[1]
        except (LookupError, TypeError, ValueError, ZeroDivisionError):
            return None


def workings(question: str, table: SourceTable, is_gold: Callable[[Any], bool]) -> list[Working]:
    """Find the simple calculations that give the gold, on as many of the question's values as possible."""
    text = fold_text(question)
    named = [pair for column in table.columns for pair in _named_values(text, column)][:MAX_FILTERS]
    for size in range(min(len(named), 3), -1, -1):
        tried = (
            each for filters in itertools.combinations(named, size) for each in _tries(text, table, filters)
        )
        if found := [
            each for each in tried if (result := each.result(table)) is not None and is_gold(result)
        ]:
            return [each for each in found if _is_named(each.column, text)] or found
    return []


def _named_values(text: str, column: SourceColumn) -> list[Filter]:
    labels = (value for value in dict.fromkeys(column.filled) if not column.is_quantity)
    return [
        (column.name, value)
        for value in labels
        if str(value).casefold() in text and contains_span(text, str(value))
    ]


def _is_named(column: str, text: str) -> bool:
    return any(word[:5] in text for word in re.findall(r"[^\W_]{3,}", column.casefold()))


def _tries(text: str, table: SourceTable, filters: Sequence[Filter]) -> Iterator[Working]:
    operations = [name for name in _OPERATIONS if re.search(_CUES.get(name, ""), text)]
    if what_is_asked(text) != "amount":
        operations.remove("sum")
    for operation, column in itertools.product(operations, table.columns):
        if operation == "distinct" and not _is_named(column.name, text):
            continue
        yield Working(operation, column.name, tuple(filters))
        if operation in ("highest", "lowest") and (column.is_quantity or column.is_label):
            labels = [each for each in table.columns if each.is_label] if column.is_quantity else [column]
            yield from (Working(operation, column.name, tuple(filters), by.name) for by in labels)
