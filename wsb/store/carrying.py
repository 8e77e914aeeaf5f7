"""Carry a freeze and its answers over to a version of the unit that differs only in its questions.

A Builder never sees questions, so it would have been given the same work. The carried build has a folder
and a ledger of its own, since a ledger records the release of one set of questions.
"""

import shutil
from collections.abc import Iterator, Sequence

from wsb.protocol.answers import Prediction
from wsb.protocol.builds import Freeze
from wsb.protocol.questions import Question
from wsb.protocol.units import Unit
from wsb.store.builds import StoredBuild
from wsb.store.journal import Journal
from wsb.store.paths import BuildFolder
from wsb.store.sealed import open_questions
from wsb.store.sharing import link_or_copy
from wsb.util.files import replacing


def looks_the_same_to_a_builder(a: Unit, b: Unit) -> bool:
    shown = ("id", "track", "role", "digest", "workspaces", "calibration")
    return all(getattr(a, name) == getattr(b, name) for name in shown)


def carry_over(build: StoredBuild, unit: Unit) -> StoredBuild:
    """Give the build that holds the same freeze for `unit`. The caller holds the build's lock."""
    store, origin = build.store, build.record.origin
    is_origin = unit.version == origin.unit_version
    build_id = origin.build if is_origin else f"{origin.build}-{unit.version}"
    target = store.build(build.run, unit.id, build_id)
    if target.path.exists():
        return StoredBuild.load(store, build.run, unit.id, build_id)
    build.verify()
    record = build.record.but(id=build_id, unit_version=unit.version, carried=None if is_origin else origin)
    carried = StoredBuild(store, build.run, unit, record)
    with replacing(target.path) as staged:
        staged.mkdir()
        folder = BuildFolder(staged)
        if build.folder.log.is_file():
            link_or_copy(build.folder.log, folder.log)
        if build.digest:
            shutil.copytree(build.folder.artifacts, folder.artifacts, copy_function=link_or_copy)
        carried.write_freeze(folder, record, Freeze.read(build.folder.freeze) if build.digest else None)
    return carried


def keep_earlier_answers(build: StoredBuild, journal: Journal, questions: Sequence[Question]) -> None:
    """Add what this Worker said to the same questions, from the same freeze. Their ids may have moved."""
    for earlier in same_freeze(build):
        trial = earlier.folder.trial(journal.trial.worker, journal.trial.trial)
        if not trial.predictions.exists() or len(journal.predictions) == len(questions):
            continue
        earlier.verify_records()
        given = {prediction.question: prediction for prediction in Prediction.read_lines(trial.traces)}
        by_question = {question: given[question.id] for question in open_questions(build.store, earlier.unit)}
        by_text = {(each.workspace, each.text): prediction for each, prediction in by_question.items()}
        for question in questions:
            prediction = by_question.get(question) or by_text.get((question.workspace, question.text))
            if prediction and question.id not in journal.predictions:
                journal.add(prediction.but(question=question.id))


def same_freeze(build: StoredBuild) -> Iterator[StoredBuild]:
    """Find the builds that hold this one's freeze, for other questions."""
    store, origin = build.store, build.record.origin
    for other in store.build_ids(build.run, build.unit.id):
        if other != build.record.id and f"{other}-".startswith(f"{origin.build}-"):
            found = StoredBuild.load(store, build.run, build.unit.id, other)
            if (found.record.origin, found.digest) == (origin, build.digest):
                yield found
