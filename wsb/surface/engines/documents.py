"""The engine for `documents` artifacts: passages in LanceDB tables and JSON Lines files."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError
from wsb.surface.engines.fields import parse_name, parse_page
from wsb.surface.engines.lance_paths import check_paths
from wsb.surface.errors import as_artifact_error
from wsb.surface.provenance import workspace_path
from wsb.surface.search.hits import CANDIDATES, Candidate, Found, Room, best_hits
from wsb.surface.search.ranking import Ranker
from wsb.surface.text.finding import Matches, find
from wsb.surface.text.paging import PagePart, read
from wsb.surface.text.passages import Hit, Page, pages_by_file


def _hit(row: Mapping[str, Any], default_file: str) -> Hit:
    return Hit(
        file=workspace_path(parse_name(row.get("file")) or default_file),
        page=parse_page(row.get("page")),
        sheet=parse_name(row.get("sheet")),
        text=row["text"] or "",
    )


def _candidate(row: Mapping[str, Any], default_file: str) -> Candidate:
    return Candidate(_hit(row, default_file), row["score"], bool(row.get("card")))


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

    def search(self, query: str, k: int, files: set[str] | None) -> list[Candidate]:
        spellings = None
        if files is not None and not self.files <= files:
            spellings = [spelling for spelling, file in self._spellings.items() if spelling and file in files]
        return [_candidate(row, self._default_file) for row in self._ranker.search(query, k, spellings)]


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
        self._joined: dict[str, list[Page]] = {}
        for artifact in artifacts:
            path = Path(root, artifact["path"])
            with as_artifact_error(artifact["path"]):
                if artifact["format"] == "lance":
                    self._tables.append(_LanceTable(path, artifact["embedder"], artifact["default_file"]))
                else:
                    self._lines += _read_lines(path, artifact["default_file"])

    @cached_property
    def _passages(self) -> dict[str, list[list[Hit]]]:
        """Each file's passages, in a list for each artifact."""
        by_file: dict[str, dict[int, list[Hit]]] = {}
        for artifact, group in enumerate((*(table.passages for table in self._tables), self._lines)):
            for passage in group:
                by_file.setdefault(passage["file"], {}).setdefault(artifact, []).append(passage)
        return {file: list(groups.values()) for file, groups in by_file.items()}

    def _pages(self, file: str) -> list[Page]:
        """A file's pages. A page that two artifacts both hold is kept once."""
        if file not in self._joined:
            distinct: dict[tuple[object, ...], Page] = {}
            for group in self._passages.get(file, []):
                for page in pages_by_file(group)[file]:
                    distinct.setdefault((page.number, page.sheet, page.squeezed), page)
            self._joined[file] = list(distinct.values())
        return self._joined[file]

    @cached_property
    def _line_ranker(self) -> Ranker:
        return Ranker.of_passages(self._lines)

    def describe(self) -> list[str]:
        return sorted({hit["file"] for hit in self._lines}.union(*(table.files for table in self._tables)))

    def search(self, query: str, k: int, files: list[str] | None, room: list[int]) -> list[Found]:
        wanted, depth = None if files is None else set(files), max(k, CANDIDATES)
        rankings = [table.search(query, depth, wanted) for table in self._tables]
        if self._lines:
            rankings.append([_candidate(row, "") for row in self._line_ranker.search(query, depth, files)])
        return best_hits(query, rankings, k, Room(*room), self._pages)

    def find(self, text: str, k: int, files: list[str] | None) -> Matches:
        return find(map(self._pages, self._passages if files is None else files), text, k)

    def read(self, file: str, page: int | None, part: int, sheet: str) -> PagePart:
        return read(self._pages(file), page, part, sheet)

    def text(self, file: str) -> str:
        return "\n".join(page.text for page in self._pages(file))

    def close(self) -> None:
        """LanceDB holds no lock, and its tables have nothing to close."""
