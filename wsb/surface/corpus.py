"""The text that `find` and `read` look in: passages held by an engine, or files parsed by the readers."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from wsb.protocol.tools import Source
from wsb.readers.places import place_of
from wsb.readers.pool import read_files, reader_pool
from wsb.readers.records import Document
from wsb.readers.unpacking import TOO_MANY, UNPACK_IT, unread_inside
from wsb.surface.engines.pool import CALL_SECONDS, Engine
from wsb.surface.errors import CallError, not_read
from wsb.surface.provenance import Provenance
from wsb.surface.query_vectors import GatewayEmbedders
from wsb.surface.search.hits import Found, Room
from wsb.surface.search.words import plain_query, search_terms
from wsb.surface.table_shapes import TableShape, is_worth_describing, shapes_of
from wsb.surface.text.finding import Matches, find
from wsb.surface.text.inner_files import pages_named, paths_named
from wsb.surface.text.paging import PagePart, read
from wsb.surface.text.passages import Hit, Page, pages_by_file

MAX_KEPT_CHARS = 200 * 10**6
FILES_READ_TOGETHER = 8

QueryVectors = Mapping[str, list[float] | None]  # by the path of a table

_READERS = reader_pool()
_READERS.keep_until_exit()


def read_as_tools_do(root: Path, paths: Sequence[str], as_suffix: str = "") -> Iterator[Document]:
    """Read files in the children that the tools share, and within a call's time for each."""
    return read_files(root, paths, seconds=CALL_SECONDS, pool=_READERS, as_suffix=as_suffix)


class PassageCorpus:
    """The passages of `documents` artifacts. Those that name no file are given `declared_sources`."""

    def __init__(
        self,
        engine: Engine,
        provenance: Provenance,
        declared_sources: Mapping[str, Sequence[str]],
        copies: Collection[str],
        gateway: GatewayEmbedders,
    ) -> None:
        self._engine, self._provenance, self._declared_sources = engine, provenance, declared_sources
        self._copies, self._gateway = copies, gateway
        described = engine.describe()
        self.files = frozenset[str](described["files"])
        self.unused_vectors: Mapping[str, str | None] = described["unused_vectors"]  # each table's embedder
        self._by_host = {path: tuple(space) for path, space in described["by_host"].items()}

    def embed(self, query: str) -> QueryVectors:
        """Embed a query for the tables whose model is behind the gateway. The engine has no key for it."""
        query = plain_query(query)
        spaces = dict.fromkeys(self._by_host.values()) if search_terms(query) else {}
        vectors = {(model, width): self._gateway[model].embed(query, width) for model, width in spaces}
        return {path: vectors.get(space) for path, space in self._by_host.items()}

    def search(
        self, query: str, k: int, files: list[str] | None, room: Room, vectors: QueryVectors, inner: str
    ) -> list[Found]:
        found = self._engine.call(
            "search", query=query, k=k, files=files, room=room, vectors=vectors, inner=inner
        )
        return cast(list[Found], found)

    def find(self, text: str, k: int, files: list[str] | None, inner: str) -> Matches:
        return cast(Matches, self._engine.call("find", text=text, k=k, files=files, inner=inner))

    def read(self, file: str, page: int | None, part: int, sheet: str) -> PagePart:
        return cast(PagePart, self._engine.call("read", file=file, page=page, part=part, sheet=sheet))

    def text(self, file: str, inner: str) -> str:
        return str(self._engine.call("text", file=file, inner=inner))

    def inner_paths(self, name: str) -> list[str]:
        return cast(list[str], self._engine.call("inner_paths", name=name))

    def sources(self, hit: Hit) -> list[Source]:
        files = self._declared_sources.get(hit["file"], [hit["file"]])
        others = self._provenance.sources(hit.get("other_files", ()))
        return self._provenance.sources(files, hit["page"], hit["sheet"]) + others

    def is_fallback(self, file: str) -> bool:
        return file in self._copies


@dataclass(frozen=True)
class CorpusFile:
    """The artifact paths and raw files behind one name in a `FileCorpus`."""

    paths: tuple[str, ...]
    sources: tuple[str, ...]
    is_raw: bool
    """Whether it has a raw file's bytes. Its pages can then be cited, and reading it is a fallback."""


class FileCorpus:
    """Whole files, each parsed when it is first needed."""

    def __init__(self, root: Path, items: Mapping[str, CorpusFile]) -> None:
        self._root, self._items = root, items
        self._names = {path: file for file, item in items.items() for path in item.paths}
        self._lock = threading.Lock()
        self._kept: dict[str, list[Page]] = {}
        self._kept_chars = 0
        self._problems: dict[str, str] = {}
        self.cut_short: set[str] = set()
        """The files in which a limit kept inner files from being opened."""
        self._shapes: dict[str, list[TableShape]] = {}
        self.files = items.keys()

    def find(self, text: str, k: int, files: list[str] | None, inner: str) -> Matches:
        chosen = [file for file in (self._items if files is None else files) if file in self._items]
        pages = self._pages(chosen)
        if len(chosen) == 1 and files is not None:
            self._require_text(chosen[0], pages[0])
        return find((pages_named(each, inner) for each in pages), text, k)

    def read(self, file: str, page: int | None, part: int, sheet: str) -> PagePart:
        (pages,) = self._pages([file])
        self._require_text(file, pages)
        if (path := place_of(sheet).path_in(file)) != file:
            self._require_text(path, [])
        return read(pages, page, part, sheet)

    def _require_text(self, file: str, pages: list[Page]) -> None:
        if not pages and file in self._problems:
            raise CallError(not_read(file, self._problems[file]))

    def text(self, file: str, inner: str) -> str:
        return "\n".join(page.text for page in pages_named(self._pages([file])[0], inner))

    def inner_paths(self, name: str) -> list[str]:
        """Only the files that were read are looked in. No other can have shown such a name."""
        with self._lock:
            kept = {self._names[path]: [page.sheet for page in pages] for path, pages in self._kept.items()}
        return paths_named(kept, name)

    def table_shapes(self, files: Sequence[str]) -> Iterator[tuple[str, list[TableShape]]]:
        """Yield the tables of each data file. They are read a few at a time, as the caller may soon stop."""
        wanted = [file for file in files if is_worth_describing(self._root / self._items[file].paths[0])]
        for start in range(0, len(wanted), FILES_READ_TOGETHER):
            batch = wanted[start : start + FILES_READ_TOGETHER]
            with suppress(CallError):
                self._pages(batch)
            yield from ((file, self._shapes.get(file, [])) for file in batch)

    def sources(self, hit: Hit) -> list[Source]:
        item = self._items[hit["file"]]
        place = (hit["page"], hit["sheet"]) if item.is_raw else (None, None)
        return [Source(file, *place) for file in item.sources]

    def is_fallback(self, file: str) -> bool:
        return self._items[file].is_raw

    def _pages(self, files: list[str]) -> list[list[Page]]:
        paths = [path for file in files for path in self._items[file].paths]
        with self._lock:
            if self._kept_chars > MAX_KEPT_CHARS:
                self._kept, self._kept_chars = {}, 0
            if unread := [path for path in paths if path not in self._kept]:
                self._parse(unread)
            return [[page for path in self._items[file].paths for page in self._kept[path]] for file in files]

    def _parse(self, paths: list[str]) -> None:
        deadline = time.monotonic() + CALL_SECONDS
        for document in read_as_tools_do(self._root, paths):
            file = self._names[document.path]
            if document.problems:
                self._problems[file] = document.problems[0].reason
            for inner, reason in filter(None, (unread_inside(each.reason) for each in document.problems)):
                self._problems[f"{file}/{inner}"] = reason
            if any(each.reason.endswith(UNPACK_IT) or TOO_MANY in each.reason for each in document.problems):
                self.cut_short.add(file)
            hits = [
                Hit(file=file, page=p.page, sheet=p.sheet, text=_as_lines(p.text)) for p in document.passages
            ]
            self._kept[document.path] = pages_by_file(hits).get(file, [])
            self._shapes[file] = shapes_of(document)
            self._kept_chars += sum(len(hit["text"]) for hit in hits)
            if document.path != paths[-1] and (
                time.monotonic() > deadline or self._kept_chars > MAX_KEPT_CHARS
            ):
                raise CallError("Too much to read at once. Name a file or folder.")


Corpus = PassageCorpus | FileCorpus


def _as_lines(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"
