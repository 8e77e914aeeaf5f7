"""Decide which Markdown and text files are notes, and which are documents to search."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from wsb.surface.found import FoundArtifact
from wsb.surface.notes import fit_in_notes
from wsb.surface.originals import MAX_NAMESAKES, originals_of
from wsb.surface.provenance import workspace_path

TEXT_SUFFIXES = (".md", ".markdown", ".txt")
MAX_INDEXED_BYTES = 100 * 10**6  # their index is built in memory, within one call's time
_NAMES_OF_MAPS = {"readme", "notes", "map", "index", "overview", "context", "guide", "summary"}


def is_text(path: str) -> bool:
    return path.lower().endswith(TEXT_SUFFIXES)


def sort_prose(
    root: Path, entries: Sequence[FoundArtifact], raw_files: Collection[str]
) -> list[FoundArtifact]:
    """Turn text of no declared kind into documents where it should be, and trace it to its raw files."""
    entries = _as_declared(entries)
    loose = [e for e in entries if not e.declaration.kind and e.format == "text" and is_text(e.path)]
    stated = [entry for entry in entries if (entry.kind, entry.format) == ("documents", "text")]
    originals = originals_of((entry.path for entry in loose + stated), raw_files)
    has_index = any(entry.kind == "documents" and entry.format != "text" for entry in entries)

    converted = _converted(root, [entry for entry in loose if not entry.copy_of], originals)
    markdown = [entry for entry in loose if entry.kind == "notes" and entry.path not in converted]
    notes = _notes_among(root, markdown, converted)
    searched = converted | {entry.path for entry in markdown if not _stays_notes(entry, notes, markdown)}
    # Beside an index of the Builder's own, stray text and copies would only crowd its hits.
    plain = [entry for entry in loose if entry.kind == "files"]
    was_renamed = any(e.path in originals and not e.path.endswith(e.copy_of) for e in plain if e.copy_of)
    if not has_index and (searched or stated or was_renamed or not fit_in_notes(root, plain)):
        searched |= {entry.path for entry in plain}
    indexed = _within_limit(root, searched)

    # A converter leaves Markdown as it was. Among its other files, that is its work and no fallback.
    is_converters = bool(converted) or any(e.path in originals and not e.copy_of for e in stated)

    kept = [entry for entry in entries if entry.path in notes or entry.path not in searched]
    moved = [
        replace(entry, kind="documents" if entry.path in indexed else "files")
        for entry in loose
        if entry.path in searched
    ]
    return [
        _traced(entry, originals, is_converters)
        if entry.path in searched or entry.kind == "documents"
        else entry
        for entry in kept + moved
    ]


def _as_declared(entries: Sequence[FoundArtifact]) -> list[FoundArtifact]:
    """Of a text that is listed twice, drop the guess, or the part of a folder of documents that is notes."""
    declared = {entry.path for entry in entries if entry.declaration.kind}
    notes = {entry.path for entry in entries if entry.declaration.kind == "notes"}

    def gives_way(entry: FoundArtifact) -> bool:
        if entry.declaration.kind == "documents":
            return entry.path in notes and not is_text(entry.declaration.path)
        return not entry.declaration.kind and entry.path in declared

    return [entry for entry in entries if not (is_text(entry.path) and gives_way(entry))]


def _converted(root: Path, entries: Sequence[FoundArtifact], originals: Collection[str]) -> set[str]:
    """Pick the files that are a raw file's text. One short `notes.md` beside `notes.docx` is not."""
    named = [entry for entry in entries if entry.path in originals]
    is_chance = all(map(is_named_as_map, named)) and fit_in_notes(root, named)
    return set() if is_chance else {entry.path for entry in named}


def _notes_among(root: Path, markdown: Sequence[FoundArtifact], converted: set[str]) -> set[str]:
    """Pick the Markdown that is shown with each question: all that is short, or else the likeliest maps."""
    short = [entry for entry in markdown if fit_in_notes(root, [entry])]
    long = {entry.path for entry in markdown}.difference(entry.path for entry in short)
    folders = {_folder(path) for path in converted | long} - {""}
    apart = [entry for entry in short if is_named_as_map(entry) or _folder(entry.path) not in folders]
    maps = list(filter(is_named_as_map, short))
    on_top = [entry for entry in apart if not _folder(entry.path)]
    choices = (apart, on_top, maps, list(filter(is_named_as_map, on_top)))
    fitting = next((choice for choice in choices if choice and fit_in_notes(root, choice)), [])
    # A map with sources is shown only to the questions about their workspace, so many have room.
    return {entry.path for entry in fitting + [entry for entry in maps if entry.declaration.sources]}


def _stays_notes(entry: FoundArtifact, notes: set[str], markdown: Sequence[FoundArtifact]) -> bool:
    """Whether it is only notes. Beside long files, a short one may be one of them, so it is searched too."""
    return entry.path in notes and (len(notes) == len(markdown) or is_named_as_map(entry))


def is_named_as_map(entry: FoundArtifact) -> bool:
    return PurePosixPath(entry.path).stem.lower() in _NAMES_OF_MAPS


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _within_limit(root: Path, paths: Collection[str]) -> set[str]:
    kept, room = set(), MAX_INDEXED_BYTES
    for size, path in sorted(((root / path).stat().st_size, path) for path in paths):
        if (room := room - size) >= 0:
            kept.add(path)
    return kept


def _traced(entry: FoundArtifact, originals: dict[str, list[str]], is_converters: bool) -> FoundArtifact:
    """Give a file the one raw file that it is named after, unless its own `sources` say otherwise."""
    named = originals.get(entry.path, [])
    if len(named) <= MAX_NAMESAKES and (
        claimed := set(entry.copy_of or map(workspace_path, entry.declaration.sources))
    ):
        named = [file for file in named if file in claimed]
    if len(named) != 1:
        return entry
    declaration = entry.declaration.but(sources=tuple(named))
    return replace(
        entry, declaration=declaration, copy_of=tuple(named) if entry.copy_of and not is_converters else ()
    )
