"""Questions about tables as wholes: where a column is, how large a table is, which is the largest."""

from collections.abc import Sequence

from pydantic import JsonValue

from wsb.worker.offline.desk import Desk
from wsb.worker.offline.documents.locate import files_as_asked, of_types_named
from wsb.worker.offline.finding import Finding
from wsb.worker.offline.language import cues
from wsb.worker.offline.language.paths import file_name, is_tabular
from wsb.worker.offline.language.request import Request
from wsb.worker.offline.language.values import values
from wsb.worker.offline.language.words import among, stems
from wsb.worker.offline.tables.links import IN_FULL, MAX_UNEXPLAINED, Link, link
from wsb.worker.offline.tables.schema import Table
from wsb.worker.offline.tables.shelf import Shelf


def locate_column(request: Request, shelf: Shelf) -> Finding | None:
    """The file or sheet with the column that the question names, and its size if that is asked."""
    tables = shelf.with_column(request.quoted[0]) if request.quoted else shelf.tables
    if not any(column.name.strip() in request.quoted for table in tables for column in table.columns):
        tables = tables + [shelf.as_saved(table) for table in tables if not table.is_tidy]
    fits = [_column_fit(request, link(request, table)) for table in tables]
    holders = [
        table
        for table, fit in zip(tables, fits, strict=True)
        if fit == max(fits) and any(fit[:2]) and table.file
    ]
    if not holders:
        return None
    if request.wants_several:
        files = list(dict.fromkeys(table.file for table in holders))
        return files_as_asked(request, files, "Found the column.")
    return describe(request, holders[0], shelf, "Found the column.")


def _column_fit(request: Request, found: Link) -> tuple[bool, int, bool, float]:
    """A column as quoted, or named at length; in a spreadsheet before a document; on the sheet named."""
    is_quoted = any(column.name.strip() in request.quoted for column in found.table.columns)
    is_near_miss = request.quoted and found.longest_name < len(request.quoted[0])
    length = 0 if is_quoted or is_near_miss else found.longest_name
    return is_quoted, length, is_tabular(found.table.file), found.score


def describe(request: Request, table: Table, shelf: Shelf, how: str) -> Finding:
    """Those of a table's file, sheet and row count that are asked for."""
    parts: dict[str, JsonValue] = {}
    if not request.files and ("file" in request.asked or "sheet" not in request.asked):
        parts["file"] = file_name(table.file)
    if "sheet" in request.asked and table.sheet:
        parts["sheet"] = table.sheet
    if request.says(cues.COUNT, cues.LENGTH) or "count" in request.asked[1:]:
        parts["count"] = _rows(table, shelf)
    return Finding(request.compose(parts or {"file": file_name(table.file)}), table.files, how)


def measure_table(request: Request, shelf: Shelf) -> Finding | None:
    """The rows, columns or sheets of what is named, when the question says no more than that."""
    links = [link(request, table) for table in shelf.tables]
    best = max((found.score for found in links), default=0)
    chosen = [found for found in links if found.score == best]
    if not chosen or any(_says_more(request, found, shelf) for found in chosen):
        return None
    tables = _one_for_each_sheet([found.table for found in chosen])
    files = list(dict.fromkeys(file for table in tables for file in table.files))
    counts = request.says(cues.COUNT, cues.LENGTH)
    if request.says(cues.ROW) or not request.says(cues.MANY_COLUMNS, cues.MANY_SHEETS):
        if not counts or not (len(tables) == 1 or request.files or request.says(cues.SUM)):
            return None
        return Finding(sum(_rows(table, shelf) for table in tables), files, "Counted the rows.")
    names: list[JsonValue] = [table.sheet for table in tables]
    if request.says(cues.MANY_COLUMNS):
        names = [column.name for column in tables[0].columns]
    return Finding(len(names) if counts else names, files, "Read the table's layout.")


def _says_more(request: Request, found: Link, shelf: Shelf) -> bool:
    """Whether the question names a column, a value or a condition, besides the table itself."""
    title = stems(found.table.title)
    named = [request.text[name.start : name.end] for name in found.columns if name.strength >= IN_FULL / 2]
    named = [text for text in named if not cues.ROW.fullmatch(text)]
    named += [value.text for value in values(request.prose)]
    if any(not among(stem, title) for text in (*named, *request.quoted) for stem in stems(text)):
        return True
    if any(name.column.name in request.quoted for name in found.columns):
        return True
    is_vague = not request.files and (found.support < 0.5 or len(found.unexplained) > MAX_UNEXPLAINED)
    if is_vague or request.says(cues.DISTINCT, cues.FILLED, cues.MEAN):
        return True
    return bool(
        found.unexplained and link(request, found.table, shelf.cells_in(request.text, found.table)).cells
    )


def compare_tables(request: Request, desk: Desk, shelf: Shelf) -> Finding | None:
    """The table with the most or the fewest rows, or columns. The answer rests on all that were compared."""
    files = request.files or [file for file in of_types_named(request, desk.files) if is_tabular(file)]
    tables = _one_for_each_sheet(shelf.everything(files))
    if not tables:
        return None
    by_columns = request.says(cues.MANY_COLUMNS) and not request.says(cues.ROW)
    sizes = [len(table.columns) if by_columns else _rows(table, shelf) for table in tables]
    size = min(sizes) if request.says(cues.LOW) else max(sizes)
    winner = tables[sizes.index(size)]
    is_sheet = len(files) == 1 or "sheet" in request.asked
    parts: dict[str, JsonValue] = {"sheet": winner.sheet} if is_sheet else {"file": file_name(winner.file)}
    if "count" in request.asked[1:]:
        parts["count"] = size
    return Finding(request.compose(parts), files, "Compared the tables' sizes.")


def _one_for_each_sheet(tables: Sequence[Table]) -> list[Table]:
    firsts: dict[object, Table] = {}
    for table in tables:
        firsts.setdefault((table.files, table.sheet), table)
    return list(firsts.values())


def _rows(table: Table, shelf: Shelf) -> int:
    if table.saved_rows is not None:
        return table.saved_rows
    rows = shelf.run(table, f"SELECT count(*) FROM {table.relation}").rows
    return int(rows[0][0]) if rows else 0
