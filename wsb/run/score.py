"""Step 5, score: open the gold, and score the predictions that are already hashed into the ledger."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from wsb.datasets.dab.answers import plain_rows
from wsb.datasets.evidence import gold_pages
from wsb.protocol.answers import Prediction
from wsb.protocol.digests import sha256, sha256_file
from wsb.protocol.errors import CostLimitError, HostError, TransportError, WsbError
from wsb.protocol.ledger import Ledger
from wsb.protocol.outside import WORKER_FAILED
from wsb.protocol.questions import Gold
from wsb.protocol.replies import Replies
from wsb.protocol.results import Result, Score, Scorecard
from wsb.protocol.seal import question_set
from wsb.protocol.usage import Usage
from wsb.run.context import Context
from wsb.scoring.failures import publishable_reason
from wsb.scoring.judge import PARALLEL_VERDICTS, Judge
from wsb.scoring.marks import is_attempt, needs_judge, score_prediction, scorer_name
from wsb.scoring.models_used import replies_behind
from wsb.scoring.retrieval import score_search
from wsb.scoring.validators import ValidatorResults, validate, validator_problems
from wsb.store.builds import StoredBuild
from wsb.store.carrying import follow_mended_gold
from wsb.store.paths import TrialFolder
from wsb.store.results import load_result
from wsb.store.runs import builds_of
from wsb.store.sealed import unseal
from wsb.store.selection import Selection
from wsb.store.servings import is_retrieval
from wsb.util.files import write_atomically
from wsb.util.progress import progress


def score_all(context: Context, selection: Selection, judge: str | None) -> list[Result]:
    """For `wsb score`: verify what was answered, and score the rest. Serving calls `score_trials` itself."""
    for current in selection.current_revisions():
        follow_mended_gold(builds_of(context.store, current, selection.unit_ids))
    results = []
    for revision, serving in selection.servings():
        builds = builds_of(context.store, revision, selection.unit_ids)
        problems = {}
        with progress(f"Scoring {revision.run}", len(builds)) as advance:
            for build in builds:
                problems[build.run, build.unit.id] = _score_build(context, build, serving.key, judge)
                advance()
        found = load_result(context.store, revision, serving, selection.unit_ids, problems=problems)
        results += [replace(each, unserved_revision=selection.stood_in_for(revision)) for each in found]
    return results


def _score_build(context: Context, build: StoredBuild, worker: str, judge: str | None) -> list[str]:
    with build.lock():
        ledger = build.verify()
        answered = [t for t in build.folder.trials() if t.worker == worker and t.predictions.exists()]
        return score_trials(context, build, ledger, answered, judge)


def score_trials(
    context: Context, build: StoredBuild, ledger: Ledger, trials: Sequence[TrialFolder], judge: str | None
) -> list[str]:
    """Store a scorecard for each trial. Returns why a judge or a validator left any of them unscored."""
    searches = any(is_retrieval(build.store, build.run, key) for key in {trial.worker for trial in trials})
    judge = None if searches else judge
    unscored = [trial for trial in trials if not _is_scored(trial, context.judge_label(judge))]
    if not unscored:
        return []
    scorer = (_SearchScorer if searches else _Scorer)(context, build, judge)
    try:
        problems_by_trial = scorer.run_validators(
            [Prediction.read_lines(trial.predictions) for trial in unscored]
        )
    except HostError as error:
        return [str(error)]
    problems = []
    for trial, failed in zip(unscored, problems_by_trial, strict=True):
        if failed:
            problems += failed
            continue
        try:
            card = scorer.scorecard(trial).to_file()
        except (TransportError, CostLimitError) as error:
            problems.append(str(error))
            continue
        ledger.record("scored", worker=trial.worker, trial=trial.trial, scores=sha256(card))
        write_atomically(trial.scores, card)
    return problems


def score_sample(
    context: Context, build: StoredBuild, predictions: Sequence[Prediction], judge: str | None
) -> list[Score]:
    """Score part of a trial. Nothing is stored, as only whole trials have scorecards."""
    scorer = _Scorer(context, build, judge)
    (failed,) = scorer.run_validators([predictions])
    if failed:
        raise WsbError(" ".join(failed))
    return [scorer.score(prediction)[0] for prediction in predictions]


def submitted_text(gold: Gold, prediction: Prediction) -> str:
    """Return what a validator is shown, which is blank if the Worker gave up."""
    return plain_rows(prediction.answer) if is_attempt(gold, prediction) else ""


def _is_scored(trial: TrialFolder, judge: str | None) -> bool:
    """Say whether its scorecard stands. Judged scores were paid for, so only another judge replaces them."""
    if not trial.scores.exists():
        return False
    scorer = Scorecard.read(trial.scores).scorer
    return scorer_name(judge) in (scorer, scorer.partition("+")[0])


class _Scorer:
    """Scores predictions against one unit's gold: by the rules, a validator's code, or a judge."""

    def __init__(self, context: Context, build: StoredBuild, judge: str | None) -> None:
        from wsb.run.support_check import SupportCheck
        from wsb.surface.manifest import unread_files

        self._context = context
        self._judge = Judge(context.judge_chat(judge)) if judge else None
        self._scorer = scorer_name(context.judge_label(judge))
        questions, gold = (unseal(build.store, build.unit, part) for part in ("questions", "gold"))
        self._question_set = question_set(build.unit, questions, gold)
        self._questions = {question.id: question for question in questions.questions()}
        self._gold = {item.id: item for item in gold.gold()}
        self._unread: Collection[str] = unread_files(build.folder.artifacts)
        self._support = SupportCheck(build)
        self._validated: ValidatorResults = {}
        self._reasons: dict[str, str] = {}

    def run_validators(self, trials: Sequence[Sequence[Prediction]]) -> list[list[str]]:
        """Run the dataset's validators on all trials in one job. Returns the problems of each trial."""
        keys = [
            [self._key(each) for each in predictions if self._gold[each.question].validator is not None]
            for predictions in trials
        ]
        if answers := [(self._gold[question], text) for of_trial in keys for question, text in of_trial]:
            self._validated = validate(self._context.code_sandbox(), answers)
        return [validator_problems(self._validated, of_trial) for of_trial in keys]

    def _key(self, prediction: Prediction) -> tuple[str, str]:
        return prediction.question, submitted_text(self._gold[prediction.question], prediction)

    def _failure(self, prediction: Prediction) -> str:
        has_failed = prediction.status == "no_surface" or WORKER_FAILED in prediction.flags
        errors = [step.result for step in prediction.trace if step.error]
        if not (has_failed and errors):
            return ""
        said = errors[-1]
        if said not in self._reasons:
            self._reasons[said] = publishable_reason(said, self._questions.values())
        return self._reasons[said]

    def scorecard(self, trial: TrialFolder) -> Scorecard:
        predictions = Prediction.read_lines(trial.traces)
        try:
            with ThreadPoolExecutor(PARALLEL_VERDICTS if self._judge else 1) as pool:
                scored = list(pool.map(self.score, predictions))
        finally:  # those of a trial that stays unscored must not count for the next
            verdicts = self._judge.replies.take() if self._judge else Replies()
        shares = self._support.shares(predictions, self._questions)
        return Scorecard(
            trial=trial.trial,
            predictions=sha256_file(trial.predictions),
            question_set=self._question_set,
            scorer=self._scorer,
            scores=tuple(
                score.but(failure=self._failure(prediction), support=share)
                for (score, _), prediction, share in zip(scored, predictions, shares, strict=True)
            ),
            models=tuple(sorted({model for prediction in predictions for model in prediction.models})),
            judge_usage=sum((usage for _, usage in scored), Usage()),
            replies=replies_behind(predictions),
            judge_replies=verdicts,
        )

    def score(self, prediction: Prediction) -> tuple[Score, Usage]:
        question, gold = self._questions[prediction.question], self._gold[prediction.question]
        if not (self._judge and needs_judge(gold, prediction)):
            passed = None if gold.validator is None else self._validated[self._key(prediction)] is True
            return score_prediction(question, gold, prediction, unread=self._unread, passed=passed), Usage()
        verdict = self._judge.verdict(question, gold, prediction)
        score = score_prediction(
            question, gold, prediction, unread=self._unread, anchors_met=verdict.anchors_met
        )
        return score, verdict.usage


class _SearchScorer(_Scorer):
    """Scores the retrieval Worker's searches, which no validator or judge is shown."""

    def run_validators(self, trials: Sequence[Sequence[Prediction]]) -> list[list[str]]:
        return [[] for _ in trials]

    def score(self, prediction: Prediction) -> tuple[Score, Usage]:
        question, gold = self._questions[prediction.question], self._gold[prediction.question]
        return score_search(question, gold, prediction, gold_pages(gold)), Usage()
