"""Trace each SQL table to its raw files: by its rows, the manifest, or the tables that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsb.protocol.tools import Source
from wsb.surface.found import FoundArtifact
from wsb.surface.manifest import DeclaredTable
from wsb.surface.provenance import Provenance, check_claims

MAX_VIEW_DEPTH = 50


@dataclass(frozen=True)
class TracedTable:
    name: str
    columns: list[tuple[str, str]]
    rows: int | None
    declaration: DeclaredTable
    sources: list[Source]
    has_row_files: bool
    is_grid: bool
    is_copy: bool

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(source.file for source in self.sources))


class _Tracer:
    def __init__(
        self, described: list[dict[str, Any]], entries: Sequence[FoundArtifact], provenance: Provenance
    ) -> None:
        self._described, self._provenance = described, provenance
        self._entries = {entry.path: entry for entry in entries}
        self._indexes: dict[int, tuple[dict[str, DeclaredTable], dict[str, DeclaredTable]]] = {}
        self._claims = 0
        self._known: dict[int, TracedTable] = {}

    def table(self, index: int, through: tuple[int, ...] = ()) -> TracedTable:
        if index not in self._known:
            self._known[index] = self._trace(index, (*through, index))
        return self._known[index]

    def _trace(self, index: int, through: tuple[int, ...]) -> TracedTable:
        found = self._described[index]
        entry = self._entries[found["artifact"]]
        declaration, is_grid = self._declaration_of(found["own_name"], entry)
        reads = [
            other
            for other in dict.fromkeys(found["reads"])
            if other not in through and len(through) < MAX_VIEW_DEPTH
        ]
        inherited = [source for other in reads for source in self.table(other, through).sources]
        own_files = entry.copy_of or found["row_files"] or declaration.sources
        if inherited and not own_files:
            sources = inherited
        else:
            sources = self._provenance.sources(
                own_files or entry.declaration.sources, declaration.page, declaration.sheet
            )
            sources = _with_sheets(sources, inherited)
        self._claims += len(own_files or entry.declaration.sources) + len(inherited)
        check_claims(self._claims)
        return TracedTable(
            name=found["name"],
            columns=[(name, kind) for name, kind in found["columns"]],
            rows=found["rows"],
            declaration=declaration,
            sources=list(dict.fromkeys(sources)),
            has_row_files=bool(found["row_files"]),
            is_grid=is_grid,
            is_copy=bool(entry.copy_of),
        )

    def _declaration_of(self, name: str, entry: FoundArtifact) -> tuple[DeclaredTable, bool]:
        """Return what the manifest says of a table, and whether it is the grid behind another table."""
        if id(entry.declaration) not in self._indexes:
            tables = entry.declaration.tables
            self._indexes[id(entry.declaration)] = (
                {table.name.lower(): table for table in tables},
                {table.grid.lower(): table for table in tables if table.grid and table.grid != table.name},
            )
        by_name, by_grid = self._indexes[id(entry.declaration)]
        if cleaned := by_grid.get(name.lower()):
            return DeclaredTable(
                name=name, sources=cleaned.sources, sheet=cleaned.sheet, page=cleaned.page
            ), True
        return by_name.get(name.lower()) or DeclaredTable(name=name), False


def _with_sheets(own: list[Source], inherited: list[Source]) -> list[Source]:
    """Add to a view's declared files the sheets and pages of the tables that it reads."""
    places: dict[str, list[Source]] = {}
    for source in inherited:
        places.setdefault(source.file, []).append(source)
    return [place for source in own for place in (not source.sheet and places.get(source.file)) or [source]]


def trace_tables(
    described: list[dict[str, Any]], entries: Sequence[FoundArtifact], provenance: Provenance
) -> list[TracedTable]:
    tracer = _Tracer(described, entries, provenance)
    return [tracer.table(index) for index in range(len(described))]
