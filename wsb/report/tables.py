"""The tables that the terminal, Markdown and HTML share, as plain text cells."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from wsb.protocol.results import Cause
from wsb.protocol.retrieval import RETRIEVAL_METRICS
from wsb.protocol.servers import server_terms
from wsb.report import figures
from wsb.scoring.costs import Measure
from wsb.scoring.marks import judge_of
from wsb.scoring.money import Role
from wsb.scoring.summary import AMORTISED_OVER, AnyMetric, Breakdown, Summary
from wsb.scoring.tokens import TokenPart
from wsb.util.text import size_text

CAUSES: dict[Cause, str] = {
    "no_surface": "No usable surface",
    "unread": "Unread by the Builder",
    "not_retrieved": "Not retrieved",
    "wrong_answer": "Retrieved but wrong",
    "wrong_form": "Right value, wrong form",
    "unjudged": "Not judged",
    "worker_failed": "The Worker failed",
    "out_of_steps": "Out of steps",
}
MEASURE_NAMES: dict[Measure, str] = {"tokens": "Tokens", "seconds": "Time", "money": "Money"}
PART_NAMES: dict[TokenPart, str] = {
    "harness": "harness",
    "notes": "notes",
    "results": "results",
    "rest": "question, replies",
}
METRIC_NAMES: dict[AnyMetric, str] = {
    "utility": "Utility",
    "answer": "Answer",
    "evidence": "Evidence",
    "efficiency": "Efficiency",
    "mrr": "MRR",
    "hit_at_1": "Hit@1",
    "hit_at_5": "Hit@5",
    "answer_shown": "Answer shown",
}
ORIGINS = {"own": "Your own", "generated": "Generated"}
NO_BUDGET = "no budget"
NO_SEARCH = "no search"
UNKNOWN = "unknown"


@dataclass(frozen=True)
class ReportRow:
    label: str
    cells: tuple[str, ...]
    minor: bool = False  # a detail of the row above
    best: tuple[int, ...] = ()  # the positions of the cells to highlight


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: tuple[str, ...]
    rows: tuple[ReportRow, ...]

    def without_empty_columns(self) -> "ReportTable":
        """For a table with no highlighted cells."""
        empty = ("", figures.ABSENT)
        kept = [at for at in range(len(self.columns)) if any(row.cells[at] not in empty for row in self.rows)]
        rows = (replace(row, cells=tuple(row.cells[at] for at in kept)) for row in self.rows)
        return ReportTable(self.title, tuple(self.columns[at] for at in kept), tuple(rows))


def comparable_sets(summaries: Sequence[Summary]) -> list[list[int]]:
    """Group the positions of results that have the same track, Worker, question set and scorer."""
    sets: list[list[int]] = []
    for position, summary in sorted(
        enumerate(summaries), key=lambda item: _completeness(item[1]), reverse=True
    ):
        home = next((members for members in sets if _belongs_with(summary, summaries[members[0]])), None)
        if home is None:
            sets.append([position])
        else:
            home.append(position)
    return sorted(sorted(members) for members in sets)


def _completeness(summary: Summary) -> tuple[bool, bool]:
    return summary.complete, summary.worker_ran


def _belongs_with(summary: Summary, first: Summary) -> bool:
    """Whether a result can stand in the same table as `first`.

    One that is incomplete, or whose every build failed, lacks a full fingerprint. It has no means or only
    zeros, so it is safe to match it by the Worker's label instead.
    """
    if not summary.complete:
        facts = ["worker_label", "questions"]
    else:
        facts = ["fingerprint" if summary.worker_ran else "worker_label", "question_set", "scorer"]
    return all(getattr(summary, fact) == getattr(first, fact) for fact in ["track", *facts])


def worker_name(summary: Summary) -> str:
    return summary.worker_label + server_terms(summary.flags)


def names(summaries: Sequence[Summary]) -> tuple[str, ...]:
    """Name each result by its run, adding the revision, Worker or fingerprint where two would be alike."""
    revisions, workers = defaultdict(set), defaultdict(set)
    for summary in summaries:
        revisions[summary.run].add(summary.revision)
        workers[summary.run].add(worker_name(summary))
    named = [
        summary.run
        + (f"@{summary.revision}" if len(revisions[summary.run]) > 1 else "")
        + (f":{worker_name(summary)}" if len(workers[summary.run]) > 1 else "")
        for summary in summaries
    ]
    return tuple(
        f"{name} (Worker {summary.fingerprint[:12]})"
        if any(
            (other_name, other.track) == (name, summary.track) and other.fingerprint != summary.fingerprint
            for other_name, other in zip(named, summaries, strict=True)
        )
        else name
        for name, summary in zip(named, summaries, strict=True)
    )


def in_a_sentence(metric: AnyMetric) -> str:
    return {"mrr": "MRR", "answer_shown": "share of answers shown"}.get(metric, metric)


def ranked_by(summaries: Sequence[Summary]) -> AnyMetric:
    """Name the figure that comparable results are ranked by."""
    return max(summaries, key=lambda each: each.headline is not None).ranked_by


def lacks_search(summary: Summary) -> bool:
    return summary.is_retrieval and summary.complete and not summary.retrieval


def heading(summaries: Sequence[Summary]) -> str:
    first = max(summaries, key=_completeness)
    facts = [f"{first.track} track", figures.plural(first.questions, "question")]
    if first.complete:
        facts.append(figures.plural(first.workspaces, "workspace"))
    trials = sorted({summary.trials for summary in summaries})
    if trials != [1]:
        facts.append(f"{' or '.join(map(str, trials))} trials")
    judge = judge_of(first.scorer)
    return f"Worker: {first.worker_label} · {', '.join(facts)}" + (f" · judge: {judge}" if judge else "")


def provenance(summaries: Sequence[Summary]) -> str:
    """State the Worker fingerprint, question set and scorer that these results share."""
    first = max(summaries, key=_completeness)
    if not first.complete:
        return ""
    digests = f"Worker fingerprint {first.fingerprint[:12]}, question set {first.question_set[:12]}"
    return f"{digests}, scorer {first.scorer}."


def scores_table(summaries: Sequence[Summary]) -> ReportTable:
    rows = _retrieval_rows(summaries) if summaries[0].is_retrieval else _answer_rows(summaries)
    rows.append(ReportRow("Fallback rate", tuple(figures.percent(each.fallback_rate) for each in summaries)))
    if any(each.support is not None for each in summaries):
        rows.append(ReportRow("Support", tuple(figures.percent(each.support) for each in summaries)))
    if any(each.failed_builds for each in summaries):
        rows.append(ReportRow("Failed builds", tuple(f"{e.failed_builds} of {e.units}" for e in summaries)))
    if any(each.broken_answers for each in summaries):
        rows.append(
            ReportRow("Lost to its server", tuple(f"{e.broken_answers} of {e.scored}" for e in summaries))
        )
    return table_of("Scores, %", summaries, rows)


def _retrieval_rows(summaries: Sequence[Summary]) -> list[ReportRow]:
    found = [summary.retrieval for summary in summaries]
    rows = []
    for metric in RETRIEVAL_METRICS:
        rows.append(percent_row(METRIC_NAMES[metric], [each.of(metric) if each else None for each in found]))
        spans = (figures.span(each.intervals[metric] if each else None) for each in found)
        rows.append(ReportRow("95% interval", tuple(spans), minor=True))
        if metric == "hit_at_5" and any(each and each.questions_by_page for each in found):
            by_file = (figures.percent(each.hit_at_5_by_file if each else None) for each in found)
            rows.append(ReportRow("ignoring pages", tuple(by_file), minor=True))
    cells = zip(summaries, rows[0].cells, strict=True)
    rows[0] = replace(rows[0], cells=tuple(NO_SEARCH if lacks_search(each) else cell for each, cell in cells))
    return [*rows, ReportRow("tokens shown", tuple(map(tokens_shown_text, summaries)), minor=True)]


def tokens_shown_text(summary: Summary) -> str:
    return figures.tokens(summary.retrieval.tokens_shown, True) if summary.retrieval else figures.ABSENT


def _answer_rows(summaries: Sequence[Summary]) -> list[ReportRow]:
    def marks(label: str, mean: Callable[[Summary], float | None]) -> ReportRow:
        return percent_row(label, [mean(summary) for summary in summaries])

    def detail(label: str, text: Callable[[Summary], str]) -> ReportRow:
        return ReportRow(label, tuple(map(text, summaries)), minor=True)

    macro = [
        marks("Macro utility", lambda each: each.macro.utility),
        detail("95% interval", lambda each: figures.span(each.interval(average="macro"))),
    ]
    return [
        marks("Pass@1", lambda each: each.pass_at_1),
        marks("Utility", lambda each: each.micro.utility),
        detail("95% interval", lambda each: figures.span(each.interval())),
        detail(
            "SD over trials", lambda each: figures.percent(each.spread.deviation if each.spread else None)
        ),
        *(macro if macro_differs(summaries) else ()),
        marks("Answer", lambda each: each.micro.answer),
        marks("Evidence", lambda each: each.micro.evidence),
        detail("recall", lambda each: figures.percent(each.recall)),
        replace(
            marks("Efficiency", lambda each: each.budgeted_efficiency),
            cells=tuple(map(efficiency_text, summaries)),
        ),
    ]


def macro_differs(summaries: Sequence[Summary]) -> bool:
    """Whether macro means say anything new. With one workspace, or all of one size, they do not."""
    return any(len({size for size, _ in each.headline_by("by_workspace").values()}) > 1 for each in summaries)


def efficiency_text(summary: Summary) -> str:
    """Show efficiency only where it measures tokens: on the questions with a budget."""
    if summary.complete and summary.scored and not summary.budgeted:
        return NO_BUDGET
    return figures.percent(summary.budgeted_efficiency)


def costs_table(summaries: Sequence[Summary]) -> ReportTable:
    costs = [summary.costs for summary in summaries]

    def last_update(measure: Measure) -> ReportRow:
        amounts = (c.update.of(measure) or None if c.update else None for c in costs)
        return ReportRow("last update", tuple(figures.cost(each, measure) for each in amounts), minor=True)

    def money(label: str, role: Role, amounts: Sequence[float | None]) -> ReportRow:
        """An unknown price is spelled out beside any that is known. With none, there are no such rows."""
        cells = [
            UNKNOWN
            if amount is None and shows_money and any(price.role == role for price in c.prices.values())
            else figures.cost(amount, "money")
            for c, amount in zip(costs, amounts, strict=True)
        ]
        return ReportRow(label, tuple(cells))

    def share(label: str, part: str) -> ReportRow:
        shares = (getattr(c.worker_usage, part) / max(1, c.worker_usage.tokens) or None for c in costs)
        return ReportRow(f"{label}, %", tuple(map(figures.percent, shares)), minor=True)

    shows_money = any(price.source for c in costs for price in c.prices.values())
    rows = [
        ReportRow(
            "Tokens/question",
            tuple(figures.tokens(c.question.tokens, c.worker_usage.estimated) for c in costs),
        ),
        *(
            ReportRow(label, tuple(_part_text(summary, part) for summary in summaries), minor=True)
            for part, label in PART_NAMES.items()
        ),
        share("cached", "cached_tokens"),
        share("written to cache", "cache_write_tokens"),
        share("reasoning", "reasoning_tokens"),
        ReportRow("Median latency", tuple(figures.duration(c.median_seconds) for c in costs)),
        ReportRow("95th percentile", tuple(figures.duration(c.p95_seconds) for c in costs), minor=True),
        money("Money/question", "worker", [c.question.money for c in costs]),
        ReportRow("Build time", tuple(figures.duration(c.build.seconds) for c in costs)),
        last_update("seconds"),
        ReportRow(
            "Build tokens", tuple(figures.tokens(c.build.tokens, c.build_usage.estimated) for c in costs)
        ),
        last_update("tokens"),
        money("Build money", "builder", [c.build.money for c in costs]),
        last_update("money"),
        ReportRow("Build size", tuple(size_text(c.build_bytes) for c in costs)),
    ]
    if any(c.judge_usage.calls for c in costs):
        judged = (figures.tokens(c.judge_usage.tokens, c.judge_usage.estimated) for c in costs)
        rows.append(ReportRow("Judge tokens", tuple(judged)))
        rows.append(money("Judge money", "judge", [c.judge_money for c in costs]))
    return table_of("Cost", summaries, rows)


def _part_text(summary: Summary, part: TokenPart) -> str:
    return figures.count(summary.token_split[part]) if summary.token_split else figures.ABSENT


def breakdown_tables(summaries: Sequence[Summary]) -> list[ReportTable]:
    """The ranked figure by origin, type and persona, where there is more than one."""
    breakdowns: tuple[Breakdown, ...] = ("by_origin", "by_type", "by_persona")
    tables = [_slices_table(summaries, breakdown) for breakdown in breakdowns]
    return [table for table in tables if len(table.rows) > 1]


def _slices_table(summaries: Sequence[Summary], breakdown: Breakdown) -> ReportTable:
    found = slices(summaries, breakdown)
    if breakdown == "by_origin":
        found = [(ORIGINS[name], size, means) for name, size, means in reversed(found)]
    rows = [percent_row(f"{name} ({size:,})", means) for name, size, means in found]
    return table_of(f"{METRIC_NAMES[ranked_by(summaries)]} {breakdown.replace('_', ' ')}", summaries, rows)


def slices(summaries: Sequence[Summary], breakdown: Breakdown) -> list[tuple[str, int, list[float | None]]]:
    """List each slice's name, its number of questions, and every result's ranked figure on it."""
    sliced = [summary.headline_by(breakdown) for summary in summaries]
    sizes = {name: size for own in sliced for name, (size, _) in own.items()}
    return [
        (name, size, [own[name][1] if name in own else None for own in sliced])
        for name, size in sorted(sizes.items())
    ]


def causes_table(summaries: Sequence[Summary]) -> ReportTable:
    rows = [
        ReportRow(label, tuple(f"{summary.causes.get(cause, 0):,}" for summary in summaries))
        for cause, label in CAUSES.items()
        if any(cause in summary.causes and not summary.is_retrieval for summary in summaries)
    ]
    return table_of("Misses by cause", summaries, rows)


def amortisation_table(summaries: Sequence[Summary], measure: Measure) -> ReportTable:
    def row(label: str, questions: int) -> ReportRow:
        totals = (each.costs.total(questions).of(measure) if each.complete else None for each in summaries)
        return ReportRow(label, tuple(figures.cost(total, measure) for total in totals))

    rows = [row(f"Build + {figures.plural(count, 'question')}", count) for count in AMORTISED_OVER]
    return table_of(f"Total {MEASURE_NAMES[measure].lower()}", summaries, rows)


def table_of(title: str, summaries: Sequence[Summary], rows: Sequence[ReportRow]) -> ReportTable:
    filled = tuple(row for row in rows if set(row.cells) != {figures.ABSENT})
    return ReportTable(title, names(summaries), filled)


def percent_row(label: str, shares: Sequence[float | None]) -> ReportRow:
    cells = tuple(map(figures.percent, shares))
    top = figures.percent(max((share for share in shares if share is not None), default=None))
    best = tuple(position for position, cell in enumerate(cells) if cell == top)
    return ReportRow(label, cells, best=best if len(best) < len(cells) else ())
