"""Report runs as incomplete while a Builder is unbuilt. Releasing now would make that build a late one."""

from collections.abc import Sequence
from dataclasses import replace

from wsb.protocol.results import Result
from wsb.protocol.units import Track
from wsb.run.build import Unbuilt
from wsb.run.serve import WorkerRunner
from wsb.store.builds import StoredBuild
from wsb.store.results import unit_result
from wsb.store.runs import current_revision

WAITING = "No question is released until every Builder is frozen, and {run} is left unbuilt on {unit}."


def incomplete_results(
    runner: WorkerRunner, builds: Sequence[StoredBuild], unbuilt: Sequence[Unbuilt]
) -> list[Result]:
    """Gather a result for each run and track, with the scores that earlier commands stored."""
    builders = {(build.run, build.unit.track): build.record.builder for build in builds}
    builders |= {(each.task.run, each.task.unit.track): each.task.builder for each in unbuilt}
    trials = runner.options.trials

    def result_of(run: str, track: Track) -> Result:
        revision = current_revision(runner.context.store, run)
        built = (build for build in builds if (build.run, build.unit.track) == (run, track))
        missing = [each for each in unbuilt if (each.task.run, each.task.unit.track) == (run, track)]
        result = Result(
            run=run,
            revision=revision.number if revision else 0,
            builder=builders[run, track],
            worker=runner.worker.spec,
            track=track,
            trials=trials,
            units=tuple(unit_result(build, runner.key, trials, detailed=False) for build in built),
            unbuilt=tuple(each.task.unit for each in missing),
        )
        cause = (missing or unbuilt)[0]
        problems = (WAITING.format(run=cause.task.run, unit=cause.task.unit.id), cause.reason)
        return result if result.complete else replace(result, problems=problems)

    return [result_of(run, track) for run, track in builders]
