"""One Builder's frozen work on one unit, in the store."""

import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from wsb.protocol.builds import Build, Freeze
from wsb.protocol.errors import IntegrityError
from wsb.protocol.ledger import Ledger
from wsb.protocol.questions import Question
from wsb.protocol.record import now
from wsb.protocol.results import BuilderWork, UnreadFile
from wsb.protocol.units import HashedFile, Unit
from wsb.store.copies import even_if_empty, raw_files
from wsb.store.frozen import Frozen, require_recorded
from wsb.store.paths import BuildFolder, Store
from wsb.store.releases import end_privacy, releases_by_content, remember_release
from wsb.store.units import load_unit, verify_workspace
from wsb.store.withdrawals import is_being_asked_again, verify_withdrawals

PAUSES_BEFORE_REREADING = (0.02, 0.1)  # seconds

Read = TypeVar("Read")


def despite_writers(read: Callable[[], Read]) -> Read:
    """Read a build's records without its lock, which a Builder or a Worker may hold for an hour.

    Each record appears whole, but one can be written between the reading of two. Damage outlasts a retry.
    """
    for pause in PAUSES_BEFORE_REREADING:
        with suppress(IntegrityError, FileNotFoundError):
            return read()
        time.sleep(pause)
    return read()


@dataclass(frozen=True)
class StoredBuild(Frozen):
    """A build, with its place in the store and the version of the unit that it was made from."""

    record: Build

    @classmethod
    def load(cls, store: Store, run: str, unit_id: str, build_id: str) -> "StoredBuild":
        record = Build.read(store.build(run, unit_id, build_id).record)
        return cls(store, run, load_unit(store, unit_id, record.unit_version), record)

    @property
    def folder(self) -> BuildFolder:
        return self.store.build(self.run, self.unit.id, self.record.id)

    @property
    def artifacts(self) -> Path:
        """The frozen files, to read once they are verified."""
        return even_if_empty(self.folder.artifacts)

    @property
    def workspace(self) -> Path:
        """The raw files, likewise."""
        return raw_files(self.store, self.unit)

    @property
    def digest(self) -> str | None:
        return self.record.digest

    def unread(self) -> tuple[UnreadFile, ...]:
        """List the unit's files that its Builder reports as unread; none if the manifest is broken."""
        return self._reported("unread")

    def partly_read(self) -> tuple[UnreadFile, ...]:
        """List those of which it left something out, such as scanned pages."""
        return self._reported("cut")

    def work(self) -> BuilderWork | None:
        from wsb.surface.manifest import reported_work

        record, lines = self.record, reported_work(self.folder.artifacts)
        work = BuilderWork(unit=self.unit.id, lines=lines, seconds=record.seconds, usage=record.usage)
        return work if lines else None

    def _reported(self, status: Literal["unread", "cut"]) -> tuple[UnreadFile, ...]:
        from wsb.readers.records import ONLY_TEXT_WAS_CUT
        from wsb.readers.unpacking import PROBLEM_INSIDE
        from wsb.surface.manifest import reported_problems

        problems = reported_problems(self.folder.artifacts, status)
        reasons: dict[str, dict[str, str]] = {}  # one for a file itself, and one for each file inside it
        for each in problems:
            if ONLY_TEXT_WAS_CUT not in each.reason:
                inside = PROBLEM_INSIDE.match(each.reason)
                reasons.setdefault(each.file, {})[inside["inner"] if inside else ""] = each.reason
        return tuple(
            UnreadFile(unit=self.unit.id, file=file.path, reason=reason)
            for file in self.unit.files
            for reason in reasons.get(file.path, {}).values()
        )

    def lock(self) -> AbstractContextManager[None]:
        return self.store.lock("builds", self.run, self.unit.id)

    def in_use(self) -> AbstractContextManager[None]:
        """Keep `wsb clean --revisions` from removing it. No other command is held up."""
        return self.store.reading(self.run, self.unit.id, self.record.id)

    def verify_records(self) -> Ledger:
        return despite_writers(super().verify_records)

    def verify(self) -> Ledger:
        """Check the raw files too, since a Worker may fall back on them."""
        ledger = super().verify()
        verify_workspace(self.store, self.unit)
        return ledger

    def verify_artifacts(self) -> None:
        super().verify()

    def frozen_files(self) -> tuple[HashedFile, ...]:
        """List the artifacts as they were frozen; none if the build failed, or that record is damaged."""
        try:
            return Freeze.read(self.folder.freeze).files
        except IntegrityError:
            return ()

    def release(self, ledger: Ledger, *, private: bool = False) -> tuple[Question, ...]:
        """`private` says that they are opened for a private challenge, which shows them to no entrant."""
        questions = super().release(ledger)
        remember_release(self.store, self.unit, self.run, now(), private=private)
        if not private:
            end_privacy(self.store, self.unit)
        return questions

    def is_late_for(self, unit: Unit) -> bool:
        """Whether its cold build came after the release of this later version's questions."""
        if self.record.post_release:
            return True
        # A release under its own name came after the cold build, or that would be marked.
        others = [each.at for each in releases_by_content(self.store, unit) if each.unit != unit.id]
        return bool(others) and min(others) < self._cold_build_time()

    def _cold_build_time(self) -> str:
        """If `wsb clean` has dropped the cold build, the earliest that descends from it stands in."""
        store, own = self.store, (self.record.builder, self.record.cold_seconds)
        folders = (
            store.build(self.run, self.unit.id, id_) for id_ in store.build_ids(self.run, self.unit.id)
        )
        records = ((folder, Build.read(folder.record)) for folder in folders)
        line = (folder for folder, record in records if (record.builder, record.cold_seconds) == own)
        return min(Ledger.read(folder.ledger).events[0].at for folder in line)

    def release_markers(self, questions: Iterable[Question]) -> Iterable[Path]:
        return {self.store.first_release(question.workspace) for question in questions}

    def verify_later_records(self, ledger: Ledger) -> None:
        for trial in self.folder.trials():
            where: dict[str, str | int] = {"worker": trial.worker, "trial": trial.trial}
            if trial.predictions.exists():
                require_recorded(ledger, "answered", "predictions", trial.predictions, **where)
                require_recorded(ledger, "answered", "traces", trial.traces, **where)
            if trial.scores.exists():
                require_recorded(ledger, "scored", "scores", trial.scores, **where)
            verify_withdrawals(ledger, trial)
        for event in ledger.events:
            if event.event == "answered":
                trial = self.folder.trial(str(event.data["worker"]), int(str(event.data["trial"])))
                is_stored = trial.predictions.exists() or trial.journal.exists()
                if not (is_stored or (is_being_asked_again(ledger, trial) and trial.path.exists())):
                    raise IntegrityError(f"{trial.predictions} is in the ledger, but missing.")

    def describe_change(self) -> str:
        return (
            f"The artifacts of {self.run} for {self.unit.id} are not as they were frozen. "
            f"Restore {self.folder.artifacts}, or build again with --rebuild."
        )
