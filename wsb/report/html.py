"""The HTML report: one page that works offline. It shows questions and gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from wsb.report import figures, tables
from wsb.report.charts import Axis, Chart, Dot, Line
from wsb.report.page import render
from wsb.report.question_list import question_list
from wsb.report.standings import Standings
from wsb.report.what_ran import what_ran, work_of
from wsb.report.work import work_heading
from wsb.scoring.costs import Measure
from wsb.scoring.summary import AMORTISED_OVER, Summary
from wsb.scoring.tokens import share_within
from wsb.util.text import natural_order

POINTS_ON_A_CURVE = 40


@dataclass(frozen=True)
class HeatRow:
    workspace: str
    questions: int
    means: list[float | None]


def results_html(standings: Sequence[Standings], left_out: Sequence[str] = ()) -> str:
    """Render the report. The results must have been loaded with their details."""
    return render(
        "results.html",
        "Which Builder helped?",
        scripts=("tabs.js", "questions.js"),
        sections=[_section(each) for each in standings],
        left_out=left_out,
        part_names=tables.PART_NAMES,
        measure_names=tables.MEASURE_NAMES,
    )


def _section(standings: Standings) -> dict[str, object]:
    summaries = standings.summaries
    return {
        "standings": standings,
        "is_retrieval": summaries[0].is_retrieval,
        "causes": {"no_surface": tables.CAUSES["no_surface"]} if summaries[0].is_retrieval else tables.CAUSES,
        "heading": tables.heading(summaries),
        "provenance": tables.provenance(summaries),
        "caveats": standings.caveats,
        "scores": tables.scores_table(summaries),
        "costs": tables.costs_table(summaries),
        "what_ran": what_ran(summaries),
        "work": [(work_heading(run, work), work.lines) for run, work in work_of(summaries)],
        "breakdowns": tables.breakdown_tables(summaries),
        "misses": tables.causes_table(summaries),
        "right_within": _right_within(standings),
        "charts": {
            measure: (_score_against_cost(standings, measure), _amortisation(standings, measure))
            for measure in standings.measures
        },
        "heat": _heat_rows([entrant.summary for entrant in standings.ranked]),
        "questions": question_list(standings),
    }


def _total(summary: Summary, questions: int, measure: Measure) -> float:
    return summary.costs.total(questions).of(measure) or 0


def _score_against_cost(standings: Standings, measure: Measure) -> Chart:
    dots = []
    for colour, entrant in enumerate(standings.ranked):
        summary, interval = entrant.summary, entrant.summary.headline_interval
        total, mean = _total(summary, summary.questions, measure), summary.headline or 0
        whisker = (100 * interval.low, 100 * interval.high) if interval else None
        score = f"{standings.figure_in_a_sentence} {figures.percent(mean)}"
        hint = f"{entrant.name}: {score} for {figures.cost(total, measure)}"
        dots.append(Dot(entrant.name, colour, total, 100 * mean, whisker, hint))
    questions = figures.plural(standings.summaries[0].questions, "question")
    return Chart(
        f"{standings.figure} against total {measure}",
        x=Axis.linear(f"Total {measure}: the build and {questions}", (dot.x for dot in dots)),
        y=Axis.linear(f"{standings.figure}, %", (dot.whisker[1] if dot.whisker else dot.y for dot in dots)),
        dots=dots,
    )


def _right_within(standings: Standings) -> Chart | None:
    limits = [point.tokens for entrant in standings.ranked for point in entrant.summary.right_within]
    if not any(limits):
        return None
    x = Axis.tight_log("Tokens for one question, at most", limits)
    lines = []
    for colour, entrant in enumerate(standings.ranked):
        curve = entrant.summary.right_within
        corners = [x.ticks[0], *(point.tokens for point in curve if point.tokens), x.ticks[-1]]
        steps = [
            (tokens, 100 * share_within(curve, start))
            for start, end in pairwise(corners)
            for tokens in (start, end)
        ]
        lines.append(
            Line(entrant.name, colour, [*steps, (x.ticks[-1], 100 * share_within(curve, x.ticks[-1]))])
        )
    y = Axis.linear("Answered rightly, %", (line.points[-1][1] for line in lines))
    return Chart("Share answered rightly within a number of tokens", x, y, lines)


def _amortisation(standings: Standings, measure: Measure) -> Chart:
    most = AMORTISED_OVER[-1]
    counts = sorted({round(most ** (step / POINTS_ON_A_CURVE)) for step in range(POINTS_ON_A_CURVE + 1)})
    lines = [
        Line(
            f"{entrant.name} ({standings.figure_in_a_sentence} {figures.percent(entrant.summary.headline)})",
            colour,
            [(count, _total(entrant.summary, count, measure)) for count in counts],
        )
        for colour, entrant in enumerate(standings.ranked)
    ]
    return Chart(
        f"Total {measure} as questions grow",
        x=Axis.log("Questions asked", counts),
        y=Axis.log(f"Total {measure}", (total for line in lines for _, total in line.points)),
        lines=lines,
    )


def _heat_rows(summaries: Sequence[Summary]) -> list[HeatRow]:
    rows = [HeatRow(*each) for each in tables.slices(summaries, "by_workspace")]
    return sorted(rows, key=lambda row: natural_order(row.workspace)) if len(rows) > 1 else []
