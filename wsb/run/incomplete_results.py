"""Results while a build is missing. No question is released then, or that build would come after it."""

from collections.abc import Sequence
from dataclasses import replace

from wsb.protocol.results import Result
from wsb.protocol.units import Track
from wsb.run.build import Unbuilt
from wsb.run.serve import Service
from wsb.store.results import unit_result
from wsb.store.runs import StoredBuild, current_revision

WAITING = "No question is released until every Builder is frozen, and {run} is left unbuilt on {unit}."


def held_back_results(
    service: Service, builds: Sequence[StoredBuild], unbuilt: Sequence[Unbuilt]
) -> list[Result]:
    """One for each run and track, with the scores that earlier commands stored."""
    builders = {(build.run, build.unit.track): build.record.builder for build in builds}
    builders |= {(each.run, each.unit.track): each.builder for each in unbuilt}
    trials = service.settings.trials

    def result_of(run: str, track: Track) -> Result:
        revision = current_revision(service.models.store, run)
        built = (build for build in builds if (build.run, build.unit.track) == (run, track))
        missing = [each for each in unbuilt if (each.run, each.unit.track) == (run, track)]
        result = Result(
            run=run,
            revision=revision.number if revision else 0,
            builder=builders[run, track],
            worker=service.worker.spec,
            track=track,
            trials=trials,
            units=tuple(unit_result(build, service.key, trials, detailed=False) for build in built),
            unbuilt=tuple(each.unit for each in missing),
        )
        cause = (missing or unbuilt)[0]
        problems = (WAITING.format(run=cause.run, unit=cause.unit.id), cause.reason)
        return result if result.complete else replace(result, problems=problems)

    return [result_of(run, track) for run, track in builders]
