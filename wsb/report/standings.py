"""Comparable results in rank order, and what can be concluded from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from wsb.protocol.results import Result
from wsb.report import figures
from wsb.report.caveats import caveats
from wsb.report.tables import (
    MEASURE_NAMES,
    METRIC_NAMES,
    ReportRow,
    ReportTable,
    comparable_sets,
    in_a_sentence,
    names,
    ranked_by,
)
from wsb.report.tokens import answers_tie, interval_scope, token_cells, token_conclusion
from wsb.report.verdict import VerdictText, known_interval, verdict_text
from wsb.scoring.compare import Difference, lead_at_worst, paired_difference
from wsb.scoring.costs import MEASURES, BreakEven, Measure, break_even
from wsb.scoring.folder_verdict import folder_verdict
from wsb.scoring.groups import workspace_groups
from wsb.scoring.statistics import ALPHA, MIN_GROUPS_FOR_VERDICT
from wsb.scoring.summary import Summary
from wsb.scoring.token_difference import TokenDifference, token_difference

ACROSS_WORKSPACES = "Across workspaces:"
GAPS_ACROSS_WORKSPACES = "Unlike the verdict's, these intervals are for other workspaces like these."


@dataclass(frozen=True)
class Entrant:
    """One result, and its place among those that it can be compared with."""

    name: str
    result: Result
    summary: Summary
    rank: int | None  # None when it has no figure to be ranked by
    behind: Difference | None  # that figure minus the leader's
    tokens: TokenDifference | None  # its tokens minus the leader's
    lead_at_worst: Difference | None  # the leader's lead over it, if a judge could still cut that

    def is_beaten(self, alpha: float) -> bool:
        gap, verdict = (self.lead_at_worst, "better") if self.lead_at_worst else (self.behind, "worse")
        return gap is not None and gap.verdict == verdict and gap.p_value is not None and gap.p_value < alpha


@dataclass(frozen=True)
class Standings:
    """Comparable results in rank order: the best first, and incomplete ones last."""

    entrants: tuple[Entrant, ...]
    everything: Sequence[Summary] = ()  # all that is shown with them, comparable or not

    @property
    def summaries(self) -> list[Summary]:
        return [entrant.summary for entrant in self.entrants]

    @property
    def caveats(self) -> list[str]:
        return caveats(self.summaries, self.everything)

    @property
    def figure(self) -> str:
        """The name of what they are ranked by."""
        return METRIC_NAMES[ranked_by(self.summaries)]

    @property
    def figure_in_a_sentence(self) -> str:
        return in_a_sentence(ranked_by(self.summaries))

    @property
    def ranked(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.rank]

    @property
    def measures(self) -> list[Measure]:
        """The measures in which every ranked result's cost is known."""
        totals = [entrant.summary.costs.total(1) for entrant in self.ranked]
        return [m for m in MEASURES if totals and all(total.of(m) is not None for total in totals)]

    @property
    def conclusion(self) -> str:
        if not self.ranked:
            has = "has retrieval figures" if any(each.complete for each in self.summaries) else "is complete"
            return f"No result {has}, so nothing is ranked."
        leader, *others = self.ranked
        if not any(entrant.summary.worker_ran for entrant in self.ranked):
            return "No build gave a usable surface, so every score is 0."
        if not self._has_answers:
            return "The Worker failed on every question, so every score is 0."
        figure, value = self.figure_in_a_sentence, figures.percent(leader.summary.headline)
        if not others:
            return f"{leader.name} has {'an' if figure == 'MRR' else 'a'} {figure} of {value}."
        leaders = [entrant.name for entrant in self.ranked if entrant.rank == 1]
        verb = "has" if len(leaders) == 1 else "share"
        lead = f"{figures.listed(leaders)} {verb} the highest {figure}, {value}."
        if not self.is_across_workspaces:
            return lead
        pairs = self._pairs
        beaten = [each.name for each in others if each.rank != 1 and each.is_beaten(ALPHA / pairs)]
        close = [each.name for each in others if each.name not in beaten + leaders]
        sentences = [lead]
        if beaten:
            sentences.append(f"The lead over {figures.listed(beaten)} is more than chance would give.")
        if close:
            allowance = f", allowing for {pairs} comparisons" if pairs > 1 else ""
            sentences.append(f"The lead over {figures.listed(close)} may be chance{allowance}.")
        return " ".join(sentences)

    @property
    def _has_answers(self) -> bool:
        return any(each.summary.worker_ran and not each.summary.worker_always_failed for each in self.ranked)

    @property
    def is_across_workspaces(self) -> bool:
        """Whether there are enough workspaces to say how the ranking would hold on others."""
        return len(self.ranked) > 1 and self.ranked[0].summary.groups >= MIN_GROUPS_FOR_VERDICT

    @property
    def labelled_conclusion(self) -> str:
        return f"{ACROSS_WORKSPACES} {self.conclusion}" if self.is_across_workspaces else self.conclusion

    @cached_property
    def verdict(self) -> VerdictText | None:
        """Whether the leader would beat each other run on more questions about the same workspaces."""
        if len(self.ranked) < 2 or not self._has_answers:
            return None
        leader, *others = self.ranked
        metric, alpha = leader.summary.ranked_by, ALPHA / self._pairs
        against = {each.name: folder_verdict(leader.result, each.result, metric, alpha) for each in others}
        ranked = [leader.summary, *{each.name: each.summary for each in others}.values()]  # as in `against`
        return verdict_text(leader.name, against, ranked, self._pairs, self.everything)

    @cached_property
    def gaps(self) -> list[tuple[str, str, str]]:
        """Each ranked run's gap to the first, with its interval and p: across workspaces, if that can be."""
        if self.is_across_workspaces:
            return [difference_cells(entrant.behind) for entrant in self.ranked]
        cells = [difference_cells(None) for _ in self.ranked[:1]]
        for entrant in self.ranked[1:]:
            gap = folder_verdict(entrant.result, self.ranked[0].result, entrant.summary.ranked_by)
            interval = None if gap.withheld else known_interval(gap)
            p_value = figures.p_value(gap.p if interval else None)
            cells.append((figures.points(gap.mean), figures.signed_span(interval), p_value))
        return cells

    @property
    def gap_scope(self) -> str:
        if self.is_across_workspaces:
            return GAPS_ACROSS_WORKSPACES
        if self._pairs < 2 or all(p_value in ("", figures.ABSENT) for _, _, p_value in self.gaps):
            return ""
        needs = f"covers {self._pairs} pairs, so it needs p under {ALPHA / self._pairs:.2g}"
        return f"Each interval and p is for one pair alone. The verdict {needs}."

    @property
    def _pairs(self) -> int:
        """The leader was picked after seeing the scores, so every pair counts as a test."""
        return math.comb(len(self.ranked), 2)

    @property
    def token_conclusion(self) -> str:
        """Set the leader's tokens against those of the runs that tie with it on answers, or else the next."""
        others = [entrant for entrant in self.ranked if entrant.tokens]
        if not (others and self._has_answers):
            return ""
        leader = self.ranked[0]
        rivals = [each for each in others if answers_tie(each.summary, leader.summary)] or others[:1]
        gaps = {each.name: -each.tokens for each in rivals if each.tokens}
        return token_conclusion(leader.name, leader.summary, rivals[0].summary, gaps, ALPHA / self._pairs)

    @property
    def token_scope(self) -> str:
        return interval_scope(entrant.tokens for entrant in self.entrants if entrant.tokens)

    def tokens_table(self) -> ReportTable:
        if not any(entrant.tokens for entrant in self.entrants):
            return ReportTable("", (), ())
        rows = []
        for entrant in self.ranked:
            costs = entrant.summary.costs
            own = figures.tokens(costs.question.tokens, costs.worker_usage.estimated)
            rows.append(ReportRow(f"{entrant.rank}. {entrant.name}", (own, *token_cells(entrant.tokens))))
        columns = ("Mean", "Gap to first", "95% interval", "p")
        return ReportTable("Tokens/question", columns, tuple(rows)).without_empty_columns()

    def ranking_table(self) -> ReportTable:
        rows = (
            ReportRow(f"{entrant.rank}. {entrant.name}", (figures.percent(entrant.summary.headline), *gap))
            for entrant, gap in zip(self.ranked, self.gaps, strict=True)
        )
        columns = (self.figure, "Gap to first", "95% interval", "p")
        return ReportTable("Ranking", columns, tuple(rows)).without_empty_columns()

    def break_even_table(self) -> ReportTable:
        """Show when each Builder's total cost falls below that of the one that is quickest to build."""
        if len(self.ranked) < 2:
            return ReportTable("", (), ())
        # Fewest failed builds first, since a Builder that crashed was quick too.
        baseline = min(
            self.ranked, key=lambda each: (each.summary.failed_builds, each.summary.costs.build.seconds)
        )
        rows = []
        for entrant in self.ranked:
            if entrant is not baseline:
                crossings = (
                    break_even(entrant.summary.costs, baseline.summary.costs, m) for m in self.measures
                )
                rows.append(ReportRow(entrant.name, tuple(when_cheaper(each) for each in crossings if each)))
        columns = tuple(MEASURE_NAMES[measure] for measure in self.measures)
        return ReportTable(f"Break-even: cheaper than {baseline.name}", columns, tuple(rows))


def standings_of(results: Sequence[Result], summaries: Sequence[Summary]) -> list[Standings]:
    """Rank each set of comparable results. `summaries` are those of `results`, in the same order."""
    standings = []
    for positions in comparable_sets(summaries):
        positions.sort(key=lambda position: rank_order(summaries[position]))
        entrants = _entrants([results[at] for at in positions], [summaries[at] for at in positions])
        standings.append(Standings(entrants, summaries))
    return standings


def rank_order(summary: Summary) -> tuple[bool, float, float]:
    """Put the highest figure first, and among equals the fewest tokens."""
    return summary.headline is None, -round(summary.headline or 0, 9), summary.costs.question.tokens


def rank_among(summary: Summary, summaries: Sequence[Summary]) -> int | None:
    """Give a summary's rank from 1, or None if it has no figure. Figures that print alike share one."""
    if summary.headline is None:
        return None
    own, *others = (float(figures.percent(each.headline or 0)) for each in (summary, *summaries))
    return 1 + sum(other > own for other in others)


def difference_cells(difference: Difference | None) -> tuple[str, str, str]:
    if difference is None:
        return "", "", ""
    return (
        figures.points(difference.mean),
        figures.signed_span(difference.interval),
        figures.p_value(difference.p_value),
    )


def when_cheaper(crossing: BreakEven) -> str:
    """Say in words when side A costs less in total than side B."""
    if crossing.cheaper is None:
        return "same cost"
    if crossing.questions is None:
        return "always" if crossing.cheaper == "a" else "never"
    return (
        f"{'from' if crossing.cheaper == 'a' else 'below'} {figures.plural(crossing.questions, 'question')}"
    )


def _entrants(results: Sequence[Result], summaries: Sequence[Summary]) -> tuple[Entrant, ...]:
    leader = results[0]
    groups = workspace_groups(part.unit for part in leader.units)
    entrants = []
    for name, result, summary in zip(names(summaries), results, summaries, strict=True):
        rank = rank_among(summary, summaries)
        follows = rank is not None and result is not leader
        behind = (
            paired_difference(result.scores, leader.scores, groups, summary.ranked_by) if follows else None
        )
        by_tokens = follows and not summary.is_retrieval
        tokens = token_difference(result.scores, leader.scores, groups) if by_tokens else None
        at_worst = lead_at_worst(leader, result, groups) if follows else None
        entrants.append(Entrant(name, result, summary, rank, behind, tokens, at_worst))
    return tuple(entrants)
