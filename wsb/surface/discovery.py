"""Find the artifacts in a folder and their kinds, from `surface.json` or else by file type."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.protocol.errors import ArtifactError
from wsb.protocol.freeze import freeze
from wsb.protocol.units import HashedFile
from wsb.surface.manifest import MANIFEST_NAME, Artifact, ArtifactKind, read_manifest

HEAD_BYTES = 2**20

# Each kind's formats, by suffix. Databases are known by their first bytes, whatever they are called.
_FORMATS: dict[ArtifactKind, dict[str, str]] = {
    "documents": {".jsonl": "jsonl", ".ndjson": "jsonl"},
    "sql": {
        ".duckdb": "duckdb",
        ".sqlite": "sqlite",
        ".sqlite3": "sqlite",
        ".parquet": "parquet",
        ".csv": "csv",
        ".tsv": "csv",
    },
    "graph": {".graphml": "graphml", ".json": "node-link"},
    "notes": {".md": "text", ".markdown": "text"},
}
_DECLARED_DEFAULT = {"documents": "jsonl", "sql": "duckdb", "graph": "node-link"}
_LOG_SUFFIXES = (".wal", "-wal", "-shm", "-journal")
_LANCE_TABLE = re.compile(r"(.*?\.lance)/")
_GRAPH_KEYS = re.compile(rb'"(nodes|links|edges|multigraph)"\s*:')
_DEFAULT_SPELLINGS = {owner + DEFAULT_EMBEDDER for owner in ("", "sentence-transformers/", "Xenova/")}


@dataclass(frozen=True)
class FoundArtifact:
    """One file, or one LanceDB table, and what the manifest says about it."""

    path: str
    kind: ArtifactKind
    format: str
    declaration: Artifact
    embedder: str | None = None
    copy_of: tuple[str, ...] = ()
    """The raw files that have the same bytes."""


def find_artifacts(
    root: Path, raw_files: Sequence[HashedFile], embedders: Collection[str]
) -> tuple[list[FoundArtifact], list[str]]:
    """List the artifacts, and the problems that can be seen without parsing them."""
    try:
        stored = {file.path: file for file in freeze(root).files}
        manifest = read_manifest(root)
    except ArtifactError as error:
        return [], [str(error)]
    paths = _artifact_paths(stored)
    originals: dict[str, list[str]] = {}
    for file in raw_files:
        originals.setdefault(file.sha256, []).append(file.path)

    entries: dict[tuple[str, ArtifactKind], FoundArtifact] = {}
    problems = []
    for declaration in _first_mentions(manifest.artifacts):
        try:
            for entry in _expand(root, declaration, paths, embedders):
                if entry.kind != "mcp" and entry.path in stored and stored[entry.path].size:
                    entry = _as_copy(entry, originals.get(stored[entry.path].sha256, []))
                entries.setdefault((entry.path, entry.kind), entry)
        except ArtifactError as error:
            problems.append(f"{MANIFEST_NAME}: {error}")
    return list(entries.values()), problems


def _place(declaration: Artifact) -> str:
    return posixpath.normpath(re.sub(r"^/out(/|$)", "", declaration.path))


def _first_mentions(artifacts: Sequence[Artifact]) -> list[Artifact]:
    first: dict[tuple[str, ArtifactKind | None], Artifact] = {}
    for declaration in artifacts:
        first.setdefault((_place(declaration), declaration.kind), declaration)
    return list(first.values())


def _artifact_paths(stored: Collection[str]) -> dict[str, list[str]]:
    """Map each file and folder to the artifacts at or under it. A LanceDB table counts as one."""
    under: dict[str, list[str]] = {".": []}
    for path in stored:
        is_log = any(path.endswith(end) and path.removesuffix(end) in stored for end in _LOG_SUFFIXES)
        table = _LANCE_TABLE.match(path)
        artifact = table[1] if table else path
        if path == MANIFEST_NAME or is_log or artifact in under:
            continue
        for place in (artifact, *map(str, PurePosixPath(artifact).parents)):
            under.setdefault(place, []).append(artifact)
    return under


def _expand(
    root: Path, declaration: Artifact, paths: Mapping[str, list[str]], embedders: Collection[str]
) -> Iterator[FoundArtifact]:
    place = _place(declaration)
    if place.startswith("/") or ".." in place.split("/") or "://" in declaration.path:
        raise ArtifactError(f"the path {declaration.path[:200]!r} leaves the artifacts' folder")
    if place not in paths and not os.path.isdir(root / place):  # noqa: PTH112 (it never raises)
        raise ArtifactError(f"there is no artifact at {declaration.path[:200]!r}")
    if declaration.kind == "mcp":
        yield FoundArtifact(place, "mcp", "stdio", declaration)
        return
    embedder = _allowed_embedder(declaration.embedder, embedders)
    for path in paths.get(place, []):
        kind, form = _recognise(root / path, declaration.kind)
        if declaration.kind in (None, kind):
            yield FoundArtifact(path, kind, form, declaration, embedder)
        elif declaration.kind in ("notes", "files"):
            if form != "lance":
                yield FoundArtifact(path, declaration.kind, "text", declaration)
        elif path == place:
            if kind != "files":
                raise ArtifactError(f"{path!r} is declared as {declaration.kind}, but is of the kind {kind}")
            yield FoundArtifact(path, declaration.kind, _DECLARED_DEFAULT[declaration.kind], declaration)


def _allowed_embedder(name: str | None, allowed: Collection[str]) -> str | None:
    if name in _DEFAULT_SPELLINGS:
        return DEFAULT_EMBEDDER
    if not name or name == "none":
        return None
    if name not in allowed:
        raise ArtifactError(
            f"the embedder {name!r} was not allowed by the user, and nothing is downloaded on an "
            f"artifact's word. Use {DEFAULT_EMBEDDER}, or leave it out for full-text search"
        )
    return name


def _recognise(path: Path, declared: ArtifactKind | None) -> tuple[ArtifactKind, str]:
    if path.is_dir():
        return "documents", "lance"
    with path.open("rb") as stream:
        magic = stream.read(16)
    if magic[8:12] == b"DUCK":
        return "sql", "duckdb"
    if magic == b"SQLite format 3\0":
        return "sql", "sqlite"
    for kind, formats in _FORMATS.items():
        form = formats.get(path.suffix.lower())
        if form and (kind == declared or _looks_like(form, path)):
            return kind, form
    return "files", "text"


def _looks_like(form: str, path: Path) -> bool:
    """Check that a JSON file's content fits the format, as its suffix alone does not tell."""
    if form not in ("jsonl", "node-link"):
        return True
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if form == "node-link":
        keys = set(_GRAPH_KEYS.findall(head))
        return len(keys) > 1 or (keys == {b"nodes"} and len(head) == HEAD_BYTES)
    try:
        first = json.loads(head.lstrip().partition(b"\n")[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and isinstance(first.get("text"), str)


def _as_copy(entry: FoundArtifact, originals: list[str]) -> FoundArtifact:
    """Mark an artifact that is a copy of a raw file. Using it is a fallback, and it is never notes."""
    if not originals:
        return entry
    named = [
        path
        for path in originals
        if path in entry.declaration.sources or f"/{entry.path}".endswith(f"/{path}")
    ]
    kind: ArtifactKind = "sql" if entry.kind == "sql" else "files"
    return replace(entry, kind=kind, copy_of=tuple(named or originals))
