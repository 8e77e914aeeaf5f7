"""Carry a freeze and its answers over to a version of the unit that differs only in its questions.

A Builder never sees questions, so it would have been given the same work. The carried build has a folder
and a ledger of its own, since a ledger records the release of one set of questions.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from wsb.protocol.answers import Prediction
from wsb.protocol.builds import Freeze
from wsb.protocol.ledger import ASKED_AGAIN, Event, Ledger
from wsb.protocol.questions import Question
from wsb.protocol.units import Unit
from wsb.store.builds import StoredBuild
from wsb.store.journal import Journal
from wsb.store.paths import BuildFolder, TrialFolder
from wsb.store.runs import RevisionWriter
from wsb.store.sealed import open_questions
from wsb.store.sharing import link_or_copy
from wsb.store.units import load_unit
from wsb.store.withdrawals import kept_answers, questions_of, withdrawals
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
            shutil.copytree(build.folder.artifacts, folder.artifacts, copy_function=link_or_copy)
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
        _EarlierTrial(earlier.verify_records(), trial, open_questions(build.store, earlier.unit))
        for earlier in _same_freeze(build)
        if (trial := earlier.folder.trial(journal.trial.worker, journal.trial.trial)).path.exists()
    ]
    trials = [_EarlierTrial(ledger, journal.trial, questions), *others]
    for question in (question for question in questions if question.id not in journal.predictions):
        events = [event for trial in trials for event in trial.withdrawals_of(question)]
        withdrawal = max(events, key=lambda event: event.at, default=None)
        if withdrawal:
            journal.withdrawn[question.id] = withdrawal
        answers = (trial.answer_to(question, since=withdrawal) for trial in others)
        if answer := next(filter(None, answers), None):
            journal.add(answer.but(question=question.id))


class _EarlierTrial:
    """A trial of some build of the freeze. Its questions are found by their text, as ids may have moved."""

    def __init__(self, ledger: Ledger, trial: TrialFolder, questions: Sequence[Question]) -> None:
        self._ledger, self._trial, self._questions = ledger, trial, set(questions)
        self._ids_by_text = {(each.workspace, each.text): each.id for each in questions}
        self._withdrawals = [(event, set(questions_of(event))) for event in withdrawals(ledger, trial)]

    def withdrawals_of(self, question: Question) -> list[Event]:
        return [event for event, ids in self._withdrawals if self._id_of(question) in ids]

    def answer_to(self, question: Question, since: Event | None) -> Prediction | None:
        """After a withdrawal, only an answer that took the withdrawn one's place counts."""
        answer = self._answers.get(self._id_of(question))
        if not (answer and since):
            return answer
        answered = self._ledger.find_all("answered", worker=self._trial.worker, trial=self._trial.trial)
        return answer if ASKED_AGAIN in answer.flags and answered[-1].at > since.at else None

    def _id_of(self, question: Question) -> str | None:
        is_same = question in self._questions
        return question.id if is_same else self._ids_by_text.get((question.workspace, question.text))

    @cached_property
    def _answers(self) -> dict[str | None, Prediction]:
        if self._trial.predictions.exists():
            return {each.question: each for each in Prediction.read_lines(self._trial.traces)}
        return {each.question: each for each in kept_answers(self._ledger, self._trial)}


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
                    keep_earlier_answers(build, ledger, journal, questions)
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
