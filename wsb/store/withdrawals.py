"""Withdraw some answers of a finished trial, so that their questions are asked again.

The trial's records are copied aside, the ledger records a new release of those questions, and only then
are the records removed. Each withdrawal starts a round, which ends when the trial is answered again.
"""

import shutil
from collections.abc import Sequence

from pydantic import JsonValue

from wsb.protocol.answers import Prediction
from wsb.protocol.digests import sha256_file
from wsb.protocol.errors import IntegrityError
from wsb.protocol.ledger import Event, Ledger
from wsb.protocol.results import Scorecard
from wsb.store.frozen import require_recorded
from wsb.store.paths import TrialFolder
from wsb.util.files import remove, remove_partials, replacing


def withdrawals(ledger: Ledger, trial: TrialFolder) -> list[Event]:
    return ledger.find_all("released", worker=trial.worker, trial=trial.trial)


def questions_of(withdrawal: Event) -> list[str]:
    questions = withdrawal.data["questions"]
    return list(map(str, questions)) if isinstance(questions, list) else []


def place_in_ledger(trial: TrialFolder, round_number: int) -> dict[str, str | int]:
    """Give the fields by which events name a trial's answers. Its first answers have no round."""
    place: dict[str, str | int] = {"worker": trial.worker, "trial": trial.trial}
    return place | {"round": round_number} if round_number else place


def is_being_asked_again(ledger: Ledger, trial: TrialFolder) -> bool:
    rounds = len(withdrawals(ledger, trial))
    return rounds > 0 and not ledger.find("answered", **place_in_ledger(trial, rounds))


def withdraw(ledger: Ledger, trial: TrialFolder, question_ids: Sequence[str], reason: str) -> None:
    """The caller holds the build's lock, and has verified the build."""
    round_number = len(withdrawals(ledger, trial)) + 1
    aside = trial.replaced(round_number)
    remove(aside)  # a killed command may have left a copy that the ledger does not know
    remove_partials(aside.parent)
    hashes: dict[str, JsonValue] = {}
    with replacing(aside) as staged:
        staged.mkdir()
        for record in (each for each in trial.records if each.exists()):
            hashes[record.stem] = sha256_file(shutil.copyfile(record, staged / record.name))
    reason = reason.encode(errors="replace").decode()  # as it will be written, or its hash would differ
    place = place_in_ledger(trial, round_number)
    ledger.record("released", **place, questions=list(question_ids), reason=reason, **hashes)
    remove_withdrawn(ledger, trial)


def remove_withdrawn(ledger: Ledger, trial: TrialFolder) -> None:
    """Remove the records that the ledger has withdrawn, if a kill has left them in place."""
    if trial.predictions.exists() and is_being_asked_again(ledger, trial):
        for record in (trial.journal, trial.scores, trial.predictions, trial.traces):
            record.unlink(missing_ok=True)


def kept_answers(ledger: Ledger, trial: TrialFolder) -> list[Prediction]:
    """List the answers that the last withdrawal left standing."""
    if not (events := withdrawals(ledger, trial)):
        return []
    withdrawn = questions_of(events[-1])
    earlier = Prediction.read_lines(trial.replaced(len(events)) / trial.traces.name)
    return [prediction for prediction in earlier if prediction.question not in withdrawn]


def last_scorecard(ledger: Ledger, trial: TrialFolder) -> Scorecard | None:
    rounds = range(len(withdrawals(ledger, trial)), 0, -1)
    paths = (trial.scores, *(trial.replaced(number) / trial.scores.name for number in rounds))
    return next((Scorecard.read(path) for path in paths if path.exists()), None)


def verify_withdrawals(ledger: Ledger, trial: TrialFolder) -> None:
    """Check that the replaced records are intact, and that none of them has been put back."""
    events = withdrawals(ledger, trial)
    for number, event in enumerate(events, 1):
        for record in (each for each in trial.records if each.stem in event.data):
            aside = trial.replaced(number) / record.name
            require_recorded(ledger, "released", record.stem, aside, **place_in_ledger(trial, number))
    if not (events and trial.predictions.exists()) or is_being_asked_again(ledger, trial):
        return
    for record in (trial.predictions, trial.traces):
        require_recorded(ledger, "answered", record.stem, record, **place_in_ledger(trial, len(events)))
    if trial.scores.exists() and Scorecard.read(trial.scores).predictions != sha256_file(trial.predictions):
        raise IntegrityError(f"{trial.scores} holds the scores of answers that were replaced.")
