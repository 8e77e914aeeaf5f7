"""Find how a unit's files have been edited since each gold answer was sealed."""

from collections import defaultdict
from collections.abc import Sequence

from wsb.protocol.changes import hashes_of
from wsb.protocol.digests import canonical
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.questions.checks.case import AuditCase
from wsb.questions.checks.edits import Edit
from wsb.readers.pool import read_files
from wsb.readers.records import Document
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.store.units import load_unit


def edits_by_question(store: Store, unit: Unit, cases: Sequence[AuditCase]) -> dict[str, list[Edit]]:
    """Compare each file with the first version that the store holds for the same question and answer.

    Gold with no sources is compared on every file. Only a user's folder has edits to follow.
    """
    edits: dict[str, list[Edit]] = defaultdict(list)
    if unit.facts.get("source") != "folder":
        return edits
    now, waiting = hashes_of(unit.files), list(cases)
    for earlier in _oldest_first(store, unit):
        if not waiting:
            break
        sealed = set(map(_identity, open_questions(store, earlier), open_gold(store, earlier)))
        changed = [
            path for path, digest in hashes_of(earlier.files).items() if now.get(path, digest) != digest
        ]
        found = [case for case in waiting if _identity(case.question, case.gold) in sealed]
        waiting = [case for case in waiting if _identity(case.question, case.gold) not in sealed]
        paths = {case.question.id: [p for p in changed if p in (case.gold.files or now)] for case in found}
        before = _read(store, earlier, sorted({path for each in paths.values() for path in each}))
        for case in found:
            edits[case.question.id] = [
                Edit(before[path], case.raw.documents[path]) for path in paths[case.question.id]
            ]
    return edits


def _oldest_first(store: Store, unit: Unit) -> list[Unit]:
    versions = sorted(
        store.unit_versions(unit.id), key=lambda each: store.unit_record(unit.id, each).stat().st_mtime_ns
    )
    return [load_unit(store, unit.id, version) for version in versions]


def _identity(question: Question, gold: Gold) -> bytes:
    return canonical([question.text, gold.answer])


def _read(store: Store, unit: Unit, paths: Sequence[str]) -> dict[str, Document]:
    return (
        {document.path: document for document in read_files(store.workspace(unit.digest), paths)}
        if paths
        else {}
    )
