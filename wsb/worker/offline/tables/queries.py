"""Filter, group, aggregate or look up in the table that a question links to."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from typing import Any

from pydantic import JsonValue

from wsb.surface.engines.statements import literal
from wsb.worker.offline.finding import Finding, joined
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.words import operands
from wsb.worker.offline.tables.links import IN_FULL, MAX_UNEXPLAINED, Link, best_link, link
from wsb.worker.offline.tables.roles import AGGREGATES, EXTREMES, Roles
from wsb.worker.offline.tables.schema import Column
from wsb.worker.offline.tables.shelf import Shelf

ENOUGH = 0.34  # of the question's subject that a table must account for, unless its file is named

_ORDER = {"max": "DESC", "min": "ASC"}


@dataclass(frozen=True)
class Query:
    select: str
    tail: str = ""
    filtered: bool = True


def query_table(request: Request, shelf: Shelf) -> Finding | None:
    found = None if request.is_yes_or_no else best_link(request, shelf)
    is_named = request.files or shelf.is_named
    if not found or not (is_named or (found.support >= ENOUGH and len(found.unexplained) <= MAX_UNEXPLAINED)):
        return None
    found = _as_saved(request, found, shelf)
    roles = Roles(request, found)
    operations = (_share, _contrast, _by_date, _ranking, _distinct, _aggregate, _count, _look_up)
    query = next(filter(None, (operation(roles) for operation in operations)), None)
    if not query or roles.leaves_something_out(f"{query.select} {roles.filters.where} {query.tail}"):
        return None
    where = f"WHERE {roles.filters.where}" if roles.filters.where and query.filtered else ""
    # The alias spares reading the whole expression back as a heading.
    sql = " ".join(filter(None, ["SELECT", query.select, "_ FROM", found.table.relation, where, query.tail]))
    result = shelf.run(found.table, sql)
    answers = [joined([_plain(cell) for cell in row]) for row in result.rows if all(map(_is_known, row))]
    if not answers or result.more:
        return None
    answer = answers if len(answers) > 1 else answers[0]
    # No matching row is more often the wrong table than the right answer.
    support = found.support / 2 if answer == 0 else found.support
    return Finding(answer, found.table.files, "Queried the table.", support)


def _as_saved(request: Request, found: Link, shelf: Shelf) -> Link:
    """Filled and distinct rows are counted as saved, where a heading may be a title that was taken out."""
    counts_rows = request.says(cues.ROW) and request.says(cues.FILLED, cues.DISTINCT) and not found.cells
    if not request.files or not found.table.grid or (found.table.is_tidy and found.longest_name):
        return found
    saved = link(request, shelf.as_saved(found.table))
    is_as_good = counts_rows and saved.longest_name == found.longest_name > 0
    return saved if saved.longest_name > found.longest_name or is_as_good else found


def _share(roles: Roles) -> Query | None:
    """Of the rows, or of a column's total, that meet the conditions."""
    is_asked = roles.says(cues.SHARE_OF) and not roles.says(cues.HIGH, cues.LOW, cues.MEAN)
    if not is_asked or not roles.filters.conditions:
        return None
    total = _total(roles, roles.measure)
    scale = 100 if roles.says(cues.PERCENT) else 1
    return Query(roles.rounded(f"{scale}*{total} FILTER ({roles.filters.where})/{total}"), filtered=False)


def _contrast(roles: Roles) -> Query | None:
    """Of two groups of rows, of two columns, or of a column's two ends."""
    if not roles.says(cues.DIFFERENCE, cues.RATIO, cues.RANGE) or roles.says(cues.WHICH):
        return None
    pairs = [pair for pair in combinations(roles.filters.cells, 2) if pair[0].column == pair[1].column]
    if pairs:
        total = _total(roles, roles.measure)
        sides = [f"{total} FILTER ({cell.column.text}={literal(cell.cell)})" for cell in pairs[0]]
    elif len(roles.measures) > 1:
        sides = [_total(roles, measure) for measure in roles.measures[:2]]
    elif roles.measure:
        sides = [f"{end}({roles.measure.number})" for end in EXTREMES]
    else:
        return None
    return Query(roles.rounded("/".join(sides) if roles.says(cues.RATIO) else f"abs({'-'.join(sides)})"))


def _by_date(roles: Roles) -> Query | None:
    """The earliest or the latest date, or what its row holds."""
    ends = roles.functions({"max": cues.LATE, "min": cues.EARLY})
    dates = [name.column for name in roles.free if name.column.kind == "date"]
    dates += [column for column in roles.table.columns if column.kind == "date" and roles.free]
    if not ends or not dates or roles.says(cues.COUNT, cues.SUM, cues.MEAN):
        return None
    if roles.functions(EXTREMES) and roles.measure:
        return None
    shown = roles.label or roles.measure or dates[0]
    return Query(shown.value, f"ORDER BY {dates[0].date} {_ORDER[ends[0]]},1 {roles.limit}")


def _ranking(roles: Roles) -> Query | None:
    ends = roles.functions(EXTREMES)
    if not ends:
        return None
    label, measure = roles.label, roles.measure
    if roles.says(cues.FREQUENT):
        label, measure = label or roles.surest, None
    if label is None:
        return _extreme(roles, ends)
    size = _total(roles, measure, ends[0] if roles.says(cues.SINGLE) else "sum")
    select = f"{label.text},{roles.rounded(size)}" if roles.says(cues.AND_MORE) else label.text
    groups = f"GROUP BY 1 HAVING {label.text} IS NOT NULL"
    return Query(select, f"{groups} ORDER BY {size} {_ORDER[ends[0]]},1 {roles.limit}")


def _extreme(roles: Roles, ends: list[str]) -> Query | None:
    column = roles.surest if roles.surest and not roles.surest.typed else roles.measure or roles.surest
    if column is None:
        return None
    order = f"ORDER BY 1 {_ORDER[ends[0]]} {roles.limit}"
    if roles.group and roles.functions(AGGREGATES):
        return Query(roles.rounded(_total(roles, roles.measure)), f"GROUP BY {roles.group.text} {order}")
    if column.kind == "text":
        return Query(",".join(f"coalesce({end}({column.number})::TEXT,{end}({column.text}))" for end in ends))
    if len(ends) > 1:
        return Query(",".join(f"{end}({column.value})" for end in ends))
    return Query(column.value, order)


def _distinct(roles: Roles) -> Query | None:
    column = roles.just_after(cues.DISTINCT) or roles.surest
    if not roles.says(cues.DISTINCT) or column is None:
        return None
    if roles.says(cues.COUNT):
        return Query(f"count(DISTINCT {column.text})")
    return Query(f"DISTINCT {column.text}", "ORDER BY 1")


def _aggregate(roles: Roles) -> Query | None:
    function = _function(roles, roles.measure) if roles.measure else None
    if not function:
        return None
    total = roles.rounded(_total(roles, roles.measure, function))
    if roles.group and roles.says(cues.LISTING):
        return Query(f"{roles.group.text},{total}", "GROUP BY 1 ORDER BY 1")
    return Query(total)


def _function(roles: Roles, measure: Column) -> str | None:
    """As cued. `How many images` sums the column `images`, and so does `total sales` the one of that name."""
    cued = roles.functions(AGGREGATES)
    if roles.says(cues.COUNT) and cued in ([], ["sum"]):
        counts_cells = roles.says(cues.ROW, cues.FILLED, cues.EMPTY, cues.VALUE)
        is_summed = measure == roles.just_after(cues.COUNT) or cues.TALLY.search(measure.name)
        return "sum" if is_summed and not counts_cells else None
    if not cued and not roles.filters.conditions and not roles.label:
        cued = [name for name, cue in AGGREGATES.items() if cue.search(measure.name.replace("_", " "))]
    return cued[0] if cued else None


def _count(roles: Roles) -> Query | None:
    """Of rows; of a column's kinds in `how many regions`; of its filled cells in `how many have a region`."""
    if not roles.says(cues.COUNT):
        return None
    counted = roles.just_after(cues.COUNT)
    counts_cells = roles.says(cues.ROW, cues.FILLED, cues.EMPTY)
    if counted and counted.kind == "text" and not counts_cells and not _is_row_name(roles, counted):
        return Query(f"count(DISTINCT {counted.text})")
    if roles.filters.conditions:
        return Query("count(*)")
    if roles.surest and not _is_row_name(roles, roles.surest):
        return Query(f"count({roles.surest.text})")
    says_little_else = len(operands(roles.rest)) <= 2
    return Query("count(*)") if says_little_else else None


def _look_up(roles: Roles) -> Query | None:
    if not roles.filters.conditions and not roles.says(cues.LISTING):
        return None
    named = list(dict.fromkeys(name.column for name in roles.free if name.strength >= IN_FULL))
    others = [name for name in roles.free if not _is_row_name(roles, name.column)]
    given = [cell.column for cell in roles.filters.cells]
    if roles.label and given.count(roles.label) != 1 and not roles.says(cues.AND_MORE):
        columns = [roles.label]
    elif len(named) > 1 and roles.says(cues.AND):
        columns = named
    elif others:
        columns = [max(others, key=lambda name: min(name.strength, IN_FULL)).column]
    else:
        return None
    return Query("DISTINCT " + ",".join(column.value for column in columns), "ORDER BY 1")


def _is_row_name(roles: Roles, column: Column) -> bool:
    """`orders` speaks of the rows, though it is a part of `Order ID`."""
    in_full = any(name.column == column and name.strength >= IN_FULL for name in roles.free)
    return column == roles.table.key and not in_full


def _total(roles: Roles, measure: Column | None, default: str = "sum") -> str:
    if measure:
        function = next((name for name, cue in AGGREGATES.items() if roles.says(cue)), default)
        return f"{function}({measure.number})"
    counted = roles.just_after(cues.DISTINCT)
    return f"count(DISTINCT {counted.text})" if counted else "count(*)"


def _is_known(cell: Any) -> bool:
    """Neither null nor the result of dividing by zero."""
    return cell is not None and str(cell) not in ("inf", "-inf", "nan")


def _plain(cell: Any) -> JsonValue:
    """Whole numbers lose their `.0`; what JSON cannot hold becomes text."""
    if isinstance(cell, float | Decimal):
        return int(cell) if float(cell).is_integer() else float(cell)
    return cell if isinstance(cell, int) else str(cell)
