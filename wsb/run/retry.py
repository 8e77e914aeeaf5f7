"""`wsb retry`: pick stored answers, withdraw them, and put their questions to the same Worker again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from wsb.options.model_options import parse_model_options
from wsb.options.retry import RetryOptions
from wsb.protocol.answers import AnswerStatus, Prediction, Serving
from wsb.protocol.builds import Revision
from wsb.protocol.digests import sha256_file
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.ledger import ASKED_AGAIN, Ledger
from wsb.run.outputs import Results
from wsb.run.retried import PickedAnswer, Retried
from wsb.run.same_worker import same_runner
from wsb.run.serve import WorkerRunner
from wsb.scoring.marks import judge_of
from wsb.scoring.summary import Summary
from wsb.store.builds import StoredBuild
from wsb.store.paths import TrialFolder
from wsb.store.results import load_result
from wsb.store.runs import builds_of
from wsb.store.selection import Selection
from wsb.store.withdrawals import is_being_asked_again, last_scorecard, withdraw, withdrawals

FAULT_STATUSES = ("no_surface", "overflow", "no_answer")


@dataclass
class _StoredTrial:
    revision: Revision
    serving: Serving
    build: StoredBuild
    folder: TrialFolder
    judge: str
    is_half_done: bool  # an earlier `wsb retry` has yet to finish it
    answers: Sequence[Prediction] = ()
    answers_hash: str = ""
    picked: Sequence[Prediction] = ()

    @property
    def worker(self) -> tuple[str, int, str]:
        """Trials that agree in this are served together."""
        return self.serving.key, self.serving.trials, self.judge


def retry(selection: Selection, options: RetryOptions) -> Retried:
    _check(options)
    stored = list(_stored_trials(selection))
    _pick(stored, options)
    due = [trial for trial in stored if trial.picked or trial.is_half_done]
    # Nothing is withdrawn from a Worker that could not be asked again.
    runners, problems = _runners(selection, due, options)
    due = [trial for trial in due if trial.worker in runners]
    return Retried(
        answers=[_described(trial, answer) for trial in due for answer in trial.picked],
        resumed_trials=sum(trial.is_half_done for trial in due),
        dry_run=options.dry_run,
        problems=problems,
        _failed_builds=sorted({f"{t.build.run} on {t.build.unit.id}" for t in stored if not t.build.digest}),
        results=[] if options.dry_run else _ask_again(selection, due, runners, options.reason),
    )


def _check(options: RetryOptions) -> None:
    known = get_args(AnswerStatus)
    if unknown := [status for status in options.statuses if status not in known]:
        raise InputError(f"{unknown[0]!r} is no status. These are: {', '.join(known)}.")
    for name in ("model", "builder_model", "judge"):
        flag = f"--{name.replace('_', '-')}-option"
        if parse_model_options(getattr(options, f"{name}_options"), flag).fields:
            raise InputError(
                f"Here {flag} takes only extra_headers.NAME=VALUE. Other options are remembered."
            )


def _stored_trials(selection: Selection) -> Iterator[_StoredTrial]:
    if selection.is_research:
        raise InputError("A research run has insights, and no answers to ask again.")
    for revision, serving in {(r.run, r.number, s.key): (r, s) for r, s in selection.servings()}.values():
        units = [unit for unit in serving.units if selection.unit_ids is None or unit in selection.unit_ids]
        for build in builds_of(selection.store, revision, units):
            with build.store.unless_read_only(build.lock()):
                ledger = build.verify_records()
                folders = (build.folder.trial(serving.key, number + 1) for number in range(serving.trials))
                trials = [_read(revision, serving, build, ledger, folder) for folder in folders]
            yield from trials


def _read(
    revision: Revision, serving: Serving, build: StoredBuild, ledger: Ledger, folder: TrialFolder
) -> _StoredTrial:
    card = last_scorecard(ledger, folder)
    is_unscored = bool(withdrawals(ledger, folder)) and not folder.scores.exists()
    is_half_done = is_unscored or is_being_asked_again(ledger, folder)
    trial = _StoredTrial(
        revision, serving, build, folder, judge_of(card.scorer) if card else "", is_half_done
    )
    if folder.predictions.exists() and not is_being_asked_again(ledger, folder):
        trial.answers = Prediction.read_lines(folder.predictions)
        trial.answers_hash = sha256_file(folder.predictions)
    return trial


def _pick(stored: Sequence[_StoredTrial], options: RetryOptions) -> None:
    ids = set(map(str, options.questions))
    statuses = options.statuses or (() if ids or options.flags else FAULT_STATUSES)
    is_resuming = any(trial.is_half_done for trial in stored)
    if not is_resuming and (unknown := ids - {each.question for t in stored for each in t.answers}):
        raise InputError(
            f"No finished trial has a question {min(unknown)!r}. `wsb report --csv FILE` lists them."
        )

    flags = {flag.lower().replace("-", "_") for flag in options.flags}

    def is_wanted(answer: Prediction) -> bool:
        return (
            (not ids or answer.question in ids)
            and (not statuses or answer.status in statuses)
            and (not flags or not flags.isdisjoint(answer.flags))
            and not (is_resuming and ASKED_AGAIN in answer.flags)  # or the same command would ask it twice
        )

    for trial in stored:
        trial.picked = list(filter(is_wanted, trial.answers)) if trial.build.digest else []


def _runners(
    selection: Selection, due: Sequence[_StoredTrial], options: RetryOptions
) -> tuple[dict[object, WorkerRunner], list[str]]:
    runners: dict[object, WorkerRunner] = {}
    problems = []
    for worker, trial in {trial.worker: trial for trial in due}.items():
        try:
            runners[worker] = same_runner(selection.store, trial.serving, trial.judge, options)
        except WsbError as error:
            problems.append(f"The Worker {trial.serving.worker.label} cannot be asked again. {error}")
    paying = [runner for runner in runners.values() if runner.options.model or runner.options.judge]
    if options.max_cost is not None and len(paying) > 1:
        raise InputError("--max-cost holds for one Worker and judge. Name one, as --run RUN:WORKER.")
    return runners, list(dict.fromkeys(problems))


def _described(trial: _StoredTrial, answer: Prediction) -> PickedAnswer:
    run, unit, worker = trial.build.run, trial.build.unit.id, trial.serving.worker.label
    return PickedAnswer(run, worker, unit, trial.folder.trial, answer.question, answer.status, answer.flags)


def _ask_again(
    selection: Selection, due: Sequence[_StoredTrial], runners: dict[object, WorkerRunner], reason: str
) -> list[Summary]:
    # All are withdrawn before any is asked, so that after any stop the ledgers know what is left.
    for trial in (trial for trial in due if trial.picked):
        with trial.build.lock():
            ledger, predictions = trial.build.verify(), trial.folder.predictions
            if not predictions.exists() or sha256_file(predictions) != trial.answers_hash:
                raise WsbError("Another command is asking these questions again. Wait until it has ended.")
            withdraw(ledger, trial.folder, [answer.question for answer in trial.picked], reason)
    summaries: list[Summary] = []
    for worker, runner in runners.items():
        own = [trial for trial in due if trial.worker == worker]
        problems = runner.serve_each(list({t.build.folder.path: t.build for t in own}.values()))
        results = [
            result
            for trial in {(t.revision.run, t.revision.number): t for t in own}.values()
            for result in load_result(
                selection.store, trial.revision, trial.serving, selection.unit_ids, problems=problems
            )
        ]
        summaries += Results.of(runner.context, results).results
    return summaries
