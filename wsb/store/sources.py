"""Where a unit came from, and where a Builder's or a Worker's file lies. None of it is hashed."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field

from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import IntegrityError
from wsb.protocol.origins import Origin
from wsb.protocol.record import Stored
from wsb.protocol.units import Unit
from wsb.store.paths import Store

# The coarsest clock of a common file system, FAT's. A file written twice within it may keep its times.
CLOCK_STEP_NS = 2 * 10**9

Stamp = tuple[int, int, int, int]


class FolderSource(Stored):
    """The folder that a unit was last imported from."""

    folder: str
    questions: str | None = None
    questions_sha256: str | None = None
    answer_keys: dict[str, int] = Field(
        default={}, description="The size, by SHA-256, of each questions file so far and of each copy."
    )
    spare_copies: tuple[str, ...] = Field(default=(), description="Those that lay beside the questions file.")
    warnings: tuple[str, ...] = Field(default=(), description="Those that an update need not repeat.")
    files: dict[str, tuple[Stamp, str]] = Field(default={}, description="Each file's stamp and SHA-256.")

    def moved(self, folder: Path) -> "FolderSource":
        """A questions file inside the folder has moved with it."""
        questions = self.questions
        if questions and self.folder and Path(questions).is_relative_to(self.folder):
            questions = str(folder / Path(questions).relative_to(self.folder))
        return self.but(folder=str(folder), questions=questions)

    def known_hash(self, name: str, path: Path) -> str | None:
        """Give a file's hash without reading it, if it has not been touched since the import."""
        stamp, sha256 = self.files.get(name, (None, None))
        return sha256 if stamp and stamp == stamp_of(path) else None


class FunctionSource(Stored):
    """A `path.py:function` by its absolute path, so that it is found from any working folder."""

    named: str
    absolute: str


def stamp_of(path: Path | os.DirEntry[str]) -> Stamp | None:
    """The time of the last change of status is in it, because a copy can set back the other."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def settled_stamps(files: Mapping[str, Path]) -> dict[str, Stamp]:
    """Stamp the files whose next change is sure to show. Do it before they are read."""
    latest = time.time_ns() - CLOCK_STEP_NS
    return {name: stamp for name, path in files.items() if (stamp := stamp_of(path)) and stamp[2] < latest}


def folder_source(store: Store, unit_id: str) -> FolderSource | None:
    path = store.unit_source(unit_id)
    return FolderSource.read(path) if path.exists() else None


def unit_origin(store: Store, unit: Unit) -> Origin | None:
    """Give the origin of this version's last import. None if it has no record that can be read."""
    try:
        return Origin.read(store.origin(unit.id, unit.version))
    except IntegrityError:
        return None


def remember_builder(store: Store, run: str, builder: BuilderSpec) -> None:
    source = FunctionSource(named=builder.reference, absolute=_absolute(builder.reference))
    if builder.kind == "function" and _is_there(source.absolute):
        source.write(store.builder_source(run))


def reference_from_here(store: Store, run: str, builder: BuilderSpec) -> str:
    """Spell a run's Builder so that it means the file that it meant when the run was built."""
    path = store.builder_source(run)
    if builder.kind != "function" or not path.exists():
        return builder.reference
    source = FunctionSource.read(path)
    is_elsewhere = source.named == builder.reference and source.absolute != _absolute(builder.reference)
    return source.absolute if is_elsewhere and _is_there(source.absolute) else builder.reference


def remember_worker(store: Store, pin: str, reference: str) -> None:
    FunctionSource(named=reference, absolute=_absolute(reference)).write(store.worker_source(pin))


def remembered_worker(store: Store, pin: str) -> str | None:
    """Give the `path.py:function` that last had this digest, if its file is still there."""
    path = store.worker_source(pin)
    reference = FunctionSource.read(path).absolute if path.exists() else ""
    return reference if _is_there(reference) else None


def _is_there(reference: str) -> bool:
    return Path(reference.rpartition(":")[0]).is_file()


def _absolute(reference: str) -> str:
    return str(Path(reference).expanduser().absolute())
