"""Questions about tables as wholes: where a column is, how large a table is, which is the largest."""

from collections.abc import Sequence

from pydantic import JsonValue

from wsb.worker.offline import cues
from wsb.worker.offline.desk import Desk
from wsb.worker.offline.links import link
from wsb.worker.offline.locate import file_name, is_tabular, of_types_named
from wsb.worker.offline.request import Finding, Request
from wsb.worker.offline.shelf import Shelf
from wsb.worker.offline.tables import Table


def locate_column(request: Request, shelf: Shelf) -> Finding | None:
    """The file or sheet with the column that the question names, and its size if that is asked."""
    tables = shelf.with_column(request.quoted[0]) if request.quoted else shelf.tables

    def strength(table: Table) -> tuple[float, int]:
        names = [m for m in link(request, table).columns if m.strength >= 1]
        exact = [m for m in names if not request.quoted or m.column.name.strip() in request.quoted]
        best = max(exact or names, key=lambda m: m.end - m.start, default=None)
        return (best.end - best.start + best.strength + 100 * bool(exact), 0) if best else (0, 0)

    tables = shelf.in_sheet_named(tables)
    if not any(strength(table)[0] > 100 for table in tables):
        tables = tables + [shelf.as_saved(table) for table in tables if table.grid]
    best = max(map(strength, tables), default=(0, 0))
    holders = [table for table in tables if best[0] and strength(table) == best]
    if not holders:
        return None
    if request.wants_several:
        files = list(dict.fromkeys(table.files[0] for table in holders))
        names: list[JsonValue] = [file_name(file) for file in files]
        return Finding(len(files) if request.says(cues.COUNT) else names, files, "Found the column.")
    return describe(request, holders[0], shelf, "Found the column.")


def describe(request: Request, table: Table, shelf: Shelf, how: str) -> Finding:
    """Those of a table's file, sheet and row count that are asked for."""
    parts: dict[str, JsonValue] = {}
    if not request.files and ("file" in request.asked or "sheet" not in request.asked):
        parts["file"] = file_name(table.files[0])
    if "sheet" in request.asked and table.sheet:
        parts["sheet"] = table.sheet
    if request.says(cues.COUNT) or "count" in request.asked[1:]:
        parts["count"] = _rows(table, shelf)
    return Finding(request.compose(parts or {"file": file_name(table.files[0])}), table.files, how)


def measure_table(request: Request, shelf: Shelf) -> Finding | None:
    """The rows, columns or sheets of what is named, when the question says no more than that."""
    links = [link(request, table) for table in shelf.tables]
    best = max((found.score for found in links), default=0)
    chosen = [found for found in links if found.score == best]
    if not chosen or any(found.says_more(request) for found in chosen):
        return None
    tables = _one_for_each_sheet([found.table for found in chosen])
    files = list(dict.fromkeys(file for table in tables for file in table.files))
    counts = request.says(cues.COUNT, cues.LENGTH) or "number" in request.prose
    if request.says(cues.ROW) or not request.says(cues.COLUMN, cues.MANY_SHEETS):
        is_meant = len(tables) == 1 or request.files or request.says(cues.SUM)
        return (
            Finding(sum(_rows(table, shelf) for table in tables), files, "Counted rows.")
            if counts and is_meant
            else None
        )
    names: list[JsonValue] = [table.sheet for table in tables]
    if request.says(cues.COLUMN):
        names = [column.name for column in tables[0].columns]
    return Finding(len(names) if counts else names, files, "Read the table's layout.")


def compare_tables(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    """The table with the most or the fewest rows, or columns. The answer rests on all that were compared."""
    files = request.files or [file for file in of_types_named(request, desk.files) if is_tabular(file)]
    tables = _one_for_each_sheet(shelf.everything(files))
    if not tables:
        return None
    by_columns = request.says(cues.COLUMN) and not request.says(cues.ROW)
    pick = min if request.says(cues.LOW) else max
    winner = pick(tables, key=lambda table: len(table.columns) if by_columns else _rows(table, shelf))
    is_sheet = len(files) == 1 or "sheet" in request.asked
    parts: dict[str, JsonValue] = (
        {"sheet": winner.sheet} if is_sheet else {"file": file_name(winner.files[0])}
    )
    if "count" in request.asked[1:]:
        parts["count"] = len(winner.columns) if by_columns else _rows(winner, shelf)
    return Finding(request.compose(parts), files, "Compared the tables' sizes.")


def _one_for_each_sheet(tables: Sequence[Table]) -> list[Table]:
    return list({(table.files, table.sheet): table for table in reversed(tables)}.values())[::-1]


def _rows(table: Table, shelf: Shelf) -> int:
    if table.saved_rows is not None:
        return table.saved_rows
    rows, _ = shelf.run(table, f"SELECT count(*) FROM {table.relation}")
    return int(rows[0][0]) if rows else 0
