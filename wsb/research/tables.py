"""A study in words and tables, which the terminal, Markdown and HTML share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from wsb.report import figures
from wsb.report.prices import price_notes
from wsb.report.tables import ReportRow, ReportTable
from wsb.report.what_ran import change_notes, model_lines
from wsb.research.records import InsightKind, Stop, StudyResult, entities_of
from wsb.research.summary import EntitySummary, ResearchSummary
from wsb.util.text import some_of

KINDS: dict[InsightKind, str] = {"rounds": "Round insights", "summary": "Summary"}
STOPS: dict[Stop, str] = {
    "itself": "by itself",
    "round_limit": "round limit",
    "token_limit": "token limit",
    "stalled": "called no tool",
    "overflow": "context full",
}
ROLES: dict[str, str] = {"worker": "explorer", "judge": "judge"}
WHOLE_UNIT = "All data"
NAMES_SHOWN = POINTS_SHOWN = 8


@dataclass(frozen=True)
class StudyView:
    result: StudyResult
    summary: ResearchSummary

    @property
    def heading(self) -> str:
        return f"{self.summary.unit}, explored by {self.summary.explorer.model} (run {self.summary.run})"

    @property
    def conclusion(self) -> str:
        summary = self.summary
        if summary.accuracy:
            rounds, whole = (figures.percent(summary.accuracy[kind].over_items) for kind in KINDS)
            items = figures.plural(sum(entity.items or 0 for entity in summary.entities), "checklist item")
            return f"Of {items}, the round insights support {rounds}% and the summary {whole}%."
        insights = figures.plural(sum(entity.insights for entity in summary.entities), "insight")
        rounds = figures.plural(sum(entity.rounds for entity in summary.entities), "round")
        return f"{'Frozen' if summary.complete else 'Incomplete. Frozen so far'}: {insights} from {rounds}."

    @property
    def scope(self) -> str:
        """Which entities the figures cover, and what they cost."""
        summary, listed = self.summary, len(entities_of(self.result.unit))
        sentences = []
        if listed and len(summary.covers) == listed:
            sentences.append(f"Covers every entity ({listed:,}).")
        elif summary.covers:
            count = f"{len(summary.covers):,} of {listed:,} entities" if listed else "these entities"
            sentences.append(f"Covers {count}: {some_of(summary.covers, NAMES_SHOWN)}.")
        sentences.append(
            f"Exploring took {figures.tokens(summary.usage.tokens, summary.usage.estimated)} tokens."
        )
        if summary.judge:
            tokens = figures.tokens(summary.judge_usage.tokens, summary.judge_usage.estimated)
            sentences.append(f"Judging by {summary.judge} took {tokens}.")
        if summary.cost is not None:
            sentences.append(f"Cost: {figures.money(summary.cost)}.")
        return " ".join(
            [*sentences, *model_lines([("", summary.models)], ROLES), *price_notes(summary.prices.values())]
        )

    @property
    def notes(self) -> list[str]:
        summary, explored = self.summary, self.result.explored
        notes = [f"Incomplete: {problem}" for problem in summary.problems]
        notes += change_notes([("", summary.models)], ROLES)
        if silent := [name_of(e.record.entity) for e in explored if not e.findings.has_output]:
            notes.append(f"No insight and no summary, which scores 0: {some_of(silent, NAMES_SHOWN)}.")
        if unlisted := [name_of(entity.entity) for entity in summary.entities if entity.items == 0]:
            notes.append(f"Not scored, having no checklist items: {some_of(unlisted, NAMES_SHOWN)}.")
        if flagged := sum(entity.flagged for entity in summary.entities):
            notes.append(f"Flagged for a figure not in the evidence: {figures.plural(flagged, 'insight')}.")
        if unread := list(dict.fromkeys(file for each in explored for file in each.record.gaps)):
            notes.append(f"Not all data was loaded. {some_of(unread, NAMES_SHOWN)}")
        if not summary.isolated:
            notes.append("The model's Python was not isolated: it could have read any file.")
        if summary.post_release:
            notes.append("Some of it was explored after its checklist had been released to a judge.")
        if entities_of(self.result.unit) and not summary.judge:
            notes.append("Not scored. `wsb score --judge M` releases the checklist to a judge.")
        return notes

    @property
    def accuracy_table(self) -> ReportTable:
        kinds = list((self.summary.accuracy or {}).values())
        rows = (
            ReportRow("Over items, %", tuple(figures.percent(each.over_items) for each in kinds)),
            ReportRow("95% interval", tuple(figures.span(each.interval) for each in kinds), minor=True),
            ReportRow("Over entities, %", tuple(figures.percent(each.over_entities) for each in kinds)),
            ReportRow("Items correct", tuple(figures.count(each.correct) for each in kinds)),
            ReportRow("Items contradicted", tuple(figures.count(each.contradicted) for each in kinds)),
            ReportRow("Items insufficient", tuple(figures.count(each.insufficient) for each in kinds)),
        )
        return ReportTable("Accuracy", tuple(KINDS.values()), rows if kinds else ())

    @property
    def curve_tables(self) -> list[ReportTable]:
        curves = {"After rounds": self.summary.by_round, "After tokens, each entity": self.summary.by_tokens}
        return [_curve_table(title, curve[1:]) for title, curve in curves.items() if len(curve) > 1]

    @property
    def exploration_table(self) -> ReportTable:
        entities, is_scored = self.summary.entities, self.summary.accuracy is not None
        rows = [
            ReportRow(
                name_of(entity.entity), _effort([entity], STOPS[entity.stop]) + _scores(entity, is_scored)
            )
            for entity in entities
        ]
        if len(entities) > 1:
            by_itself = f"{sum(entity.stop == 'itself' for entity in entities):,} by itself"
            means = tuple(
                figures.percent(each.over_entities) for each in (self.summary.accuracy or {}).values()
            )
            rows.append(ReportRow("Mean", _effort(entities, by_itself) + means))
        columns = ("Rounds", "Stopped", "Insights", "Tables used, %", "Columns used, %", "Tokens")
        scores = tuple(f"{name}, %" for name in KINDS.values()) if is_scored else ()
        return ReportTable("Entity", columns + scores, tuple(rows))


def name_of(entity: str | None) -> str:
    return entity or WHOLE_UNIT


def _curve_table(title: str, curve: Sequence[tuple[int, float]]) -> ReportTable:
    """Evenly spaced points, the last among them."""
    shown = curve[:: -math.ceil(len(curve) / POINTS_SHOWN)][::-1]
    row = ReportRow("Accuracy over items, %", tuple(figures.percent(share) for _, share in shown))
    return ReportTable(title, tuple(figures.count(spent) for spent, _ in shown), (row,))


def _effort(entities: Sequence[EntitySummary], stop: str) -> tuple[str, ...]:
    return (
        f"{round(fmean(entity.rounds for entity in entities), 1):g}",
        stop,
        f"{round(fmean(entity.insights for entity in entities), 1):g}",
        figures.percent(fmean(entity.tables_touched for entity in entities)),
        figures.percent(fmean(entity.columns_touched for entity in entities)),
        figures.count(fmean(entity.tokens for entity in entities)),
    )


def _scores(entity: EntitySummary, is_scored: bool) -> tuple[str, ...]:
    return tuple(figures.percent((entity.accuracy or {}).get(kind)) for kind in KINDS) if is_scored else ()
