"""Ties questions to a workspace, and their evidence to its raw files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pydantic import JsonValue

from wsb.datasets.entries import Entry
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Workspace
from wsb.surface.file_names import FileNames
from wsb.util.text import some_of

LONGEST_NAMES = 4096
_GRAPH_NODE = re.compile(r"^t\d+::")
_PAGE = re.compile(r"(?i)[\s,#(]+(?:pp?\.?|pages?|slide)[\s=]*\d+(?:\s*[-–]\s*\d+)?\)?(?=\s*(?:,|$))")


@dataclass
class Bound:
    questions: list[Question] = field(default_factory=list)
    gold: list[Gold] = field(default_factory=list)

    def warnings(self) -> list[str]:
        items = [f"{name} ({gold.id})" for gold in self.gold for name in gold.unmapped]
        if not items:
            return []
        return [f"Evidence that names no single raw file, and is not scored: {some_of(items)}"]


def bind(entries: Iterable[Entry], workspace: Workspace, paths: Iterable[str]) -> Bound:
    """`paths` are relative to the workspace; the gold's are relative to the unit."""
    names = FileNames(paths)
    bound = Bound()
    for entry in entries:
        found = [pair for item in entry.evidence for pair in raw_files(item, names)]
        files = [str(PurePosixPath(workspace.folder, path)) for _, path in found if path]
        unmapped = [name for name, path in found if not path]
        bound.questions.append(Question(id=entry.gold.id, text=entry.text, workspace=workspace.id))
        bound.gold.append(entry.gold.but(files=_once(files), unmapped=_once(unmapped)))
    return bound


def raw_files(item: Mapping[str, JsonValue], names: FileNames) -> Iterator[tuple[str, str | None]]:
    """Each name in an evidence item, with the raw file that it stands for, if any."""
    members, path = item.get("verified_complete_set"), item.get("graph_path")
    name = item.get("source_file") or item.get("file") or item.get("table")
    if isinstance(members, list):
        yield from ((str(member), _graph_file(str(member), names)) for member in members)
    elif isinstance(path, list):
        node = str(path[-1]) if path else ""
        yield node or "an empty graph path", _graph_file(node, names)
    elif name:
        yield from _named_files(str(name)[:LONGEST_NAMES], names)
    else:
        yield f"a {item.get('surface') or 'source'} item with no file", None


def _graph_file(node: str, names: FileNames) -> str | None:
    """The graph spells names in full, so the output `report.md` is not the input `report.xlsx`."""
    name = _GRAPH_NODE.sub("", node)
    path = names.resolve(name)
    return path if path and path.casefold().endswith(name.casefold()) else None


def _named_files(text: str, names: FileNames) -> list[tuple[str, str | None]]:
    """A comma parts names only when the whole is not a file's name."""
    if path := _file(text, names):
        return [(text, path)]
    parts = [part.strip() for part in _PAGE.sub("", text).split(",")]
    return [(part, _file(part, names)) for part in parts if part]


def _file(name: str, names: FileNames) -> str | None:
    """People paste paths that start above the workspace, and with either slash."""
    parts = name.replace("\\", "/").split("/")
    for start in range(len(parts)):
        if candidates := names.candidates("/".join(parts[start:])):
            return candidates[0] if len(candidates) == 1 else None
    return None


def _once(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
