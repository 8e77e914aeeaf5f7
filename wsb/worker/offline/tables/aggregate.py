"""Answer from the one table that accounts for every word of a question."""

import math
from collections import defaultdict
from pathlib import PurePosixPath

from pydantic import JsonValue

from wsb.surface.engines.statements import literal
from wsb.worker.offline.request import Request
from wsb.worker.offline.solution import Solution, agreed
from wsb.worker.offline.tables.queries import TableQuery, query_for
from wsb.worker.offline.tables.schema import SqlTable, quoted_titles, tables_for
from wsb.worker.offline.tables.terms import CellValues, link
from wsb.worker.offline.tools import TracedTools

MAX_TABLES = 12  # that a question may fit


def aggregate(request: Request, tools: TracedTools) -> Solution | None:
    """Count, sum, average, rank, look up or list: `What is the total weight where Port is Oslo?`

    It needs the Builder's SQL tables. If several fit the question, they must give the same answer.
    """
    tables = [table for table in tables_for(request, tools) if _is_spoken_of(table, request)]
    if len(tables) > MAX_TABLES or request.words[0].plain == "where":
        return None
    solutions = []
    for table in sorted(tables, key=lambda table: len(table.files)):
        if about_the_table := _describe(request, table):
            solutions.append(about_the_table)
        elif query := query_for(link(request, table, _cells_in(request, table, tools)), table):
            solutions.append(Solution(_run(query, tools), table.files, f"Queried {table.name}."))
    solution = agreed(solutions)
    return solution if solution and solution.answer is not None else None


def _is_spoken_of(table: SqlTable, request: Request) -> bool:
    is_named = bool(request.file or quoted_titles(request))
    return is_named or any(term.kind in ("column", "title") for term in link(request, table, {}))


def _describe(request: Request, table: SqlTable) -> Solution | None:
    """List or count the columns, or name the file that has one."""
    answer: JsonValue
    match [term.kind for term in link(request, table, {}) if term.kind not in ("title", "several")]:
        case ["columns"] | ["which", "columns"]:
            answer = [column.name for column in table.columns]
        case ["count", "columns"]:
            answer = len(table.columns)
        case ["which", "file", "column"] if len(table.files) == 1:
            answer = PurePosixPath(table.files[0]).name
        case _:
            return None
    return Solution(answer, table.files, f"Read the columns of {table.name}.") if table.is_whole else None


def _cells_in(request: Request, table: SqlTable, tools: TracedTools) -> CellValues:
    """The table's values that occur in the question, by one query."""
    columns = {column.name: column for column in table.columns}
    numbers = ",".join(literal(word.text) for word in request.words if word.number is not None)
    text = literal(request.text.lower())
    query = (
        f"SELECT DISTINCT v,k FROM (SELECT trim(COLUMNS(*)::TEXT) FROM {table.relation}) "
        f"UNPIVOT (v FOR k IN (COLUMNS(*))) WHERE v!='' AND contains({text},lower(v)) "
        f"AND (NOT regexp_full_match(v,'[-0-9.]+') OR v IN ({numbers or 'NULL'})) ORDER BY ALL"
    )
    result = tools.call("sql", query=query).data
    cells = defaultdict(list)
    for value, name in result["rows"] if result and not result["more"] else ():
        if name in columns:
            cells[value].append(columns[name])
    return dict(cells)


def _run(query: TableQuery, tools: TracedTools) -> JsonValue:
    """The query's one value, or its list; None if it failed, or leaves doubt."""
    result = tools.call("sql", query=query.sql).data
    values = [_tidy(value) for (value,) in result["rows"]] if result and not result["more"] else []
    if len(values) == 1:
        return values[0]
    return values if values and query.may_list else None


def _tidy(value: JsonValue) -> JsonValue:
    """Without the noise of floating point: 0.3 for 0.30000000000000004, and 4 for 4.0."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    rounded = float(f"{value:.13g}")
    return int(value) if value.is_integer() else int(rounded) if rounded.is_integer() else rounded
