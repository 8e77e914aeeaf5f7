"""Carry a freeze and its answers over to a version of the unit that differs only in its questions.

A Builder never sees questions, so it would have been given the same work. The carried build has a folder
and a ledger of its own, since a ledger records the release of one set of questions.
"""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace

from wsb.protocol.builds import Freeze
from wsb.protocol.ledger import Ledger
from wsb.protocol.questions import Question
from wsb.protocol.units import Unit
from wsb.store.attempts import record_repeats
from wsb.store.builds import StoredBuild
from wsb.store.earlier_trials import EarlierTrial, same_freeze
from wsb.store.journal import Journal
from wsb.store.paths import BuildFolder
from wsb.store.runs import RevisionWriter
from wsb.store.sealed import open_questions
from wsb.store.sharing import link_or_copy
from wsb.store.units import load_unit
from wsb.store.withdrawals import kept_answers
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
    carried = replace(carried, record=carried.record.but(post_release=build.is_late_for(unit)))
    with replacing(carried.folder.path) as staged:
        staged.mkdir()
        folder = BuildFolder(staged)
        if build.folder.log.is_file():
            link_or_copy(build.folder.log, folder.log)
        if build.digest:
            shutil.copytree(build.artifacts, folder.artifacts, copy_function=link_or_copy)
        carried.write_freeze(
            folder, carried.record, Freeze.read(build.folder.freeze) if build.digest else None
        )
    return carried


def keep_earlier_answers(
    build: StoredBuild, ledger: Ledger, journal: Journal, questions: Sequence[Question]
) -> None:
    """Add what this Worker said to the same questions, from the same freeze, but for what was withdrawn."""
    for prediction in kept_answers(ledger, journal.trial):
        if prediction.question not in journal.predictions:
            journal.add(prediction)
    others = [
        EarlierTrial(earlier.verify_records(), trial, open_questions(build.store, earlier.unit))
        for earlier in same_freeze(build)
        if (trial := earlier.folder.trial(journal.trial.worker, journal.trial.trial)).path.exists()
    ]
    trials = [EarlierTrial(ledger, journal.trial, questions), *others]
    for question in (question for question in questions if question.id not in journal.predictions):
        events = [event for trial in trials for event in trial.withdrawals_of(question)]
        withdrawal = max(events, key=lambda event: event.at, default=None)
        if withdrawal:
            journal.withdrawn[question.id] = withdrawal
        answers = (trial.answer_to(question, since=withdrawal) for trial in others)
        if answer := next(filter(None, answers), None):
            journal.add(answer.but(question=question.id))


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
                    keep_earlier_answers(build, ledger, journal, questions)
                    record_repeats(build, ledger, journal, questions)
                    if len(journal.predictions) == len(questions):  # else some are being asked again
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
