"""Read a user's folder for a unit that may have been imported before, and say what has changed in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wsb.datasets.folder import folder_draft, still_withheld
from wsb.protocol.changes import Changes, hashes_of
from wsb.protocol.digests import sha256_file
from wsb.protocol.drafts import UnitDraft
from wsb.protocol.errors import InputError
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.sources import FolderSource, Stamp, folder_source
from wsb.util.progress import log


def changes_in_folder(store: Store, unit: Unit) -> Changes | None:
    """Compare a version of a unit with its folder as that is now. None if it has no folder to look at."""
    source = folder_source(store, unit.id)
    if source is None:
        return None
    with suppress(InputError, OSError):  # such as a drive that is not mounted
        draft = still_withheld(draft_again(store, unit, source), unit)
        return Changes.between(hashes_of(unit.files), hashes_now(draft))
    return None


def draft_again(store: Store, unit: Unit, source: FolderSource) -> UnitDraft:
    """Draft the remembered folder and questions file. Only files that have been touched are opened."""
    questions = Path(source.questions) if source.questions and Path(source.questions).is_file() else None
    # What counts as a copy of the questions file depends on its content.
    trusted = source if not questions or sha256_file(questions) == source.questions_sha256 else None
    return folder_draft(
        Path(source.folder),
        unit.id,
        questions=questions,
        role=unit.role,
        exclude=store.secret_paths,
        known_hash=trusted.known_hash if trusted else None,
    )


def hashes_now(draft: UnitDraft) -> dict[str, str]:
    return {name: draft.hashes.get(name) or sha256_file(path) for name, path in draft.files.items()}


def stamped(source: FolderSource, stamps: dict[str, Stamp], unit: Unit) -> FolderSource:
    files = {file.path: (stamps[file.path], file.sha256) for file in unit.files if file.path in stamps}
    return source.but(files=files)


def with_earlier_questions(store: Store, draft: UnitDraft, earlier: Unit) -> UnitDraft:
    """Give a draft the generated questions that its unit has and, if it brings none, the user's own too."""
    if not earlier.questions or [w.id for w in earlier.workspaces] != [w.id for w in draft.workspaces]:
        return draft
    asked = list(zip(open_questions(store, earlier), open_gold(store, earlier), strict=True))
    if draft.questions:
        kept = _under_free_ids([pair for pair in asked if pair[1].generated], draft.questions)
        facts = {
            **draft.facts,
            **{key: earlier.facts[key] for key in earlier.facts.keys() - draft.facts.keys()},
        }
    else:
        kept, facts, draft = asked, earlier.facts, still_withheld(draft, earlier)
    if kept:
        which = "generated questions" if draft.questions else "questions"
        log.info(
            "Keeping the %d %s of %s; `wsb audit` checks them against the files", len(kept), which, draft.id
        )
    return replace(
        draft,
        questions=[*draft.questions, *(question for question, _ in kept)],
        gold=[*draft.gold, *(_mapped(gold, draft) for _, gold in kept)],
        facts=facts,
    )


def _under_free_ids(
    asked: Sequence[tuple[Question, Gold]], own: Sequence[Question]
) -> list[tuple[Question, Gold]]:
    taken, renamed = {question.id for question in own}, []
    for question, gold in asked:
        name = question.id
        while name in taken:
            name += "_"
        taken.add(name)
        renamed.append((question.but(id=name), gold.but(id=name)))
    return renamed


def _mapped(gold: Gold, draft: UnitDraft) -> Gold:
    """Evidence in a file that is gone maps to nothing, until the file is back."""
    return gold.but(
        files=tuple(file for file in (*gold.files, *gold.unmapped) if file in draft.files),
        unmapped=tuple(file for file in (*gold.unmapped, *gold.files) if file not in draft.files),
    )
