"""Research for people to read: in the terminal, as Markdown, and as one page that works offline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self, TextIO

from rich.console import Console

from wsb.protocol.errors import InputError
from wsb.report import markdown
from wsb.report.charts import Axis, Chart, Line
from wsb.report.page import render, write_text
from wsb.report.tables import ReportTable
from wsb.report.terminal import plain, print_notes, print_tables
from wsb.research.records import Claim, Findings, Insight, StudyResult
from wsb.research.studies import selected_studies
from wsb.research.summary import ResearchSummary, marks_of, summarize_study
from wsb.research.tables import KINDS, STOPS, StudyView, name_of
from wsb.run.reporting import Report
from wsb.scoring.money import Prices
from wsb.store.selection import Selection
from wsb.util.output import ListOutput, console_on, incomplete, written
from wsb.util.text import some_of

TITLE = "What did the model find?"
MOST_ROWS_PRINTED = 20
FILES_NAMED = 8
NO_ROUND = "no round found"
FORMATS = ("html", "markdown")


@dataclass(frozen=True, repr=False)
class ResearchResults(ListOutput[ResearchSummary]):
    """A summary for each research run and unit, and the files that were written, by format."""

    research: Sequence[ResearchSummary]
    files: Mapping[str, str]
    _views: Sequence[StudyView]

    @classmethod
    def of(cls, results: Sequence[StudyResult], prices: Prices, paths: Mapping[str, Path]) -> Self:
        """Summarise the results, and write them to `paths`."""
        views = [StudyView(result, summarize_study(result, prices)) for result in results]
        if others := paths.keys() - FORMATS:
            raise InputError(f"--{min(others)} lists a Worker's answers. For research, use --html or --json.")
        for kind, path in paths.items():
            write_text(path, research_html(views) if kind == "html" else research_markdown(views))
        return cls([view.summary for view in views], {kind: str(path) for kind, path in paths.items()}, views)

    @property
    def exit_code(self) -> int:
        return int(not all(summary.complete for summary in self))

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"run": each.run, "unit": each.unit, **entity.as_json()}
            for each in self
            for entity in each.entities
        ]

    def print_to(self, stream: TextIO) -> None:
        print_research(self._views, console_on(stream))

    def remarks(self, *, beside_json: bool) -> list[str]:
        if beside_json:
            return incomplete(problem for each in self for problem in each.problems) + written(self.files)
        hint = "To read each insight with its evidence: wsb report --run {} --html FILE"
        return written(self.files) or [hint.format(each.run) for each in self if each.entities]


def add_research(report: Report, selection: Selection, prices: Prices, paths: Mapping[str, Path]) -> Report:
    """Add the selected research to a report. Beside Builders' results, it gets files of its own."""
    results = [study.result(with_items="html" in paths) for study in selected_studies(selection)]
    if report.results:
        paths = {
            kind: path.with_stem(f"{path.stem}-research") for kind, path in paths.items() if kind in FORMATS
        }
    research = ResearchResults.of(results, prices, paths)
    files = {f"research_{kind}" if report.results else kind: path for kind, path in research.files.items()}
    return replace(report, research=research, files={**report.files, **files})


def print_research(views: Sequence[StudyView], console: Console) -> None:
    """Print each study's tables, and the model's own summary where there is just one entity."""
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
    """Render the page. It shows the checklists, if the results were loaded with their items."""
    sections = [(view, _charts(view.summary)) for view in views]
    return render(
        "research/report.html",
        TITLE,
        sections=sections,
        kinds=KINDS,
        stops=STOPS,
        name_of=name_of,
        marks_of=marks_of,
        some_of=partial(some_of, most=FILES_NAMED),
        no_round=NO_ROUND,
    )


def research_markdown(views: Sequence[StudyView]) -> str:
    """Render the report as Markdown, with no checklist text."""
    return markdown.document(TITLE, (block for each in enumerate(views, 1) for block in _blocks(*each)))


def _for_terminal(table: ReportTable) -> ReportTable:
    """Cut a long table to its last row, the mean."""
    return table if len(table.rows) <= MOST_ROWS_PRINTED else replace(table, rows=table.rows[-1:])


def _charts(summary: ResearchSummary) -> list[Chart]:
    curves = {"Rounds": summary.by_round, "Tokens for each entity": summary.by_tokens}
    return [_chart(measure, curve) for measure, curve in curves.items() if len(curve) > 1]


def _chart(measure: str, curve: Sequence[tuple[int, float]]) -> Chart:
    """Draw a staircase, since accuracy rises only at the moment that an item is earned."""
    points = [(0.0, 0.0)]
    for (_, before), (spent, after) in pairwise(curve):
        points += [(spent, 100 * before), (spent, 100 * after)]
    return Chart(
        f"Accuracy against {measure.lower()}",
        x=Axis.linear(measure, [5, *(x for x, _ in points)]),  # no ticks between whole rounds
        y=Axis.linear("Accuracy over items, %", [5, *(y for _, y in points)]),
        lines=[Line(KINDS["rounds"], 0, points)],
    )


def _blocks(section: int, view: StudyView) -> Iterator[str]:
    yield f"## {markdown.escape(view.heading)}"
    yield markdown.paragraph(f"{view.conclusion} {view.scope}")
    yield markdown.bullets(view.notes)
    yield markdown.table(view.accuracy_table)
    yield from map(markdown.table, view.curve_tables)
    yield markdown.table(view.exploration_table)
    for entity, explored in enumerate(view.result.explored, 1):
        yield from _findings_blocks(explored.findings, f"insight-{section}-{entity}")


def _findings_blocks(findings: Findings, anchor: str) -> Iterator[str]:
    yield f"### {markdown.escape(name_of(findings.entity))}"
    claims = (_linked(claim, findings, anchor) for claim in findings.summary_claims)
    yield " ".join(claims) or "There is no summary."
    for position, insight in enumerate(findings.insights):
        text = markdown.escape(insight.flagged_text)
        yield f'<a id="{anchor}-{position}"></a>**Round {insight.round}.** {text}'
        yield from _evidence(insight)


def _linked(claim: Claim, findings: Findings, anchor: str) -> str:
    links = ", ".join(f"[round {findings.insights[at].round}](#{anchor}-{at})" for at in claim.insights)
    text = markdown.paragraph(claim.flagged_text)
    return f"{text} ({links or NO_ROUND})" if findings.claims else text


def _evidence(insight: Insight) -> Iterator[str]:
    yield "<details><summary>Evidence</summary>"
    yield markdown.fenced(insight.query, insight.tool)
    yield markdown.fenced(insight.result, "text")
    if insight.files:
        yield markdown.paragraph(f"From {some_of(insight.files, FILES_NAMED)}.")
    yield "</details>"
