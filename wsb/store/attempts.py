"""Notice one Worker under two keys, as when its endpoint or its model goes by another name.

Whether two keys are one Worker shows only in their answers, since a fingerprint has the models that replied.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from wsb.protocol.answers import Prediction, Serving, WorkerSpec
from wsb.protocol.attempts import TAKEN_OVER, record_repeat
from wsb.protocol.ledger import ASKED_AGAIN, Ledger
from wsb.protocol.questions import Question
from wsb.protocol.servers import server_terms
from wsb.store.builds import StoredBuild
from wsb.store.earlier_trials import EarlierTrial, same_freeze
from wsb.store.journal import Journal
from wsb.store.runs import current_revision
from wsb.store.sealed import open_questions

Answers = dict[str, Prediction]  # by the id of their question


def record_repeats(
    build: StoredBuild, ledger: Ledger, journal: Journal, questions: Sequence[Question]
) -> None:
    """Put into the ledger each other key under which this Worker gave other answers to these questions."""
    own = journal.predictions
    for _, other in _alike(build, journal):
        for theirs in _answers_of(build, journal, other, questions):
            is_repeat = any(_are_two_tries(own[id_], theirs[id_]) for id_ in own.keys() & theirs.keys())
            if is_repeat and _may_be_one(own.values(), theirs.values()):
                record_repeat(ledger, journal.trial.worker, other.key)


def left_unfinished(build: StoredBuild, journal: Journal, questions: Sequence[Question]) -> list[Answers]:
    """Find the answers that this trial lacks, from the same Worker's unfinished work at other endpoints."""
    wanted = [q for q in questions if q.id not in journal.predictions and q.id not in journal.withdrawn]
    found = (
        {id_: _taken_over(answer) for id_, answer in theirs.items() if answer.status != "no_surface"}
        for own, other in _alike(build, journal)
        if own.worker.model and other.worker == own.worker and _is_unfinished(build, other)
        for theirs in _answers_of(build, journal, other, wanted)
    )
    return [answers for answers in found if answers]


def models_of(answers: Iterable[Prediction]) -> set[str]:
    return {model for answer in answers for model in answer.models}


def terms_of(answers: Iterable[Prediction]) -> str:
    return server_terms({flag for answer in answers for flag in answer.flags})


def _taken_over(answer: Prediction) -> Prediction:
    return answer if TAKEN_OVER in answer.flags else answer.but(flags=(*answer.flags, TAKEN_OVER))


def _are_two_tries(own: Prediction, theirs: Prediction) -> bool:
    """What `wsb retry` replaced has a flag of its own, and a build with no surface gives nothing to try."""
    is_copy = TAKEN_OVER in (*own.flags, *theirs.flags) and _taken_over(own) == _taken_over(theirs)
    return not (is_copy or ASKED_AGAIN in own.flags or own.status == theirs.status == "no_surface")


def _may_be_one(own: Collection[Prediction], theirs: Collection[Prediction]) -> bool:
    """A result's models are those of all its units, so one in common is enough, and so is none at all."""
    a, b = models_of(own), models_of(theirs)
    return terms_of(own) == terms_of(theirs) and bool(a & b or not (a and b))


def _alike(build: StoredBuild, journal: Journal) -> list[tuple[Serving, Serving]]:
    """Pair this trial's serving with each other of the run that would have its fingerprint on one model."""
    servings = {path.stem: Serving.read(path) for path in build.store.servings(build.run).glob("*.json")}
    if not (own := servings.pop(journal.trial.worker, None)):
        return []
    return [(own, other) for _, other in sorted(servings.items()) if _kind(other.worker) == _kind(own.worker)]


def _kind(worker: WorkerSpec) -> str:
    return worker.fingerprint(["any model"] if worker.model else [])


def _answers_of(
    build: StoredBuild, journal: Journal, other: Serving, questions: Sequence[Question]
) -> Iterator[Answers]:
    for holder in (build, *same_freeze(build)):
        if (folder := holder.folder.trial(other.key, journal.trial.trial)).path.exists():
            trial = EarlierTrial(holder.verify_records(), folder, open_questions(build.store, holder.unit))
            given = ((question.id, trial.any_answer_to(question)) for question in questions)
            yield {id_: answer.but(question=id_) for id_, answer in given if answer}


def _is_unfinished(build: StoredBuild, serving: Serving) -> bool:
    store, revision = build.store, current_revision(build.store, build.run)
    builds = (revision.builds if revision else {}) | {build.unit.id: build.record.id}
    folders = (store.build(build.run, unit, builds[unit]) for unit in serving.units if unit in builds)
    numbers = range(1, serving.trials + 1)
    return not all(folder.trial(serving.key, n).predictions.exists() for folder in folders for n in numbers)
