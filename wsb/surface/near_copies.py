"""Find the raw files whose text an artifact holds nearly whole, in their own format."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from wsb.protocol.units import HashedFile
from wsb.readers.choice import COMPOUND_FILE, is_text_start, reader_for
from wsb.readers.places import place_of
from wsb.readers.records import Document
from wsb.surface.corpus import read_as_tools_do
from wsb.surface.found import FoundArtifact
from wsb.surface.manifest import ArtifactKind
from wsb.surface.originals import MAX_NAMESAKES, originals_of
from wsb.surface.overlap import NEARLY_ALL, TextIndex, sketch_of
from wsb.surface.provenance import workspace_path

MOST_OF_IT = 0.5
MAX_SHRINKING = 8  # of a text file's bytes, by another encoding or less white space

_PROSE_READERS = ("plain:read", "plain:read_txt", "markdown:read")
_ZIPPED_SUFFIXES = (".docx", ".xlsx", ".pptx", ".zip")
_JSON_START = re.compile(rb'\W*[\[{]\s*"')
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_NOT_IN_WORDS = re.compile(r"[\W_]+")
_NOT_IN_WORDS_OR_MARKUP = re.compile(r"[^\w!-~]+")


class Format(NamedTuple):
    reader: str
    variant: str = ""  # of the formats that share the reader


class Reading(NamedTuple):
    """One way to read a file."""

    form: Format
    as_suffix: str = ""  # if its own would choose another reader


# Any text file as it is written, with its markup. So a CSV file is no Markdown table, whatever it is called.
AS_WRITTEN = Format("plain:read")
_READ_AS_WRITTEN = Reading(AS_WRITTEN, ".text")
_JSON = Format("json_data:read")


class TableLayout(NamedTuple):
    columns: int
    other_rows: int  # headers, titles, totals and notes


class _Originals(NamedTuple):
    texts: TextIndex
    layouts: Mapping[str, TableLayout]


class NearCopies:
    """Reads each raw file at most once for a format, and only if an artifact has that format."""

    def __init__(
        self, root: Path, entries: Sequence[FoundArtifact], workspace: Path, raw_files: Sequence[HashedFile]
    ) -> None:
        self._root, self._entries, self._workspace = root, entries, workspace
        self._namesakes = originals_of((entry.path for entry in entries), [file.path for file in raw_files])
        self._readings = {entry.path: _readings_of(root / entry.path, is_artifact=True) for entry in entries}
        has_archive = any(_is_archive(form) for each in self._readings.values() for form, _ in each)
        largest = max((root / entry.path).stat().st_size for entry in entries)
        self._by_format: dict[Format, dict[str, list[str]]] = defaultdict(dict)  # then by `as_suffix`
        for file in raw_files:
            readings = _readings_of(workspace / file.path)
            if has_archive or _READ_AS_WRITTEN not in readings or file.size <= MAX_SHRINKING * largest:
                for form, as_suffix in readings:
                    self._by_format[form].setdefault(as_suffix, []).append(file.path)
        self._read: dict[Format, _Originals] = {}

    def originals(self) -> dict[tuple[str, ArtifactKind], list[str]]:
        """Map each artifact, by its path and kind, to the raw files that it is a copy of."""
        by_reading: dict[Reading, list[FoundArtifact]] = defaultdict(list)
        for entry in self._entries:
            for reading in self._readings[entry.path]:
                if reading.form in self._by_format or _is_archive(reading.form):
                    by_reading[reading].append(entry)

        found: dict[tuple[str, ArtifactKind], list[str]] = {(e.path, e.kind): [] for e in self._entries}
        for reading in sorted(by_reading, key=lambda reading: reading.form == AS_WRITTEN):
            unsettled = [entry for entry in by_reading[reading] if not found[entry.path, entry.kind]]
            documents = read_as_tools_do(self._root, [entry.path for entry in unsettled], reading.as_suffix)
            for entry, document in zip(unsettled, documents, strict=True):
                likely = [*self._namesakes.get(entry.path, ())[:MAX_NAMESAKES]]
                likely += map(workspace_path, entry.declaration.sources[:MAX_NAMESAKES])
                found[entry.path, entry.kind] = self._copied_by(entry, reading.form, document, likely)
        return found

    def _copied_by(
        self, entry: FoundArtifact, form: Format, document: Document, likely: list[str]
    ) -> list[str]:
        text = _text_of(document, form)
        files = self._held(form, text, likely, _least_share(entry, form))
        if entry.kind == "sql" and files and not self._is_same_table(form, document, files):
            return []
        if _is_archive(form):
            for inner_form, inner_text in _inner_texts(document):
                files += self._held(inner_form, inner_text, likely, MOST_OF_IT)
        return list(dict.fromkeys(files))

    def _held(self, form: Format, text: str, likely: list[str], least_share: float) -> list[str]:
        """List the raw files that a text holds, if they make up `least_share` of it."""
        if not text or form not in self._by_format:
            return []
        index = self._originals(form).texts
        shares = index.held_by(text, likely)
        sizes = {file: share * index.length(file) / len(text) for file, share in shares.items()}
        # One file may explain it alone. The others that it holds are then that file's drafts and extracts.
        if whole := [file for file in shares if sizes[file] >= NEARLY_ALL]:
            return [max(whole, key=lambda file: (shares[file], file in likely, -abs(1 - sizes[file])))]
        return list(shares) if sum(sizes.values()) >= least_share else []

    def _is_same_table(self, form: Format, document: Document, files: list[str]) -> bool:
        """Stacking tables, dropping titles or totals, and adding columns are a Builder's work."""
        if form == AS_WRITTEN:  # the tables of CSV files have been compared already
            return not any(self._has_table(file) for file in files)
        own, raw = _layout_of(document), self._originals(form).layouts.get(files[0])
        is_mended = own and raw and (own.columns != raw.columns or own.other_rows < raw.other_rows)
        return len(files) == 1 and not is_mended

    def _has_table(self, file: str) -> bool:
        return any(file in originals.layouts for originals in self._read.values())

    def _originals(self, form: Format) -> _Originals:
        if form not in self._read:
            sketches, layouts = {}, {}
            for as_suffix, files in self._by_format[form].items():
                for file, document in zip(
                    files, read_as_tools_do(self._workspace, files, as_suffix), strict=True
                ):
                    sketches[file] = sketch_of(_text_of(document, form))
                    if layout := _layout_of(document):
                        layouts[file] = layout
            self._read[form] = _Originals(TextIndex(sketches), layouts)
        return self._read[form]


def _readings_of(path: Path, *, is_artifact: bool = False) -> list[Reading]:
    with path.open("rb") as stream:
        start = stream.read(512)
        stream.seek(max(0, path.stat().st_size - 64))
        end = stream.read()
    is_json = _JSON_START.match(start) and end.rstrip().endswith((b"}", b"]"))
    form = _format(start, path.suffix.lower())
    own = [] if form == AS_WRITTEN else [Reading(form)]
    if is_artifact and start.startswith(b"PK\x03\x04"):  # a server can open it, whatever it is called
        others = (Reading(_format(start, suffix), suffix) for suffix in _ZIPPED_SUFFIXES)
        # An Office file is not looked into as an archive.
        is_office = form.reader.startswith(("office.", "workbooks", "opendocument", "epub"))
        return own + [
            each for each in others if each.form != form and not (is_office and _is_archive(each.form))
        ]
    if is_artifact and _PICKLE_START.match(start):
        return []
    if is_json:
        as_json = own if form == _JSON else [Reading(_JSON, ".json")]
        # A text inside one of an artifact's strings has been converted.
        return as_json if is_artifact else [*as_json, _READ_AS_WRITTEN]
    if is_artifact and form == AS_WRITTEN:  # a stray zero byte must not make it binary
        return [_READ_AS_WRITTEN]
    is_written = is_text_start(start) and not start.startswith(b"%PDF")
    return [*own, _READ_AS_WRITTEN] if is_written else own


def _format(start: bytes, suffix: str) -> Format:
    reader = reader_for(start, suffix)
    if reader in _PROSE_READERS:
        return AS_WRITTEN
    variant = "binary" if start.startswith(COMPOUND_FILE) else "open" if suffix == ".ods" else ""
    return Format(reader, variant)


def _is_archive(form: Format) -> bool:
    return form.reader.startswith("archives:")


def _least_share(entry: FoundArtifact, form: Format) -> float:
    """Padding hides no copy. But prose may quote a raw file, and a table or a page may hold its text."""
    if form == _JSON and entry.declaration.kind != "files":  # a library's store holds every file's text
        return NEARLY_ALL
    if form != AS_WRITTEN:
        return 0
    if reader_for(b"", PurePosixPath(entry.path).suffix.lower()) not in _PROSE_READERS:
        return NEARLY_ALL
    return 0 if entry.declaration.kind == "files" else MOST_OF_IT


def _text_of(document: Document, form: Format) -> str:
    return _squeezed("".join(passage.text for passage in document.passages), form)


def _inner_texts(document: Document) -> Iterator[tuple[Format, str]]:
    texts: dict[str, list[str]] = defaultdict(list)
    for passage in document.passages:
        texts[place_of(passage.sheet).inner].append(passage.text)
    for inner, parts in texts.items():
        form = _format(b"", PurePosixPath(inner).suffix.lower())
        yield form, _squeezed("".join(parts), form)


def _squeezed(text: str, form: Format) -> str:
    """Drop what saving again may change: case, spacing and, in a parsed file, punctuation."""
    dropped = _NOT_IN_WORDS_OR_MARKUP if form == AS_WRITTEN else _NOT_IN_WORDS
    return dropped.sub("", unicodedata.normalize("NFKC", text).casefold())


def _layout_of(document: Document) -> TableLayout | None:
    if not (document.tables and document.grids):
        return None
    rows = sum(table.data.num_rows for table in document.tables)
    columns = max(table.data.num_columns for table in document.tables)
    return TableLayout(columns, document.grids[0].data.num_rows - rows)
