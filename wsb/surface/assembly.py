"""Open a surface's artifacts, kind by kind, and light up the tools that each one brings."""

import posixpath
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsb.models.weights import fetch_weights, weights_name
from wsb.protocol.tools import ToolResult
from wsb.surface.engines.pool import Engine
from wsb.surface.layout import Entry
from wsb.surface.manifest import Kind
from wsb.surface.notes import Notes
from wsb.surface.provenance import Provenance, check_claims, check_names
from wsb.surface.shelves import FileShelf, Item, PassageShelf, Shelf
from wsb.surface.tables import trace_tables
from wsb.surface.tools.graph import GraphTool
from wsb.surface.tools.sql import SqlTools
from wsb.surface.tools.text import SearchTool, TextTools

Handler = Callable[..., ToolResult]
"""Takes the question's folder, then the tool's arguments."""


class Assembly:
    """The engines that it starts are closed with `stack`."""

    def __init__(
        self, root: Path, entries: Sequence[Entry], provenance: Provenance, stack: ExitStack
    ) -> None:
        self._root, self._entries, self._provenance, self._stack = root, entries, provenance, stack
        check_claims(sum(len(entry.said.sources) for entry in entries))
        self._shelves: list[Shelf] = []
        self.handlers: dict[str, Handler] = {}
        self.database: Engine | None = None
        self.covered: set[str] = set()
        self.notes = Notes(root, self._of("notes"))

        self._open_documents(self._of("documents"))
        not_tables = self._open_sql(self._of("sql"))
        self._open_graph(self._of("graph"))
        self._open_files(self._of("files") + not_tables + (self._of("notes") if self.notes.are_cut else []))
        check_names(self.covered.union(*(shelf.files for shelf in self._shelves)))
        if self._shelves:
            text = TextTools(
                self._shelves, self.covered, {entry.path: self._name(entry) for entry in entries}
            )
            self.handlers |= {"find": text.find, "read": text.read}

    def add_workspace(self, workspace: Path, files: Sequence[str]) -> None:
        shelf = FileShelf(workspace, {file: Item((file,), (file,), is_raw=True) for file in files})
        raw = TextTools([shelf], files, {})
        self.handlers |= {"raw_list": raw.list_files, "raw_read": raw.read, "raw_find": raw.find}

    def _of(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self._entries if entry.kind == kind]

    def _engine(self, name: str, entries: list[Entry], facts: Callable[[Entry], dict[str, Any]]) -> Engine:
        artifacts = [{"path": entry.path, "format": entry.format, **facts(entry)} for entry in entries]
        engine = Engine(name, self._root, artifacts)
        self._stack.callback(engine.close)
        return engine

    def _sources(self, entry: Entry) -> tuple[str, ...]:
        return entry.copy_of or tuple(source.file for source in self._provenance.sources(entry.said.sources))

    def _name(self, entry: Entry) -> str:
        """An artifact goes by the name of its raw file, if it has just one."""
        sources = self._sources(entry)
        return sources[0] if len(sources) == 1 else f"/out/{entry.path}"

    def _open_documents(self, entries: list[Entry]) -> None:
        if not entries:
            return
        # Here and not in the child, so that a slow download is announced and is never an artifact's fault.
        for entry in entries:
            if entry.format == "lance" and entry.embedder and (weights := weights_name(entry.embedder)):
                fetch_weights(weights)
        engine = self._engine(
            "documents", entries, lambda e: {"embedder": e.embedder, "default_file": self._name(e)}
        )
        shelf = PassageShelf(
            engine, self._provenance, {self._name(entry): self._sources(entry) for entry in entries}
        )
        self._shelves.append(shelf)
        self.covered.update(filter(self._provenance.is_raw, shelf.files))
        self.handlers["search"] = SearchTool(shelf).search

    def _open_sql(self, entries: list[Entry]) -> list[Entry]:
        """Returns the undeclared CSV files that turned out not to be tables."""
        if not entries:
            return []
        engine = self.database = self._engine("database", entries, _sql_facts)
        described = engine.describe()
        if described:
            tools = SqlTools(engine, trace_tables(described, entries, self._provenance))
            self.covered.update(tools.index.files)
            self.handlers |= {"tables": tools.tables, "sql": tools.sql}
        loaded = {table["artifact"] for table in described}
        return [entry for entry in entries if entry.format == "csv" and entry.path not in loaded]

    def _open_graph(self, entries: list[Entry]) -> None:
        if entries:
            tool = GraphTool(
                self._engine("graph", entries, lambda e: {"sources": self._sources(e)}), self._provenance
            )
            self.covered.update(tool.index.files)
            self.handlers["graph"] = tool.graph

    def _open_files(self, entries: list[Entry]) -> None:
        """Copies have the last shelf to themselves, so that they are read only when nothing else will do."""
        for are_copies in (False, True):
            items: dict[str, Item] = {}
            for entry in entries:
                if bool(entry.copy_of) == are_copies:
                    item = items.get(self._name(entry), Item((), self._sources(entry), are_copies))
                    items[self._name(entry)] = replace(item, paths=(*item.paths, entry.path))
                    self.covered.update(item.sources)
            if items:
                self._shelves.append(FileShelf(self._root, items))


def _sql_facts(entry: Entry) -> dict[str, Any]:
    said = entry.said
    is_named = len(said.tables) == 1 and posixpath.basename(said.path) == posixpath.basename(entry.path)
    return {
        "table": said.tables[0].name if is_named else None,
        "optional": entry.format == "csv" and said.kind is None,
    }
