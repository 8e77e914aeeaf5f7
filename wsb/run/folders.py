"""Import a user's folder, for the first time or again, and say what has changed in it."""

import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wsb.datasets.folder import QUESTIONS, folder_draft, still_withheld
from wsb.datasets.question_files import check_is_file
from wsb.options.update import UpdateOptions
from wsb.protocol.changes import Changes, hashes_of, moves_between
from wsb.protocol.digests import sha256_file
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.run.importing import import_drafts
from wsb.run.kept_questions import with_earlier_questions
from wsb.run.listing import Units
from wsb.run.questions_file import Copies, missing_questions_file, moved_questions_file, with_answer_keys
from wsb.store.paths import Store
from wsb.store.sources import FolderSource, Stamp, folder_source, settled_stamps
from wsb.store.units import load_unit
from wsb.util.progress import log


class Reimport(NamedTuple):
    earlier: Unit
    unit: Unit
    questions_changed: bool
    questions_problem: str | None  # why the questions file was not read


def import_folder(store: Store, folder: Path, name: str, questions: Path | None, role: str) -> Units:
    """Read every file. A unit of that name keeps its role and questions, unless others are given."""
    earlier = load_unit(store, name) if name in store.unit_ids() else None
    role = role or (earlier.role if earlier else "")
    source = (folder_source(store, name) if earlier else None) or FolderSource(folder="")
    source = source.but(folder=str(folder.absolute()))
    is_copy = Copies(store, earlier, source, may_unseal=True).is_copy if earlier else None
    draft = folder_draft(
        folder, name, questions=questions, role=role, exclude=store.secret_paths, is_copy=is_copy
    )
    if questions:
        source = source.but(questions=str(questions.absolute()), questions_sha256=sha256_file(questions))
    stamps = settled_stamps(draft.files)
    imported = import_drafts(store, [with_earlier_questions(store, draft, earlier) if earlier else draft])
    unit = load_unit(store, name, imported[0].version)
    _stamped(source, stamps, unit, draft).write(store.unit_source(name))
    return imported


def import_again(store: Store, unit_id: str, options: UpdateOptions) -> Reimport:
    """Read only what was touched. A watch goes on past a mistake in the questions file."""
    unit = earlier = load_unit(store, unit_id)
    known = folder_source(store, unit_id)
    source = _source_to_read(earlier, known, options.folder)
    if options.questions:
        check_is_file(options.questions)
        source = source.but(questions=str(options.questions.absolute()), questions_sha256=None)
    now, found, problem = _read_again(
        store, earlier, source, despite_mistakes=options.watch and not options.questions
    )
    is_edited = now.questions_sha256 != source.questions_sha256
    stamps = settled_stamps(found.files)
    draft = found if is_edited else still_withheld(found, earlier)
    draft = replace(
        draft, hashes=_hashes_now(draft), warnings=[w for w in found.warnings if w not in source.warnings]
    )
    if options.folder and not (known and Path(known.folder).resolve() == options.folder.resolve()):
        _refuse_another_folder(earlier, draft.hashes, options.folder)
    if now.questions != source.questions:
        log.warning("The questions file has moved to %s, and is read from there now.", now.questions)
    if is_edited or draft.hashes != hashes_of(earlier.files):
        if not is_edited and earlier.facts.get("generated_questions") == earlier.questions:
            draft = replace(draft, questions=(), gold=())  # `wsb questions --replace` dropped the file's
        (imported,) = import_drafts(store, [with_earlier_questions(store, draft, earlier)])
        unit = load_unit(store, unit_id, imported.version)
    elif not problem:
        for warning in (each for each in draft.warnings if QUESTIONS in each):  # new clutter is no news
            log.warning("%s: %s", unit_id, warning)
    if (now := _stamped(now, stamps, unit, found)) != known:
        now.write(store.unit_source(unit_id))
    return Reimport(earlier, unit, is_edited and unit.commitment != earlier.commitment, problem)


def changes_in_folder(store: Store, unit: Unit) -> Changes | None:
    """Compare a version of a unit with its folder as that is now. None if it has no folder to look at."""
    source = folder_source(store, unit.id)
    if source is None:
        return None
    copies = Copies(store, unit, source, may_unseal=False)
    # A questions file that is half typed must not hide the other edits.
    for each in (source, source.but(questions=None)):
        with suppress(InputError, OSError):  # such as a drive that is not mounted
            known = each.but(questions_sha256=_questions_hash(each))  # or every file would be read
            draft = still_withheld(_draft_again(store, unit, known, copies), unit)
            return Changes.between(hashes_of(unit.files), _hashes_to_compare(draft, unit))
    return None


def warn_of_edits(store: Store, units: Iterable[Unit]) -> None:
    """A user who has just edited a file would take the figures that follow for that edit's."""
    for unit in units:
        if source := folder_source(store, unit.id):
            edits = [changes.describe()] if (changes := changes_in_folder(store, unit)) else []
            if _questions_hash(source) not in (None, source.questions_sha256):
                edits.append(f"questions: {Path(source.questions or '').name}")
            if edits:
                log.warning(
                    "Edits that are not imported yet (%s). Run `wsb update %s`.", "; ".join(edits), unit.id
                )


def _source_to_read(unit: Unit, known: FolderSource | None, moved_to: Path | None) -> FolderSource:
    if unit.facts.get("source") != "folder":
        raise InputError(
            f"{unit.id} was not imported with `wsb import folder`, so it has no folder to follow."
        )
    if moved_to:
        return (known or FolderSource(folder="")).moved(moved_to.absolute())
    if known is None or not Path(known.folder).is_dir():
        lost = f"is not at {known.folder}" if known else "was not recorded when it was imported"
        raise InputError(f"The folder of {unit.id} {lost}. Name it with `wsb update {unit.id} --folder DIR`.")
    return known


def _questions_hash(source: FolderSource) -> str | None:
    """None if there is no such file, or no longer. The sealed questions then stay as they are."""
    path = Path(source.questions or "")
    return sha256_file(path) if path.is_file() else None


def _read_again(
    store: Store, unit: Unit, source: FolderSource, *, despite_mistakes: bool
) -> tuple[FolderSource, UnitDraft, str | None]:
    """Draft the unit, following its questions file. If that is not read, the last value says why."""
    copies = Copies(store, unit, source, may_unseal=True)
    if source.questions and not Path(source.questions).is_file():
        draft = _draft_again(store, unit, source, copies)
        if not (moved := moved_questions_file(source, draft)):
            return source, draft, missing_questions_file(source, draft)
        source = source.but(questions=str(moved))
        copies = Copies(store, unit, source, may_unseal=True)
    now = source.but(questions_sha256=_questions_hash(source) or source.questions_sha256)
    try:
        return now, _draft_again(store, unit, source, copies), None
    except InputError as error:
        if not despite_mistakes:
            raise
        draft = _draft_again(
            store, unit, source.but(questions=None), copies
        )  # fails if the folder was at fault
        return (
            source,
            draft,
            f"{error} Until that is mended, files are updated and the questions stay as they were.",
        )


def _refuse_another_folder(unit: Unit, hashes: Mapping[str, str], folder: Path) -> None:
    before, held = hashes_of(unit.files), set(hashes.values())
    moves = moves_between(before, hashes)
    shared = sum(path in hashes or path in moves or digest in held for path, digest in before.items())
    if 2 * shared < len(before):
        command = shlex.join(["wsb", "import", "folder", str(folder), "--name", unit.id])
        raise InputError(
            f"{folder} has {shared:,} of the {len(before):,} files of {unit.id}, so it seems to be another "
            f"folder. Nothing was changed. If it is the right one, run `{command}` first."
        )


def _draft_again(store: Store, unit: Unit, source: FolderSource, copies: Copies) -> UnitDraft:
    questions_hash = _questions_hash(source)
    return folder_draft(
        Path(source.folder),
        unit.id,
        questions=Path(source.questions) if source.questions and questions_hash else None,
        role=unit.role,
        exclude=store.secret_paths,
        # What counts as a copy of the questions file depends on its content.
        known_hash=source.known_hash if questions_hash in (None, source.questions_sha256) else None,
        is_copy=copies.is_copy,
    )


def _hashes_now(draft: UnitDraft) -> dict[str, str]:
    try:
        return {name: draft.hashes.get(name) or sha256_file(path) for name, path in draft.files.items()}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _hashes_to_compare(draft: UnitDraft, unit: Unit) -> dict[str, str]:
    """A file that is new, or has another size, differs whatever it holds. It is not read."""
    sizes = {file.path: file.size for file in unit.files}
    return {
        name: draft.hashes.get(name) or (sha256_file(path) if path.stat().st_size == sizes.get(name) else "")
        for name, path in draft.files.items()
    }


def _stamped(source: FolderSource, stamps: dict[str, Stamp], unit: Unit, draft: UnitDraft) -> FolderSource:
    files = {file.path: (stamps[file.path], file.sha256) for file in unit.files if file.path in stamps}
    return with_answer_keys(source, draft).but(files=files, warnings=tuple(draft.warnings))
