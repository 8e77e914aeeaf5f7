"""A leaderboard of verified bundles, as Markdown and as static HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wsb.options.commands import LeaderboardOptions
from wsb.options.values import files_to_write
from wsb.protocol.ledger import ASKED_AGAIN
from wsb.protocol.outside import WORKER_NOT_ISOLATED
from wsb.protocol.retrieval import RETRIEVAL_METRICS
from wsb.publish.signing import open_signed
from wsb.publish.verify import verify_bundle
from wsb.report import figures, markdown, tables
from wsb.report.caveats import coverage_notes, failure_notes
from wsb.report.page import render, write_text
from wsb.report.standings import rank_among, rank_order
from wsb.report.tables import ReportRow, ReportTable
from wsb.report.what_ran import Uses, change_notes, model_lines
from wsb.scoring.summary import Summary
from wsb.util.output import Output

TITLE = "WorkSurface-Build leaderboard"
INTRODUCTION = (
    "Results are ranked together only when their track, Worker fingerprint, question set and scorer are "
    "the same. Scores are percentages. Where intervals overlap, the order may be chance."
)
OFFLINE_NOTE = "Unranked: the offline Worker is a smoke test with no model."
SIGNER_SHOWN = 23

MARKS = {
    "incomplete": "some questions were not scored, so it has no means and no rank",
    "not isolated": "the Builder ran outside a sandbox",
    "Worker not isolated": "it ran outside a sandbox, so it could have read the gold",
    "outside Worker": "it is not wsb's own, and is known by the digest of its code or image",
    "built after release": "the questions were already out when the Builder ran",
    "model changed": "a server named more than one model for the Worker, the Builder or the judge",
    "asked again": "some answers replace earlier ones, as its ledger records",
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
            "asked again": summary.flags.get(ASKED_AGAIN),
            "updated": summary.incremental,
            "superseded gold": summary.superseded,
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


@dataclass(frozen=True)
class Board:
    """Comparable entries with their ranks, the best first."""

    places: tuple[tuple[int | None, BoardEntry], ...]

    @property
    def summaries(self) -> list[Summary]:
        return [entry.summary for _, entry in self.places]

    @property
    def offline(self) -> bool:
        return self.summaries[0].worker == "offline"

    @property
    def heading(self) -> str:
        return tables.heading(self.summaries)

    @property
    def note(self) -> str:
        return f"{OFFLINE_NOTE if self.offline else ''} {tables.provenance(self.summaries)}".strip()

    @property
    def legend(self) -> list[str]:
        used = {mark for _, entry in self.places for mark in entry.marks}
        marks = [f"{mark}: {meaning}." for mark, meaning in MARKS.items() if mark in used]
        entries = zip(tables.names(self.summaries), self.places, strict=True)
        failures = [
            note
            for name, (_, each) in entries
            for note in failure_notes(f"{name}, {each.file}", each.summary)
        ]
        return marks + failures + change_notes(self._uses) + coverage_notes(self.summaries)

    @property
    def models(self) -> list[str]:
        return model_lines(self._uses)

    @property
    def _uses(self) -> Uses:
        return [(f"{each.summary.run} in {each.file}", each.summary.models) for _, each in self.places]

    @property
    def figure(self) -> str:
        """The name of what it is ranked by."""
        return tables.METRIC_NAMES[tables.ranked_by(self.summaries)]

    def details(self, entry: BoardEntry) -> dict[str, str]:
        """Give the cells that follow the ranked figure, by their column. No column is empty or a twin."""
        rows = [self._details(each) for _, each in self.places]
        shown = {name for row in rows for name, cell in row.items() if cell != figures.ABSENT}
        shown -= set() if tables.macro_differs(self.summaries) else {"Macro"}
        return {name: cell for name, cell in self._details(entry).items() if name in shown}

    def _details(self, entry: BoardEntry) -> dict[str, str]:
        summary, costs = entry.summary, entry.summary.costs
        if summary.is_retrieval:
            found = summary.retrieval
            scores = {
                tables.METRIC_NAMES[metric]: figures.percent(found.of(metric) if found else None)
                for metric in RETRIEVAL_METRICS
                if tables.METRIC_NAMES[metric] != self.figure
            } | {"Tokens shown": tables.tokens_shown_text(summary)}
        else:
            scores = {
                "Macro": figures.percent(summary.macro.utility),
                "Answer": figures.percent(summary.micro.answer),
                "Evidence": figures.percent(summary.micro.evidence),
                "Efficiency": tables.efficiency_text(summary),
                "Tokens/question": figures.tokens(costs.question.tokens, costs.worker_usage.estimated),
            }
        return {
            "95% interval": figures.span(summary.headline_interval),
            **scores,
            "Build time": figures.duration(costs.build.seconds),
            "Build tokens": figures.tokens(costs.build.tokens, costs.build_usage.estimated),
        }


class RankedSummary(Summary):
    """One row of a leaderboard."""

    rank: int | None
    bundle: str
    signer: str
    trusted: bool
    marks: tuple[str, ...]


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
    paths = files_to_write(options)
    bundles = [(file, verify_bundle(open_signed(file, options.keys))) for file in dict.fromkeys(files)]
    entries = [
        BoardEntry(summary, each.signer, each.trusted, file.name)
        for file, each in bundles
        for summary in each
    ]
    text = leaderboard_markdown(entries)
    write_text(paths["markdown"], text)
    write_text(paths["html"], leaderboard_html(entries))
    boards = [[_ranked(*place) for place in board.places] for board in boards_of(entries)]
    return Leaderboard(boards, str(options.markdown), str(options.html), text)


def _ranked(rank: int | None, entry: BoardEntry) -> RankedSummary:
    return RankedSummary(
        **vars(entry.summary),
        rank=rank,
        bundle=entry.file,
        signer=entry.signer,
        trusted=entry.trusted,
        marks=tuple(entry.marks),
    )


def boards_of(entries: Sequence[BoardEntry]) -> list[Board]:
    """Sort comparable entries into boards: the fullest first, and the offline Worker's last."""
    sets = tables.comparable_sets([entry.summary for entry in entries])
    boards = [_board([entries[position] for position in positions]) for positions in sets]
    return sorted(boards, key=lambda board: (board.offline, -len(board.places)))


def leaderboard_markdown(entries: Sequence[BoardEntry]) -> str:
    blocks = [block for board in boards_of(entries) for block in _blocks(board)]
    return markdown.document(TITLE, [INTRODUCTION, *blocks])


def leaderboard_html(entries: Sequence[BoardEntry]) -> str:
    boards = boards_of(entries)
    return render(
        "publish/leaderboard.html",
        TITLE,
        introduction=INTRODUCTION,
        boards=boards,
        signer_shown=SIGNER_SHOWN,
    )


def _board(entries: Sequence[BoardEntry]) -> Board:
    summaries = [entry.summary for entry in entries]
    if summaries[0].worker == "offline":
        return Board(tuple((None, entry) for entry in sorted(entries, key=lambda entry: entry.summary.run)))
    ordered = sorted(entries, key=lambda entry: rank_order(entry.summary))
    return Board(tuple((rank_among(entry.summary, summaries), entry) for entry in ordered))


def _blocks(board: Board) -> Iterator[str]:
    lines = [_cells(board, entry) for _, entry in board.places]
    rows = (
        ReportRow(str(rank or figures.ABSENT), tuple(cells.values()))
        for (rank, _), cells in zip(board.places, lines, strict=True)
    )
    yield f"## {markdown.escape(board.heading)}"
    yield markdown.paragraph(board.note)
    yield markdown.table(ReportTable("Rank", tuple(lines[0]), tuple(rows)))
    yield markdown.bullets([*board.legend, *board.models])


def _cells(board: Board, entry: BoardEntry) -> dict[str, str]:
    summary = entry.summary
    return {
        "Run": summary.run,
        "Builder": summary.builder,
        board.figure: figures.percent(summary.headline),
        **board.details(entry),
        "Marks": ", ".join(entry.marks),
        "Signer": entry.signer[:SIGNER_SHOWN],
        "Bundle": entry.file,
    }
