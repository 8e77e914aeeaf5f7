"""Sheets as WorkSurface-Bench's recorded queries see them: the first row is the header, and all is text."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from wsb.questions.checks.case import AuditCase
from wsb.readers.records import Document, Grid, Table

if TYPE_CHECKING:
    import pyarrow as pa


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
        data = self.grid.data
        names: list[str] = []
        for column in data.columns:
            name = column_name(column[0].as_py() or "") or f"unnamed_{len(names)}"
            names.append(f"{name}_{len(names)}" if name in names else name)
        return data.slice(1).rename_columns(names)


def column_name(heading: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", heading.lower()).strip("_")


def sheet_of(case: AuditCase, item: Mapping[str, Any]) -> RawSheet | None:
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
    return column_name(name).replace("_", "")
