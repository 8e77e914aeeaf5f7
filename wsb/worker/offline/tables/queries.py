"""Turn a question's terms into one SQL query, whose rows are the answer.

Where a wording has two readings, the query gives a row only if both come to the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from wsb.surface.engines.statements import literal
from wsb.worker.offline.tables.filters import column_holding, split_filters
from wsb.worker.offline.tables.schema import SqlColumn, SqlTable
from wsb.worker.offline.tables.terms import LinkedTerm, names_of
from wsb.worker.offline.words import stems_of

_FUNCTIONS = {"sum": "sum", "mean": "avg", "max": "max", "min": "min"}
_TALLIES = set(stems_of("count number total quantity qty"))


@dataclass(frozen=True)
class TableQuery:
    sql: str
    may_list: bool = False  # whether several rows are a list, rather than a sign of doubt


def query_for(terms: Sequence[LinkedTerm], table: SqlTable) -> TableQuery | None:
    """None unless every term has its part in the query."""
    if difference := _difference(terms, table):
        return difference
    wants_several = any(term.kind == "several" for term in terms)
    terms = [term for term in terms if term.kind != "several"]
    if any(term.kind == "distinct" for term in terms):  # a blank is never one of the distinct values
        terms = _without_non_blank(terms)
    conditions, terms = split_filters(terms, table)
    rows = f"FROM {table.relation} WHERE {' AND '.join(conditions) or 'true'}"
    for wording in (terms, [term for term in terms if not _only_names_the_rows(term, terms, table)]):
        asked = _without_asides(wording, table)
        sql = _count(asked, rows) or _summary(asked, rows) or _best(asked, rows)
        if query := TableQuery(sql) if sql else _values(asked, rows, wants_several=wants_several):
            return query
    return None


def _count(terms: Sequence[LinkedTerm], rows: str) -> str | None:
    match _kinds(terms):
        case ["count"] | ["count", "rows"] | ["sum", "count", "rows"] | ["count", "rows", "sum"]:
            return f"SELECT count(*) {rows}"
        case ["count", "distinct", "column"]:
            return f"SELECT count(DISTINCT {terms[2].column.text}) {rows}"
        case ["count", "column"] if _is_a_measure(terms[1].column):
            return f"SELECT max({terms[1].column.number}) {rows} HAVING count(*)=1"
        case ["count", "column"]:  # rows, or different values?
            return f"SELECT count(*) {rows} HAVING count(*)=count(DISTINCT {terms[1].column.text})"
    return None


def _summary(terms: Sequence[LinkedTerm], rows: str) -> str | None:
    match _kinds(terms):
        case [function, "column"] | [function, "count" | "amount", "column"] if function in _FUNCTIONS:
            column = terms[-1].column
        case ["count" | "amount", "column", "sum" | "mean" as function]:
            column = terms[1].column
        case _:
            return None
    return f"SELECT {_FUNCTIONS[function]}({column.number}) {rows}"


def _best(terms: Sequence[LinkedTerm], rows: str) -> str | None:
    """`Which port has the highest total weight?` Ties give several rows."""
    kinds = _kinds(terms)
    if kinds[-2:] == ["which", "column"]:
        terms = [*terms[-2:], *terms[:-2]]
    terms = terms[1:] if terms and terms[0].kind == "which" else terms
    match _kinds(terms):
        case ["column", "max" | "min" as end, "column"] if _is_a_measure(terms[0].column):
            scores = [f"{end}({terms[2].column.number})"]
        case ["column", "max" | "min" as end, "column"]:  # its best row, or all its rows together?
            scores = [f"{end}({terms[2].column.number})", f"sum({terms[2].column.number})"]
        case ["column", "max" | "min" as end, "sum" | "mean" as function, "column"]:
            scores = [f"{_FUNCTIONS[function]}({terms[3].column.number})"]
        case ["column", "max" | "min" as end, "rows"] | ["column", "max" | "min" as end, "count", "rows"]:
            scores = ["count(*)"]
        case _:
            return None
    label = terms[0].column.sql
    is_best = " OR ".join(f"{score}={end}({score}) OVER ()" for score in scores)
    return f"SELECT {label} {rows} AND {label} IS NOT NULL GROUP BY 1 QUALIFY {is_best}"


def _values(terms: Sequence[LinkedTerm], rows: str, *, wants_several: bool) -> TableQuery | None:
    """Look one value up, or list a column's values."""
    match _kinds(terms):
        case ["column"] | ["which" | "distinct" | "amount", "column"] | ["which", "distinct", "column"]:
            column, said = terms[-1].column, terms[-1].words[-1]
        case _:
            return None
    cells = f"{column.sql} {rows} AND {column.text} IS NOT NULL"
    if _is_a_measure(column) and not wants_several:  # of two rows that each say 5, the answer may be 10
        return TableQuery(f"SELECT {cells} LIMIT 2")
    is_plural = said.lower.endswith("s") and not said.is_quoted
    return TableQuery(f"SELECT DISTINCT {cells} ORDER BY 1", may_list=wants_several or is_plural)


def _difference(terms: Sequence[LinkedTerm], table: SqlTable) -> TableQuery | None:
    """One row's value less another's."""
    match _kinds(terms):
        case ["column", "value", "minus", "value"]:
            form = "{}-{}"
        case ["amount", "column", "value", "comparison", "value"] if terms[3].text == ">":
            form = "{}-{}"
        case ["difference", "column", "value", "and", "value"]:
            form = "abs({}-{})"
        case ["difference", "column", "between", "value", "and", "value"]:
            form = "abs({}-{})"
        case _:
            return None
    measure = next(term.column for term in terms if term.kind == "column")
    first, second = terms[-3], terms[-1]
    key = column_holding(first)
    if not key or key != column_holding(second):
        return None
    cell = f"(SELECT max({measure.number}) FROM {table.relation} WHERE {key.text}="
    cells = (f"{cell}{literal(value.text)} HAVING count(*)=1)" for value in (first, second))
    return TableQuery(f"SELECT {form.format(*cells)}")


def _without_asides(terms: Sequence[LinkedTerm], table: SqlTable) -> list[LinkedTerm]:
    """Drop the table's name and the word `rows`, except where they are what is asked for or counted."""
    kept: list[LinkedTerm] = []
    for term in terms:
        is_asked_for = bool(kept) and kept[-1].kind in ("which", "count", "max", "min")
        if term.kind not in ("title", "rows"):
            kept.append(term)
        elif is_asked_for:
            kept.append(LinkedTerm("rows", term.words) if _is_one_to_a_row(term, table) else term)
    return kept


def _without_non_blank(terms: Sequence[LinkedTerm]) -> list[LinkedTerm]:
    kinds = _kinds(terms)
    at = next((index for index in range(len(terms)) if kinds[index : index + 2] == ["not", "blank"]), None)
    return list(terms) if at is None else [*terms[:at], *terms[at + 2 :]]


def _only_names_the_rows(term: LinkedTerm, terms: Sequence[LinkedTerm], table: SqlTable) -> bool:
    """In `the total weight of shipments`, the last word is not there as the column Shipment."""
    is_last_column = term is next((each for each in reversed(terms) if each.kind == "column"), None)
    has_others = _kinds(terms).count("column") > 1
    is_in_name = term.words[-1].stem in stems_of(" ".join(names_of(table)))
    return is_last_column and has_others and is_in_name and not _is_a_measure(term.column)


def _is_one_to_a_row(term: LinkedTerm, table: SqlTable) -> bool:
    """Whether rows can be counted for it. `visitors.csv` may well hold a count of visitors in each row."""
    if term.kind == "rows":
        return True
    noun = term.words[0]
    measures = {stem for column in table.columns if _is_a_measure(column) for stem in stems_of(column.name)}
    file, sheet = ([stem for stem in stems_of(name) if stem.isalpha()] for name in names_of(table))
    is_the_name = (sheet or file) == [noun.stem]
    return is_the_name and measures.isdisjoint({noun.stem, *_TALLIES})


def _is_a_measure(column: SqlColumn) -> bool:
    return column.is_numeric and {"id", "year"}.isdisjoint(stems_of(column.name))


def _kinds(terms: Sequence[LinkedTerm]) -> list[str]:
    return [term.kind for term in terms]
