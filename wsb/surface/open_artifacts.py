"""Open a surface's artifacts, kind by kind, and collect the tools that each kind provides."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from posixpath import basename
from typing import Any

from wsb.models.weights import fetch_weights, weights_name
from wsb.surface.corpus import Corpus, CorpusFile, FileCorpus, PassageCorpus
from wsb.surface.engines.pool import Engine
from wsb.surface.found import FoundArtifact
from wsb.surface.manifest import ArtifactKind
from wsb.surface.notes import Notes
from wsb.surface.parts import Parts
from wsb.surface.provenance import Provenance, check_claims, check_names
from wsb.surface.query_vectors import GatewayEmbedders
from wsb.surface.table_sources import trace_tables
from wsb.surface.tools.graph import GraphTool
from wsb.surface.tools.search import SearchTool
from wsb.surface.tools.sql import SqlTools
from wsb.surface.tools.text import TextTools


class OpenArtifacts:
    """Opens the artifacts and holds their tools in `parts`. Closing `stack` closes their engines."""

    def __init__(
        self,
        root: Path,
        entries: Sequence[FoundArtifact],
        provenance: Provenance,
        stack: ExitStack,
        gateway: GatewayEmbedders,
    ) -> None:
        self._root, self._entries, self._provenance, self._stack = root, entries, provenance, stack
        check_claims(sum(len(entry.declaration.sources) for entry in entries))
        self._corpora: list[Corpus] = []
        self.covered: set[str] = set()
        self.unused_vectors: Mapping[str, str | None] = {}
        self.passage_files: Collection[str] = ()
        self.notes = Notes(root, self._of("notes"))

        search = self._open_documents(self._of("documents"), gateway)
        sql, not_tables = self._open_sql(self._of("sql"))
        graph = self._open_graph(self._of("graph"))
        self._open_files(self._of("files") + not_tables + (self._of("notes") if self.notes.are_cut else []))
        check_names(self.covered.union(*(corpus.files for corpus in self._corpora)))
        aliases = {entry.path: self._name(entry) for entry in entries}
        self.parts: Parts = Parts(TextTools(self._corpora, self.covered, aliases), search, sql, graph)

    def _of(self, kind: ArtifactKind) -> list[FoundArtifact]:
        return [entry for entry in self._entries if entry.kind == kind]

    def _engine(
        self,
        name: str,
        entries: list[FoundArtifact],
        facts: Callable[[FoundArtifact], dict[str, Any]],
        **shared: Any,
    ) -> Engine:
        artifacts = [{"path": entry.path, "format": entry.format, **facts(entry)} for entry in entries]
        engine = Engine(name, self._root, artifacts, **shared)
        self._stack.callback(engine.close)
        return engine

    def _sources(self, entry: FoundArtifact) -> tuple[str, ...]:
        return entry.copy_of or tuple(
            source.file for source in self._provenance.sources(entry.declaration.sources)
        )

    def _name(self, entry: FoundArtifact) -> str:
        """Name an artifact after its raw file if it has just one, or else by its own path."""
        sources = self._sources(entry)
        return sources[0] if len(sources) == 1 else f"/out/{entry.path}"

    def _open_documents(self, entries: list[FoundArtifact], gateway: GatewayEmbedders) -> SearchTool | None:
        if not entries:
            return None
        # Download here, not in the child, so that a slow download is announced and no artifact is blamed.
        for entry in entries:
            is_local = entry.format == "lance" and entry.embedder not in gateway
            if is_local and entry.embedder and (weights := weights_name(entry.embedder)):
                fetch_weights(weights)

        def facts(entry: FoundArtifact) -> dict[str, Any]:
            place = {"default_file": self._name(entry), "has_sources": bool(self._sources(entry))}
            return {"embedder": entry.embedder, "by_host": entry.embedder in gateway, **place}

        corpus = PassageCorpus(
            self._engine("documents", entries, facts, raw_files=sorted(self._provenance.raw_files)),
            self._provenance,
            {self._name(entry): self._sources(entry) for entry in entries},
            {self._name(entry) for entry in entries if entry.copy_of},
            gateway,
        )
        self.unused_vectors, self.passage_files = corpus.unused_vectors, corpus.files
        self._corpora.append(corpus)
        self.covered.update(filter(self._provenance.is_raw, corpus.files))
        return SearchTool(corpus)

    def _open_sql(self, entries: list[FoundArtifact]) -> tuple[SqlTools | None, list[FoundArtifact]]:
        """Open the tables. Return also the undeclared CSV files that turned out not to be tables."""
        if not entries:
            return None, []
        engine = self._engine("database", entries, _sql_facts)
        described, tools = engine.describe(), None
        if described:
            tables = trace_tables(described, entries, self._provenance)
            tools = SqlTools(engine, tables, lambda folder, name: self.parts.text.whole_text(folder, name))
            self.covered.update(tools.index.files)
        loaded = {table["artifact"] for table in described}
        return tools, [entry for entry in entries if entry.format == "csv" and entry.path not in loaded]

    def _open_graph(self, entries: list[FoundArtifact]) -> GraphTool | None:
        if not entries:
            return None
        raw_files = sorted(self._provenance.raw_files)
        engine = self._engine("graph", entries, lambda e: {"sources": self._sources(e)}, raw_files=raw_files)
        tool = GraphTool(engine, self._provenance)
        self.covered.update(tool.index.files)
        return tool

    def _open_files(self, entries: list[FoundArtifact]) -> None:
        """Open plain files. Copies of raw files go in the last corpus, so that they are a last resort."""
        for are_copies in (False, True):
            items: dict[str, CorpusFile] = {}
            for entry in entries:
                if bool(entry.copy_of) == are_copies:
                    item = items.get(self._name(entry), CorpusFile((), self._sources(entry), are_copies))
                    items[self._name(entry)] = replace(item, paths=(*item.paths, entry.path))
                    self.covered.update(item.sources)
            if items:
                self._corpora.append(FileCorpus(self._root, items))


def _sql_facts(entry: FoundArtifact) -> dict[str, Any]:
    declared = entry.declaration
    is_named = len(declared.tables) == 1 and basename(declared.path) == basename(entry.path)
    table = declared.tables[0].name if is_named else None
    return {"table": table, "optional": entry.format == "csv" and declared.kind is None}
