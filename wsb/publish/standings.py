"""Reduce a result to what a leaderboard needs: its figures, its terms, and marks that pair with others'."""

import math
from collections import defaultdict
from collections.abc import Mapping

from wsb.protocol.builds import BuildBudget
from wsb.protocol.digests import canonical, sha256
from wsb.protocol.results import Result
from wsb.protocol.units import Unit
from wsb.publish.records import PairedMarks, Release, Standing
from wsb.scoring.compare import marks_by_question
from wsb.scoring.groups import workspace_groups
from wsb.scoring.statistics import MIN_GROUPS_FOR_VERDICT
from wsb.scoring.summary import AnyMetric, summarize

# Finer marks would spell out a question's tokens, which a Builder's server can choose once it has seen it.
DECIMALS = 2


def standing_of(result: Result, budget: BuildBudget, releases: Mapping[str, Release | None]) -> Standing:
    """`releases` are by the id of their unit."""
    summary = summarize(result)
    sealed = sorted({_sealed_name(part.unit) for part in result.units if part.scorecards})
    return Standing(
        summary=summary,
        budget=budget,
        sealed_set=sha256(canonical(sealed)),
        paired=None if summary.headline is None else _paired_marks(result, summary.ranked_by),
        releases=tuple(dict.fromkeys(filter(None, (releases.get(part.unit.id) for part in result.units)))),
    )


def _sealed_name(unit: Unit) -> str:
    """The commitments are salted, so no guess at the questions or the gold can be tested against this."""
    return sha256(canonical([unit.digest, unit.commitment.as_json()]))


def _paired_marks(result: Result, metric: AnyMetric) -> PairedMarks:
    """Sum the marks by group of workspaces if there are enough for a test, and else give each question's.

    The order comes from the unsalted hash of the questions and gold. So it is the same in every bundle of
    them, and is lost on whoever has only scores.
    """
    marks, secret = marks_by_question(result.scores, metric), result.question_set
    groups = workspace_groups(part.unit for part in result.units)
    by_workspace = len({groups.get(workspace, workspace) for workspace, _ in marks}) >= MIN_GROUPS_FOR_VERDICT
    parts = defaultdict(list)
    for (workspace, question), mark in marks.items():
        name = [groups.get(workspace, workspace)] if by_workspace else [workspace, question]
        parts[sha256(canonical([secret, *name]))].append(mark)
    ordered = [parts[place] for place in sorted(parts)]
    return PairedMarks(
        by="workspace" if by_workspace else "question",
        totals=tuple(round(math.fsum(part), DECIMALS) for part in ordered),
        sizes=tuple(map(len, ordered)),
    )
