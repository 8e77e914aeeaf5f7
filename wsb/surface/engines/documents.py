"""The engine for `documents` artifacts: passages in LanceDB tables and JSON Lines files."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError
from wsb.surface import passages
from wsb.surface.engines.fields import parse_name, parse_page
from wsb.surface.engines.lance_paths import check_paths
from wsb.surface.errors import as_artifact_error
from wsb.surface.passages import Hit, Matches, Page, PagePart
from wsb.surface.provenance import workspace_path
from wsb.surface.search.ranking import Ranker
from wsb.surface.search.words import search_terms

HIT_CHARS = 1_200
STEP_CHARS = 200


def _hit(row: Mapping[str, Any], default_file: str) -> Hit:
    return Hit(
        file=workspace_path(parse_name(row.get("file")) or default_file),
        page=parse_page(row.get("page")),
        sheet=parse_name(row.get("sheet")),
        text=row["text"] or "",
    )


class _LanceTable:
    def __init__(self, path: Path, embedder: str | None, default_file: str) -> None:
        import lancedb

        check_paths(path)
        table = lancedb.connect(path.parent).open_table(path.stem)
        _check_schema(table.schema)
        columns = [name for name in ("text", "file", "page", "sheet", "card") if name in table.schema.names]
        rows = table.search().select(columns).limit(None).to_arrow().to_pylist()
        self._default_file = default_file
        self._spellings = {row.get("file"): _hit(row, default_file)["file"] for row in rows}
        self.files = set(self._spellings.values())
        # A card describes a file for `search`, and is not the file's own text.
        self.passages = [_hit(row, default_file) for row in rows if not row.get("card")]
        self._ranker = Ranker(table, embedder) if "file" in columns else Ranker.of_passages(self.passages)

    def search(self, query: str, k: int, files: set[str] | None) -> list[Hit]:
        spellings = None
        if files is not None and not self.files <= files:
            spellings = [spelling for spelling, file in self._spellings.items() if spelling and file in files]
        return [_hit(row, self._default_file) for row in self._ranker.search(query, k, spellings)]


def _check_schema(schema: Any) -> None:
    if b"embedding_functions" in (schema.metadata or {}):
        raise ArtifactError(
            "names an embedding function, which LanceDB would load and run. "
            "Store plain vectors, and name their embedder in surface.json"
        )
    if "text" not in schema.names or "string" not in str(schema.field("text").type).split("_"):
        raise ArtifactError("has no column of strings called `text`")


def _read_lines(path: Path, default_file: str) -> Iterator[Hit]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                raise ArtifactError(f"line {number} is not JSON, or is nested too deeply") from None
            if not isinstance(row, dict) or not isinstance(row.get("text"), str):
                raise ArtifactError(f"line {number} is not an object with a string `text`")
            row["text"] = row["text"].encode(errors="replace").decode()
            yield _hit(row, default_file)


class DocumentsEngine:
    def __init__(self, root: str, artifacts: list[dict[str, Any]]) -> None:
        self._tables: list[_LanceTable] = []
        self._lines: list[Hit] = []
        for artifact in artifacts:
            path = Path(root, artifact["path"])
            with as_artifact_error(artifact["path"]):
                if artifact["format"] == "lance":
                    self._tables.append(_LanceTable(path, artifact["embedder"], artifact["default_file"]))
                else:
                    self._lines += _read_lines(path, artifact["default_file"])

    @cached_property
    def _pages(self) -> dict[str, list[Page]]:
        """Each file's pages. A page that two artifacts both hold is kept once."""
        merged: dict[str, dict[tuple[object, ...], Page]] = {}
        for group in (*(table.passages for table in self._tables), self._lines):
            for page in chain.from_iterable(passages.pages_by_file(group).values()):
                merged.setdefault(page.file, {}).setdefault((page.number, page.sheet, page.squeezed), page)
        return {file: list(pages.values()) for file, pages in merged.items()}

    @cached_property
    def _line_ranker(self) -> Ranker:
        return Ranker.of_passages(self._lines)

    def describe(self) -> list[str]:
        return sorted({hit["file"] for hit in self._lines}.union(*(table.files for table in self._tables)))

    def search(self, query: str, k: int, files: list[str] | None) -> list[Hit]:
        wanted = None if files is None else set(files)
        rankings = [table.search(query, k, wanted) for table in self._tables]
        if self._lines:
            rankings.append([_hit(row, "") for row in self._line_ranker.search(query, k, files)])
        # Scores from two indexes cannot be compared, so their hits are interleaved.
        distinct = {tuple(hit.values()): hit for turn in zip_longest(*rankings) for hit in turn if hit}
        return [_best_window(hit, query) for hit in list(distinct.values())[:k]]

    def find(self, text: str, k: int, files: list[str] | None) -> Matches:
        chosen = self._pages if files is None else files
        return passages.find((page for file in chosen for page in self._pages.get(file, [])), text, k)

    def read(self, file: str, page: int | None, part: int) -> PagePart:
        return passages.read(self._pages.get(file, []), page, part)

    def close(self) -> None:
        """LanceDB holds no lock, and its tables have nothing to close."""


def _best_window(hit: Hit, query: str) -> Hit:
    """Cut a long passage to the stretch that holds the most of the query."""
    text = passages.compact(hit["text"])
    if len(text) <= HIT_CHARS:
        return hit | {"text": text}
    words = set(re.findall(r"[a-z0-9]+|\w", search_terms(query).lower()))

    def weight(start: int) -> int:
        window = text[start : start + HIT_CHARS].lower()
        return sum(len(word) for word in words if word in window)

    start = max((_boundary(text, at) for at in range(0, len(text) - HIT_CHARS // 2, STEP_CHARS)), key=weight)
    end = _boundary(text, start + HIT_CHARS)
    return hit | {"text": ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")}


def _boundary(text: str, at: int) -> int:
    """The start of the line at `at`, or of the word if the line is long."""
    if at >= len(text):
        return len(text)
    starts = (text.rfind(mark, max(0, at - STEP_CHARS), at) + 1 for mark in "\n ")
    return next((start for start in starts if start), at)
