"""Sort results into tables of equal terms, and say what each table shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from wsb.protocol.ledger import ASKED_AGAIN
from wsb.protocol.retrieval import RETRIEVAL_METRICS
from wsb.publish import terms
from wsb.publish.entries import MARKS, BoardEntry
from wsb.publish.ranks import Place, attempt_notes, places_of, rank_rule
from wsb.report import figures, tables
from wsb.report.caveats import coverage_notes, failure_notes
from wsb.report.what_ran import Uses, change_notes, model_lines
from wsb.scoring.costs import Costs
from wsb.scoring.summary import Summary

OFFLINE_NOTE = "Unranked: the offline Worker is a smoke test with no model."


@dataclass(frozen=True)
class Board:
    """Entries of equal terms with their ranks, the best first."""

    places: tuple[Place, ...]

    @property
    def entries(self) -> list[BoardEntry]:
        return [entry for _, entry in self.places]

    @property
    def summaries(self) -> list[Summary]:
        return [entry.summary for entry in self.entries]

    @property
    def offline(self) -> bool:
        return self.summaries[0].worker == "offline"

    @property
    def heading(self) -> str:
        return terms.heading(self.entries)

    @property
    def note(self) -> str:
        return " ".join(terms.particulars(self.entries))

    @property
    def rule(self) -> str:
        return OFFLINE_NOTE if self.offline else rank_rule(self.entries)

    @property
    def legend(self) -> list[str]:
        used = {mark for entry in self.entries for mark in entry.marks}
        marks = [f"{mark}: {meaning}." for mark, meaning in MARKS.items() if mark in used]
        failures = [
            note
            for name, each in zip(tables.names(self.summaries), self.entries, strict=True)
            for note in failure_notes(each.attempt_name or f"{name}, {each.file}", each.summary)
        ]
        notes = attempt_notes(self.entries) + failures + change_notes(self._uses)
        return marks + notes + coverage_notes(self.summaries)

    @property
    def models(self) -> list[str]:
        return model_lines(self._uses)

    @property
    def _uses(self) -> Uses:
        return [
            (each.attempt_name or f"{each.summary.run} in {each.file}", each.summary.models)
            for each in self.entries
        ]

    @property
    def figure(self) -> str:
        """The name of what it is ranked by."""
        return tables.METRIC_NAMES[tables.ranked_by(self.summaries)]

    def attempts_made(self, entry: BoardEntry) -> int:
        """As far as the bundles show: a later attempt may have been left out."""
        if not entry.challenge:
            return entry.attempt
        return max(other.attempt for other in self.entries if other.name == entry.name)

    def conditions(self, entry: BoardEntry) -> dict[str, str]:
        """Say what a row was allowed, what it brought, and what its build cost."""
        return {
            "Attempt": self._attempt_text(entry),
            "Budget": terms.budget_text(entry.budget),
            "Builder model": entry.builder_model or "none",
            "Own tools": "yes" if entry.summary.own_tools else "no",
            "Build cost": _build_cost_text(entry.summary.costs),
        }

    def _attempt_text(self, entry: BoardEntry) -> str:
        if entry.challenge:
            made = self.attempts_made(entry)
            text = f"{entry.attempt} of {entry.challenge.terms.attempts}"
            text += f" ({made} made)" if made > entry.attempt else ""
        else:
            text = f"revision {entry.attempt}"
        if (servings := entry.summary.worker_attempts) > 1:
            text += f", served {servings} times"
        again = entry.summary.flags.get(ASKED_AGAIN)
        return f"{text}, {figures.plural(again, 'answer')} replaced" if again else text

    def details(self, entry: BoardEntry) -> dict[str, str]:
        """Give the cells that follow the ranked figure, by their column. No column is empty or a twin."""
        return {name: cell for name, cell in self._details(entry).items() if name in self._columns}

    @cached_property
    def _columns(self) -> set[str]:
        rows = map(self._details, self.entries)
        filled = {name for row in rows for name, cell in row.items() if cell != figures.ABSENT}
        averages = (
            {figures.percent(e.micro.utility), figures.percent(e.macro.utility)} for e in self.summaries
        )
        return filled if any(len(both) > 1 for both in averages) else filled - {"Macro"}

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
            "Fallback rate": figures.percent(summary.fallback_rate),
            "Support": figures.percent(summary.support),
            "Failures": _failures_text(summary),
        }


def _failures_text(summary: Summary) -> str:
    lost = {
        "build": summary.failed_builds,
        "answer": summary.broken_answers + sum(summary.worker_failures.values()),
    }
    return ", ".join(figures.plural(count, noun) for noun, count in lost.items() if count) or "0"


def _build_cost_text(costs: Costs) -> str:
    """A bundle has only listed prices, which are in dollars."""
    tokens = figures.tokens(costs.build.tokens, costs.build_usage.estimated)
    text = f"{figures.duration(costs.build.seconds)}, {tokens} tokens"
    if "builder" not in costs.prices:
        return text
    return (
        f"{text}, {'price unknown' if costs.build.money is None else '$' + figures.money(costs.build.money)}"
    )


def boards_of(entries: Sequence[BoardEntry]) -> list[Board]:
    """Give a board for each set of terms: the fullest first, and the offline Worker's last."""
    allowed = defaultdict(list)
    for entry in entries:
        allowed[entry.challenge and entry.challenge.terms_digest, entry.budget, entry.summary.trials].append(
            entry
        )
    boards = [
        Board(places_of(table))
        for alike in allowed.values()
        for positions in tables.comparable_sets([entry.summary for entry in alike])
        for table in _by_builder_model([alike[position] for position in positions])
    ]
    return sorted(boards, key=lambda board: (board.offline, -len(board.places)))


def _by_builder_model(entries: Sequence[BoardEntry]) -> list[list[BoardEntry]]:
    """A Builder that had no model is within every allowance, so it stands in each model's table."""
    models = sorted(filter(None, {entry.builder_model for entry in entries}))
    return [[each for each in entries if each.builder_model in (model, None)] for model in models or [""]]
