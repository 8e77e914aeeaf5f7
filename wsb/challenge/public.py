"""The folder that an organiser publishes. It is written from the store, so removing it loses nothing."""

from collections.abc import Sequence
from pathlib import Path

from wsb.challenge.history import History
from wsb.challenge.report import Outcome
from wsb.options.commands import LeaderboardOptions
from wsb.protocol.challenges import Terms
from wsb.protocol.errors import InputError, IntegrityError
from wsb.protocol.record import read_record
from wsb.publish.leaderboard import Leaderboard, write_leaderboard
from wsb.report import markdown
from wsb.report.tables import ReportRow, ReportTable
from wsb.util.files import write_atomically


class PublicFolder:
    def __init__(self, path: Path, history: History, namesakes: Sequence[History]) -> None:
        """`namesakes` are this challenge under other terms. Their files are replaced, and no other's."""
        self.path, self._history = path, history
        self._terms, self._key, self._bundles = path / "terms.json", path / "signer.pem", path / "bundles"
        self._board = LeaderboardOptions(
            keys=[self._key], markdown=path / "leaderboard.md", html=path / "leaderboard.html"
        )
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. --out needs a folder.")
        shown = self._digest_shown()
        self._replaced = next((each for each in namesakes if each.terms.digest == shown), None)
        if shown not in (None, history.terms.digest) and not self._replaced:
            raise InputError(
                f"{path} holds the terms.json of something else. Name another folder with --out."
            )

    def write(self, outcomes: Sequence[Outcome]) -> Leaderboard | None:
        """Return the board, made from the public files alone. There is none until an entry is scored."""
        history = self._history
        if self._replaced:
            stale = [self._bundles / kept.name for kept in _bundles_of(self._replaced)]
            for path in (*stale, self._board.markdown, self._board.html):
                path.unlink(missing_ok=True)
        history.terms.write(self._terms)
        write_atomically(self._key, history.record.signer.encode())
        write_atomically(self.path / "submissions.md", _submissions_page(history, outcomes).encode())
        bundles = {self._bundles / kept.name: kept for kept in _bundles_of(history)}
        for path, kept in bundles.items():
            write_atomically(path, read_record(kept))
        return write_leaderboard(sorted(bundles), self._board) if bundles else None

    def _digest_shown(self) -> str | None:
        try:
            return Terms.read(self._terms).digest if self._terms.exists() else None
        except IntegrityError:
            return ""


def _bundles_of(history: History) -> list[Path]:
    return [history.bundle(sent.entrant, sent.attempt) for sent in history.attempts()]


def _submissions_page(history: History, outcomes: Sequence[Outcome]) -> str:
    terms = history.terms
    rows = (
        ReportRow(
            each.entrant,
            (
                f"scored as attempt {each.attempt}" if each.attempt else each.status,
                f"{len(history.attempts(each.entrant))} of {terms.attempts}",
                each.reason.replace("`", ""),  # a cell is plain text
            ),
        )
        for each in outcomes
    )
    table = ReportTable("Entrant", ("Latest submission", "Attempts used", "Reason"), tuple(rows))
    blocks = [
        f"# {markdown.escape(terms.name)}",
        f"The digest of its terms: {terms.digest}",
        markdown.table(table),
    ]
    return "\n\n".join(blocks) + "\n"
