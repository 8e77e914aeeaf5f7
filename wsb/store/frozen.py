"""Freeze, verify and release: the same three steps for a Builder's artifacts and an explorer's insights."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.builds import Freeze
from wsb.protocol.digests import sha256_file
from wsb.protocol.errors import IntegrityError
from wsb.protocol.freeze import changes, digest_of, manifest_of
from wsb.protocol.ledger import EventKind, Ledger
from wsb.protocol.questions import Question
from wsb.protocol.record import Stored, now, read_record
from wsb.protocol.units import Unit
from wsb.store.paths import FrozenFolder, Store
from wsb.store.releases import FirstRelease
from wsb.store.sealed import open_questions
from wsb.util.files import write_atomically


@dataclass(frozen=True)
class Frozen(ABC):
    """Work on a unit that was fixed by its hashes before the unit's questions were opened."""

    store: Store
    run: str
    unit: Unit

    @property
    @abstractmethod
    def folder(self) -> FrozenFolder: ...

    @property
    @abstractmethod
    def digest(self) -> str | None:
        """The hash of all the frozen files; None if the work failed."""

    @property
    def identity(self) -> Mapping[str, str]:
        """What the ledger's first event says of it, beside the hashes of its records."""
        return {}

    @abstractmethod
    def lock(self) -> AbstractContextManager[None]:
        """Keep other commands out. Hold it from verifying until the last addition to the ledger."""

    @abstractmethod
    def release_markers(self, questions: Iterable[Question]) -> Iterable[Path]:
        """Name the files that hold the `FirstRelease` of these questions."""

    @abstractmethod
    def verify_later_records(self, ledger: Ledger) -> None:
        """Check the answers and scores that were stored after the freeze."""

    @abstractmethod
    def describe_change(self) -> str:
        """Say that the frozen files have changed, and what the user can do."""

    def write_freeze(self, staged: FrozenFolder, record: Stored, frozen: Freeze | None) -> None:
        """Write the record, the hashes and a new ledger into the folder that is about to take its place.

        Failed work gets a ledger too, with no files, so that its questions can be released and score 0.
        """
        record.write(staged.record)
        if frozen:
            frozen.write(staged.freeze)
            write_atomically(staged.manifest, manifest_of(frozen.files))
        hashes = {staged.record.stem: sha256_file(staged.record), "unit": sha256_file(self._unit_record)}
        ledger = Ledger([], staged.ledger)
        ledger.record("built", **self.identity, **hashes)
        ledger.record("frozen", digest=frozen.digest if frozen else None)

    def verify_records(self) -> Ledger:
        """Check every record against the ledger. This is cheap, as no artifact is read."""
        folder = self.folder
        ledger = Ledger.read(folder.ledger)
        require_recorded(ledger, "built", folder.record.stem, folder.record, **self.identity)
        require_recorded(ledger, "built", "unit", self._unit_record)
        self.verify_later_records(ledger)
        return ledger

    def verify(self) -> Ledger:
        """Check the records, and hash the frozen files again. Raises `IntegrityError` on any change."""
        folder, ledger = self.folder, self.verify_records()
        if self.digest is None:
            return ledger
        files = Freeze.read(folder.freeze).files
        if not ledger.find("frozen", digest=digest_of(files)):
            raise IntegrityError(f"{folder.freeze} is not what the ledger recorded.")
        if read_record(folder.manifest) != manifest_of(files):
            raise IntegrityError(f"{folder.manifest} is not what the ledger recorded.")
        if changed := changes(folder.artifacts, files):
            raise IntegrityError("\n  ".join([self.describe_change(), *changed]))
        return ledger

    def release(self, ledger: Ledger) -> tuple[Question, ...]:
        """Unseal the questions. `ledger` is from `verify`, and refuses a release that follows no freeze."""
        questions = open_questions(self.store, self.unit)
        ledger.record("released", commitment=self.unit.commitment.questions)
        for marker in self.release_markers(questions):
            if not marker.exists():
                FirstRelease(run=self.run, at=now()).write(marker)
        return questions

    @property
    def _unit_record(self) -> Path:
        return self.store.unit_record(self.unit.id, self.unit.version)


def require_recorded(ledger: Ledger, kind: EventKind, field: str, path: Path, **where: str | int) -> None:
    """Check a file against its event. The event is written first, so a file with none has been changed."""
    if not path.is_file():
        raise IntegrityError(f"The record {path} is missing.")
    if not ledger.find(kind, **where, **{field: sha256_file(path)}):
        raise IntegrityError(f"{path} is not what the ledger recorded.")
