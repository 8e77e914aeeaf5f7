"""Open a Builder's artifacts as a `Surface`, the set of tools that a Worker calls."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError, InputError
from wsb.protocol.freeze import freeze
from wsb.protocol.tools import Fallback, ToolResult, ToolSpec
from wsb.protocol.units import HashedFile
from wsb.surface.discovery import find_artifacts
from wsb.surface.errors import CallError
from wsb.surface.found import FoundArtifact
from wsb.surface.lean.first_look import first_look
from wsb.surface.lean.results import tidied
from wsb.surface.lean.tools import LeanTools
from wsb.surface.notes import Notes
from wsb.surface.open_artifacts import OpenArtifacts
from wsb.surface.parts import Parts, ToolHandler
from wsb.surface.provenance import FileIndex, Provenance
from wsb.surface.query_vectors import GatewayEmbedders
from wsb.surface.table_sources import TracedTable
from wsb.surface.text.inner_files import only_one
from wsb.surface.tool_specs import CATALOGUE, with_raw_argument
from wsb.surface.tools.arguments import checked
from wsb.surface.tools.text import RawTools
from wsb.surface.unread import UnreadFiles

MAX_TEXT_CHARS = 50_000

_PROVIDERS_MODEL = re.compile(r"\w[\w.:-]*")  # with no slash, so it is neither a path nor on the Hub


@dataclass(frozen=True)
class Surface:
    """The tools over one set of artifacts. Many threads may use them at once."""

    _parts: Parts
    _notes: Notes
    _raw_files: FileIndex
    _unread: UnreadFiles
    workspace: Path | None = None  # the raw files, if the Worker may fall back on them
    folder: str = ""
    _is_lean: bool = False

    @property
    def tools(self) -> Sequence[ToolSpec]:
        if self._is_lean:
            return LeanTools(self._parts, "").specs
        return [tool for tool in CATALOGUE if tool.name in self._parts.handlers]

    @property
    def notes(self) -> str:
        return self._notes.quoted(self.folder)

    @property
    def held_files(self) -> Sequence[str]:
        """What the artifacts name as their sources, and /out/PATH for each that has no single one."""
        return self._parts.text.index.files

    @property
    def sql_tables(self) -> Sequence[TracedTable]:
        return self._parts.sql.traced if self._parts.sql else ()

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        """Call a tool. A bad call gives a result with `error` set, never an exception."""
        found = self._tool(tool, args)
        if not found:
            offered = ", ".join(spec.name for spec in self.tools) or "none"
            return ToolResult(f"No tool {tool[:50]!r}. There are: {offered}.", error=True)
        spec, handler = found
        try:
            result = handler(self.folder, **self._around_unread(spec, self._with_outer(checked(spec, args))))
            if len(result.text) > MAX_TEXT_CHARS:
                raise CallError("The result is too long to show. Ask for less.")
            if tool == "search":
                result = self._with_unread(result, str(args.get("query", "")))
        except CallError as error:
            result = ToolResult(self._unread.behind(self.folder, error) or str(error), error=True)
        result = tidied(result, self._raw_files.root) if self._is_lean else result
        return replace(result, fallback=True) if tool.startswith("raw_") else result

    def _with_outer(self, args: dict[str, Any]) -> dict[str, Any]:
        """Complete the bare name of an inner file, such as an attachment, if no other file has that name."""
        name, text, raw = args.get("file"), self._parts.text, self._parts.raw
        if not name or any(index.matching(name, self.folder) for index in (self._raw_files, text.index)):
            return args
        paths = text.inner_paths(name) or self._unread.inner_paths(name)
        paths = paths or (raw.inner_paths(name) if raw else [])
        return args | {"file": only_one(paths)} if paths else args

    def _around_unread(self, spec: ToolSpec, args: dict[str, Any]) -> dict[str, Any]:
        """Refuse a call for an unread file, unless it can try the raw file with another reader."""
        parts, is_lean = self._parts, "raw" in spec.parameters["properties"]
        is_raw = spec.name.startswith("raw_") or args.get("raw") or not parts.is_built
        why = "" if parts.raw and is_raw else self._unread.asked_for(self.folder, args)
        if why and not (parts.raw and is_lean and spec.name == "read"):
            raise CallError(why)
        return args | {"raw": True} if why else args

    def _with_unread(self, result: ToolResult, query: str) -> ToolResult:
        why = self._unread.named_in(self.folder, query)
        return replace(result, text=f"{result.text}\n{why}".lstrip("\n")) if why else result

    def _tool(self, name: str, args: Mapping[str, Any]) -> tuple[ToolSpec, ToolHandler] | None:
        """Find a tool. A lean surface still takes the full ones' calls, since notes may recommend them."""
        handlers = self._parts.handlers
        full = next(((spec, handlers[name]) for spec in CATALOGUE if spec.name == name in handlers), None)
        if not self._is_lean or name not in ("search", "read"):
            return full
        lean = LeanTools(self._parts, self.notes)
        spec = next((with_raw_argument(spec) for spec in lean.specs if spec.name == name), None)
        if not spec or (full and not args.keys() <= spec.parameters["properties"].keys()):
            return full
        return spec, getattr(lean, name)

    def lean(self) -> "Surface":
        """Return the same surface behind the model Worker's few tools."""
        return replace(self, _is_lean=True)

    def beside(self, own_tools: Collection[str]) -> "Surface":
        """Make room for a Builder's own tools. If one is `search`, the first look ranks no passage."""
        search = None if "search" in own_tools else self._parts.search
        return replace(self, _parts=replace(self._parts, search=search, has_own_tools=True))

    def first_look(self, question: str) -> ToolResult:
        """Give the files, unless the notes map them, and whatever is likely to answer the question."""
        look = self._with_unread(first_look(self._parts, self.folder, self.notes, question), question)
        return tidied(look, self._raw_files.root)

    def save_rows(self, query: str, path: Path) -> None:
        """Write the whole result of a query that `sql` has run, as an Arrow stream. Raises `CallError`."""
        assert self._parts.sql
        self._parts.sql.save_rows(self.folder, query, path)

    def files_named(self, name: str) -> list[str]:
        """List the raw files that a name, a folder or a pattern with `*` stands for."""
        index = self._raw_files
        return index.named(name, self.folder) if "*" in name else index.matching(name, self.folder)

    def resolve(self, name: str) -> str | None:
        return self._raw_files.names.resolve(name, self.folder)

    def within(self, folder: str) -> "Surface":
        """Return the same tools, set to look in one folder first and elsewhere only if it has nothing."""
        return replace(self, folder=folder.strip("/"))


@contextmanager
def open_surface(
    artifacts_dir: str | PathLike[str],
    *,
    workspace: Path | None = None,
    files: Sequence[HashedFile] = (),
    fallback: Fallback = "allow",
    embedders: Sequence[str] = (),
) -> Iterator[Surface]:
    """Open what a Builder wrote. Raises `ArtifactError` if it is malformed or hostile.

        with open_surface("out") as surface:
            print(surface.call("search", query="late deliveries").text)

    `workspace` adds the raw tools, `files` are its files if they are hashed already, and `embedders` are
    the models besides the default that artifacts may name. There is no endpoint here, so a table with a
    provider's vectors is searched by its words.
    """
    root = _folder(artifacts_dir)
    raw = None if workspace is None else _folder(workspace)
    if raw and not files:
        files = freeze(raw).files
    entries, problems, *_ = find_artifacts(root, files, partial(_is_allowed, embedders), raw)
    if problems:
        raise ArtifactError(problems[0])
    with open_found(root, entries, workspace, files, fallback, {}) as surface:
        yield surface


@contextmanager
def open_found(
    root: Path,
    entries: Sequence[FoundArtifact],
    workspace: Path | None,
    files: Sequence[HashedFile],
    fallback: Fallback,
    gateway: GatewayEmbedders,
) -> Iterator[Surface]:
    """Open the artifacts that `find_artifacts` gave."""
    if fallback == "deny":
        entries = [entry for entry in entries if not entry.copy_of]
    paths = [file.path for file in files]
    with ExitStack() as stack:
        opened = OpenArtifacts(root, entries, Provenance(paths), stack, gateway)
        raw = _folder(workspace) if workspace is not None and fallback == "allow" else None
        parts = replace(opened.parts, raw=RawTools(raw, paths) if raw else None)
        unread = UnreadFiles(root, parts, paths)
        yield Surface(parts, opened.notes, FileIndex(paths or opened.covered), unread, raw)


def _is_allowed(embedders: Sequence[str], name: str) -> bool:
    return name in embedders or bool(_PROVIDERS_MODEL.fullmatch(name))


def check_artifacts(artifacts_dir: str | PathLike[str], *, embedders: Sequence[str] = ()) -> list[str]:
    """List the problems that would stop `open_surface`, one line each."""
    root = _folder(artifacts_dir)
    entries, problems, *_ = find_artifacts(root, (), partial(_is_allowed, embedders))
    return problems + problems_on_opening(root, entries, {})


def problems_on_opening(root: Path, entries: list[FoundArtifact], gateway: GatewayEmbedders) -> list[str]:
    together = _problems_of(root, entries, gateway)
    return together and (
        [line for each in entries for line in _problems_of(root, [each], gateway)] or together
    )


def _problems_of(root: Path, entries: list[FoundArtifact], gateway: GatewayEmbedders) -> list[str]:
    try:
        with ExitStack() as stack:
            OpenArtifacts(root, entries, Provenance(()), stack, gateway)
    except ArtifactError as error:
        return [str(error)]
    return []


def _folder(path: str | PathLike[str]) -> Path:
    if not Path(path).is_dir():
        raise InputError(f"{path} is not a folder.")
    return Path(path).resolve()
