"""Tell a resumed run's client which models answered before, so that it warns of a change at once."""

from collections.abc import Sequence
from contextlib import suppress

from wsb.models.watched import WatchedChat
from wsb.protocol.answers import Prediction
from wsb.protocol.errors import IntegrityError
from wsb.store.journal import Journal
from wsb.store.paths import TrialFolder


def recall_models(chat: WatchedChat, trials: Sequence[TrialFolder]) -> None:
    if all(trial.predictions.exists() for trial in trials):
        return
    for trial in trials:
        with suppress(IntegrityError, OSError):  # serving takes the lock, and says what is damaged
            for name in {name for prediction in _answers(trial) for name in prediction.models}:
                chat.note_model(name)


def _answers(trial: TrialFolder) -> list[Prediction]:
    if trial.predictions.exists():
        return Prediction.read_lines(trial.predictions)
    return list(Journal(trial).predictions.values())
