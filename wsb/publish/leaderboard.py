"""A leaderboard of verified bundles, as Markdown and as static HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from wsb.options.commands import LeaderboardOptions
from wsb.options.values import files_to_write
from wsb.protocol.builds import BuildBudget
from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError
from wsb.publish.boards import Board, boards_of
from wsb.publish.entries import BoardEntry
from wsb.publish.records import Release
from wsb.publish.signing import open_signed
from wsb.publish.verify import VerifiedBundle, verify_bundle
from wsb.report import figures, markdown
from wsb.report.page import render, write_text
from wsb.report.tables import ReportRow, ReportTable
from wsb.scoring.summary import Summary
from wsb.util.output import Output
from wsb.util.progress import progress

TITLE = "WorkSurface-Build leaderboard"
INTRODUCTION = (
    "Results are ranked together only on equal terms: the same track, Worker fingerprint, question set, "
    "scorer, trials, build budget, Builder's model and challenge. A Builder that had no model stands in "
    "each model's table. Scores and rates are percentages."
)
SIGNER_SHOWN = 23
BUNDLE_SUFFIXES = (".json", ".bundle")


class RankedSummary(Summary):
    """One row of a leaderboard."""

    rank: int | None
    bundle: str
    signer: str
    trusted: bool
    marks: tuple[str, ...]
    scores_only: bool = False
    budget: BuildBudget = BuildBudget()
    builder_model: str | None = None
    releases: tuple[Release, ...] = ()
    challenge: str | None = Field(default=None, description="Its name.")
    terms_digest: str | None = None
    entrant: str | None = None
    attempt: int = Field(default=1, description="Outside a challenge, the revision.")
    attempts: int = Field(default=1, description="How many were made, as far as the bundles show.")
    attempts_allowed: int | None = None


@dataclass(frozen=True, repr=False)
class Leaderboard(Output):
    boards: Sequence[Sequence[RankedSummary]]
    markdown: str
    html: str
    _text: str

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"board": number, "rank": row.rank} | row.as_row()
            for number, board in enumerate(self.boards, 1)
            for row in board
        ]

    def lines(self) -> list[str]:
        return [self._text]

    def remarks(self, *, beside_json: bool) -> list[str]:
        return [] if beside_json else [f"Wrote {self.markdown} and {self.html}."]


def write_leaderboard(files: Sequence[Path], options: LeaderboardOptions) -> Leaderboard:
    """`files` are bundles, or folders of them. Neither their order nor their folder shows in the board."""
    paths = files_to_write(options)
    boards = boards_of(_entries(_verified(files, options.keys)))
    text = leaderboard_markdown(boards)
    write_text(paths["markdown"], text)
    write_text(paths["html"], leaderboard_html(boards))
    rows = [[_ranked(board, *place) for place in board.places] for board in boards]
    return Leaderboard(rows, str(options.markdown), str(options.html), text)


def _verified(paths: Sequence[Path], keys: Sequence[Path]) -> list[VerifiedBundle]:
    """Verify each bundle, and order them by name and content. Copies of one count once."""
    files = sorted({file for path in paths for file in _bundles_in(path)}, key=lambda file: file.name)
    bundles: dict[str, VerifiedBundle] = {}
    with progress("Verifying", len(files)) as advance:
        for file in files:
            signed = open_signed(file, keys)
            bundles.setdefault(sha256(signed.payload), verify_bundle(signed))
            advance()
    return [bundles[key] for key in sorted(bundles, key=lambda key: (Path(bundles[key].bundle).name, key))]


def _bundles_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "bundles").is_dir():  # as in a challenge's public folder, whose own JSON is its terms
        path /= "bundles"
    visible = (file for file in path.iterdir() if not file.name.startswith(".") and not file.is_dir())
    if not (found := [file for file in visible if file.suffix.lower() in BUNDLE_SUFFIXES]):
        raise InputError(f"{path} holds no bundle: no file's name ends in {' or '.join(BUNDLE_SUFFIXES)}.")
    return found


def _entries(bundles: Sequence[VerifiedBundle]) -> list[BoardEntry]:
    """A whole bundle knows its questions by both names, so scores alone can take the one that it shows."""
    whole = (standing for bundle in bundles if not bundle.scores_only for standing in bundle.standings)
    unsalted = {standing.sealed_set: standing.summary.question_set for standing in whole}
    return [
        BoardEntry(
            each.summary.but(question_set=unsalted.get(each.summary.question_set, each.summary.question_set)),
            bundle.signer,
            bundle.trusted,
            Path(bundle.bundle).name,
            budget=each.budget,
            paired=each.paired,
            releases=each.releases,
            challenge=bundle.entry,
            scores_only=bundle.scores_only,
        )
        for bundle in bundles
        for each in bundle.standings
    ]


def _ranked(board: Board, rank: int | None, entry: BoardEntry) -> RankedSummary:
    row = RankedSummary(
        **vars(entry.summary),
        rank=rank,
        bundle=entry.file,
        signer=entry.signer,
        trusted=entry.trusted,
        marks=tuple(entry.marks),
        scores_only=entry.scores_only,
        budget=entry.budget,
        builder_model=entry.builder_model,
        releases=entry.releases,
        attempt=entry.attempt,
        attempts=board.attempts_made(entry),
    )
    if not (challenge := entry.challenge):
        return row
    return row.but(
        challenge=challenge.terms.name,
        terms_digest=challenge.terms_digest,
        entrant=challenge.entrant,
        attempts_allowed=challenge.terms.attempts,
    )


def leaderboard_html(boards: Sequence[Board]) -> str:
    return render(
        "publish/leaderboard.html", TITLE, introduction=INTRODUCTION, boards=boards, signer_shown=SIGNER_SHOWN
    )


def leaderboard_markdown(boards: Sequence[Board]) -> str:
    return markdown.document(TITLE, [INTRODUCTION, *(block for board in boards for block in _blocks(board))])


def _blocks(board: Board) -> Iterator[str]:
    lines = [_cells(board, entry) for entry in board.entries]
    rows = (
        ReportRow(str(rank or figures.ABSENT), tuple(cells.values()))
        for (rank, _), cells in zip(board.places, lines, strict=True)
    )
    yield f"## {markdown.escape(board.heading)}"
    yield markdown.paragraph(board.note)
    yield markdown.paragraph(board.rule)
    yield markdown.table(ReportTable("Rank", tuple(lines[0]), tuple(rows)))
    yield markdown.bullets([*board.legend, *board.models])


def _cells(board: Board, entry: BoardEntry) -> dict[str, str]:
    return {
        "Entrant" if entry.challenge else "Run": entry.name,
        "Builder": entry.summary.builder,
        board.figure: figures.percent(entry.summary.headline),
        **board.details(entry),
        **board.conditions(entry),
        "Marks": ", ".join(entry.marks),
        "Signer": entry.signer[:SIGNER_SHOWN],
        "Bundle": entry.file,
    }
