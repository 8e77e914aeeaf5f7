"""What `build`, `run`, `serve` and `score` return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TextIO

from wsb.protocol.builds import BuildStatus, Limit
from wsb.protocol.host_faults import HOST_TRIES
from wsb.protocol.model_labels import model_label
from wsb.protocol.results import BuilderWork, Result, UnreadFile
from wsb.report.figures import one_line, plural
from wsb.report.prices import price_notes
from wsb.report.unread import notes_by_cause
from wsb.report.what_ran import Uses, change_notes, model_lines, uses_of
from wsb.report.work import work_lines
from wsb.run.build import Unbuilt
from wsb.run.context import Context
from wsb.scoring.models_used import ModelUse
from wsb.scoring.money import PriceSource
from wsb.scoring.summary import Summary, summarize
from wsb.store.builds import StoredBuild
from wsb.util.output import ListOutput, Output, console_on, incomplete
from wsb.util.text import aligned, size_text

TRY_RETRIEVAL = "To rank their search alone, also with no model: wsb run demo --worker retrieval"

_FROM_THE_RECORD = {
    "status",
    "limit",
    "reason",
    "digest",
    "sandbox",
    "engine",
    "isolated",
    "post_release",
    "seconds",
    "bytes",
}


@dataclass(frozen=True)
class BuildSummary:
    """How one Builder did on one unit, and where its files are."""

    run: str
    unit: str
    builder: str
    status: BuildStatus
    limit: Limit | None
    reason: str
    digest: str | None
    sandbox: str
    isolated: bool
    post_release: bool
    incremental: bool
    seconds: float
    bytes: int
    tokens: int
    artifacts: str | None
    manifest: str | None
    workspace: str
    log: str
    unread: Sequence[UnreadFile] = ()
    partly_read: Sequence[UnreadFile] = ()
    model: ModelUse | None = None
    work: BuilderWork | None = None
    engine: str | None = None

    @classmethod
    def of(cls, build: StoredBuild) -> Self:
        record, folder, builder = build.record, build.folder, build.record.builder
        model = builder.model
        return cls(
            run=build.run,
            unit=build.unit.id,
            builder=record.builder.name,
            **record.model_dump(include=_FROM_THE_RECORD),
            incremental=record.update is not None,
            tokens=record.usage.tokens,
            artifacts=str(folder.artifacts) if record.digest else None,
            manifest=str(folder.manifest) if record.digest else None,
            workspace=str(build.store.workspace(build.unit.digest)),
            log=str(folder.log),
            unread=build.unread(),
            partly_read=build.partly_read(),
            work=build.work(),
            model=ModelUse.of(model_label(model, builder.model_options), [record.replies]) if model else None,
        )

    def cells(self) -> list[str]:
        status = self.status + (" after release" if self.post_release else "")
        status += " (update)" if self.incremental else ""
        costs = [f"{self.seconds:.1f}", size_text(self.bytes), f"{self.tokens:,}"]
        return [self.run, self.unit, status, *costs, (self.digest or "")[:12]]


@dataclass(frozen=True)
class UnbuiltSummary:
    run: str
    unit: str
    reason: str


@dataclass(frozen=True, repr=False)
class Builds(ListOutput[BuildSummary]):
    builds: Sequence[BuildSummary]
    unbuilt: Sequence[UnbuiltSummary]

    omitted_if_empty = ("unbuilt",)

    @classmethod
    def of(cls, builds: Sequence[StoredBuild], unbuilt: Sequence[Unbuilt]) -> Self:
        left = [UnbuiltSummary(each.task.run, each.task.unit.id, each.reason) for each in unbuilt]
        return cls(list(map(BuildSummary.of, builds)), left)

    @property
    def exit_code(self) -> int:
        return int(bool(self.unbuilt) or any(build.status != "frozen" for build in self.builds))

    def lines(self) -> list[str]:
        rows = [build.cells() for build in self.builds]
        rows += [[each.run, each.unit, "unbuilt", *[""] * 4] for each in self.unbuilt]
        table = aligned(["run", "unit", "status", "seconds", "size", "tokens", "digest"], rows)
        unread = [(build.run, each) for build in self.builds for each in build.unread]
        in_part = [(build.run, each) for build in self.builds for each in build.partly_read]
        name_units = len({build.unit for build in self.builds}) > 1
        notes = notes_by_cause(unread, name_units=name_units)
        notes += notes_by_cause(in_part, name_units=name_units, heading="Read in part")
        notes += change_notes(self._uses) + model_lines(self._uses)
        notes += work_lines((build.run, build.work) for build in self.builds if build.work)
        return [*table, "", *map(one_line, notes)] if notes else table

    def remarks(self, *, beside_json: bool) -> list[str]:
        return list(map(one_line, change_notes(self._uses))) if beside_json else []

    @property
    def _uses(self) -> Uses:
        runs: dict[str, list[ModelUse]] = {build.run: [] for build in self.builds}
        for build in self.builds:
            runs[build.run] += [build.model] if build.model else []
        return [(run, {"builder": ModelUse.total(own)} if own else {}) for run, own in runs.items()]


NO_BUILDS = Builds((), ())


@dataclass(frozen=True, repr=False)
class Estimate(Output):
    """Upper bounds for what is not finished yet. A judge is called at most once for each verdict."""

    builds: int
    questions: int
    most_builder_tokens: int
    most_calls: int
    most_tokens: int
    most_verdicts: int
    most_cost: float | None
    prices: Sequence[PriceSource] = ()

    def lines(self) -> Iterator[str]:
        work = f"{plural(self.builds, 'build')} and {plural(self.questions, 'question')}"
        yield f"Nothing was run. Left to do: {work}."
        yield f"Builders: at most {self.most_builder_tokens:,} tokens."
        yield f"Worker: at most {self.most_calls:,} model calls and {self.most_tokens:,} tokens."
        if self.most_builder_tokens:
            yield f"These figures count one try of each build. One that is killed gets up to {HOST_TRIES}."
        if self.most_verdicts:
            calls = f"at most {self.most_verdicts:,} calls"
            yield f"Judge: {calls}, one for each freeform answer, at its own cost."
        if self.most_cost is not None:
            yield f"Cost: at most {self.most_cost:,.4f}."
        yield from price_notes(self.prices)


@dataclass(frozen=True, repr=False)
class Summaries(ListOutput[Summary]):
    """A `Summary` for each run, Worker and track, and beside them any research that was selected."""

    results: Sequence[Summary]
    research: ListOutput[Any] | None = None

    @property
    def exit_code(self) -> int:
        unfinished_research = self.research is not None and self.research.exit_code
        return int(unfinished_research or not all(summary.complete for summary in self.results))

    def rows(self) -> list[dict[str, Any]]:
        return [summary.as_row() for summary in self.results]

    def remarks(self, *, beside_json: bool) -> list[str]:
        summaries = [*self.results, *(self.research or ())]
        if not beside_json:
            return []
        changes = map(one_line, change_notes(uses_of(self.results)))
        return [*incomplete(each for summary in summaries for each in summary.problems), *changes]


@dataclass(frozen=True, repr=False)
class Results(Summaries):
    """The scores, with the builds that were made for them. A dry run has only `dry_run`."""

    builds: Builds = NO_BUILDS
    unbuilt: Sequence[UnbuiltSummary] = ()
    dry_run: Estimate | None = None
    _served: bool = False  # as opposed to only scored
    _scored: Sequence[Result] = ()

    @classmethod
    def of(
        cls,
        context: Context,
        results: Sequence[Result],
        builds: Sequence[StoredBuild] | None = None,
        unbuilt: Sequence[Unbuilt] = (),
    ) -> Self:
        made = Builds.of(builds or (), unbuilt)
        summaries = [summarize(result, *context.prices) for result in results]
        return cls(summaries, builds=made, unbuilt=made.unbuilt, _served=builds is not None, _scored=results)

    @property
    def exit_code(self) -> int:
        """A failure counts in the command that meets it, and artifacts are first opened when served."""
        failed = self._served and any(
            each.unusable_builds or each.broken_answers or each.worker_always_failed for each in self.results
        )
        return super().exit_code or self.builds.exit_code or int(failed)

    def as_json(self) -> dict[str, Any]:
        document = super().as_json()
        shown = {"dry_run"} if self.dry_run else {"results", "builds"} if self.unbuilt else {"results"}
        return {name: value for name, value in document.items() if value or name in shown}

    def rows(self) -> list[dict[str, Any]]:
        return self.dry_run.rows() if self.dry_run else super().rows()

    def print_to(self, stream: TextIO) -> None:
        from wsb.report.standings import standings_of
        from wsb.report.terminal import print_results, print_verdicts

        print_results(self.results, console_on(stream))
        for more in filter(None, (self.research, self.dry_run)):
            more.print_to(stream)
        if self._served and any((each.track, each.worker) == ("demo", "offline") for each in self.results):
            print(f"\n{TRY_RETRIEVAL}", file=stream)
        print_verdicts(standings_of(self._scored, self.results), console_on(stream))
