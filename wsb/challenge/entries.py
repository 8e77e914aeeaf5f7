"""Take new submissions through check, build, serve and export."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wsb.challenge.checks import breach_of, is_hosts_fault, pinned_builder, public_reason
from wsb.challenge.history import History, Sent
from wsb.challenge.report import Outcome
from wsb.challenge.submissions import Submission
from wsb.options.commands import ExportOptions
from wsb.protocol.challenges import Entry
from wsb.protocol.digests import key_of
from wsb.protocol.errors import HostError, IntegrityError, TransportError, WsbError
from wsb.protocol.units import Unit
from wsb.publish.export import export_run
from wsb.report.figures import plural
from wsb.run.build import build_all
from wsb.run.build_task import BuildTask
from wsb.run.plan import RunPlan
from wsb.run.serve import WorkerRunner, serve_all
from wsb.sandbox.choice import backend, trial_problem
from wsb.store.selection import Selection
from wsb.util.progress import log

_NOT_FINISHED = "The organiser's run is not finished."


@dataclass(frozen=True)
class NewEntry:
    """A submission that becomes an attempt once it is scored and signed."""

    outcome: Outcome
    sent: Sent
    attempt: int
    run: str
    tasks: Sequence[BuildTask]


class Entries:
    """One command's submissions. Make it, `plan`, then `build`, and `serve` only if that returned True."""

    def __init__(self, history: History, runner: WorkerRunner, units: Sequence[Unit]) -> None:
        self._history, self._runner, self._units = history, runner, units
        self._context, self._terms = runner.context, history.terms
        self._worker = key_of(runner.worker.spec.prompt, runner.worker.spec.tools)
        self._new: list[NewEntry] = []
        self.outcomes: list[Outcome] = []

    @property
    def pending(self) -> list[NewEntry]:
        return [entry for entry in self._new if entry.outcome.status == "new"]

    @property
    def run_plan(self) -> RunPlan:
        tasks = [task for entry in self.pending for task in entry.tasks]
        return RunPlan([entry.run for entry in self.pending], [unit.id for unit in self._units], tasks)

    def plan(self, submissions: Sequence[Submission], scratch: Path) -> None:
        """Settle all that needs no build: what is known, over its attempts, or broken on its face."""
        history, names, unseen = self._history, {each.name for each in submissions}, []
        entrants = [history.entrant_of(each, names) for each in submissions]
        for submission, entrant in zip(submissions, entrants, strict=True):
            self.outcomes.append(outcome := Outcome(entrant, submission.path.name))
            if submission.problem:
                outcome.end("rejected", public_reason(submission.problem, submission.path.resolve()))
                continue
            history.put(sent := history.find(entrant, submission.code))
            if sent.attempt:
                outcome.status, outcome.attempt = "unchanged", sent.attempt
                outcome.run = self._run_name(entrant, sent.attempt)
            elif sent.failure:
                outcome.end("rejected", sent.failure)
            elif len(history.attempts(entrant)) >= self._terms.attempts:
                outcome.end(
                    "refused", f"Its entrant has used the {plural(self._terms.attempts, 'attempt')} allowed."
                )
            else:
                unseen.append((submission, sent, outcome))
        counts = Counter(sent.entrant for _, sent, _ in unseen)
        for submission, sent, outcome in unseen:
            if counts[sent.entrant] > 1:
                outcome.end("rejected", "Its entrant has several new submissions in the folder. Keep one.")
            else:
                self._pin(submission, sent, outcome, scratch / sent.entrant)
        if self.pending and any(sent.worker != self._worker for sent in history.attempts()):
            log.warning(
                "This version of wsb has another Worker than that of earlier entries, so the board ranks "
                "the new ones apart. To rank all together, go back to that version, or start a new challenge."
            )

    def _pin(self, submission: Submission, sent: Sent, outcome: Outcome, copy: Path) -> None:
        context, terms, earlier = self._context, self._terms, self._history.attempts(sent.entrant)
        try:
            builder = pinned_builder(submission, sent.entrant, terms, copy, context.sandbox)
        except WsbError as error:
            return _end_by_error(outcome, error, copy, submission.path.parent)
        same = next((each for each in earlier if each.pin == builder.pin), None)
        outcome.attempt = attempt = (same and same.attempt) or len(earlier) + 1
        outcome.run = run = self._run_name(sent.entrant, attempt)
        if same:  # the same image, saved again
            outcome.status = "unchanged"
            return self._history.put(same.but(code=sent.code))
        shown = submission.archive.name if submission.archive else f"{sent.entrant}/builder.py:build"
        tasks = [BuildTask(context, run, unit, builder, terms.budget, shown_as=shown) for unit in self._units]
        return self._new.append(NewEntry(outcome, sent.but(pin=builder.pin), attempt, run, tasks))

    def _run_name(self, entrant: str, attempt: int) -> str:
        return f"{entrant}.{attempt}.{self._terms.digest[:8]}"

    def build(self) -> bool:
        """Freeze and check every new entry, one after another so that each has the whole machine.

        Returns whether questions may be released: not while a fault has left an entry unbuilt.
        """
        entries = self.pending
        for number, entry in enumerate(entries, 1):
            log.info(
                "Entry %d of %d: %s, attempt %d", number, len(entries), entry.sent.entrant, entry.attempt
            )
            try:
                self._build(entry)
            except IntegrityError:
                raise
            except WsbError as error:
                _end_by_error(entry.outcome, error)
        if any(outcome.status == "waiting" for outcome in self.outcomes):
            for entry in self.pending:
                entry.outcome.end("waiting", "No question is released until every new entry is frozen.")
        return bool(self.pending)

    def _build(self, entry: NewEntry) -> None:
        if problem := trial_problem(backend(self._context.sandbox)):  # it worked when the command began
            raise HostError(problem)
        builds, unbuilt = build_all(self._context, entry.tasks, warn=False)
        if unbuilt:
            raise TransportError(unbuilt[0].reason)
        breaches = {build.unit.id: breach for build in builds if (breach := breach_of(self._context, build))}
        if not breaches:
            return
        reason, detail = next(iter(breaches.values()))
        if len(breaches) < len(builds):
            entry.outcome.reason = f"It fails on {len(breaches)} of {len(builds)} units. {reason}"
            entry.outcome.detail = detail
            return
        entry.outcome.end("rejected", reason, detail)
        self._history.put(entry.sent.but(failure=reason))
        self._history.save()

    def serve(self, key: Path | None) -> None:
        """Serve the frozen entries together. Each counts as an attempt from the moment that it is signed."""
        results = serve_all(self._runner, self.run_plan)
        for entry in self.pending:
            if unfinished := [each for each in results if each.run == entry.run and not each.complete]:
                entry.outcome.end("waiting", _NOT_FINISHED, next(iter(unfinished[0].problems), ""))
                continue
            history, entrant = self._history, entry.sent.entrant
            export_run(
                Selection.of(self._context.store, (), [f"{entry.run}:{self._runner.key}"]),
                history.bundle(entrant, entry.attempt),
                ExportOptions(key=key, scores_only=self._terms.private),
                Entry(terms=self._terms, entrant=entrant, attempt=entry.attempt),
            )
            history.put(entry.sent.but(attempt=entry.attempt, worker=self._worker))
            history.save()
            entry.outcome.status = "scored"


def _end_by_error(outcome: Outcome, error: WsbError, *folders: Path) -> None:
    """Nothing is remembered, so the next command tries again: a missing package may be there by then."""
    message = str(error)
    if is_hosts_fault(error):
        outcome.end("waiting", _NOT_FINISHED, message)
    else:
        outcome.end("rejected", public_reason(message, *folders), message if "\n" in message else "")
