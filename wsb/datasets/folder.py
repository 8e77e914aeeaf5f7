"""Import a user's own folder as a unit, leaving out any file that would give the answers away."""

import filecmp
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from wsb.datasets.entries import QuestionEntry, read_entries
from wsb.datasets.evidence import with_questions
from wsb.datasets.question_files import SUFFIXES
from wsb.datasets.walk import Listing, is_store, list_files
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit, Workspace

HEAD_BYTES = 1 << 20
QUESTIONS = "the questions file, or a copy of it"
RELEASE_RECORDS = {"task_units.jsonl", "persona_units.jsonl", "release_manifest.json"}
_TASK_METADATA = re.compile(rb'"(data_manifest|rubrics|file_dep_graph)"\s*:')
_GOLD_KEY = re.compile(rb'"gold_answer"\s*:')
_GOLD_COLUMN = re.compile(rb"(?i)(?:^|[,;\t])\W{0,4}gold[_ ]answer\W{0,2}(?:[,;\t]|$)", re.MULTILINE)


def folder_draft(
    folder: Path,
    name: str,
    *,
    questions: Path | None = None,
    role: str = "",
    exclude: Sequence[Path] = (),
    known_hash: Callable[[str, Path], str | None] | None = None,
    is_copy: Callable[[Path], bool] | None = None,
) -> UnitDraft:
    """Draft a unit from a folder. `exclude` lists paths to keep out of it: the store and its key.

    `known_hash` answers for a file that has been imported as it is now. Such a file is not opened.
    `is_copy` recognises the questions files of earlier imports.
    """
    private = {path.resolve() for path in exclude}
    root = _checked_root(folder, private)
    entries = read_entries(questions) if questions else []
    listing = list_files(root, private)
    hashes = {
        name: found
        for name, path in listing.files.items()
        if known_hash and (found := known_hash(name, path))
    }
    _leave_out_answers(listing, listing.files.keys() - hashes.keys(), questions, entries, is_copy)
    _leave_out_stray_links(listing)
    if not listing.files:
        raise InputError(" ".join([f"{folder} has no files to import.", *listing.warnings()]))
    draft = UnitDraft(
        id=name,
        track="task",
        role=role,
        files=listing.files,
        workspaces=[Workspace(id=name, persona=role)],
        facts={"source": "folder", "withheld": list(listing.skipped.get(QUESTIONS, []))},
        hashes=hashes,
        warnings=listing.warnings(),
    )
    return with_questions(draft, entries)


def withheld_from(imported: UnitDraft | Unit) -> list[str]:
    """Name the files that were left out as the questions file or its copies."""
    names = imported.facts.get("withheld")
    return list(map(str, names)) if isinstance(names, list) else []


def still_withheld(draft: UnitDraft, earlier: Unit) -> UnitDraft:
    """Leave out the questions files that the earlier import left out, when its questions are kept."""
    listing = Listing(dict(draft.files))
    for name in withheld_from(earlier):
        if name in draft.files:
            listing.skip(name, QUESTIONS)
    return replace(draft, files=listing.files, warnings=[*draft.warnings, *listing.warnings()])


def _checked_root(folder: Path, private: set[Path]) -> Path:
    if not folder.is_dir():
        problem = "is a file; give the folder that holds it" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}.")
    root = folder.resolve()
    if root in private or is_store(root):
        raise InputError(f"{folder} is a wsb store. Import another folder, or move the store with --home.")
    return root


def _leave_out_answers(
    listing: Listing,
    names: Collection[str],
    questions: Path | None,
    entries: Sequence[QuestionEntry],
    is_copy: Callable[[Path], bool] | None,
) -> None:
    for name in sorted(names):
        path = listing.files[name]
        if (questions and _is_version_of(path, questions, entries)) or (is_copy and is_copy(path)):
            listing.skip(name, QUESTIONS)
        elif _is_upstream_metadata(path):
            listing.skip(name, "benchmark metadata")
        elif _holds_gold(path):
            listing.skip(name, "holds gold answers; give it to --questions to use it")


def _is_version_of(path: Path, questions: Path, entries: Sequence[QuestionEntry]) -> bool:
    """Whether a file is the questions file, or a copy, backup or export of it."""
    is_backup = questions.suffix and re.fullmatch(rf"{re.escape(questions.name)}[.~].*", path.name)
    if is_backup or filecmp.cmp(path, questions, shallow=False):
        return True
    is_namesake = re.search(rf"(?i)(?<![a-z]){re.escape(questions.stem)}(?![a-z])", path.stem)
    if not is_namesake or path.suffix.lower() not in SUFFIXES:
        return False
    try:
        asked = {entry.text for entry in read_entries(path)}
    except InputError:
        return False
    return any(entry.text in asked for entry in entries)


def _is_upstream_metadata(path: Path) -> bool:
    if path.name == "metadata.json":
        return bool(_TASK_METADATA.search(_head(path)))
    if path.name == "unit.json":
        return (path.parent / "workspace").is_dir() or path.parent.parent.name == "persona_units"
    return path.name in RELEASE_RECORDS and (path.parent / "task_units").is_dir()


def _holds_gold(path: Path) -> bool:
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if suffixes & {".json", ".jsonl"}:
        return bool(_GOLD_KEY.search(_head(path)))
    return bool(suffixes & {".csv", ".tsv"} and _GOLD_COLUMN.search(_head(path)))


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(HEAD_BYTES)


def _leave_out_stray_links(listing: Listing) -> None:
    """Leave out every link whose target is not itself one of the imported files."""
    imported = {path for path in listing.files.values() if not path.is_symlink()}
    for name, path in list(listing.files.items()):
        if path not in imported and path.resolve() not in imported:
            listing.skip(name, "link to a file outside the workspace")
