"""Find the run that scored best on a unit, among results that can be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsb.protocol.errors import InputError
from wsb.protocol.units import Unit
from wsb.report import figures
from wsb.report.standings import rank_order
from wsb.report.tables import comparable_sets, in_a_sentence
from wsb.scoring.summary import Summary, summarize
from wsb.store.builds import StoredBuild
from wsb.store.results import load_result
from wsb.store.runs import current_revision
from wsb.store.servings import led_up_to, named_servings, servings_of
from wsb.util.progress import log

# A model's scores say most about how a surface will do in use, and a search alone says least.
_WORKER_RANKS = {"model": 2, "staged": 2, "function": 2, "image": 2, "offline": 1, "retrieval": 0}


@dataclass(frozen=True)
class _Contest:
    """Comparable results, one for each run, the best first."""

    ranked: Sequence[Summary]
    asked_at: str  # when its Worker last served one of these runs

    def preference(self, own_worker: str | None) -> tuple[object, ...]:
        first = self.ranked[0]
        return (
            len(self.ranked) > 1,
            not first.superseded,
            first.worker_label == own_worker,
            _WORKER_RANKS[first.worker],
            not first.files_changed,
            len(self.ranked),
            self.asked_at,
        )


def best_build(unit: Unit, builds: Sequence[StoredBuild], worker: str, own_worker: str | None) -> StoredBuild:
    """Choose among each run's current build, and say why.

    Only the scores of `worker` count, if one is named. Otherwise those of `own_worker`, the label of the
    Worker that is about to answer, are preferred.
    """
    usable = {build.run: build for build in builds if build.digest}
    scored = [each for build in usable.values() for each in _scores(build, worker)]
    if not scored:
        by = f" by the Worker {worker!r}" if worker else ""
        score = f"`wsb serve {unit.id} --frozen`"
        remedy = score if unit.questions else f"`wsb questions {unit.id}` and then {score}"
        raise InputError(
            f"No run has been scored on {unit.id}{by}, so none is best. "
            f"Run {remedy}, or name a run with --run: {', '.join(build.run for build in builds)}."
        )
    ranked = max(_contests(scored), key=lambda contest: contest.preference(own_worker)).ranked
    log.info("%s", " ".join(_reasons(unit, ranked, list(usable))))
    return usable[ranked[0].run]


def _scores(build: StoredBuild, worker: str) -> Iterator[tuple[Summary, str]]:
    """Give a run's whole results on the unit, the newest first, each with the time of its serving.

    Those from before an update count too: a rival may not have been served since.
    """
    store, current = build.store, current_revision(build.store, build.run)
    for revision in [current, *led_up_to(store, current)] if current else []:
        served = servings_of(store, revision)
        for _, serving in named_servings(served, worker) if worker else served.values():
            for summary in map(summarize, load_result(store, revision, serving, [build.unit.id])):
                if summary.headline is not None and summary.worker_ran and not summary.worker_always_failed:
                    yield summary, serving.at


def _contests(scored: Sequence[tuple[Summary, str]]) -> Iterator[_Contest]:
    summaries = [summary for summary, _ in scored]
    for positions in comparable_sets(summaries):
        newest = {summaries[at].run: summaries[at] for at in reversed(positions)}
        ranked = sorted(newest.values(), key=lambda summary: (rank_order(summary), summary.run))
        yield _Contest(ranked, max(scored[at][1] for at in positions))


def _reasons(unit: Unit, ranked: Sequence[Summary], runs: Sequence[str]) -> Iterator[str]:
    best, *others = ranked
    figure, value = in_a_sentence(best.ranked_by), figures.percent(best.headline)
    terms = f"({figures.plural(best.questions, 'question')}, Worker {best.worker_label})"
    if not others:
        yield f"Using {best.run}: its {figure} on {unit.id} is {value} {terms}, with no other to compare."
    elif rank_order(best)[1] == rank_order(others[0])[1]:
        tied = [each.run for each in others if rank_order(each)[1] == rank_order(best)[1]]
        is_leaner = rank_order(best) < rank_order(others[0])
        yield (
            f"Using {best.run}: it shares the highest {figure} on {unit.id}, {value} {terms}, with "
            f"{figures.listed(tied)}, and {'takes the fewest tokens' if is_leaner else 'is first by name'}."
        )
    else:
        yield (
            f"Using {best.run}: it has the highest {figure} on {unit.id}, {value} against "
            f"{figures.percent(others[0].headline)} for {others[0].run} {terms}."
        )
    if left_out := [run for run in runs if run not in {each.run for each in ranked}]:
        yield f"There are no comparable scores for {figures.listed(left_out)}."
    if best.superseded or best.files_changed:
        yield f"The {'questions or gold' if best.superseded else 'files'} have changed since it was scored."
    if any(each.causes.get("unjudged") for each in ranked):
        yield f"Some answers count as wrong until `wsb score {unit.id} --judge M` judges them."
