"""Step 4, serve: for each build, verify it, release its questions, have them answered, and score them."""

import math
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import BoundedSemaphore, Lock
from typing import TYPE_CHECKING, Any

from wsb.datasets.tracks import TrackRules, rules_of
from wsb.models.threads import thread_count
from wsb.options.groups import AnswerOptions, changed_live_terms
from wsb.protocol.answers import Prediction
from wsb.protocol.digests import key_of, sha256
from wsb.protocol.errors import (
    ArtifactError,
    CostLimitError,
    InputError,
    IntegrityError,
    TransportError,
    WsbError,
)
from wsb.protocol.ledger import Ledger
from wsb.protocol.outside import failure_line
from wsb.protocol.questions import Question
from wsb.protocol.record import to_lines
from wsb.protocol.results import Result, Score
from wsb.protocol.servers import server_terms
from wsb.run.context import Context
from wsb.run.earlier_models import recall_models
from wsb.run.pinning import worker_reference
from wsb.run.plan import RunPlan
from wsb.run.score import score_sample, score_trials
from wsb.run.tools import BuildTools, open_tools, server_flags, unanswerable
from wsb.run.workers import chosen_workflow, is_outside, make_worker, worker_key
from wsb.sandbox.stopping import raise_if_stopped
from wsb.store.attempts import left_unfinished, models_of, record_repeats, terms_of
from wsb.store.builds import StoredBuild
from wsb.store.carrying import keep_earlier_answers
from wsb.store.journal import Journal
from wsb.store.paths import TrialFolder
from wsb.store.results import load_result
from wsb.store.runs import add_serving, builds_of
from wsb.store.selection import select_revisions
from wsb.store.sources import remember_worker
from wsb.store.withdrawals import remove_withdrawn
from wsb.surface.live.connection import with_log
from wsb.surface.live.declared import declared_servers
from wsb.util.progress import log, progress

if TYPE_CHECKING:
    from wsb.workflows.workflow import Workflow

MOST_OPEN_UNITS = 16
MOST_FAILURES_SHOWN = 5
_NOT_THE_BUILDERS_FAULT = (TransportError, CostLimitError)  # the first covers the host too


def serve_all(runner: "WorkerRunner", plan: RunPlan) -> list[Result]:
    """Serve every build of the plan's runs, and gather one result for each run and track."""
    store, trials = runner.context.store, runner.options.trials
    builds, servings = [], []
    for revision in select_revisions(store, plan.runs):
        if own := [build for build in builds_of(store, revision, plan.unit_ids) if build.unit.can_be_served]:
            builds += own
            # A `Serving` records that this Worker was put to this run, so that reports can find its answers.
            servings.append(
                (revision, add_serving(store, revision.run, runner.key, runner.worker.spec, own, trials))
            )
    if not builds:
        raise InputError(
            "No frozen unit has questions. Add some with `wsb questions UNIT`, then `wsb run UNIT`."
        )
    if is_outside(runner.options) and runner.options.worker:  # for `wsb retry`
        remember_worker(store, runner.worker.spec.prompt, worker_reference(runner.options.worker))
    problems = runner.serve_each(builds)
    return [
        result
        for revision, serving in servings
        for result in load_result(store, revision, serving, plan.unit_ids, problems=problems)
    ]


def _missing(journals: Sequence[Journal], asked: Sequence[Question]) -> list[tuple[Journal, Question]]:
    return [(j, question) for j in journals for question in asked if question.id not in j.predictions]


class WorkerRunner:
    """Puts the questions of frozen builds to one Worker, at most `concurrency` at once over all units."""

    def __init__(self, context: Context, options: AnswerOptions, workflow: "Workflow | None" = None) -> None:
        self.context, self.options = context, options
        self.workflow = workflow or chosen_workflow(options)
        self.worker = make_worker(context, options, self.workflow)
        self.key = worker_key(context, self.worker)
        if terms := changed_live_terms(options):
            self.key = key_of(self.key, terms)
        self._uses_a_model, self._is_outside = self.worker.spec.model is not None, is_outside(options)
        # With no model to wait for, more threads than this would only stretch a Worker's latencies.
        busy = min(options.concurrency, thread_count()) if self._is_outside else 1
        self._threads = options.concurrency if self._uses_a_model else busy
        self._failures_shown: set[str] = set()
        self._models: set[str] = set()  # that have replied, as the server names them
        self._on_answer: Callable[[StoredBuild], None] | None = None
        self._slots = BoundedSemaphore(self._threads if self._is_outside else options.concurrency)

    def __reduce__(self) -> tuple[Any, ...]:
        """A node of a cluster makes its own Worker."""
        return WorkerRunner, (self.context, self.options, self.workflow)

    def trials(self, build: StoredBuild) -> list[TrialFolder]:
        return [build.folder.trial(self.key, number) for number in range(1, self.options.trials + 1)]

    def serve_each(self, builds: Sequence[StoredBuild]) -> dict[tuple[str, str], list[str]]:
        """Serve the builds side by side. Returns the problems of each, by its run and unit."""
        left = {(build.run, build.unit.id): build.unit.questions * self.options.trials for build in builds}
        lock = Lock()
        recall_models(self.context, self.worker.spec, [t for build in builds for t in self.trials(build)])
        with progress("Answering", sum(left.values())) as advance:

            def on_answer(build: StoredBuild) -> None:
                with lock:
                    left[build.run, build.unit.id] -= 1
                    advance()

            def on_done(served: tuple[StoredBuild, list[str]]) -> None:
                # Stored answers, and those from another machine, are counted only now.
                for _ in range(left[served[0].run, served[0].unit.id]):
                    on_answer(served[0])

            self._on_answer = on_answer
            served = self.context.pool.at_least(self._units_at_once(builds)).run(self.serve, builds, on_done)
        self._on_answer = None
        return {(build.run, build.unit.id): problems for build, problems in served}

    def serve(self, build: StoredBuild) -> tuple[StoredBuild, list[str]]:
        """Answer and score what is missing for one build. Returns it, with why anything is still missing."""
        with build.lock():
            ledger = build.verify()
            for trial in self.trials(build):
                remove_withdrawn(ledger, trial)
            unanswered = [Journal(trial) for trial in self.trials(build) if not trial.predictions.exists()]
            problems = self._release_and_answer(build, ledger, unanswered) if unanswered else []
            answered = [trial for trial in self.trials(build) if trial.predictions.exists()]
            return build, problems + score_trials(self.context, build, ledger, answered, self.options.judge)

    def sample(self, build: StoredBuild, number: int, question_ids: Collection[str]) -> list[Score]:
        """Answer and score a few questions of one trial. The answers count when the rest are served."""
        trial = build.folder.trial(self.key, number)
        with build.lock():
            ledger = build.verify()
            if trial.predictions.exists():
                given = {each.question: each for each in Prediction.read_lines(trial.traces)}
            else:
                journal = Journal(trial)
                if problems := self._release_and_answer(build, ledger, [journal], question_ids):
                    raise WsbError(problems[0])
                given = journal.predictions
            predictions = [given[question] for question in sorted(question_ids)]
            ledger.record("answered", worker=self.key, trial=number, sample=sha256(to_lines(predictions)))
            return score_sample(self.context, build, predictions, self.options.judge)

    def _release_and_answer(
        self,
        build: StoredBuild,
        ledger: Ledger,
        journals: Sequence[Journal],
        only: Collection[str] | None = None,
    ) -> list[str]:
        """Unseal the questions, and ask those that a trial's journal of answers still lacks."""
        # See `Frozen` in store/frozen.py.
        questions = build.release(ledger, private=self.context.in_private_challenge)
        for journal in journals:
            journal.trial.path.mkdir(parents=True, exist_ok=True)
            keep_earlier_answers(build, ledger, journal, questions)
        asked = [question for question in questions if only is None or question.id in only]
        problems = self._take_over(build, journals, asked)
        if not problems and (missing := _missing(journals, asked)):
            problems = self._answer_all(build, missing)
        try:
            build.verify()
        except IntegrityError:
            for journal in journals:  # its answers may rest on what was changed
                journal.discard()
            raise
        for journal in journals:
            record_repeats(build, ledger, journal, questions)
            if len(journal.predictions) == len(questions):
                journal.finish(questions, build, ledger)
        return problems

    def _take_over(
        self, build: StoredBuild, journals: Sequence[Journal], asked: Sequence[Question]
    ) -> list[str]:
        """Keep what this Worker answered before it was stopped at another endpoint, if the same models reply.

        To learn that, the questions with no answer go first, or else one whose new answer is then dropped.
        """
        left = [(j, answers) for j in journals for answers in left_unfinished(build, j, asked)]
        if not left:
            return []
        missing = _missing(journals, asked)
        first = [(j, q) for j, q in missing if not any(j is own and q.id in answers for own, answers in left)]
        first = first or ([] if self._models else missing[:1])
        problems = self._answer_all(build, first) if first else []
        models = self._models | models_of(each for j in journals for each in j.predictions.values())
        terms = server_terms(server_flags(self.context, build))
        for journal, answers in left:
            if models and models_of(answers.values()) <= models and terms_of(answers.values()) == terms:
                log.info("Keeping the answers on %s that were given at another endpoint", build.unit.id)
                for answer in answers.values():
                    journal.add(answer)
        return problems

    def _answer_all(self, build: StoredBuild, missing: Sequence[tuple[Journal, Question]]) -> list[str]:
        options = self.options
        with ExitStack() as stack:
            try:
                has_python = (options.python or self._rules(build).has_python) and build.digest
                python = self.context.code_sandbox() if has_python else None
                tools = stack.enter_context(
                    open_tools(self.context, build, options.fallback, python, python_has_files=options.python)
                )
            except _NOT_THE_BUILDERS_FAULT as error:
                return [str(error)]
            except ArtifactError as error:
                log.warning("%s scores 0 on %s: %s", build.run, build.unit.id, with_log(error))
                flags = server_flags(self.context, build)
                for journal, question in missing:
                    journal.add(unanswerable(question, str(error), flags))
                return []
            pool = ThreadPoolExecutor(self._threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            problems = pool.map(lambda pair: self._answer_one(build, tools, *pair), missing)
            return [problem for problem in problems if problem]

    def _answer_one(self, build: StoredBuild, tools: BuildTools, journal: Journal, question: Question) -> str:
        """Put the Worker's answer in the journal. Returns the problem, if the host was at fault."""
        folder = build.unit.workspace(question.workspace).folder
        text = self._rules(build).question_text(question.text, build.workspace)
        scope = f"answer/{build.record.id}/{question.id}/{journal.trial.trial}"
        # The replies behind a withdrawn answer must not be replayed.
        if withdrawal := journal.withdrawn.get(question.id):
            scope += f"/{withdrawal.hash}"
        try:
            with self._slots:
                raise_if_stopped()
                prediction = tools.answer(self.worker, question.but(text=text), folder, scope)
        except _NOT_THE_BUILDERS_FAULT as error:
            return str(error)
        journal.add(prediction)
        self._models.update(prediction.models)
        self._warn_of_failure(build, prediction)
        if self._on_answer:
            self._on_answer(build)
        return ""

    def _warn_of_failure(self, build: StoredBuild, prediction: Prediction) -> None:
        """Show the first few ways in which an outside Worker fails. Each trace has its own."""
        said = failure_line(prediction)
        if said and said not in self._failures_shown and len(self._failures_shown) < MOST_FAILURES_SHOWN:
            self._failures_shown.add(said)
            log.warning("%s scores 0 on %s of %s: %s", build.run, prediction.question, build.unit.id, said)

    def _rules(self, build: StoredBuild) -> TrackRules:
        return rules_of(build.unit.track) if self._uses_a_model or self._is_outside else TrackRules()

    def _units_at_once(self, builds: Sequence[StoredBuild]) -> int:
        """Open enough units to keep every slot busy, though each has few questions and is slow to open."""
        # A Builder's server may be as large as its build, so there are no more of them than of builds.
        if self._threads == 1 or any(declared_servers(build.folder.artifacts) for build in builds):
            return 1
        typical = sum(build.unit.questions for build in builds) * self.options.trials / len(builds)
        return min(MOST_OPEN_UNITS, 1 + math.ceil(2 * self._threads / typical))
