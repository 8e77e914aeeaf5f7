"""Did one explorer find more of a checklist than another? Items are paired, and entities are the samples."""

from dataclasses import replace
from itertools import product
from typing import Any, TextIO

from pydantic import Field

from wsb.protocol.errors import InputError, WsbError
from wsb.protocol.record import Record
from wsb.report import figures
from wsb.report.standings import difference_cells
from wsb.report.tables import ReportRow, ReportTable
from wsb.report.terminal import plain, print_facts, print_notes, print_tables
from wsb.report.what_ran import change_notes, model_lines
from wsb.research.records import INSIGHT_KINDS, InsightKind, StudyResult
from wsb.research.studies import StoredStudy, selected_studies
from wsb.research.summary import ResearchSummary, marks_of, summarize_study
from wsb.research.tables import KINDS, NAMES_SHOWN, ROLES
from wsb.scoring.compare import ComparisonVerdict, Difference, difference_of
from wsb.scoring.money import Prices
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT
from wsb.store.selection import Selection
from wsb.util.output import Output, console_on
from wsb.util.text import some_of

_CONCLUSIONS: dict[ComparisonVerdict, str] = {
    "better": "{a} is better: {gap}, more than chance would give.",
    "worse": "{a} is worse: {gap}, more than chance would give.",
    "unclear": "No clear difference: {gap}, which may be chance.",
    "too_few_workspaces": f"Too few entities to tell: {{gap}}, but a verdict needs {MIN_GROUPS_FOR_VERDICT}.",
}


class ResearchComparison(Output, Record):
    a: ResearchSummary
    b: ResearchSummary
    verdict: ComparisonVerdict = Field(description="On A, by the accuracy of round insights.")
    accuracy: dict[InsightKind, Difference]
    left_out: tuple[str, ...] = Field(description="Entities that only one has explored.")

    def rows(self) -> list[dict[str, Any]]:
        return [{"insights": kind, **difference.as_json()} for kind, difference in self.accuracy.items()]

    def print_to(self, stream: TextIO) -> None:
        console, points = console_on(stream), figures.points(self.accuracy["rounds"].mean)
        gap = f"{self.a.run} minus {self.b.run} is {points} points of accuracy on {self.a.unit}"
        console.print(plain(_CONCLUSIONS[self.verdict].format(a=self.a.run, gap=gap)), soft_wrap=True)
        rows = tuple(
            ReportRow(
                KINDS[kind], (*difference_cells(each), *map(figures.count, (each.won, each.lost, each.tied)))
            )
            for kind, each in self.accuracy.items()
        )
        print_tables(
            [ReportTable("Paired", ("Difference", "95% interval", "p", "Won", "Lost", "Tied"), rows)], console
        )
        uses = [(each.run, each.models) for each in (self.a, self.b)]
        print_facts(model_lines(uses, ROLES), console)
        print_notes(change_notes(uses, ROLES), console)
        if self.left_out:
            print_notes(
                [f"Left out, as only one explored them: {some_of(self.left_out, NAMES_SHOWN)}."], console
            )


def compare_research(a: Selection, b: Selection, unit: str | None, prices: Prices) -> ResearchComparison:
    """Compare two research runs on the entities that both explored, as one judge marked them."""
    studies = _choose_pair(a, b, unit)
    entities = [{each.entity for each in study.frozen()} for study in studies]
    shared = tuple(sorted(entities[0] & entities[1]))
    if not shared:
        raise InputError("The two runs explored no entity in common. Give both the same --entity.")
    first, second = (replace(study, record=study.record.but(entities=shared)).result() for study in studies)
    if not (first.study.judge and first.study.judge == second.study.judge):
        raise InputError("One judge must have scored both runs. Run `wsb score --judge M`.")
    for result in (first, second):
        if not result.complete:
            raise WsbError(f"{result.study.run} is incomplete. {' '.join(result.problems)}")
    accuracy = {kind: _difference(first, second, kind) for kind in INSIGHT_KINDS}
    return ResearchComparison(
        a=summarize_study(first, prices),
        b=summarize_study(second, prices),
        verdict=accuracy["rounds"].verdict,
        accuracy=accuracy,
        left_out=tuple(sorted(entities[0] ^ entities[1])),
    )


def _choose_pair(a: Selection, b: Selection, unit: str | None) -> tuple[StoredStudy, StoredStudy]:
    if not (a.is_research and b.is_research):
        raise InputError("A research run can be compared only with another research run.")
    pairs = [
        (x, y)
        for x, y in product(selected_studies(a), selected_studies(b))
        if x.unit == y.unit and x.unit.track == "ddr" and unit in (None, x.unit.id)
    ]
    if not pairs:
        raise InputError(
            f"Both runs must have explored the same import of {unit or 'a unit'} with a checklist."
        )
    if len(pairs) > 1:
        units = ", ".join(x.unit.id for x, _ in pairs)
        raise InputError(f"Both explored several units. Choose one with --track: {units}.")
    return pairs[0]


def _difference(a: StudyResult, b: StudyResult, kind: InsightKind) -> Difference:
    first, second = (
        {
            (each.record.entity, mark.item): float(mark.verdict == "correct")
            for each in result.explored
            for mark in marks_of(each, kind)
        }
        for result in (a, b)
    )
    return difference_of({key: first[key] - second[key] for key in first}, {}, "micro")
