"""Find how a unit's files have been edited since each gold answer was sealed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from wsb.protocol.changes import hashes_of, moves_between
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
    versions = _oldest_first(store, unit)
    for earlier, places in zip(versions, _places_now(versions, now), strict=True):
        if not waiting:
            break
        sealed = set(map(_identity, open_questions(store, earlier), open_gold(store, earlier)))
        changed = [
            path
            for path, digest in hashes_of(earlier.files).items()
            if path in places and now[places[path]] != digest
        ]
        found = [case for case in waiting if _identity(case.question, case.gold) in sealed]
        waiting = [case for case in waiting if _identity(case.question, case.gold) not in sealed]
        paths = {
            case.question.id: [p for p in changed if places[p] in (case.gold.files or now)] for case in found
        }
        before = _read(store, earlier, sorted({path for each in paths.values() for path in each}))
        for case in found:
            edits[case.question.id] = [
                Edit(before[path], case.raw.documents[places[path]]) for path in paths[case.question.id]
            ]
    return edits


def _oldest_first(store: Store, unit: Unit) -> list[Unit]:
    versions = sorted(
        store.unit_versions(unit.id), key=lambda each: store.unit_record(unit.id, each).stat().st_mtime_ns
    )
    return [load_unit(store, unit.id, version) for version in versions]


def _places_now(versions: Sequence[Unit], now: Mapping[str, str]) -> list[dict[str, str]]:
    """Map each version's paths to today's. Step by step, since a file may be edited and then renamed."""
    found, later, places = [], now, {path: path for path in now}
    for version in reversed(versions):
        files = hashes_of(version.files)
        step = {path: path for path in files} | moves_between(files, later)
        places = (
            moves_between(files, now)
            | {path: path for path in files if path in now}
            | {path: places[moved] for path, moved in step.items() if moved in places}
        )
        found.append(places)
        later = files
    return found[::-1]


def _identity(question: Question, gold: Gold) -> bytes:
    return canonical([question.text, gold.answer])


def _read(store: Store, unit: Unit, paths: Sequence[str]) -> dict[str, Document]:
    return (
        {document.path: document for document in read_files(store.workspace(unit.digest), paths)}
        if paths
        else {}
    )
