"""Find what was answered from a freeze before, in any of the builds that hold it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from wsb.protocol.answers import Prediction
from wsb.protocol.ledger import ASKED_AGAIN, Event, Ledger
from wsb.protocol.questions import Question
from wsb.store.builds import StoredBuild
from wsb.store.journal import Journal
from wsb.store.paths import TrialFolder
from wsb.store.withdrawals import kept_answers, questions_of, withdrawals


class EarlierTrial:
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

    def any_answer_to(self, question: Question) -> Prediction | None:
        """Look in the journal of an unfinished trial too."""
        return self._answers.get(id_ := self._id_of(question)) or self._journal.predictions.get(id_ or "")

    @cached_property
    def _journal(self) -> Journal:
        return Journal(self._trial)

    def _id_of(self, question: Question) -> str | None:
        is_same = question in self._questions
        return question.id if is_same else self._ids_by_text.get((question.workspace, question.text))

    @cached_property
    def _answers(self) -> dict[str | None, Prediction]:
        if self._trial.predictions.exists():
            return {each.question: each for each in Prediction.read_lines(self._trial.traces)}
        return {each.question: each for each in kept_answers(self._ledger, self._trial)}


def same_freeze(build: StoredBuild) -> Iterator[StoredBuild]:
    """Find the builds that hold this one's freeze, for other questions."""
    store, origin = build.store, build.record.origin
    for other in store.build_ids(build.run, build.unit.id):
        if other != build.record.id and f"{other}-".startswith(f"{origin.build}-"):
            found = StoredBuild.load(store, build.run, build.unit.id, other)
            if (found.record.origin, found.digest) == (origin, build.digest):
                yield found
