"""The one owner of the store's paths.

store.json                          the format version
private/                            the seal's key and the signing key
signer.pem                          the public key of the last export
blobs/ab/<sha256>                   each raw file, once
workspaces/<digest>/                hard links to blobs
units/<unit>/current.json           the version that the name stands for
units/<unit>/source.json            the folder that it was imported from
units/<unit>/<version>/             unit.json, upstream.json, origin.json
sealed/<unit>/<version>/            questions.bin, gold.bin
released/<workspace>.json           when its questions were first released
released/units/<unit>/<version>.json   the same by content: its files, and keyed hashes of its questions
runs/<run>/revisions/<n>.json       the Builder, and its build of each unit
runs/<run>/source.json              where the Builder's file lies
runs/<run>/workers/<key>.json       a Worker that served the run
runs/<run>/builds/<unit>/<build>/   see BuildFolder
runs/<run>/rebuilds/<unit>/         which recorded replies belong to the last --rebuild
workers/<digest>.json               where the file of an outside Worker lies
research/<run>/<unit>/<key>/        study.json, and an ExplorationFolder for each entity
experiments/<id>.json, <id>.md      an experiment's notebook, and its final workflow
challenges/<digest>/                challenge.json, with its terms and attempts, and bundles/
replies/                            recorded model calls
locks/
"""

import fcntl
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from wsb.protocol.errors import InputError
from wsb.util.files import remove_at_once, write_atomically
from wsb.util.progress import log
from wsb.util.text import natural_order

FORMAT = 1
LONGEST_NAME = 80
# The run that holds the tables for `wsb research`. The space keeps it apart from any run of a user's.
RESEARCH_TABLES = "research tables"
# The same for the builds that `wsb experiment` serves to its workflows.
EXPERIMENT_BUILDS = "experiment builds"


def checked_name(name: str, what: str) -> str:
    """Check the name of a unit or a run, which becomes the name of a folder."""
    if not re.fullmatch(r"\w[\w.-]*", name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"{name!r} cannot name a {what}. Use up to {LONGEST_NAME} letters, digits, '_', '-' and '.'."
        )
    return name


class TrialFolder:
    """One Worker's answers to one build's questions, in one trial."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.worker = path.parent.name
        self.trial = int(path.name)
        self.journal = path / "journal.jsonl"
        self.predictions = path / "predictions.jsonl"
        self.traces = path / "traces.jsonl"
        self.scores = path / "scores.json"
        self.records = (self.predictions, self.traces, self.scores)

    def replaced(self, round_number: int) -> Path:
        """The folder that keeps the records as they were before this round of `wsb retry`."""
        return self.path / "replaced" / str(round_number)


class FrozenFolder:
    """Frozen files with their hashes and ledger. It appears whole, by a rename, and is never overwritten."""

    def __init__(self, path: Path, record_name: str) -> None:
        self.path = path
        self.artifacts = path / "artifacts"
        self.record = path / record_name
        self.freeze = path / "freeze.json"
        self.manifest = path / "manifest.sha256"
        self.ledger = path / "ledger.jsonl"


class BuildFolder(FrozenFolder):
    """One build of one unit, and the answers that Workers gave from it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "build.json")
        self.log = path / "build.log"

    def trial(self, worker: str, number: int) -> TrialFolder:
        return TrialFolder(self.path / "answers" / worker / str(number))

    def trials(self) -> list[TrialFolder]:
        return [TrialFolder(path) for path in sorted(self.path.glob("answers/*/[0-9]*"))]

    def scored_trials(self, worker: str, count: int) -> list[TrialFolder]:
        trials = (self.trial(worker, number) for number in range(1, count + 1))
        return [trial for trial in trials if trial.scores.exists()]


class ExplorationFolder(FrozenFolder):
    """One entity's insights, and the marks that judges gave them."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "exploration.json")
        self.findings = self.artifacts / "insights.json"
        self.trace = self.artifacts / "trace.jsonl"

    def marks(self, judge: str) -> Path:
        return self.path / "marks" / f"{judge}.json"

    def all_marks(self) -> list[Path]:
        return sorted(self.path.glob("marks/*.json"))


@dataclass(frozen=True)
class Store:
    home: Path

    @classmethod
    def open(cls, home: Path) -> "Store":
        """Check the format. Nothing is created until something is stored."""
        store = cls(home.expanduser().resolve())
        if store.home.is_file():
            raise InputError(f"{home} is a file; --home needs a folder.")
        if store.marker.exists():
            try:
                version = int(json.loads(store.marker.read_bytes())["format"])
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{home} is not a wsb store: {store.marker.name} is not ours.") from None
            if version > FORMAT:
                raise InputError(f"{home} was written by a later wsb (format {version}). Upgrade to open it.")
        return store

    @property
    def is_read_only(self) -> bool:
        """Root may write whatever the modes say, but does as they say here."""
        folders = (folder for folder in (self.home, self.home / "locks") if folder.exists())
        return any(not (os.access(folder, os.W_OK) and folder.stat().st_mode & 0o222) for folder in folders)

    def require_writable(self) -> None:
        if self.is_read_only:
            raise InputError(
                f"The store {self.home} is read-only, and this command writes to it. "
                "Use a copy of your own, with --home."
            )

    def create(self) -> None:
        self.require_writable()
        if not self.marker.exists():
            (self.home / "units").mkdir(parents=True, exist_ok=True)
            write_atomically(self.marker, json.dumps({"format": FORMAT}).encode() + b"\n")

    @contextmanager
    def lock(self, *names: str) -> Iterator[None]:
        """Keep other commands and threads out. The system frees the lock if we are killed."""
        from filelock import FileLock, Timeout

        self.require_writable()
        lock = FileLock(self._lock_file(names))
        try:
            lock.acquire(timeout=5)
        except Timeout:
            log.info("Waiting for another command that is working on %s", "/".join(names))
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def unless_read_only(self, lock: AbstractContextManager[None]) -> AbstractContextManager[None]:
        """Take a lock only to read. In a read-only store, a reader does without."""
        return nullcontext() if self.is_read_only else lock

    def is_locked(self, *names: str) -> bool:
        from filelock import FileLock, Timeout

        try:
            with FileLock(self._lock_file(names), blocking=False):
                return False
        except Timeout:
            return True

    @contextmanager
    def reading(self, run: str, unit: str, build: str) -> Iterator[None]:
        """Mark a build as open. Any number of commands may, and the system unmarks it if one is killed."""
        path, mode = self._lock_file(["readers", run, unit, build]), "rb"
        if not self.is_read_only:
            path, mode = self._readers_file(run, unit, build), "a+b"
        elif not os.access(path, os.R_OK):
            yield
            return
        with path.open(mode) as mark:
            fcntl.flock(mark, fcntl.LOCK_SH)
            yield

    def remove_unless_read(self, run: str, unit: str, build: str) -> bool:
        path = self._readers_file(run, unit, build)
        with path.open("a+b") as mark:
            try:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            remove_at_once(self.build(run, unit, build).path)
            path.unlink()
        return True

    def _readers_file(self, *names: str) -> Path:
        path = self._lock_file(["readers", *names])
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _lock_file(self, names: Sequence[str]) -> Path:
        return self.home.joinpath("locks", *names[:-1], f"{names[-1]}.lock")

    def work_folders(self) -> Iterator[tuple[tuple[str, ...], Path]]:
        """List each folder where a killed command can leave something large, with the lock that guards it."""
        for folder in self.home.glob("runs/*/builds/*"):
            yield ("builds", folder.parts[-3], folder.name), folder
        for folder in self.home.glob("research/*/*/*"):
            yield folder.parts[-4:], folder
        for folder in [*self.home.glob("blobs/*"), *self.home.glob("workspaces"), *self.home.glob("units/*")]:
            yield ("import",), folder

    @property
    def marker(self) -> Path:
        return self.home / "store.json"

    @property
    def seal_key(self) -> Path:
        return Path(os.environ.get("WSB_SEAL_KEY_FILE") or self.home / "private" / "seal.key").resolve()

    @property
    def secret_paths(self) -> list[Path]:
        """What must never be imported, or shown to a Builder."""
        return [self.home, *([self.seal_key] if os.access(self.seal_key, os.F_OK) else [])]

    @property
    def signing_key(self) -> Path:
        return self.home / "private" / "signing.pem"

    @property
    def public_key(self) -> Path:
        return self.home / "signer.pem"

    @property
    def replies(self) -> Path:
        return self.home / "replies"

    def blob(self, sha256: str) -> Path:
        return self.home / "blobs" / sha256[:2] / sha256

    def workspace(self, digest: str) -> Path:
        return self.home / "workspaces" / digest

    def blobs(self) -> list[Path]:
        return list(self.home.glob("blobs/*/[!.]*"))

    def workspaces(self) -> list[Path]:
        return list(self.home.glob("workspaces/[!.]*"))

    def unit_records(self) -> list[Path]:
        return list(self.home.glob("units/*/[!.]*/unit.json"))

    def unit_ids(self) -> list[str]:
        return sorted(
            (path.parent.name for path in self.home.glob("units/*/current.json")), key=natural_order
        )

    def current_unit(self, unit: str) -> Path:
        return self.home / "units" / unit / "current.json"

    def unit_source(self, unit: str) -> Path:
        return self.home / "units" / unit / "source.json"

    def unit_versions(self, unit: str) -> list[str]:
        """List the versions that the store holds, in no order that has a meaning."""
        return sorted(path.parent.name for path in (self.home / "units" / unit).glob("[!.]*/unit.json"))

    def unit_record(self, unit: str, version: str) -> Path:
        return self.home / "units" / unit / version / "unit.json"

    def upstream_record(self, unit: str, version: str) -> Path:
        return self.home / "units" / unit / version / "upstream.json"

    def origin(self, unit: str, version: str) -> Path:
        return self.home / "units" / unit / version / "origin.json"

    def sealed(self, unit: str, version: str, part: str) -> Path:
        return self.home / "sealed" / unit / version / f"{part}.bin"

    def sealed_files(self) -> Iterator[Path]:
        return self.home.glob("sealed/*/*/[!.]*.bin")

    def first_release(self, workspace: str) -> Path:
        return self.home / "released" / f"{workspace}.json"

    def has_releases(self) -> bool:
        return (self.home / "released").exists()

    def content_release(self, unit: str, version: str) -> Path:
        return self.home / "released" / "units" / unit / f"{version}.json"

    def content_releases(self) -> list[Path]:
        return sorted(self.home.glob("released/units/*/[!.]*.json"))

    @property
    def all_releases_have_content(self) -> Path:
        return self.home / "released" / "units" / "all releases"

    def run_names(self) -> list[str]:
        names = {path.parts[-3] for path in self.home.glob("runs/*/revisions/[0-9]*.json")}
        return sorted(names - {RESEARCH_TABLES, EXPERIMENT_BUILDS}, key=natural_order)

    def revision(self, run: str, number: int) -> Path:
        return self.home / "runs" / run / "revisions" / f"{number}.json"

    def revision_numbers(self, run: str) -> list[int]:
        return sorted(int(path.stem) for path in self.revision(run, 1).parent.glob("[0-9]*.json"))

    def builder_source(self, run: str) -> Path:
        return self.home / "runs" / run / "source.json"

    def worker_source(self, pin: str) -> Path:
        return self.home / "workers" / f"{pin}.json"

    def servings(self, run: str) -> Path:
        return self.home / "runs" / run / "workers"

    def builds(self, run: str, unit: str) -> Path:
        return self.home / "runs" / run / "builds" / unit

    def build_ids(self, run: str, unit: str) -> list[str]:
        return sorted((path.name for path in self.builds(run, unit).glob("[!.]*")), key=natural_order)

    def build_records(self, unit: str) -> list[Path]:
        """List the unit's builds in every run, those of research and experiments included."""
        return list(self.home.glob(f"runs/*/builds/{unit}/[!.]*/build.json"))

    def build(self, run: str, unit: str, build: str) -> BuildFolder:
        return BuildFolder(self.builds(run, unit) / build)

    def rebuild(self, run: str, unit: str, key: str) -> Path:
        return self.home / "runs" / run / "rebuilds" / unit / f"{key}.json"

    def experiment(self, experiment: str) -> Path:
        return self.home / "experiments" / f"{experiment}.json"

    def final_workflow(self, experiment: str) -> Path:
        return self.home / "experiments" / f"{experiment}.md"

    def challenge(self, digest: str) -> Path:
        return self.home / "challenges" / digest / "challenge.json"

    def challenge_bundle(self, digest: str, entrant: str, attempt: int | None) -> Path:
        return self.home / "challenges" / digest / "bundles" / f"{entrant}.{attempt}.bundle.json"

    def challenges(self) -> list[Path]:
        return list(self.home.glob("challenges/*/challenge.json"))

    def explored_units(self) -> set[tuple[str, str]]:
        """List each research run and unit that has frozen insights."""
        return {
            (path.parts[-5], path.parts[-4]) for path in self.home.glob("research/*/*/*/[!.]*/freeze.json")
        }

    def study_records(self) -> list[Path]:
        return sorted(self.home.glob("research/*/*/*/study.json"))

    def study_record(self, run: str, unit: str, key: str) -> Path:
        return self.home / "research" / run / unit / key / "study.json"

    def exploration(self, run: str, unit: str, key: str, entity_key: str) -> ExplorationFolder:
        return ExplorationFolder(self.study_record(run, unit, key).with_name(entity_key))
