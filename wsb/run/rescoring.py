"""Say which commands bring a unit's scores up to date with its new questions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from wsb.protocol.errors import WsbError
from wsb.protocol.units import Unit
from wsb.report.remedies import how_to_catch_up
from wsb.scoring.marks import judge_of
from wsb.scoring.summary import Summary, summarize
from wsb.scoring.unjudged import score_command
from wsb.store.builds import StoredBuild
from wsb.store.carrying import asks_nothing_new
from wsb.store.results import load_results
from wsb.store.selection import Selection


def how_to_score_again(unit: Unit, builds: Sequence[StoredBuild]) -> Iterator[str]:
    """`builds` are the runs' current ones. Stored answers do, unless a question or a file is new."""
    runs_by_judge: dict[str | None, list[str]] = defaultdict(list)
    by_worker: dict[str, list[Summary]] = defaultdict(list)
    for build in builds:
        with suppress(WsbError):  # the run has not been served
            for summary in map(summarize, load_results(Selection.of(build.store, [unit.id], [build.run]))):
                if asks_nothing_new(build, unit):
                    runs_by_judge[judge_of(summary.scorer)].append(build.run)
                else:
                    by_worker[summary.worker_label].append(summary)
    for judge, runs in runs_by_judge.items():
        named = dict.fromkeys(runs) if len(set(runs)) < len(builds) else {}
        yield f"`{score_command(named, judge, [unit.id])}` scores the stored answers again, with no Worker."
    for summaries in by_worker.values():
        yield from how_to_catch_up(summaries)
    if not runs_by_judge and not by_worker:
        yield (
            f"`wsb serve {unit.id} --frozen` scores them." if builds else f"`wsb run {unit.id}` scores them."
        )
