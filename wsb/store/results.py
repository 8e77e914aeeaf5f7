"""Gather stored scores into results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from wsb.protocol.answers import Prediction, Serving
from wsb.protocol.attempts import attempts_of
from wsb.protocol.builds import Revision
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.results import Result, Scorecard, UnitResult
from wsb.store.builds import StoredBuild, despite_writers
from wsb.store.paths import Store
from wsb.store.runs import builds_of
from wsb.store.sealed import open_gold, open_questions
from wsb.store.selection import Selection
from wsb.store.units import load_unit

Problems = Mapping[tuple[str, str], Sequence[str]]  # what stood in the way, by run and unit

UNFINISHED = "Some questions are not answered or not scored. The same `wsb run` or `wsb serve` does the rest."
UNSCORED = (
    "Some answers are stored, but not scored. `wsb score --run {run}` scores them without "
    "asking the Worker again; add `--judge MODEL` for a judge."
)
EARLIER_SCORES_KEPT = "The earlier scores are kept, and `wsb report` shows them."


def load_results(selection: Selection, *, detailed: bool = False, or_earlier: bool = True) -> list[Result]:
    """Load a result for each run, Worker and track. `detailed` adds the questions and traces."""
    return [
        replace(result, unserved_revision=selection.stood_in_for(revision))
        for revision, serving in selection.servings(or_earlier=or_earlier)
        for result in load_result(selection.store, revision, serving, selection.unit_ids, detailed=detailed)
    ]


def load_result(
    store: Store,
    revision: Revision,
    serving: Serving,
    unit_ids: Sequence[str] | None = None,
    *,
    detailed: bool = False,
    problems: Problems | None = None,
) -> list[Result]:
    """Load one Worker's results on a run: one for each track, since tracks are never averaged together."""
    served = [unit_id for unit_id in serving.units if unit_ids is None or unit_id in unit_ids]
    builds = builds_of(store, revision, served)
    parts, reasons = [], {}
    for build in builds:
        part = unit_result(build, serving.key, serving.trials, detailed=detailed)
        key = build.run, build.unit.id
        reasons[key] = list((problems or {}).get(key, ()))
        is_scored = len(part.scorecards) == serving.trials
        if reasons[key] and is_scored:  # scoring anew failed, so these are not the scores that were asked for
            part = replace(part, scorecards=())
            reasons[key].append(EARLIER_SCORES_KEPT)
        elif not (reasons[key] or is_scored) and _is_answered(build, serving):
            reasons[key].append(UNSCORED.format(run=build.run))
        parts.append(part)
    is_earlier = any(number > revision.number for number in store.revision_numbers(revision.run))
    return [replace(each, is_earlier=is_earlier) for each in by_track(revision, serving, parts, reasons)]


def _is_answered(build: StoredBuild, serving: Serving) -> bool:
    trials = (build.folder.trial(serving.key, number + 1) for number in range(serving.trials))
    return all(trial.predictions.exists() for trial in trials)


def by_track(
    revision: Revision, serving: Serving, parts: Sequence[UnitResult], problems: Problems | None = None
) -> list[Result]:
    results = []
    for track in dict.fromkeys(part.unit.track for part in parts):
        units = tuple(part for part in parts if part.unit.track == track)
        result = Result(
            revision.run, revision.number, revision.builder, serving.worker, track, serving.trials, units
        )
        if not result.complete:
            reasons = [
                reason for part in units for reason in (problems or {}).get((result.run, part.unit.id), ())
            ]
            result = replace(result, problems=tuple(dict.fromkeys(reasons or [UNFINISHED])))
        results.append(result)
    return results


def unit_result(build: StoredBuild, worker_key: str, trials: int, *, detailed: bool) -> UnitResult:
    def read_cards() -> tuple[Scorecard, ...]:
        return tuple(Scorecard.read(trial.scores) for trial in build.folder.scored_trials(worker_key, trials))

    ledger = build.verify_records()
    cards = despite_writers(read_cards)
    scored = [build.folder.trial(worker_key, card.trial) for card in cards]
    current = load_unit(build.store, build.unit.id)
    part = UnitResult(
        build.unit,
        build.record,
        cards,
        superseded=current.commitment != build.unit.commitment,
        files_changed=current.digest != build.unit.digest,
        unread=build.unread(),
        work=build.work(),
        attempts=attempts_of(ledger, worker_key),
    )
    if not scored:
        return part
    if not detailed:
        try:
            return replace(part, gold=open_gold(build.store, build.unit))
        except (InputError, IntegrityError):  # scores need no key, and the verdict says that it does
            return part
    return replace(
        part,
        questions=open_questions(build.store, build.unit),
        gold=open_gold(build.store, build.unit),
        predictions=tuple(
            prediction for trial in scored for prediction in Prediction.read_lines(trial.traces)
        ),
    )
