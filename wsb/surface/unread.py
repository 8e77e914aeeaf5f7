"""Answer a call that asks for a file which the Builder could not read."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from wsb.readers.unpacking import unread_inside
from wsb.surface.errors import CallError, not_read
from wsb.surface.formatting import join_first
from wsb.surface.manifest import reported_problems
from wsb.surface.parts import Parts
from wsb.surface.provenance import FileIndex, Provenance
from wsb.surface.search.words import MAX_QUERY_CHARACTERS, singular_words
from wsb.surface.tools.sql import mentioned_files

FILES_NAMED = 3

_UNKNOWN_NAME = re.compile(r"No (?:table|node)[^']* '(.+?)'\.")  # as `unknown_name` words it


class UnreadFiles:
    """Without this, such a file would seem not to exist, or not to hold what was looked for."""

    def __init__(self, artifacts: Path, parts: Parts, raw_files: Collection[str]) -> None:
        self._artifacts, self._parts, self._raw_files = artifacts, parts, raw_files

    @cached_property
    def _reasons(self) -> dict[str, str]:
        """What the artifacts do hold of a file counts for more than what the report says."""
        parts, is_raw = self._parts, Provenance(self._raw_files).is_raw
        in_tables = set(parts.sql.index.files if parts.sql else ())
        inner = {
            f"{each.file}/{inside[0]}": inside[1]
            for each in reported_problems(self._artifacts, "unread", "cut")
            if is_raw(each.file) and (inside := unread_inside(each.reason))
        }
        return inner | {
            each.file: each.reason
            for each in reported_problems(self._artifacts, "unread", "empty")
            if is_raw(each.file) and each.file not in in_tables and not parts.text.corpus_of(each.file)
        }

    @cached_property
    def _index(self) -> FileIndex:
        return FileIndex([*self._raw_files, *self._parts.text.index.files, *self._reasons])

    def asked_for(self, folder: str, args: Mapping[str, Any]) -> str:
        """Say why a file that the arguments name, or all of a folder, is unread; empty if none is."""
        for name in self._names_in(args):
            if self._reasons and (why := self._explained(self._index.named(name, folder))):
                return why
        return ""

    def inner_paths(self, name: str) -> list[str]:
        return [path for path in self._reasons if path.endswith(f"/{name}")]

    def behind(self, folder: str, error: CallError) -> str:
        """Explain an unknown table or node that has the name of an unread file; empty for other errors."""
        unknown = _UNKNOWN_NAME.match(str(error))
        why = unknown and self._reasons and self._explained(self._index.names.candidates(unknown[1], folder))
        return f"{why}\n{error}" if why else ""

    def named_in(self, folder: str, query: str) -> str:
        """Say why the files are unread whose names have no word that the query lacks."""
        asked, start = singular_words(query[:MAX_QUERY_CHARACTERS]), folder and f"{folder}/"
        return self._explained(
            [file for file, words in self._words.items() if words <= asked and file.startswith(start)]
        )

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        words = {file: singular_words(PurePosixPath(file).stem) for file in self._reasons}
        return {file: words[file] for file in words if not all(map(str.isdecimal, words[file]))}

    def _names_in(self, args: Mapping[str, Any]) -> list[str]:
        names = [args.get("file", "")]
        if PurePosixPath(args.get("filter", "")).suffix:  # any other filter is words
            names.append(args["filter"])
        sql = self._parts.sql
        names = [name for name in names if name and not (sql and sql.is_table(name))]
        return names + sorted(mentioned_files(args.get("query", "")))

    def _explained(self, files: list[str]) -> str:
        if not all(file in self._reasons for file in files):
            return ""
        lines = [not_read(file, self._reasons[file]) for file in files[:FILES_NAMED]]
        if rest := files[FILES_NAMED:]:
            lines.append(f"Not read either: {join_first(rest, FILES_NAMED)}")
        return "\n".join(lines)
