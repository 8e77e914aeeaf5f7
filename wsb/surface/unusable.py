"""Name the files of a build that no tool can use, and say what to do about each sort."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from wsb.readers.choice import is_readable
from wsb.surface.found import FoundArtifact
from wsb.util.text import some_of

REMEDY = (
    "Export the passages as JSON Lines (specs/artifacts.md), "
    "or serve your own retriever with wsb.add_tools (docs/live.md)."
)

MAX_SETTINGS_BYTES = 2_000
_SETTINGS_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")

# Some of these parse as JSON or SQLite, but hold a library's own records, which answer no question.
_STORES = {
    "a FAISS index": r".*\.faiss",
    "a pickle": r".*\.(pkl|pickle|joblib)",
    "an array": r".*\.(npy|npz|pt|safetensors)",
    "Chroma's store": r"chroma\.sqlite3|(data_level0|header|length|link_lists)\.bin",
    "LlamaIndex's store": r"(docstore|index_store|(property_)?graph_store|(.*__)?vector_store)\.json",
    "LightRAG's store": r"(kv_store|vdb)_\w+\.json",
}


def unreadable(root: Path, entries: Sequence[FoundArtifact]) -> dict[str, str]:
    """Map each artifact that no tool can make sense of to what it is."""
    return {entry.path: sort for entry in entries if (sort := _sort_of(root, entry))}


def describe_unreadable(sorts: dict[str, str]) -> str:
    return some_of(f"{path} ({sort})" for path, sort in sorts.items())


def why_nothing_is_usable(root: Path, entries: Sequence[FoundArtifact], left_out: Sequence[str]) -> str:
    """Explain a build that wrote files and gives the Worker nothing. Empty for any other."""
    written = [entry for entry in entries if entry.kind == "mcp" or (root / entry.path).stat().st_size]
    if any(_sort_of(root, entry) for entry in written):
        written = [entry for entry in written if not _is_settings(root, entry)]
    if not all(_sort_of(root, entry) for entry in written):
        return ""
    if written:
        return f"No tool can use anything in /out: {describe_unreadable(unreadable(root, written))}. {REMEDY}"
    if left_out:
        return (
            f"surface.json leaves out all that is in /out: {some_of(left_out)}. List it, or remove that file."
        )
    return ""


def _is_settings(root: Path, entry: FoundArtifact) -> bool:
    """Whether it is only the small file of settings that a library saves beside its store."""
    is_loose = entry.kind == "files" and not (
        entry.declaration.kind or entry.declaration.sources or entry.copy_of
    )
    return (
        is_loose
        and entry.path.lower().endswith(_SETTINGS_SUFFIXES)
        and not _sort_of(root, entry)
        and (root / entry.path).stat().st_size <= MAX_SETTINGS_BYTES
    )


def _sort_of(root: Path, entry: FoundArtifact) -> str | None:
    is_guess = entry.kind == "files" or (entry.kind == "sql" and not entry.declaration.kind)
    if not is_guess or entry.copy_of:
        return None
    name = PurePosixPath(entry.path).name
    known = next((sort for sort, names in _STORES.items() if re.fullmatch(names, name, re.IGNORECASE)), None)
    return known or (None if entry.kind == "sql" or is_readable(root / entry.path) else "binary data")
