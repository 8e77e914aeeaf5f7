"""The engine for `documents` artifacts: passages in LanceDB tables, JSON Lines files and plain text."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa

from wsb.protocol.errors import ArtifactError, InputError
from wsb.readers.places import place_of
from wsb.readers.read import normalised
from wsb.readers.text import decode
from wsb.surface.engines.exports import PLACE_COLUMNS, RawNames, Row, passages_of
from wsb.surface.engines.fields import TEXT_KEYS, parse_name, parse_page
from wsb.surface.engines.lance_paths import check_paths
from wsb.surface.errors import as_artifact_error
from wsb.surface.provenance import workspace_path
from wsb.surface.search.hits import CANDIDATES, Candidate, Found, Room, best_hits
from wsb.surface.search.ranking import SCHEMA, Ranker
from wsb.surface.search.tables import indexed_copy, vector_column, vector_widths
from wsb.surface.text.cutting import cut_document
from wsb.surface.text.finding import Matches, find
from wsb.surface.text.inner_files import (
    NAMES_OFFERED,
    is_within,
    pages_named,
    paths_named,
    scope_named,
)
from wsb.surface.text.paging import PagePart, read
from wsb.surface.text.passages import Hit, Page, pages_by_file

MAX_OTHER_FILES = 1_000
INNER_CANDIDATES = 1_000  # of the whole outer file, since an index cannot tell its inner files apart


def _hit(row: Row, default_file: str) -> Hit:
    return Hit(
        file=workspace_path(parse_name(row.get("file")) or default_file),
        page=parse_page(row.get("page")),
        sheet=parse_name(row.get("sheet")),
        text=row["text"] or "",
    )


def _candidate(row: Row, default_file: str) -> Candidate:
    hit, is_card = _hit(row, default_file), bool(row.get("card"))
    names = map(parse_name, (row.get("other_files") or [])[:MAX_OTHER_FILES])
    if is_card and (others := tuple(workspace_path(name) for name in names if name)):
        hit["other_files"] = others
    return Candidate(hit, row["score"], is_card)


class _LanceTable:
    def __init__(self, path: Path, artifact: Mapping[str, Any], names: RawNames) -> None:
        check_paths(path)
        table = lancedb.connect(path.parent).open_table(path.stem)
        _check_schema(table.schema)
        self._default_file = default_file = artifact["default_file"]
        self.path, self.embedder = artifact["path"], artifact["embedder"]
        self.vectors = vector_column(table.schema, self.embedder, by_host=artifact["by_host"])
        self.has_unused_vectors = bool(vector_widths(table.schema)) and not self.vectors
        if "file" not in table.schema.names:
            table = self._with_places(table, artifact["has_sources"], names)
        self._ranker = Ranker(table, self.vectors)
        rows = self._ranker.rows.drop_columns("_rowid").to_pylist()
        self._spellings = {row["file"]: _hit(row, default_file)["file"] for row in rows}
        self.files = set(self._spellings.values())
        # A card describes a file for `search`, and is not the file's own text.
        self.passages = [_hit(row, default_file) for row in rows if not row.get("card")]

    def _with_places(self, table: Any, has_sources: bool, names: RawNames) -> Any:
        """Copy a table that names its files elsewhere, or not at all, into the columns that are searched."""
        rows = _columns(table, "text", *PLACE_COLUMNS).to_pylist()
        copy = pa.Table.from_pylist(passages_of(rows, self._default_file, has_sources, names), SCHEMA)
        for name in ("card", self.vectors and self.vectors.name):
            if name in table.schema.names:
                copy = copy.append_column(name, _columns(table, name)[name])
        return indexed_copy(copy)

    def search(self, query: str, k: int, files: set[str] | None, vector: Any) -> list[Candidate]:
        spellings = None
        if files is not None and not self.files <= files:
            spellings = [spelling for spelling, file in self._spellings.items() if spelling and file in files]
        rows = self._ranker.search(query, k, spellings, vector)
        found = [_candidate(row, self._default_file) for row in rows]
        # A total over several files is no answer to a question about one of them.
        return [each for each in found if files is None or files.issuperset(each.hit.get("other_files", ()))]


def _columns(table: Any, *wanted: Any) -> Any:
    return (
        table.search().select([name for name in wanted if name in table.schema.names]).limit(None).to_arrow()
    )


def _check_schema(schema: Any) -> None:
    if b"embedding_functions" in (schema.metadata or {}):
        raise ArtifactError(
            "names an embedding function, which LanceDB would load and run. "
            "Store plain vectors, and name their embedder in surface.json"
        )
    if "text" not in schema.names or "string" not in str(schema.field("text").type).split("_"):
        raise ArtifactError("has no column of strings called `text`")


def _read_lines(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                raise ArtifactError(f"line {number} is not JSON, or is nested too deeply") from None
            texts = [row.get(key) for key in TEXT_KEYS] if isinstance(row, dict) else []
            if (text := next((text for text in texts if isinstance(text, str)), None)) is None:
                raise ArtifactError(f"line {number} is not an object with a string `text`")
            place = {key: row[key] for key in PLACE_COLUMNS if key in row}
            yield place | {"text": text.encode(errors="replace").decode()}


def _read_text(path: Path, file: str) -> Iterator[Hit]:
    data = path.read_bytes()
    try:
        text = decode(data)
    except InputError:  # a few bad bytes must not cost the build all its other files
        text = data.decode(errors="replace")
    for page, passage in cut_document(normalised(text)):
        yield Hit(file=file, page=page, sheet=None, text=passage)


class DocumentsEngine:
    def __init__(self, root: str, artifacts: list[dict[str, Any]], raw_files: list[str]) -> None:
        self._tables: list[_LanceTable] = []
        self._lines: list[Hit] = []
        self._texts: list[list[Hit]] = []
        self._joined: dict[str, list[Page]] = {}
        names = RawNames(raw_files)
        for artifact in artifacts:
            path, file = Path(root, artifact["path"]), artifact["default_file"]
            with as_artifact_error(artifact["path"]):
                if artifact["format"] == "lance":
                    self._tables.append(_LanceTable(path, artifact, names))
                elif artifact["format"] == "text":
                    self._texts.append(list(_read_text(path, file)))
                else:
                    self._lines += passages_of(list(_read_lines(path)), file, artifact["has_sources"], names)
        self._unindexed = [*self._lines, *(passage for text in self._texts for passage in text)]

    @cached_property
    def _passages(self) -> dict[str, list[list[Hit]]]:
        """Each file's passages, in a list for each artifact."""
        by_file: dict[str, dict[int, list[Hit]]] = {}
        for artifact, group in enumerate(
            (*(table.passages for table in self._tables), self._lines, *self._texts)
        ):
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
    def _word_ranker(self) -> Ranker:
        return Ranker.of_passages(self._unindexed)

    def describe(self) -> dict[str, Any]:
        """List the files, the tables whose queries the host must embed, and those with vectors to no use."""
        files = {hit["file"] for hit in self._unindexed}.union(*(table.files for table in self._tables))
        return {
            "files": sorted(files),
            "by_host": {
                table.path: (table.embedder, table.vectors.width)
                for table in self._tables
                if table.vectors and not table.vectors.embedder
            },
            "unused_vectors": {
                table.path: table.embedder for table in self._tables if table.has_unused_vectors
            },
        }

    def search(
        self,
        query: str,
        k: int,
        files: list[str] | None,
        room: list[int],
        vectors: dict[str, Any],
        inner: str,
    ) -> list[Found]:
        wanted, depth = (
            None if files is None else set(files),
            INNER_CANDIDATES if inner else max(k, CANDIDATES),
        )
        rankings = [table.search(query, depth, wanted, vectors.get(table.path)) for table in self._tables]
        if self._unindexed:
            rankings.append([_candidate(row, "") for row in self._word_ranker.search(query, depth, files)])
        if inner and files:
            scope = scope_named(self._pages(files[0]), inner)
            rankings = [
                [each for each in ranking if is_within(place_of(each.hit["sheet"]).inner, scope)][
                    : max(k, CANDIDATES)
                ]
                for ranking in rankings
            ]
        return best_hits(query, rankings, k, Room(*room), self._pages)

    def find(self, text: str, k: int, files: list[str] | None, inner: str) -> Matches:
        chosen = self._passages if files is None else files
        return find((pages_named(self._pages(file), inner) for file in chosen), text, k)

    def read(self, file: str, page: int | None, part: int, sheet: str) -> PagePart:
        return read(self._pages(file), page, part, sheet)

    def text(self, file: str, inner: str) -> str:
        return "\n".join(page.text for page in pages_named(self._pages(file), inner))

    def inner_paths(self, name: str) -> list[str]:
        sheets = {
            file: {hit["sheet"] for hits in groups for hit in hits} for file, groups in self._passages.items()
        }
        return sorted(paths_named(sheets, name))[:NAMES_OFFERED]

    def close(self) -> None:
        """LanceDB holds no lock, and its tables have nothing to close."""
