"""Check a generated table question, by working out its answer again from the cells as they are now."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from wsb.questions.checks.case import AuditCase, AuditFlag
from wsb.questions.generated.columns import SourceTable

Row = dict[str, Any]
REMEDY = "`wsb questions` makes new ones."


def has_recipe(case: AuditCase) -> bool:
    recipe = case.gold.details.get("recipe")
    return case.gold.generated and isinstance(recipe, dict) and recipe.get("kind") != "span"


def recipes(case: AuditCase) -> Iterator[AuditFlag]:
    if not has_recipe(case) or case.gold.unmapped:
        return
    recipe: Any = case.gold.details["recipe"]
    answers = []
    for rows in _tables(case, case.evidence[0]):
        for other in _tables(case, case.evidence[-1]) if recipe["kind"] == "join" else [[]]:
            # A column or a row that the question names may be gone, or may no longer hold numbers.
            with suppress(LookupError, TypeError, ValueError, ZeroDivisionError):
                answers.append(_answer(recipe, rows, other))
    if not any(_same(answer, case.gold.answer) for answer in answers):
        files = " and ".join(case.gold.files)
        now = f"is now {answers[0]}, not {case.gold.answer}" if answers else "is gone, or no longer unique"
        yield AuditFlag("wrong", f"Stale: the answer in {files} {now}. {REMEDY}")


def _tables(case: AuditCase, evidence: Mapping[str, Any]) -> list[list[Row]]:
    """Give the rows of each table that the question may mean."""
    document = case.raw.documents[evidence["file"]]
    tables = [table for table in document.tables if table.sheet == evidence.get("sheet")]
    named = [table for table in tables if f'"{table.title.rpartition(" > ")[2]}"' in case.question.text]
    found = []
    for table in named or tables:
        columns = SourceTable(document, table, "").columns
        names = [column.name for column in columns]
        found.append(
            [dict(zip(names, row, strict=True)) for row in zip(*(c.values for c in columns), strict=True)]
        )
    return found


def _answer(recipe: Mapping[str, Any], rows: list[Row], other: list[Row]) -> Any:
    kind, column, by, value = (recipe.get(name, "") for name in ("kind", "column", "by", "value"))
    if kind == "join":
        link = _only_row(rows, by, value)[recipe["on"]]
        key = next((name for name in other[0] if name.casefold() == recipe["on"].casefold()), "")
        return _only_row(other, key, link)[column]
    rows = [row for row in rows if all(row[name] is not None for name in (column, by) if name)]
    match kind:
        case "look_up":
            return _only_row(rows, by, value)[column]
        case "difference":
            return round(_only_row(rows, by, value[0])[column] - _only_row(rows, by, value[1])[column], 9)
        case "count":
            return sum(row[by] == value for row in rows)
        case "distinct":
            return len({row[by] for row in rows})
        case "count_above":
            return sum(row[column] > value for row in rows)
        case "list_above":
            return [str(row[by]) for row in rows if row[column] > value]
        case "sum" | "average":
            numbers = [row[column] for row in rows if not by or row[by] == value]
            result = round(math.fsum(numbers) / (1 if kind == "sum" else len(numbers)), 6)
            return int(result) if result.is_integer() else result
    sums: dict[Any, float] = defaultdict(float)
    for row in rows:  # "highest" and "lowest" are by a key, so each of their sums has one row
        sums[row[by]] += row[column]
    best = (min if kind == "lowest" else max)(sums.values())
    (label,) = (label for label, total in sums.items() if total == best)
    return str(label)


def _only_row(rows: list[Row], key: str, label: Any) -> Row:
    (row,) = (row for row in rows if row[key] == label)
    return row


def _same(answer: Any, gold: Any) -> bool:
    if isinstance(answer, list):
        return sorted(answer) == sorted(gold)
    if isinstance(answer, int | float) and isinstance(gold, int | float):
        return math.isclose(answer, gold, rel_tol=1e-9, abs_tol=1e-9)
    return bool(answer == gold)
