"""Say what in a build's artifacts would lose points, and what to do about it."""

from collections.abc import Iterator
from contextlib import ExitStack

from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.run.launch import builder_weights
from wsb.store.builds import StoredBuild
from wsb.surface.discovery import Discovery
from wsb.surface.notes import MAX_NOTES_CHARS
from wsb.surface.open_artifacts import OpenArtifacts
from wsb.surface.provenance import Provenance
from wsb.surface.query_vectors import GatewayEmbedders
from wsb.surface.unusable import REMEDY, describe_unreadable, unreadable
from wsb.util.text import some_of


class _EveryClaim(Provenance):
    """Keeps the sources that are no raw files too, so that they can be pointed out."""

    def is_raw(self, file: str) -> bool:
        return bool(file) and not file.startswith("/out/")


class ArtifactAdvice:
    """Opens artifacts that keep the contract, to see which tools they give and what goes to waste."""

    def __init__(self, build: StoredBuild, found: Discovery, gateway: GatewayEmbedders) -> None:
        self._root, self._found = build.folder.artifacts, found
        self._raw = {file.path for file in build.unit.files}
        self._embedders = [*gateway, *builder_weights(build.record.builder)] or [DEFAULT_EMBEDDER]
        self.has_server = any(entry.kind == "mcp" for entry in found.entries)
        with ExitStack() as stack:
            self._opened = OpenArtifacts(self._root, found.entries, _EveryClaim(self._raw), stack, gateway)
        self.tools = sorted(self._opened.parts.handlers)

    def lines(self) -> Iterator[str]:
        if not self._found.entries:
            yield "It left no artifact in /out, so the Worker can only read raw files."
            return
        if not self.has_server:  # a server may use any file, and cite any source
            yield from self._on_unused_files()
        yield from self._on_vectors()
        yield from self._on_sources()

    def _on_unused_files(self) -> Iterator[str]:
        entries = self._found.entries
        if sorts := unreadable(self._root, entries):
            yield f"No tool can use these: {describe_unreadable(sorts)}. {REMEDY}"
        if self._found.left_out:
            yield f"surface.json leaves these out, so list those that matter: {some_of(self._found.left_out)}"
        plain = [e.path for e in entries if e.kind == "files" and not e.copy_of and e.path not in sorts]
        if plain and "search" not in self.tools:
            yield f"Only `find` and `read` reach these, with no ranked `search`: {some_of(plain)}. {REMEDY}"

    def _on_vectors(self) -> Iterator[str]:
        for path, embedder in self._opened.unused_vectors.items():
            reason = f"they are not as wide as those of {embedder}" if embedder else "no `embedder` is named"
            yield (
                f"The vectors of {path} go unused, as {reason}. Give their model as its `embedder` in "
                f"surface.json ({' or '.join(self._embedders)}), or search them yourself with wsb.add_tools."
            )

    def _on_sources(self) -> Iterator[str]:
        entries, claimed = self._found.entries, self._opened.covered
        untraced = [entry for entry in entries if not (entry.declaration.sources or entry.copy_of)]
        searched = [entry for entry in untraced if f"/out/{entry.path}" in self._opened.passage_files]
        if texts := [entry.path for entry in searched if entry.format == "text"]:
            yield (
                "These are searched as documents, but earn no evidence, as their raw file is unknown: "
                f"{some_of(texts)}. Name each after its source, as in reports/q3.pdf.md, or give it "
                f"`sources` in surface.json. Notes have room for {MAX_NOTES_CHARS:,} characters."
            )
        if passages := [entry.path for entry in searched if entry.format != "text"]:
            yield f"Some passages name no raw file as their `file`, and earn no evidence: {some_of(passages)}"
        if unknown := sorted(claimed - self._raw):
            yield f"These sources are not paths in the workspace, so earn no evidence: {some_of(unknown)}"
        if not self.has_server and (uncovered := sorted(self._raw - claimed)):
            yield f"No passage, table or graph node comes from: {some_of(uncovered)}"
        if copies := sorted({entry.path for entry in entries if entry.copy_of}):
            yield f"These are copies of raw files, so using one counts as a fallback: {some_of(copies)}"
