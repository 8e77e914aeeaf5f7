"""Carry a freeze and its answers over to a version of the unit that differs only in its questions.

A Builder never sees questions, so it would have been given the same work. The carried build has a folder
and a ledger of its own, since a ledger records the release of one set of questions.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence

from wsb.protocol.answers import Prediction
from wsb.protocol.builds import Freeze
from wsb.protocol.questions import Question
from wsb.protocol.units import Unit
from wsb.store.builds import StoredBuild
from wsb.store.journal import Journal
from wsb.store.paths import BuildFolder
from wsb.store.runs import RevisionWriter
from wsb.store.sealed import open_questions
from wsb.store.sharing import link_or_copy
from wsb.store.units import load_unit
from wsb.util.files import replacing


def looks_the_same_to_a_builder(a: Unit, b: Unit) -> bool:
    shown = ("id", "track", "role", "digest", "workspaces", "calibration")
    return all(getattr(a, name) == getattr(b, name) for name in shown)


def as_carried(build: StoredBuild, unit: Unit) -> StoredBuild:
    """Describe the build that holds the same freeze for `unit`, which need not be stored yet."""
    origin = build.record.origin
    is_origin = unit.version == origin.unit_version
    build_id = origin.build if is_origin else f"{origin.build}-{unit.version}"
    record = build.record.but(id=build_id, unit_version=unit.version, carried=None if is_origin else origin)
    return StoredBuild(build.store, build.run, unit, record)


def carry_all(pairs: Iterable[tuple[StoredBuild, Unit]]) -> list[StoredBuild]:
    """Carry each build over to a version of its unit, and add it to its run."""
    revisions, carried = RevisionWriter(), []
    for build, unit in pairs:
        with build.lock():
            carried.append(carry_over(build, unit))
        revisions.add(carried[-1])
    return carried


def carry_over(build: StoredBuild, unit: Unit) -> StoredBuild:
    """Store the build that holds the same freeze for `unit`. The caller holds the build's lock."""
    carried = as_carried(build, unit)
    if carried.folder.path.exists():
        return StoredBuild.load(build.store, build.run, unit.id, carried.record.id)
    build.verify()
    with replacing(carried.folder.path) as staged:
        staged.mkdir()
        folder = BuildFolder(staged)
        if build.folder.log.is_file():
            link_or_copy(build.folder.log, folder.log)
        if build.digest:
            shutil.copytree(build.folder.artifacts, folder.artifacts, copy_function=link_or_copy)
        carried.write_freeze(
            folder, carried.record, Freeze.read(build.folder.freeze) if build.digest else None
        )
    return carried


def keep_earlier_answers(build: StoredBuild, journal: Journal, questions: Sequence[Question]) -> None:
    """Add what this Worker said to the same questions, from the same freeze. Their ids may have moved."""
    for earlier in _same_freeze(build):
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


def _same_freeze(build: StoredBuild) -> Iterator[StoredBuild]:
    """Find the builds that hold this one's freeze, for other questions."""
    store, origin = build.store, build.record.origin
    for other in store.build_ids(build.run, build.unit.id):
        if other != build.record.id and f"{other}-".startswith(f"{origin.build}-"):
            found = StoredBuild.load(store, build.run, build.unit.id, other)
            if (found.record.origin, found.digest) == (origin, build.digest):
                yield found


def follow_mended_gold(builds: Iterable[StoredBuild]) -> None:
    """Carry over each build, with all its answers, whose unit has new gold but no question that is new."""
    pairs = [(build, load_unit(build.store, build.unit.id)) for build in builds]
    pairs = [(build, unit) for build, unit in pairs if asks_nothing_new(build, unit)]
    for (earlier, _), build in zip(pairs, carry_all(pairs), strict=True):
        with build.lock():
            ledger = build.verify()
            questions = build.release(ledger)
            for answered in (trial for trial in earlier.folder.trials() if trial.predictions.exists()):
                trial = build.folder.trial(answered.worker, answered.trial)
                if not trial.predictions.exists():
                    trial.path.mkdir(parents=True, exist_ok=True)
                    journal = Journal(trial)
                    keep_earlier_answers(build, journal, questions)
                    journal.finish(questions, build, ledger)


def asks_nothing_new(build: StoredBuild, unit: Unit) -> bool:
    if unit.version == build.unit.version or not looks_the_same_to_a_builder(build.unit, unit):
        return False
    if not (unit.questions and any(trial.predictions.exists() for trial in build.folder.trials())):
        return False
    asked, wanted = (
        {(q.workspace, q.text) for q in open_questions(build.store, each)} for each in (build.unit, unit)
    )
    return wanted <= asked
