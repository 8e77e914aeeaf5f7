"""Open a Builder's artifacts as a `Surface`, the set of tools that a Worker calls."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from wsb.protocol.errors import ArtifactError, InputError
from wsb.protocol.freeze import freeze
from wsb.protocol.tools import Fallback, ToolResult, ToolSpec
from wsb.protocol.units import HashedFile
from wsb.surface.discovery import FoundArtifact, find_artifacts
from wsb.surface.engines.pool import Engine
from wsb.surface.errors import CallError
from wsb.surface.notes import Notes
from wsb.surface.open_artifacts import OpenArtifacts, ToolHandler
from wsb.surface.provenance import FileIndex, Provenance
from wsb.surface.tool_specs import CATALOGUE
from wsb.surface.tools.arguments import checked

MAX_TEXT_CHARS = 50_000


@dataclass(frozen=True)
class Surface:
    """The tools over one set of artifacts. Many threads may use them at once."""

    _handlers: Mapping[str, ToolHandler]
    _notes: Notes
    _raw_files: FileIndex
    _database: Engine | None
    folder: str = ""

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [tool for tool in CATALOGUE if tool.name in self._handlers]

    @property
    def notes(self) -> str:
        return self._notes.quoted(self.folder)

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        """Call a tool. A bad call gives a result with `error` set, never an exception."""
        specs = {spec.name: spec for spec in self.tools}
        if tool not in specs:
            return ToolResult(f"No tool {tool[:50]!r}. There are: {', '.join(specs) or 'none'}.", error=True)
        try:
            result = self._handlers[tool](self.folder, **checked(specs[tool], args))
            if len(result.text) > MAX_TEXT_CHARS:
                raise CallError("The result is too long to show. Ask for less.")
        except CallError as error:
            result = ToolResult(str(error), error=True)
        return replace(result, fallback=True) if tool.startswith("raw_") else result

    def save_rows(self, query: str, path: Path) -> None:
        """Write the whole result of a query that `sql` has run, as an Arrow stream. Raises `CallError`."""
        assert self._database
        self._database.call("save", query=query, path=str(path))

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
    the models besides the default that artifacts may name.
    """
    root = _folder(artifacts_dir)
    if workspace is not None and not files:
        files = freeze(_folder(workspace)).files
    entries, problems = find_artifacts(root, files, embedders)
    if problems:
        raise ArtifactError(problems[0])
    if fallback == "deny":
        entries = [entry for entry in entries if not entry.copy_of]
    paths = [file.path for file in files]
    with ExitStack() as stack:
        opened = OpenArtifacts(root, entries, Provenance(paths), stack)
        if workspace is not None and fallback == "allow":
            opened.add_workspace(_folder(workspace), paths)
        raw_files = FileIndex(paths or opened.covered)
        yield Surface(opened.handlers, opened.notes, raw_files, opened.database)


def check_artifacts(artifacts_dir: str | PathLike[str], *, embedders: Sequence[str] = ()) -> list[str]:
    """List the problems that would stop `open_surface`, one line each."""
    root = _folder(artifacts_dir)
    entries, problems = find_artifacts(root, (), embedders)
    if together := _problems_of(root, entries):
        problems += [line for entry in entries for line in _problems_of(root, [entry])] or together
    return problems


def _problems_of(root: Path, entries: list[FoundArtifact]) -> list[str]:
    try:
        with ExitStack() as stack:
            OpenArtifacts(root, entries, Provenance(()), stack)
    except ArtifactError as error:
        return [str(error)]
    return []


def _folder(path: str | PathLike[str]) -> Path:
    if not Path(path).is_dir():
        raise InputError(f"{path} is not a folder.")
    return Path(path).resolve()
