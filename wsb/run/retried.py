"""What `wsb retry` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from wsb.protocol.answers import AnswerStatus
from wsb.report.figures import plural
from wsb.report.terminal import print_results
from wsb.scoring.summary import Summary
from wsb.util.output import ListOutput, console_on, incomplete
from wsb.util.text import aligned, some_of

MAX_LISTED = 30


@dataclass(frozen=True)
class PickedAnswer:
    """A stored answer, as it was before its question was asked again."""

    run: str
    worker: str
    unit: str
    trial: int
    question: str
    status: AnswerStatus
    flags: Sequence[str]


@dataclass(frozen=True, repr=False)
class Retried(ListOutput[PickedAnswer]):
    """The answers that were picked, and the results of their runs afterwards."""

    answers: Sequence[PickedAnswer]
    results: Sequence[Summary]
    resumed_trials: int  # which an earlier `wsb retry` left unfinished
    dry_run: bool
    problems: Sequence[str]
    _failed_builds: Sequence[str]

    @property
    def exit_code(self) -> int:
        failed = any(not summary.complete or summary.worker_always_failed for summary in self.results)
        return int(bool(self.problems) or failed)

    def lines(self) -> Iterator[str]:
        shown = self.answers if self.dry_run else self.answers[:MAX_LISTED]
        if rows := [[a.run, a.worker, a.unit, str(a.trial), a.question, a.status] for a in shown]:
            yield from aligned(["run", "worker", "unit", "trial", "question", "was"], rows)
        if left_out := len(self.answers) - len(shown):
            yield f"and {left_out:,} more"
        count = plural(len(self.answers), "answer")
        if self.answers and self.dry_run:
            yield f"Nothing was changed. Without --dry-run, {count} would be asked for again."
        elif self.answers:
            yield f"Withdrew {count} to ask again. The store keeps the earlier ones."
        elif not (self.resumed_trials or self.problems):
            yield "No stored answer matches. Pick others with --question, --status or --flag."
        if self.resumed_trials:
            verb = "would be" if self.dry_run else "was"
            yield f"An unfinished `wsb retry` {verb} resumed, on {plural(self.resumed_trials, 'trial')}."
        if self._failed_builds:
            yield (
                f"Left out, since the build failed: {some_of(self._failed_builds)}. "
                "`wsb run UNIT --run RUN --rebuild` builds again."
            )

    def print_to(self, stream: TextIO) -> None:
        super().print_to(stream)
        if self.results:
            print(file=stream)
            print_results(self.results, console_on(stream))

    def remarks(self, *, beside_json: bool) -> list[str]:
        unfinished = [problem for summary in self.results for problem in summary.problems]
        return [*self.problems, *(incomplete(unfinished) if beside_json else [])]
