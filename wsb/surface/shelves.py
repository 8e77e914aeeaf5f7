"""The places where `find` and `read` look: passages in a child, and whole files through the readers."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from wsb.protocol.tools import Source
from wsb.surface import passages
from wsb.surface.engines.pool import CALL_SECONDS, Engine
from wsb.surface.faults import CallError
from wsb.surface.passages import Found, Hit, Page, Part
from wsb.surface.provenance import Provenance

MAX_KEPT_CHARS = 200 * 10**6
FILES_IN_A_BATCH = 32


class Shelf(Protocol):
    @property
    def files(self) -> Collection[str]: ...

    def find(self, text: str, k: int, files: list[str] | None, folder: str) -> Found: ...

    def read(self, file: str, page: int | None, part: int) -> Part: ...

    def sources(self, hit: Hit) -> list[Source]: ...

    def is_fallback(self, file: str) -> bool: ...


class PassageShelf:
    """`stand_ins` gives the declared sources of artifacts whose passages name no file of their own."""

    def __init__(
        self, engine: Engine, provenance: Provenance, stand_ins: Mapping[str, Sequence[str]]
    ) -> None:
        self._engine, self._provenance, self._stand_ins = engine, provenance, stand_ins
        self.files = frozenset[str](engine.describe())

    def search(self, query: str, k: int, files: list[str] | None) -> list[Hit]:
        return cast(list[Hit], self._engine.call("search", query=query, k=k, files=files))

    def find(self, text: str, k: int, files: list[str] | None, folder: str) -> Found:
        return cast(Found, self._engine.call("find", text=text, k=k, files=files, folder=folder))

    def read(self, file: str, page: int | None, part: int) -> Part:
        return cast(Part, self._engine.call("read", file=file, page=page, part=part))

    def sources(self, hit: Hit) -> list[Source]:
        files = self._stand_ins.get(hit["file"], [hit["file"]])
        return self._provenance.sources(files, hit["page"], hit["sheet"])

    def is_fallback(self, file: str) -> bool:
        return False


@dataclass(frozen=True)
class Item:
    """What one name on a `FileShelf` stands for."""

    paths: tuple[str, ...]
    sources: tuple[str, ...]
    is_raw: bool
    """It has a raw file's bytes, so its pages are that file's, and reading it is a fallback."""


class FileShelf:
    """Reads each file when it is first needed."""

    def __init__(self, root: Path, items: Mapping[str, Item]) -> None:
        self._root, self._items = root, items
        self._lock = threading.Lock()
        self._kept: dict[str, list[Page]] = {}
        self._kept_chars = 0
        self._problems: dict[str, str] = {}
        self.files = items.keys()

    def find(self, text: str, k: int, files: list[str] | None, folder: str) -> Found:
        chosen = [file for file in (self._items if files is None else files) if file in self._items]
        return passages.find(self._all_pages(chosen), text, k, folder)

    def read(self, file: str, page: int | None, part: int) -> Part:
        pages = self._pages([file])
        if not pages and file in self._problems:
            raise CallError(f"{file} has no text: {self._problems[file]}")
        return passages.read(pages, page, part)

    def sources(self, hit: Hit) -> list[Source]:
        item = self._items[hit["file"]]
        place = (hit["page"], hit["sheet"]) if item.is_raw else (None, None)
        return [Source(file, *place) for file in item.sources]

    def is_fallback(self, file: str) -> bool:
        return self._items[file].is_raw

    def _all_pages(self, files: list[str]) -> Iterator[Page]:
        deadline = time.monotonic() + CALL_SECONDS
        for start in range(0, len(files), FILES_IN_A_BATCH):
            if time.monotonic() > deadline:
                raise CallError(f"Stopped after {CALL_SECONDS:g} s. Name a file or folder.")
            yield from self._pages(files[start : start + FILES_IN_A_BATCH])

    def _pages(self, files: list[str]) -> list[Page]:
        with self._lock:
            fresh = self._parse([file for file in files if file not in self._kept])
            for file, pages in fresh.items():
                chars = sum(len(page.text) for page in pages)
                if self._kept_chars + chars <= MAX_KEPT_CHARS:
                    self._kept[file] = pages
                    self._kept_chars += chars
            return [page for file in files for page in (fresh[file] if file in fresh else self._kept[file])]

    def _parse(self, files: list[str]) -> dict[str, list[Page]]:
        if not files:
            return {}
        from wsb.readers.pool import read_files

        names = {path: file for file in files for path in self._items[file].paths}
        documents = {document.path: document for document in read_files(self._root, list(names))}
        hits = []
        for path, file in names.items():
            if documents[path].problems:
                self._problems[file] = documents[path].problems[0].reason
            for passage in documents[path].passages:
                text = passage.text if passage.text.endswith("\n") else f"{passage.text}\n"
                hits.append(Hit(file=file, page=passage.page, sheet=passage.sheet, text=text))
        return {file: [] for file in files} | passages.pages_by_file(hits)
