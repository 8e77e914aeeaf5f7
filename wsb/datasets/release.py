"""Find the benchmark's two parts and its lock, in local copies or on the Hub."""

import glob
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wsb.datasets.hub import Snapshot, UnknownRevisionError, download
from wsb.datasets.layouts import task_folders
from wsb.datasets.lock import LOCK_FILE, LOCK_NAME, Lock, read_lock
from wsb.protocol.errors import InputError, WsbError
from wsb.util.progress import log

WORKSPACES_DATASET = "lhpku20010120/WorkSurface-Build"
QUESTIONS_DATASET = "lhpku20010120/WorkSurface-Bench"
QUESTIONS_FILE = "data/tasks.jsonl"

_LOCAL_COPIES = (
    "Check the network, or import local copies: `wsb import worksurface --workspaces DIR --tasks FILE`."
)


@dataclass(frozen=True)
class ReleasePart:
    """The questions file, or the folder that holds the workspaces."""

    path: Path
    snapshot: Snapshot | None = None

    @property
    def commit(self) -> str | None:
        return self.snapshot.commit if self.snapshot else None

    def task_folders(self) -> dict[str, Path]:
        """Of a task that the Hub does not have, nothing was downloaded."""
        return {} if self.snapshot and not (self.path / "task_units").is_dir() else task_folders(self.path)


def check_revision(flag: str, revision: str | None, local_flag: str, local: Path | None) -> None:
    if revision is not None and local:
        raise InputError(
            f"{flag} chooses what to download, so it cannot go with the local copy in {local_flag}. "
            "Give one of them."
        )
    if revision is not None and not revision.strip():
        raise InputError(f"{flag} is empty. Give a commit, a branch or a tag.")


def at_or_main(fetch: Callable[[str | None], ReleasePart], revision: str) -> tuple[ReleasePart, bool]:
    """Fetch at a revision that may be the other dataset's. Also tell whether this one has it."""
    try:
        return fetch(revision), True
    except WsbError as error:  # offline, a cache cannot tell which it is
        part = fetch(None)
        log.warning("%s Its main branch is taken.", str(error).removesuffix(_LOCAL_COPIES).strip())
        return part, False


def fetch_questions(revision: str | None) -> ReleasePart:
    snapshot = _download(QUESTIONS_DATASET, revision, [QUESTIONS_FILE])
    if not (snapshot.folder / QUESTIONS_FILE).is_file():
        raise InputError(f"{QUESTIONS_DATASET} has no {QUESTIONS_FILE} at {snapshot.commit}.")
    return ReleasePart(snapshot.folder / QUESTIONS_FILE, snapshot)


def fetch_workspaces(revision: str | None, tasks: Collection[str], *, personas: bool) -> ReleasePart:
    """Download the workspaces of `tasks`, or all if none is named."""
    patterns = [f"task_units/{glob.escape(unit)}/*" for unit in sorted(tasks)] or ["task_units/*"]
    if personas:
        patterns.append("persona_units/*/unit.json")
    snapshot = _download(WORKSPACES_DATASET, revision, patterns)
    return ReleasePart(snapshot.folder, snapshot)


def _download(dataset: str, revision: str | None, patterns: Sequence[str]) -> Snapshot:
    try:
        return download(dataset, revision and revision.strip(), patterns, optional=LOCK_FILE)
    except UnknownRevisionError:
        raise
    except WsbError as error:
        raise WsbError(f"{error} {_LOCAL_COPIES}") from None


def find_lock(workspaces: ReleasePart, questions: ReleasePart, units: Collection[str]) -> Lock:
    """Take the first lock that can be used, starting with the workspaces' own."""
    problems = []
    for part in (workspaces, questions):
        for path in filter(Path.is_file, _lock_places(part)):
            lock = read_lock(path, units)
            if not lock.problem:
                return lock
            problems.append(lock.problem)
        if part.snapshot and part.snapshot.problem:
            problems.append(f"{LOCK_FILE} could not be had. {part.snapshot.problem}")
    return Lock(problem=problems[0] if problems else f"no {LOCK_FILE} came with the workspaces or questions.")


def _lock_places(part: ReleasePart) -> Iterator[Path]:
    if part.snapshot:
        yield part.snapshot.folder / LOCK_FILE
    elif part.path.is_dir():
        task = next(iter(part.task_folders().values()))
        yield from (folder / LOCK_FILE for folder in (part.path, task.absolute().parent.parent))
        yield part.path / LOCK_NAME
    else:
        # A link is not followed: in the Hub's cache it leads out of the snapshot.
        folder = part.path.absolute().parent
        yield from (folder.parent / LOCK_FILE, folder / LOCK_FILE, folder / LOCK_NAME)
