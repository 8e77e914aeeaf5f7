"""The surface that the agent works on. A change that fails a check is undone, so it is always valid."""

import os
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wsb.agent_builder.checks import Holdings, holdings_of, require_no_worse
from wsb.builders.options import chosen_embedder
from wsb.builders.steps.memory import MEMORY_NAME
from wsb.protocol.builds import UnitSpec
from wsb.protocol.errors import ArtifactError, TransportError
from wsb.protocol.host_faults import raise_if_host_fault
from wsb.sandbox import output
from wsb.surface.errors import CallError, one_line
from wsb.surface.manifest import MANIFEST_NAME, Artifact, read_manifest
from wsb.surface.surface import Surface, open_surface
from wsb.util.text import size_text

UNDONE = "The change was undone."
TRACE_NAME = "agent-trace.jsonl"

# The copy for undoing counts as memory, and for a moment there are two.
SHARE_OF_MEMORY = 0.25
# A change that grows too large must be stopped before the host sees it pass the build's own limits.
SHARE_OF_OUTPUT = 0.5


def largest_surface(unit: UnitSpec) -> int:
    return int(min(SHARE_OF_OUTPUT * unit.budget.bytes, SHARE_OF_MEMORY * unit.budget.memory))


class Draft:
    def __init__(self, workspace: Path, out: Path, unit: UnitSpec) -> None:
        self.workspace, self.out, self.unit = workspace, out, unit
        self._opened, self._saved = ExitStack(), ExitStack()
        self._surface: Surface | None = None
        self._holdings = self._checked()
        self._save()

    @property
    def surface(self) -> Surface:
        if self._surface is None:
            embedder = chosen_embedder(self.unit.options)
            opening = open_surface(
                self.out,
                workspace=self.workspace,
                files=self.unit.files,
                embedders=[embedder] if embedder else [],
            )
            self._surface = self._opened.enter_context(opening)
        return self._surface

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Let the block write to the folder. Raises `CallError` if it failed, or had to be undone."""
        self._close_surface()  # DuckDB lets none write to a database that is being read
        try:
            yield
            if (listing := _listing(self.out)) != self._listing:
                _require_unreserved(path for path, _ in listing.items() - self._listing.items())
                holdings = self._checked()
                require_no_worse(self._holdings, holdings)
                self._holdings = holdings
                self._save()
        except (CallError, TransportError):
            self._undo()
            raise
        except Exception as error:  # a model's files and values can upset any library
            self._undo()
            raise_if_host_fault(error, holds_artifacts=True)
            reason = str(error) if isinstance(error, ArtifactError) else one_line(error)
            raise CallError(f"{UNDONE} {reason}") from None

    def declare(self, path: str, artifact: Artifact | None) -> None:
        """Set what the manifest lists at a path. It comes first, as the first index leads in a search."""
        manifest = read_manifest(self.out)
        artifacts = [artifact, *(each for each in manifest.artifacts if each.path != path)]
        manifest.but(artifacts=tuple(filter(None, artifacts))).write(self.out / MANIFEST_NAME)

    def declared(self, path: str) -> Artifact | None:
        return next((each for each in read_manifest(self.out).artifacts if each.path == path), None)

    def close(self) -> None:
        self._close_surface()
        self._saved.close()

    def _close_surface(self) -> None:
        self._surface = None
        self._opened.close()

    def _checked(self) -> Holdings:
        if output.size_of(self.out) > (largest := largest_surface(self.unit)):
            raise ArtifactError(f"The surface may have {size_text(largest)} at most.")
        if not (self.out / MANIFEST_NAME).is_file():
            raise ArtifactError(f"{MANIFEST_NAME} is missing.")
        manifest = read_manifest(self.out)
        # No server is started here, and one that does not start would fail every question.
        if any(artifact.kind == "mcp" for artifact in manifest.artifacts):
            raise ArtifactError("A server cannot be checked here, so none may be added.")
        return holdings_of(self.surface, manifest, self.unit)

    def _save(self) -> None:
        """The copy is a file with no name, which no command can delete."""
        with ExitStack() as stack:
            copy = stack.enter_context(tempfile.TemporaryFile())
            with tarfile.open(fileobj=copy, mode="w") as archive:
                archive.add(self.out, ".")
            self._saved.close()
            self._copy, self._saved, self._listing = copy, stack.pop_all(), _listing(self.out)

    def _undo(self) -> None:
        self._close_surface()
        if _listing(self.out) == self._listing:
            return
        self.out.mkdir(exist_ok=True)
        output.empty(self.out)
        self._copy.seek(0)
        with tarfile.open(fileobj=self._copy) as archive:
            archive.extractall(self.out, filter="data")
        self._listing = _listing(self.out)


def _require_unreserved(written: Iterable[str]) -> None:
    """The next update reads the memory, and the trace is written last."""
    if taken := {path.partition("/")[0] for path in written} & {MEMORY_NAME, TRACE_NAME}:
        raise ArtifactError(f"{min(taken)} is reserved. Write elsewhere.")


def _listing(folder: Path) -> dict[str, tuple[int, int]]:
    """Give each file's size and time. A folder has neither, as its time changes with scratch files."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            status = path.lstat()
            is_folder = path.name in folders and not path.is_symlink()
            found[path.relative_to(folder).as_posix()] = (
                (-1, -1) if is_folder else (status.st_size, status.st_mtime_ns)
            )
    return found
