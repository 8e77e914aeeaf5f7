"""Research for people to read: in the terminal, as Markdown, and as one page that works offline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from rich.console import Console

from wsb.report import markdown
from wsb.report.charts import Axis, Chart, Line
from wsb.report.page import render
from wsb.report.tables import ReportTable
from wsb.report.terminal import plain, print_notes, print_tables
from wsb.research.records import Findings, Insight
from wsb.research.summary import ResearchSummary, marks_of
from wsb.research.tables import KINDS, STOPS, StudyView, name_of
from wsb.util.text import some_of

TITLE = "What did the model find?"
MOST_ROWS_PRINTED = 20


def print_research(views: Sequence[StudyView], console: Console) -> None:
    """The summary itself is shown only where there is just one."""
    for view in views:
        console.print()
        console.print(plain(view.heading, "bold"))
        console.print(plain(view.conclusion), soft_wrap=True)
        console.print(plain(view.scope), soft_wrap=True)
        print_tables([view.accuracy_table], console)
        print_tables([_for_terminal(view.exploration_table)], console)
        if len(view.result.explored) == 1 and (findings := view.result.explored[0].findings).summary:
            console.print()
            console.print(plain(findings.flagged_summary), soft_wrap=True)
        print_notes(view.notes, console)


def research_html(views: Sequence[StudyView]) -> str:
    """It shows the checklist of each scored entity, if the results were loaded with their items."""
    sections = [(view, _charts(view.summary)) for view in views]
    return render(
        "research/report.html",
        TITLE,
        sections=sections,
        kinds=KINDS,
        stops=STOPS,
        name_of=name_of,
        marks_of=marks_of,
        some_of=some_of,
    )


def research_markdown(views: Sequence[StudyView]) -> str:
    """It holds no checklist text."""
    return markdown.document(TITLE, (block for view in views for block in _blocks(view)))


def _for_terminal(table: ReportTable) -> ReportTable:
    """Of a long table, only its last row, the mean."""
    return table if len(table.rows) <= MOST_ROWS_PRINTED else replace(table, rows=table.rows[-1:])


def _charts(summary: ResearchSummary) -> list[Chart]:
    curves = {"Rounds": summary.by_round, "Tokens for each entity": summary.by_tokens}
    return [_chart(measure, curve) for measure, curve in curves.items() if len(curve) > 1]


def _chart(measure: str, curve: Sequence[tuple[int, float]]) -> Chart:
    """A staircase: accuracy rises only at the moment that an item is earned."""
    points = [(0.0, 0.0)]
    for (_, before), (spent, after) in pairwise(curve):
        points += [(spent, 100 * before), (spent, 100 * after)]
    return Chart(
        f"Accuracy against {measure.lower()}",
        x=Axis.linear(measure, [5, *(x for x, _ in points)]),  # no ticks between whole rounds
        y=Axis.linear("Accuracy over items, %", [5, *(y for _, y in points)]),
        lines=[Line(KINDS["rounds"], 0, points)],
    )


def _blocks(view: StudyView) -> Iterator[str]:
    yield f"## {markdown.escape(view.heading)}"
    yield markdown.paragraph(f"{view.conclusion} {view.scope}")
    yield markdown.bullets(view.notes)
    yield markdown.table(view.accuracy_table)
    yield from map(markdown.table, view.curve_tables)
    yield markdown.table(view.exploration_table)
    for explored in view.result.explored:
        yield from _findings_blocks(explored.findings)


def _findings_blocks(findings: Findings) -> Iterator[str]:
    yield f"### {markdown.escape(name_of(findings.entity))}"
    yield markdown.paragraph(findings.flagged_summary or "There is no summary.")
    for insight in findings.insights:
        yield f"**Round {insight.round}.** {markdown.escape(insight.flagged_text)}"
        yield from _evidence(insight)


def _evidence(insight: Insight) -> Iterator[str]:
    yield "<details><summary>Evidence</summary>"
    yield markdown.fenced(insight.query, insight.tool)
    yield markdown.fenced(insight.result, "text")
    yield "</details>"
