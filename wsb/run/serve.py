"""Release, answer, verify and score, unit by unit."""

import math
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from threading import BoundedSemaphore
from typing import Any

from pydantic import JsonValue

from wsb.protocol.answers import Prediction, Step
from wsb.protocol.builds import Revision
from wsb.protocol.digests import sha256
from wsb.protocol.errors import (
    ArtifactError,
    CostLimitError,
    InputError,
    IntegrityError,
    TransportError,
    WsbError,
)
from wsb.protocol.ledger import Ledger
from wsb.protocol.questions import Question
from wsb.protocol.record import to_lines
from wsb.protocol.results import Result, Score
from wsb.run.context import Models
from wsb.run.executors import Executor
from wsb.run.score import score_sample, score_trials
from wsb.run.toolbox import ToolboxOf, as_put_to_a_model, open_build
from wsb.run.units import can_be_served
from wsb.run.workers import WorkerSettings, make_worker, worker_key
from wsb.sandbox.on_demand import NoSandboxError
from wsb.store.integrity import verify_build
from wsb.store.journal import Journal
from wsb.store.paths import TrialFolder
from wsb.store.release import release
from wsb.store.results import load_result
from wsb.store.runs import StoredBuild, add_serving, builds_of
from wsb.util.files import write_atomically
from wsb.util.progress import log, progress

MOST_OPEN_UNITS = 16


@dataclass(frozen=True)
class ServeSettings:
    worker: WorkerSettings
    trials: int = 1
    concurrency: int = 8
    judge: str | None = None
    sandbox: str = "auto"  # for a model's Python, and for validators


class Service:
    """One Worker at work. It answers at most `concurrency` questions at once, over all units."""

    def __init__(self, models: Models, settings: ServeSettings) -> None:
        self.models = models
        self.settings = settings
        self.worker = make_worker(models, settings.worker)
        self.key = worker_key(models, self.worker)
        self._uses_a_model = settings.worker.kind != "offline"
        # The offline Worker waits for no server, so threads would only stretch its latencies.
        self.concurrency = settings.concurrency if self._uses_a_model else 1
        self._slots = BoundedSemaphore(settings.concurrency)

    def __reduce__(self) -> tuple[Any, ...]:
        return Service, (self.models, self.settings)

    def trials(self, build: StoredBuild) -> list[TrialFolder]:
        return [build.folder.trial(self.key, number) for number in range(1, self.settings.trials + 1)]

    def units_at_once(self, builds: Sequence[StoredBuild]) -> int:
        """Enough to keep every slot busy, though a unit has few questions and needs time to open."""
        if self.concurrency == 1:
            return 1
        typical = sum(build.unit.questions for build in builds) * self.settings.trials / len(builds)
        return min(MOST_OPEN_UNITS, 1 + math.ceil(2 * self.concurrency / typical))

    def serve(self, build: StoredBuild) -> tuple[StoredBuild, list[str]]:
        """Do what is missing for one build, and say what stood in the way of the rest."""
        with build.store.lock("builds", build.run, build.unit.id):
            ledger = verify_build(build)
            unanswered = [Journal(trial) for trial in self.trials(build) if not trial.predictions.exists()]
            problems = self._answer_trials(build, ledger, unanswered) if unanswered else []
            answered = [trial for trial in self.trials(build) if trial.predictions.exists()]
            judge, sandbox = self.settings.judge, self.settings.sandbox
            return build, problems + score_trials(self.models, build, ledger, answered, judge, sandbox)

    def sample(self, build: StoredBuild, number: int, question_ids: Collection[str]) -> list[Score]:
        """Answer and score a few questions of one trial. The answers count when the rest are served."""
        trial = build.folder.trial(self.key, number)
        with build.store.lock("builds", build.run, build.unit.id):
            ledger = verify_build(build)
            if trial.predictions.exists():
                given = {each.question: each for each in Prediction.read_lines(trial.traces)}
            else:
                journal = Journal(trial)
                if problems := self._answer_trials(build, ledger, [journal], question_ids):
                    raise WsbError(problems[0])
                given = journal.predictions
            predictions = [given[question] for question in sorted(question_ids)]
            ledger.record("answered", worker=self.key, trial=number, sample=sha256(to_lines(predictions)))
            return score_sample(self.models, build, predictions, self.settings.judge, self.settings.sandbox)

    def _answer_trials(
        self,
        build: StoredBuild,
        ledger: Ledger,
        journals: Sequence[Journal],
        only: Collection[str] | None = None,
    ) -> list[str]:
        questions = release(build, ledger)
        for journal in journals:
            journal.trial.path.mkdir(parents=True, exist_ok=True)
        asked = [question for question in questions if only is None or question.id in only]
        missing = [(j, question) for j in journals for question in asked if question.id not in j.predictions]
        problems = self._answer_missing(build, missing) if missing else []
        try:
            verify_build(build)
        except IntegrityError:
            for journal in journals:  # they may rest on what was changed
                journal.discard()
            raise
        for journal in journals:
            if len(journal.predictions) == len(questions):
                _close(journal, questions, build, ledger)
        return problems

    def _answer_missing(self, build: StoredBuild, missing: Sequence[tuple[Journal, Question]]) -> list[str]:
        sandbox = self.settings.sandbox if self._uses_a_model else None
        with ExitStack() as stack:
            try:
                toolbox_of = stack.enter_context(open_build(build, self.settings.worker.fallback, sandbox))
            except NoSandboxError as error:
                return [str(error)]
            except ArtifactError as error:
                log.warning("%s scores 0 on %s: %s", build.run, build.unit.id, error)
                for journal, question in missing:
                    trace = (Step(result=str(error), error=True),)
                    journal.add(Prediction(question=question.id, status="no_surface", trace=trace))
                return []
            pool = ThreadPoolExecutor(self.concurrency)
            stack.callback(pool.shutdown, cancel_futures=True)
            outcomes = pool.map(lambda pair: self._answer(build, toolbox_of, *pair), missing)
            return [problem for problem in outcomes if problem]

    def _answer(self, build: StoredBuild, toolbox_of: ToolboxOf, journal: Journal, question: Question) -> str:
        toolbox = toolbox_of(build.unit.workspace(question.workspace).folder)
        scope = f"answer/{build.record.id}/{question.id}/{journal.trial.trial}"
        if self._uses_a_model:
            question = as_put_to_a_model(build, question)
        try:
            with self._slots:
                prediction = self.worker.answer(question, toolbox, scope)
        except (TransportError, CostLimitError) as error:
            return str(error)
        journal.add(prediction)
        return ""


def _close(journal: Journal, questions: Sequence[Question], build: StoredBuild, ledger: Ledger) -> None:
    """Hash a finished trial into the ledger. Traces quote the questions, so they get a file of their own."""
    trial = journal.trial
    in_order = [journal.predictions[question.id] for question in questions]
    traces, predictions = to_lines(in_order), to_lines(prediction.but(trace=()) for prediction in in_order)
    where: dict[str, JsonValue] = {"worker": trial.worker, "trial": trial.trial}
    ledger.record("answered", **where, predictions=sha256(predictions), traces=sha256(traces))
    ledger.record("verified", **where, digest=build.record.digest, workspace=build.unit.digest)
    write_atomically(trial.traces, traces)
    write_atomically(trial.predictions, predictions)
    journal.discard()


def serve_builds(
    service: Service, builds: Sequence[StoredBuild], executor: Executor
) -> list[tuple[StoredBuild, list[str]]]:
    with progress("Answering", sum(build.unit.questions for build in builds)) as advance:

        def on_done(served: tuple[StoredBuild, list[str]]) -> None:
            for _ in range(served[0].unit.questions):
                advance()

        return executor.at_least(service.units_at_once(builds)).run(service.serve, builds, on_done)


def serve_all(
    service: Service, revisions: Sequence[Revision], unit_ids: Sequence[str] | None, executor: Executor
) -> list[Result]:
    """One result for each run and track, over the units named."""
    store, settings = service.models.store, service.settings
    chosen = [
        (revision, [b for b in builds_of(store, revision, unit_ids) if can_be_served(b.unit)])
        for revision in revisions
    ]
    builds = [build for _, run_builds in chosen for build in run_builds]
    if not builds:
        raise InputError(
            "No frozen unit has questions. Add some with `wsb questions UNIT`, then `wsb run UNIT`."
        )
    servings = [
        (
            revision,
            add_serving(store, revision.run, service.key, service.worker.spec, run_builds, settings.trials),
        )
        for revision, run_builds in chosen
        if run_builds
    ]
    served = serve_builds(service, builds, executor)
    problems = {(build.run, build.unit.id): found for build, found in served}
    return [
        result
        for revision, serving in servings
        for result in load_result(store, revision, serving, unit_ids, problems=problems)
    ]
