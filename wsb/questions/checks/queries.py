"""Check gold about tables, by running its recorded queries again on the raw cells."""

import math
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wsb.protocol.tools import ToolResult
from wsb.questions.checks.case import AuditCase, AuditFlag
from wsb.questions.spans import contains_span, fold_text
from wsb.readers.records import Document, Grid, Table
from wsb.scoring.answers import normalise, parse_number
from wsb.scoring.marks import score_against
from wsb.surface.surface import open_surface
from wsb.util.text import some_of

if TYPE_CHECKING:
    import pyarrow as pa

_COUNTS_ALL_ROWS = re.compile(r'(?i)select count\(\*\)(?: as \w+)? from "?\w+"?;?')
_ASKS_ROW_COUNT = re.compile(
    r"(?i)how many (?:data )?(?:rows|records) (?:are (?:there )?in|does) (.+?\.\w+)(?: have| contain)?\?"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class RawSheet(NamedTuple):
    document: Document
    number: int  # among the document's grids

    @property
    def grid(self) -> Grid:
        return self.document.grids[self.number]

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.document.tables if table.grid == self.number]

    def view(self) -> "pa.Table":
        """The sheet as WorkSurface-Bench's queries see it: the first row is the header, and all is text."""
        data = self.grid.data
        names: list[str] = []
        for column in data.columns:
            name = _column_name(column[0].as_py() or "") or f"unnamed_{len(names)}"
            names.append(f"{name}_{len(names)}" if name in names else name)
        return data.slice(1).rename_columns(names)


def _column_name(heading: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", heading.lower()).strip("_")


def _sheet_of(case: AuditCase, item: Mapping[str, Any]) -> RawSheet | None:
    """Find the one sheet that an evidence item names, by `source_sheet` or by the end of its view's name."""
    if not (path := case.file_of(item)):
        return None
    document = case.raw.documents[path]
    sheets = [RawSheet(document, number) for number, grid in enumerate(document.grids) if grid.data.num_rows]
    if len(sheets) > 1 and item.get("source_sheet"):
        sheets = [sheet for sheet in sheets if sheet.grid.sheet == item["source_sheet"]]
    elif len(sheets) > 1:
        wanted = _bare(str(item.get("table")).rpartition("__")[2])
        sheets = [sheet for sheet in sheets if _bare(sheet.grid.sheet or "") == wanted]
    return sheets[0] if len(sheets) == 1 else None


def _bare(name: str) -> str:
    return _column_name(name).replace("_", "")


def run_queries(cases: Sequence[AuditCase]) -> dict[str, ToolResult]:
    """Run each recorded query. Anyone may have written them, so they run under the `sql` tool's limits."""
    recorded = [(case, item) for case in cases for item in case.evidence if item.get("query")]
    if not recorded:
        return {}
    from pyarrow import parquet

    sheets = {str(item.get("table")): sheet for case, item in recorded if (sheet := _sheet_of(case, item))}
    with tempfile.TemporaryDirectory(prefix="wsb-audit-") as folder:
        for view, sheet in sheets.items():
            if re.fullmatch(r"\w{1,200}", view):
                parquet.write_table(sheet.view(), Path(folder, f"{view}.parquet"))
        with open_surface(Path(folder)) as surface:
            queries = {str(item["query"]) for _, item in recorded}
            return {query: surface.call("sql", query=query) for query in sorted(queries)}


def recorded_queries(case: AuditCase, results: Mapping[str, ToolResult]) -> Iterator[AuditFlag]:
    for item in case.evidence:
        if not item.get("query") or not case.file_of(item):
            continue
        result = results[str(item["query"])]
        if result.error or not isinstance(result.data, dict):
            yield AuditFlag("unchecked", f"The recorded query could not be run: {result.text}")
            continue
        rows: Any = result.data["rows"]
        if not result.data["more"]:
            yield from _check_query_result(case, item, [cell for row in rows for cell in row])


def _check_query_result(case: AuditCase, item: Mapping[str, Any], cells: list[Any]) -> Iterator[AuditFlag]:
    shown = some_of(map(str, cells)) or "nothing"
    recorded, gold = item.get("verified_result"), case.gold
    if isinstance(recorded, str | int | float) and not any(_same(recorded, cell) for cell in cells):
        yield AuditFlag(
            "wrong", f"The query gives {shown} on {case.file_of(item)}, not the recorded {recorded}."
        )
    elif len(case.evidence) == len(cells) == 1 and not score_against(gold, cells[0]):
        yield AuditFlag("wrong", f"The query gives {shown} on {case.file_of(item)}, which does not score.")


def _same(recorded: Any, found: Any) -> bool:
    """Whether a recorded value equals a cell, allowing for rounding to two places."""
    expected, given = parse_number(recorded), parse_number(found)
    if expected is None or given is None:
        return normalise(recorded) == normalise(found)
    return math.isclose(expected, given, rel_tol=1e-9, abs_tol=0.00501)


def row_counts(case: AuditCase) -> Iterator[AuditFlag]:
    """Flag a row count that is wrong, or ambiguous because the sheet has titles, blank rows or totals."""
    for item in case.evidence:
        sheet = _sheet_of(case, item)
        if not sheet or not _COUNTS_ALL_ROWS.fullmatch(str(item.get("query")).strip()):
            continue
        if contains_span(fold_text(str(case.gold.answer)), str(sheet.grid.rows_below_first)):
            yield from _ambiguous_row_count(sheet)
    asked = _ASKS_ROW_COUNT.fullmatch(case.question.text)
    if asked and (sheet := _sheet_of(case, {"file": asked[1]})):
        yield from _asked_count(sheet, parse_number(case.gold.answer))


def _data_rows(sheet: RawSheet) -> int:
    return sum(table.data.num_rows for table in sheet.tables)


def _ambiguous_row_count(sheet: RawSheet) -> Iterator[AuditFlag]:
    saved, data = sheet.grid.rows_below_first, _data_rows(sheet)
    if saved != data:
        other = f"Without titles, blank rows and totals there are {data}" if data else "They form no table"
        counted = f"all {saved} rows below the first in {sheet.document.path}"
        yield AuditFlag("ambiguous", f"The gold counts {counted}. {other}.")


def _asked_count(sheet: RawSheet, count: float | None) -> Iterator[AuditFlag]:
    if count == sheet.grid.rows_below_first:
        yield from _ambiguous_row_count(sheet)
    elif count not in (None, _data_rows(sheet)) and sheet.tables and sheet.document.is_whole:
        yield AuditFlag(
            "wrong", f"The gold counts {count:.0f} rows; {sheet.document.path} has {_data_rows(sheet)}."
        )


def shared_values(case: AuditCase) -> Iterator[AuditFlag]:
    """Flag gold that is "the value" which a document and a column share, when they share others too."""
    quoted = [item for item in case.evidence if str(item.get("span")) in case.parts and case.file_of(item)]
    for item in quoted:
        span, text = str(item["span"]), case.raw.text(case.file_of(item) or "")
        if case.quotes(span):
            continue
        in_column = _filtered_numbers(case, span) - {parse_number(span)}
        shared = {number for number in _NUMBER.findall(text) if float(number) in in_column}
        if others := {float(number) for number in shared if contains_span(text, number)}:
            shown = some_of(f"{number:g}" for number in sorted(others))
            yield AuditFlag("ambiguous", f"Read as numbers, the document and the column also share {shown}.")


def _filtered_numbers(case: AuditCase, span: str) -> set[float | None]:
    """The numbers in each column that a recorded query searches for `span`."""
    numbers: set[float | None] = set()
    for item in case.evidence:
        if f"'{span}'" in str(item.get("query")) and (sheet := _sheet_of(case, item)):
            view, wanted = sheet.view(), {_column_name(str(name)) for name in item.get("columns") or []}
            for name in wanted.intersection(view.column_names):
                numbers |= set(map(parse_number, view[name].to_pylist()))
    return numbers
