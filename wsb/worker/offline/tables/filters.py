"""Turn the terms that pick rows into SQL conditions."""

from collections.abc import Sequence
from dataclasses import replace

from wsb.surface.engines.statements import literal
from wsb.worker.offline.tables.schema import SqlColumn, SqlTable
from wsb.worker.offline.tables.terms import LinkedTerm
from wsb.worker.offline.words import stems_of

_NEGATABLE = ("comparison", "value", "blank", "sum")


def split_filters(terms: Sequence[LinkedTerm], table: SqlTable) -> tuple[list[str], list[LinkedTerm]]:
    """The conditions, and the terms that are part of none."""
    terms = _with_negations(terms)
    conditions: list[str] = []
    picked: set[SqlColumn] = set()
    rest: list[LinkedTerm] = []
    while terms:
        column, condition, length = _equality(terms)
        if column in picked:  # `Oslo and Lyon` asks for two answers, not for rows that are both
            return conditions, rest + terms
        if column:
            picked.add(column)
        else:
            condition, length = _other_condition(terms, table)
        if condition:
            while rest and rest[-1].kind in ("and", "which"):  # as in `rows in which`
                rest.pop()
            conditions.append(condition)
        else:
            rest.append(terms[0])
        terms = terms[length:]
    return conditions, rest


def column_holding(value: LinkedTerm) -> SqlColumn | None:
    """The column that a value means by itself. A bare number may be in any, so it counts only as a year."""
    columns = value.columns
    if value.number is not None and not value.words[0].is_quoted:
        columns = [column for column in columns if "year" in stems_of(column.name)]
    return columns[0] if len(columns) == 1 else None


def _with_negations(terms: Sequence[LinkedTerm]) -> list[LinkedTerm]:
    """Fold each `not` into what it denies."""
    folded: list[LinkedTerm] = []
    for term in terms:
        kinds = [earlier.kind for earlier in folded[-2:]]
        if term.kind in _NEGATABLE and (kinds[-1:] == ["not"] or kinds == ["not", "rows"]):
            del folded[kinds.index("not") - len(kinds) :]
            folded.append(replace(term, is_negated=True))
        else:
            folded.append(term)
    return folded


def _equality(terms: Sequence[LinkedTerm]) -> tuple[SqlColumn | None, str, int]:
    """Read `Port is Oslo or Lyon`, `the Oslo port` or just `Oslo`: the column, condition and terms used."""
    start = 1 if terms[0].kind == "column" else 0
    end = start + 1
    while [term.kind for term in terms[end : end + 2]] == ["or", "value"]:
        end += 2
    values = terms[start:end:2]
    if not values or values[0].kind != "value" or any(value.is_negated for value in values[1:]):
        return None, "", 1
    following = terms[end].column if terms[end:] and terms[end].kind == "column" else None
    column: SqlColumn | None
    if start:
        column = terms[0].column
    elif following in values[0].columns:
        column, end = following, end + 1
    else:
        column = column_holding(values[0])
    if not column or any(column not in value.columns for value in values):
        return None, "", 1
    condition = f"{column.text} IN ({','.join(literal(value.text) for value in values)})"
    return column, f"({condition}) IS NOT TRUE" if values[0].is_negated else condition, end


def _other_condition(terms: Sequence[LinkedTerm], table: SqlTable) -> tuple[str, int]:
    """The condition that the first terms state, if any, and how many it uses."""
    # A number is a number here, even if it also is some cell's value or part of the table's name.
    kinds = ["number" if term.kind != "column" and term.number is not None else term.kind for term in terms]
    match kinds:
        case ["comparison", "number", "column", *_]:
            return _compared(terms[2].column, terms[0], terms[1]), 3
        case ["column", "comparison", "number", "column", *_] if _adjoin(terms[2], terms[3]):
            return "", 1  # in `the price with over 5 copies`, the 5 counts copies
        case ["column", "comparison", "number", *_]:
            return _compared(terms[0].column, terms[1], terms[2]), 3
        case ["column", "between", "number", "and", "number", *_]:
            return f"{terms[0].column.number} BETWEEN {terms[2].number} AND {terms[4].number}", 5
        case ["blank", "column", *_]:
            return _blank(terms[1].column, terms[0]), 2
        case ["column", "blank", *others] if others[:1] != ["column"]:
            return _blank(terms[0].column, terms[1]), 2
        case ["sum", *others] if terms[0].is_negated:
            cells = ",".join(f"{column.sql}::TEXT" for column in table.columns if not column.is_numeric)
            is_a_total = (
                rf"regexp_matches(concat_ws('|','',{cells or 'NULL'}),'(?i)\|(grand |sub)?totals?\b')"
            )
            return f"NOT {is_a_total}", 2 if others[:1] == ["rows"] else 1
    return "", 1


def _compared(column: SqlColumn, comparison: LinkedTerm, limit: LinkedTerm) -> str:
    return f"{'NOT ' * comparison.is_negated}{column.number}{comparison.text} {limit.number}"


def _blank(column: SqlColumn, blank: LinkedTerm) -> str:
    return f"{column.text} IS {'NOT ' * blank.is_negated}NULL"


def _adjoin(one: LinkedTerm, other: LinkedTerm) -> bool:
    return other.words[0].start - one.words[-1].end <= 1
