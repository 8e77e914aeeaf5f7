"""One row of a leaderboard, and the marks that it may carry."""

from typing import NamedTuple

from wsb.protocol.builds import BuildBudget
from wsb.protocol.challenges import Entry
from wsb.protocol.ledger import ASKED_AGAIN
from wsb.protocol.outside import WORKER_NOT_ISOLATED
from wsb.publish.records import PairedMarks, Release
from wsb.report import tables
from wsb.scoring.summary import Summary

MARKS = {
    "incomplete": "some questions were not scored, so it has no means and no rank",
    "not isolated": "the Builder ran outside a sandbox",
    "Worker not isolated": "it ran outside a sandbox, so it could have read the gold",
    "outside Worker": "it is not wsb's own, and is known by the digest of its code or image",
    "built after release": "the questions were already out when the Builder ran",
    "model changed": "a server named more than one model for the Worker, the Builder or the judge",
    "asked again": "some questions were answered more than once, as its ledger records",
    "low support": "the cited files bear out little of the text shown for them, which may be made up",
    "updated": "its surface was made by `wsb update`, and its cost is that of the cold build",
    "superseded gold": "its signer has since changed the questions or the gold",
    "lock ignored": "its raw files differ from the benchmark's release",
    "other attempt": "its entrant is ranked by another attempt",
    "over its attempts": "the terms allow fewer, so it has no rank",
    "untrusted signer": "the signature holds, but its key was not given as trusted",
    "failed builds": "the questions of those units score 0",
    "unusable artifacts": "they were frozen, but could not be opened or served, so those builds failed",
    "broken server": "the Builder's server broke on some questions, which score 0",
    "no search": "the surface has no search tool, so it has no retrieval figures and no rank",
    "own tools": "the Builder brought a server of its own",
    "server per unit": "one server lived for each unit, so it could learn from one question for the next",
    "server per question": "the server was started afresh for each question",
    "server chat": "the server was allowed a chat model, whose tokens are counted",
    "estimated tokens": "a server did not count them all, and efficiency rests on them",
    "unjudged": "freeform answers were scored by shared words",
    "generated questions": "they share readers with the built-in Builders",
}


class BoardEntry(NamedTuple):
    """One result of a verified bundle."""

    summary: Summary
    signer: str  # the key's fingerprint
    trusted: bool
    file: str
    budget: BuildBudget = BuildBudget()
    paired: PairedMarks | None = None
    releases: tuple[Release, ...] = ()
    challenge: Entry | None = None
    scores_only: bool = False
    is_set_aside: bool = False  # another attempt of its entrant is ranked

    @property
    def name(self) -> str:
        return self.challenge.entrant if self.challenge else self.summary.run

    @property
    def attempt(self) -> int:
        """Outside a challenge, each revision of a run is one."""
        return self.challenge.attempt if self.challenge else self.summary.revision

    @property
    def attempt_name(self) -> str | None:
        """What notes call an entry to a challenge, whose run has a name that only the store needs."""
        return f"{self.name}'s attempt {self.attempt}" if self.challenge else None

    @property
    def is_over_attempts(self) -> bool:
        return self.challenge is not None and self.attempt > self.challenge.terms.attempts

    @property
    def builder_model(self) -> str | None:
        """With its options."""
        use = self.summary.models.get("builder")
        return use.asked if use else None

    @property
    def marks(self) -> list[str]:
        summary = self.summary
        applies = {
            "incomplete": not summary.complete,
            "not isolated": not summary.builder_isolated,
            "Worker not isolated": summary.flags.get(WORKER_NOT_ISOLATED),
            "outside Worker": summary.is_outside,
            "built after release": summary.post_release,
            "model changed": summary.model_changed,
            "asked again": summary.flags.get(ASKED_AGAIN) or summary.worker_attempts > 1,
            "low support": summary.has_low_support,
            "updated": summary.incremental,
            "superseded gold": summary.superseded,
            "lock ignored": any(release.lock == "ignored" for release in self.releases),
            "other attempt": self.is_set_aside,
            "over its attempts": self.is_over_attempts,
            "untrusted signer": not self.trusted,
            "failed builds": summary.failed_builds,
            "unusable artifacts": summary.unusable_builds,
            "broken server": summary.broken_answers,
            "no search": tables.lacks_search(summary),
            "own tools": summary.own_tools,
            "server per unit": summary.server_lifetime == "unit",
            "server per question": summary.server_lifetime == "question",
            "server chat": summary.server_chat,
            "estimated tokens": summary.costs.worker_usage.estimated and not summary.is_retrieval,
            "unjudged": summary.flags.get("unjudged"),
            "generated questions": summary.flags.get("generated"),
        }
        return [mark for mark in MARKS if applies[mark]]
