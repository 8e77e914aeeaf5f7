"""Tell a resumed run's clients which models answered before, so that they warn of a change at once."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from wsb.protocol.answers import Prediction, WorkerSpec, stage_models_of
from wsb.protocol.errors import IntegrityError
from wsb.run.context import Context
from wsb.store.journal import Journal
from wsb.store.paths import TrialFolder


def recall_models(context: Context, worker: WorkerSpec, trials: Sequence[TrialFolder]) -> None:
    if not worker.model or all(trial.predictions.exists() for trial in trials):
        return
    chat = context.chat(worker.model)
    own = {stage: context.stage_chat(model) for stage, model in stage_models_of(worker).items()}
    for trial in trials:
        with suppress(IntegrityError, OSError):  # serving takes the lock, and says what is damaged
            for stage, name in _reported(trial, by_stage=bool(own)):
                own.get(stage, chat).note_model(name)


def _reported(trial: TrialFolder, *, by_stage: bool) -> set[tuple[str, str]]:
    """Only traces tell stages apart, and they are far longer to read."""
    if by_stage:
        return {(step.stage, step.model) for each in _answers(trial, trial.traces) for step in each.trace}
    return {("", name) for each in _answers(trial, trial.predictions) for name in each.models}


def _answers(trial: TrialFolder, finished: Path) -> list[Prediction]:
    if trial.predictions.exists():
        return Prediction.read_lines(finished)
    return list(Journal(trial).predictions.values())
