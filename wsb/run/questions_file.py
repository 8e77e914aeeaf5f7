"""Keep track of a unit's questions file, so that it stays out of the workspace wherever it is moved."""

from functools import cached_property
from pathlib import Path

from wsb.datasets.copies import holds_questions
from wsb.datasets.folder import withheld_from
from wsb.datasets.question_files import SUFFIXES
from wsb.protocol.digests import sha256_file
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.sources import FolderSource
from wsb.util.text import some_of

SMALL_BYTES = 256 << 10
MAX_GROWTH = 4  # a file is searched for questions if it is small, or at most this many times their file


class Copies:
    """Tells the questions files that a unit has had, and their copies, from the files of its workspace.

    An edited copy is known only by the sealed questions. `ask` and `mcp` leave the seal shut.
    """

    def __init__(self, store: Store, unit: Unit, source: FolderSource, *, may_unseal: bool) -> None:
        self._store, self._unit, self._may_unseal = store, unit, may_unseal
        self._known = source.answer_keys
        self._sizes = set(self._known.values())
        self._current = Path(source.questions).resolve() if source.questions else None

    def is_copy(self, path: Path) -> bool:
        size = path.stat().st_size
        if path == self._current or (size in self._sizes and sha256_file(path) in self._known):
            return True
        if not (self._current and self._may_unseal):
            return False
        if size > max(SMALL_BYTES, MAX_GROWTH * max(self._sizes, default=0)):
            return False
        # A file of the workspace stays, since the questions may have been taken from it.
        if path.name in self._imported or not self._questions:
            return False
        return holds_questions(path, self._questions) and sha256_file(path) not in self._imported

    @cached_property
    def _imported(self) -> set[str]:
        """The name and the hash of each file, as a file that is moved keeps one of them."""
        return {mark for file in self._unit.files for mark in (file.path.rpartition("/")[2], file.sha256)}

    @cached_property
    def _questions(self) -> set[str]:
        asked = zip(open_questions(self._store, self._unit), open_gold(self._store, self._unit), strict=True)
        return {question.text for question, gold in asked if not gold.generated}


def with_answer_keys(source: FolderSource, draft: UnitDraft) -> FolderSource:
    """Remember the questions file, and the copies of it that a draft has left out."""
    copies = _copies_in(source, draft)
    own = Path(source.questions or "").resolve()
    paths = [path for path in (own, *copies.values()) if path.is_file()]
    keys = {sha256_file(path): size for path in paths if (size := path.stat().st_size)}
    source = source.but(answer_keys=source.answer_keys | keys)
    if not draft.questions:
        return source
    return source.but(spare_copies=tuple(name for name, path in copies.items() if path != own))


def moved_questions_file(source: FolderSource, draft: UnitDraft) -> Path | None:
    """Find the one file that a missing questions file has become. A backup or an old version is not it."""
    missing = Path(source.questions or "")
    hashes = {
        path: sha256_file(path)
        for name, path in _copies_in(source, draft).items()
        if name not in source.spare_copies and path.suffix.lower() in {*SUFFIXES, missing.suffix.lower()}
    }
    same = [path for path, digest in hashes.items() if digest == source.questions_sha256]
    edited = [path for path, digest in hashes.items() if digest not in source.answer_keys]
    found = [path for path in same + edited if path.name == missing.name] or same + edited
    return found[0] if len(found) == 1 else None


def missing_questions_file(source: FolderSource, draft: UnitDraft) -> str:
    copies = f" Left out as copies of it: {some_of(names)}." if (names := withheld_from(draft)) else ""
    return (
        f"The questions file is not at {source.questions}, so the questions stay as they were.{copies} "
        f"If it has moved, run `wsb update {draft.id} --questions FILE`."
    )


def _copies_in(source: FolderSource, draft: UnitDraft) -> dict[str, Path]:
    return {name: Path(source.folder).resolve() / name for name in withheld_from(draft)}
