"""What `wsb challenge` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from wsb.protocol.challenges import Terms
from wsb.publish.leaderboard import Leaderboard
from wsb.publish.terms import DIGEST_SHOWN
from wsb.report.figures import plural
from wsb.run.outputs import Estimate
from wsb.util.output import ListOutput, Output
from wsb.util.text import aligned, some_of

Status = Literal["new", "scored", "unchanged", "waiting", "rejected", "refused"]


@dataclass
class Outcome:
    """What became of one submission. `reason` may be published, and `detail` is for the organiser alone."""

    entrant: str
    submission: str
    status: Status = "new"
    attempt: int | None = None
    reason: str = ""
    detail: str = ""
    run: str | None = None

    def end(self, status: Status, reason: str, detail: str = "") -> None:
        """End it with no attempt used."""
        self.status, self.attempt, self.reason, self.detail = status, None, reason, detail


@dataclass(frozen=True, repr=False)
class ChallengeReport(ListOutput[Outcome]):
    submissions: Sequence[Outcome]
    ignored: Sequence[str]
    terms: Terms
    digest: str
    public: str | None = None
    leaderboard: Leaderboard | None = None
    dry_run: Estimate | None = None

    omitted_if_empty = ("dry_run",)

    @property
    def exit_code(self) -> int:
        """A rejected or refused submission is its entrant's matter: the organiser's work is done."""
        return int(any(each.status == "waiting" for each in self))

    def lines(self) -> Iterator[str]:
        terms = self.terms
        yield (
            f"Challenge {terms.name}, terms {self.digest[:DIGEST_SHOWN]}: "
            f"{'private' if terms.private else 'public'} questions, {plural(terms.attempts, 'attempt')} each."
        )
        rows = [
            [each.entrant, each.submission, each.status, each.attempt or "", each.reason] for each in self
        ]
        yield from aligned(["entrant", "submission", "status", "attempt", "reason"], rows) if rows else ()
        for more in (self.dry_run, self.leaderboard):
            yield from ["", *more.lines()] if more else ()
        if self.public and not self.exit_code:
            yield f"Publish the folder {self.public}."

    def remarks(self, *, beside_json: bool) -> Iterator[str]:
        if self.ignored:
            yield (
                "Left out, being no .py file, folder with builder.py or `docker save` archive: "
                + some_of(self.ignored)
            )
        if not self.submissions:
            yield "The folder holds no submission."
        yield from (f"{each.entrant}: {each.detail}" for each in self if each.detail)
        if self.exit_code:
            yield "Incomplete: what is waiting has used no attempt. The same command resumes the work."


@dataclass(frozen=True, repr=False)
class ChallengeStarter(Output):
    file: str

    def lines(self) -> list[str]:
        return [f"Wrote {self.file}. Edit it, then run `wsb challenge FILE SUBMISSIONS --dry-run`."]
