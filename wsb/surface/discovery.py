"""Find the artifacts in a folder and their kinds, from `surface.json` or else by file type."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from wsb.models.weights import DEFAULT_EMBEDDER
from wsb.protocol.errors import ArtifactError
from wsb.protocol.freeze import freeze
from wsb.protocol.units import HashedFile
from wsb.surface.copies import Copies
from wsb.surface.engines.fields import TEXT_KEYS
from wsb.surface.found import FoundArtifact
from wsb.surface.manifest import MANIFEST_NAME, Artifact, ArtifactKind, read_manifest
from wsb.surface.prose import is_text, sort_prose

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


class Discovery(NamedTuple):
    entries: list[FoundArtifact]
    problems: list[str]  # those that can be seen without parsing an artifact
    left_out: list[str]  # the files with any content that `surface.json` does not serve
    copied: frozenset[str] = frozenset()  # the raw files of which a server has a copy, be it served or not


def find_artifacts(
    root: Path,
    raw_files: Sequence[HashedFile],
    is_allowed: Callable[[str], bool],
    workspace: Path | None = None,
) -> Discovery:
    """List the artifacts. `is_allowed` says which embedders they may name, besides the default.

    Without the `workspace`, a copy is known only if it has the same bytes.
    """
    try:
        stored = {file.path: file for file in freeze(root).files}
        manifest = read_manifest(root)
    except ArtifactError as error:
        return Discovery([], [str(error)], [])
    paths = _artifact_paths(stored)

    entries: dict[tuple[str, ArtifactKind], FoundArtifact] = {}
    problems = []
    copies = Copies(root, stored, raw_files, workspace)
    for declaration in _first_mentions(manifest.artifacts):
        try:
            for entry in map(copies.exact, _expand(root, declaration, paths, is_allowed)):
                first = entries.setdefault((entry.path, entry.kind), entry)
                if declaration.kind == "notes" and not first.declaration.kind:  # declared notes stay notes
                    entries[entry.path, entry.kind] = entry
        except ArtifactError as error:
            problems.append(f"{MANIFEST_NAME}: {error}")
    served = {path for path, _ in entries}
    left_out = [
        path for path in paths["."] if path not in served and (path not in stored or stored[path].size)
    ]
    names = [file.path for file in raw_files]
    found = sort_prose(root, copies.near(list(entries.values())), names)
    if not any(entry.kind == "mcp" for entry in found):
        return Discovery(found, problems, left_out)

    # A server can open all of /out, so what is left out is judged as if it were served.
    unlisted = map(copies.exact, _expand(root, Artifact(path="."), {".": left_out}, is_allowed))
    within_reach = sort_prose(root, copies.near([*entries.values(), *unlisted]), names)
    copied = {file for entry in within_reach for file in entry.copy_of}
    copied.update(file for entry in found if entry.kind == "mcp" for file in copies.same_bytes(entry.path))
    return Discovery(found, problems, left_out, frozenset(copied))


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
    root: Path, declaration: Artifact, paths: Mapping[str, list[str]], is_allowed: Callable[[str], bool]
) -> Iterator[FoundArtifact]:
    place = _place(declaration)
    if place.startswith("/") or ".." in place.split("/") or "://" in declaration.path:
        raise ArtifactError(f"the path {declaration.path[:200]!r} leaves the artifacts' folder")
    if place not in paths and not os.path.isdir(root / place):  # noqa: PTH112 (it never raises)
        raise ArtifactError(f"there is no artifact at {declaration.path[:200]!r}")
    if declaration.kind == "mcp":
        yield FoundArtifact(place, "mcp", "stdio", declaration)
        return
    embedder = _allowed_embedder(declaration.embedder, is_allowed)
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


def _allowed_embedder(name: str | None, is_allowed: Callable[[str], bool]) -> str | None:
    if name in _DEFAULT_SPELLINGS:
        return DEFAULT_EMBEDDER
    if not name or name == "none":
        return None
    if not is_allowed(name):
        raise ArtifactError(
            f"the embedder {name!r} was not allowed by the user, and nothing is downloaded on an "
            f"artifact's word. Use {DEFAULT_EMBEDDER}, a model in the option `weights`, or the gateway's "
            "embedding model, or leave it out for full-text search"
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
    if declared == "documents" and is_text(path.name):
        return "documents", "jsonl" if _looks_like("jsonl", path) else "text"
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
    return isinstance(first, dict) and any(isinstance(first.get(key), str) for key in TEXT_KEYS)
