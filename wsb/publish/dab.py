"""Score a submission to DAB's leaderboard, and write a run as one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from wsb.datasets.dab.checkout import DabQuery, dataset_folders, queries_in
from wsb.datasets.dab.submission import SubmissionEntry, read_submission, submission_bytes
from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.record import Record
from wsb.protocol.results import Result, UnitResult
from wsb.run.context import Context
from wsb.run.score import submitted_text
from wsb.scoring.validators import answer_text, validate, validator_problems
from wsb.store.paths import Store
from wsb.store.results import load_results
from wsb.store.selection import Selection
from wsb.util.files import write_atomically
from wsb.util.output import Output, incomplete
from wsb.util.progress import log
from wsb.util.text import aligned, some_of

LEADERBOARD_TRIALS = 5


class Tally(Record):
    pass_at_1: float
    passed: int
    total: int


class AnswerVerdict(Record):
    dataset: str
    query: str
    run: str
    valid: bool | None  # None if it could not be judged


class SubmissionScore(Output, Tally):
    """A submission's Pass@1. An answer that could not be judged counts in `total`, and not in `passed`."""

    complete: bool
    problems: tuple[str, ...]
    missing: tuple[str, ...]  # queries with no answer, which count as 0
    datasets: dict[str, Tally]
    verdicts: tuple[AnswerVerdict, ...]

    @property
    def exit_code(self) -> int:
        return int(not self.complete)

    def rows(self) -> list[dict[str, Any]]:
        return [{"dataset": name, **tally.as_json()} for name, tally in self.datasets.items()]

    def lines(self) -> list[str]:
        tallies = [*self.datasets.items(), ("all" if self.complete else "all (incomplete)", self)]
        rows = ([name, f"{each.pass_at_1:.4f}", each.passed, each.total] for name, each in tallies)
        return aligned(["dataset", "pass@1", "passed", "total"], rows)

    def remarks(self, *, beside_json: bool) -> list[str]:
        return incomplete(self.problems)


class Submission(Output, Record):
    file: str
    run: str
    worker: str
    answers: int
    trials: int
    datasets: tuple[str, ...]
    hints: bool
    datasets_with_hints: tuple[str, ...]

    def lines(self) -> Iterator[str]:
        yield f"Wrote the answers on {', '.join(self.datasets)} to {self.file}: {self.answers} in all."
        hinted = ", ".join(self.datasets_with_hints)
        yield (
            f"Declare with it: hints were used on {hinted}."
            if hinted
            else "Declare with it: no hints were used."
        )


def score_submission(context: Context, file: Path, checkout: Path) -> SubmissionScore:
    """Work out Pass@1: each query's share of passing trials, averaged by dataset and then over datasets."""
    entries = read_submission(file)
    queries = [query for folder in dataset_folders(checkout) for query in queries_in(folder)]
    verdicts, problems = _judge(context, entries, queries, checkout)
    trials: dict[str, list[bool]] = defaultdict(list)
    for entry, valid in zip(entries, verdicts, strict=True):
        trials[entry.query_id].append(valid is True)
    missing = tuple(query.id for query in queries if query.id not in trials)
    if missing:
        log.warning("With no answer, and so scoring 0: %s", some_of(missing))
    if len(counts := set(map(len, trials.values()))) > 1:
        log.warning("Queries have from %d to %d trials. Each is scored on its own.", min(counts), max(counts))
    datasets = _dataset_scores(queries, trials)
    return SubmissionScore(
        pass_at_1=fmean(score.pass_at_1 for score in datasets.values()),
        passed=verdicts.count(True),
        total=len(entries),
        complete=not problems,
        problems=tuple(problems),
        missing=missing,
        datasets=datasets,
        verdicts=tuple(
            AnswerVerdict(dataset=entry.dataset, query=str(entry.query), run=str(entry.run), valid=valid)
            for entry, valid in zip(entries, verdicts, strict=True)
        ),
    )


def _judge(
    context: Context, entries: Sequence[SubmissionEntry], queries: Sequence[DabQuery], checkout: Path
) -> tuple[list[bool | None], list[str]]:
    gold = {item.id: item for item in (query.gold() for query in queries) if item.validator is not None}
    keys = [(entry.query_id, answer_text(entry.answer)) for entry in entries]
    known = [key for key in keys if key[0] in gold]
    unknown = dict.fromkeys(query for query, _ in keys if query not in gold)
    problems = [f"{checkout} has no validate.py for {some_of(unknown)}."] if unknown else []
    if not known:
        raise InputError(*problems)
    log.info("Running the validators (%d to judge)", len(known))
    verdicts = validate(context.code_sandbox(), ((gold[query], answer) for query, answer in known))
    found = map(verdicts.get, keys)
    return [each if isinstance(each, bool) else None for each in found], problems + validator_problems(
        verdicts, known
    )


def _dataset_scores(queries: Sequence[DabQuery], trials: Mapping[str, list[bool]]) -> dict[str, Tally]:
    by_dataset: dict[str, list[list[bool]]] = defaultdict(list)
    for query in queries:
        by_dataset[query.dataset.lower()].append(trials.get(query.id, []))
    return {
        dataset: Tally(
            pass_at_1=fmean(fmean(passes or [0]) for passes in of_queries),
            passed=sum(map(sum, of_queries)),
            total=sum(map(len, of_queries)),
        )
        for dataset, of_queries in by_dataset.items()
    }


def export_submission(store: Store, selector: str, file: Path) -> Submission:
    result = _only_result(store, selector)
    entries = [entry for part in result.units for entry in _entries(part)]
    entries.sort(key=lambda entry: (entry.dataset.lower(), entry.query, entry.run))
    write_atomically(file, submission_bytes(entries))
    if result.trials != LEADERBOARD_TRIALS:
        log.warning("The leaderboard asks for --trials %d; this has %d.", LEADERBOARD_TRIALS, result.trials)
    hinted = tuple(_dataset(part) for part in result.units if part.unit.facts.get("hints"))
    return Submission(
        file=str(file),
        run=result.run,
        worker=result.worker.label,
        answers=len(entries),
        trials=result.trials,
        datasets=tuple(map(_dataset, result.units)),
        hints=bool(hinted),
        datasets_with_hints=hinted,
    )


def _only_result(store: Store, selector: str) -> Result:
    results = [
        result
        for result in load_results(Selection.of(store, [], [selector]), detailed=True, or_earlier=False)
        if result.track == "dab" and not result.is_retrieval
    ]
    if not results:
        raise InputError(f"{selector} has answered on no DAB unit. Run `wsb import dab DIR`, then `wsb run`.")
    if len(results) > 1:
        names = ", ".join(f"{result.run}:{result.worker_name}" for result in results)
        raise InputError(f"Several Workers have served {selector}. Name one of: {names}.")
    if not results[0].complete:
        raise WsbError(f"{selector} is incomplete, so nothing was written. {' '.join(results[0].problems)}")
    return results[0]


def _entries(part: UnitResult) -> Iterator[SubmissionEntry]:
    gold = {item.id: item for item in part.gold}
    for prediction in part.predictions:
        item = gold[prediction.question]
        number = int(str(item.details["query"]))
        yield SubmissionEntry(_dataset(part), number, prediction.trial - 1, submitted_text(item, prediction))


def _dataset(part: UnitResult) -> str:
    return str(part.unit.facts["dataset"])
