"""Print builds, results and estimates, and end with the exit code that they call for."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from typer import Exit

from wsb.cli.common import Common, complain, console, print_json, print_table, say
from wsb.cli.prices import Prices
from wsb.cli.show_research import ResearchShown
from wsb.util.text import size_text

if TYPE_CHECKING:
    from wsb.protocol.results import Result
    from wsb.research.records import StudyResult
    from wsb.run.build import Unbuilt
    from wsb.run.estimate import Estimate
    from wsb.store.runs import StoredBuild


def show_builds(common: Common, builds: Sequence["StoredBuild"], unbuilt: Sequence["Unbuilt"]) -> None:
    if common.as_json:
        print_json(_builds_json(builds, unbuilt))
    else:
        rows = [
            *map(_build_row, builds),
            *([each.run, each.unit.id, "unbuilt", *[""] * 4] for each in unbuilt),
        ]
        print_table(["run", "unit", "status", "seconds", "size", "tokens", "digest"], rows)
    if unbuilt or _any_failed(builds):
        raise Exit(1)


def show_results(
    common: Common,
    results: Sequence["Result"],
    prices: Prices,
    builds: Sequence["StoredBuild"] = (),
    unbuilt: Sequence["Unbuilt"] = (),
    studies: Sequence["StudyResult"] = (),
) -> None:
    from wsb.scoring.summary import summarize

    summaries = [summarize(result, prices.worker, prices.builder) for result in results]
    research = ResearchShown(studies, prices)
    if common.as_json:
        made = _builds_json(builds, unbuilt) if builds or unbuilt else {}
        print_json({"results": [summary.as_json() for summary in summaries], **made, **research.as_json()})
        for problem in dict.fromkeys(problem for result in results for problem in result.problems):
            complain(f"Incomplete: {problem}")
    else:
        from wsb.report.terminal import print_results

        print_results(summaries, console())
    research.print(common)
    if _any_failed(builds) or not all(result.complete for result in results) or not research.complete:
        raise Exit(1)


def show_estimate(common: Common, estimate: "Estimate") -> None:
    if common.as_json:
        print_json({"dry_run": asdict(estimate)})
        return
    say(f"Nothing was run. Left to do: {estimate.builds:,} builds and {estimate.questions:,} questions.")
    say(f"Builders: at most {estimate.most_builder_tokens:,} tokens.")
    say(f"Worker: at most {estimate.most_calls:,} model calls and {estimate.most_tokens:,} tokens.")
    if estimate.most_verdicts:
        say(
            f"Judge: at most {estimate.most_verdicts:,} calls, one for each freeform answer, at its own cost."
        )
    if estimate.most_cost is None:
        say("Give --price IN/OUT to see the most that this can cost.")
    else:
        say(f"Cost: at most {estimate.most_cost:,.4f}.")


def _any_failed(builds: Sequence["StoredBuild"]) -> bool:
    return any(build.record.status != "frozen" for build in builds)


def _build_row(build: "StoredBuild") -> list[str]:
    record = build.record
    return [
        build.run,
        build.unit.id,
        record.status + (" after release" if record.post_release else ""),
        f"{record.seconds:.1f}",
        size_text(record.bytes),
        f"{record.usage.tokens:,}",
        (record.digest or "")[:12],
    ]


def _builds_json(builds: Sequence["StoredBuild"], unbuilt: Sequence["Unbuilt"]) -> dict[str, Any]:
    left = [{"run": each.run, "unit": each.unit.id, "reason": each.reason} for each in unbuilt]
    return {"builds": [_build_json(build) for build in builds], **({"unbuilt": left} if left else {})}


def _build_json(build: "StoredBuild") -> dict[str, Any]:
    record, folder = build.record, build.folder
    shown = {"status", "limit", "reason", "digest", "sandbox", "isolated", "post_release", "seconds", "bytes"}
    return {
        "run": build.run,
        "unit": build.unit.id,
        "builder": record.builder.name,
        **record.model_dump(include=shown),
        "tokens": record.usage.tokens,
        "artifacts": str(folder.artifacts) if record.digest else None,
        "manifest": str(folder.manifest) if record.digest else None,
        "workspace": str(build.store.workspace(build.unit.digest)),
        "log": str(folder.log),
    }
