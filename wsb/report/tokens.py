"""Tokens in words and tables. They separate Builders whose answers tie."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist

from wsb.report import figures
from wsb.report.tables import ReportTable, percent_row, table_of
from wsb.scoring.statistics import ALPHA, is_clear
from wsb.scoring.summary import Summary
from wsb.scoring.token_difference import TokenDifference
from wsb.scoring.tokens import share_within

LIMITS_SHOWN = 4
UNEVEN_GAPS = (
    "Where a few large gaps outweigh the rest, p says how steadily the gaps lean one way, and the interval "
    "how large their mean may be. A difference is clear only if both show it."
)


def answers_tie(a: Summary, b: Summary) -> bool:
    return figures.percent(a.micro.answer) == figures.percent(b.micro.answer)


def token_conclusion(
    name: str, own: Summary, rival: Summary, gaps: Mapping[str, TokenDifference], alpha: float = ALPHA
) -> str:
    """Say how a run's tokens compare with those of rivals that all have `rival`'s answer score.

    `gaps` holds the run minus each rival, by name. Answers come first, since giving up saves tokens too.
    """
    clear = {other: gap for other, gap in gaps.items() if is_clear(gap.interval, gap.p_value, alpha)}
    unclear = [other for other in gaps if other not in clear]
    ours, theirs = figures.percent(own.micro.answer), figures.percent(rival.micro.answer)
    sentences = [
        f"Answers tie at {ours}."
        if answers_tie(own, rival)
        else f"On answers, {name} scores {ours} and {figures.listed(list(gaps))} {theirs}."
    ]
    if clear:
        amounts = [f"{_amount(gap)} than {other}" for other, gap in clear.items()]
        narrow = any(gap.over == "questions" for gap in clear.values())
        where = " on this workspace" if own.workspaces == 1 else " on these workspaces"
        sentences.append(f"{name} takes {figures.listed(amounts)}{where if narrow else ''}.")
    if all(gap.verdict == "too_few_questions" for gap in gaps.values()):
        sentences.append("There are too few questions to tell whether tokens differ.")
    elif unclear:
        sentences.append(f"In tokens, {name} does not clearly differ from {figures.listed(unclear)}.")
    return " ".join(sentences)


def _amount(gap: TokenDifference) -> str:
    share = abs(gap.mean) / gap.b if gap.b else 0
    size = f"{share:,.0%}" if share >= 0.01 else "slightly" if gap.b else figures.count(gap.mean)
    return f"{size} {gap.verdict} tokens"


def token_cells(gap: TokenDifference | None) -> tuple[str, str, str]:
    """Give a difference, its interval and its p-value."""
    if gap is None:
        return "", "", ""
    span = figures.signed_span(gap.interval, figures.signed_count)
    return figures.signed_count(gap.mean), span, figures.p_value(gap.p_value)


def interval_scope(gaps: Iterable[TokenDifference]) -> str:
    """Say what the intervals of these differences are over."""
    gaps = list(gaps)
    sentences = [
        f"Token intervals are over {gap.samples:,} independent workspaces."
        if gap.over == "workspaces"
        else f"Token intervals are over {gap.samples:,} questions: they hold for more questions like these "
        "about the same files, not for other workspaces."
        for gap in gaps
        if gap.interval
    ]
    if any(map(_seems_at_odds, gaps)):
        sentences.append(UNEVEN_GAPS)
    return " ".join(dict.fromkeys(sentences))


def _seems_at_odds(gap: TokenDifference) -> bool:
    """Whether p is far from what a reader would guess from the interval, by the normal curve."""
    if gap.interval is None or gap.p_value is None or gap.verdict == "too_few_questions":
        return False
    normal = NormalDist()
    error = (gap.interval.high - gap.interval.low) / 2 / normal.inv_cdf(1 - ALPHA / 2)
    guess = 2 * normal.cdf(-abs(gap.mean) / error) if error else gap.p_value
    is_on_other_side = (guess < ALPHA) != (gap.p_value < ALPHA)
    return is_on_other_side or guess > max(0.01, 10 * gap.p_value) or gap.p_value > guess + 0.25


def right_within_table(summaries: Sequence[Summary]) -> ReportTable:
    """Show the curves at a few limits, spread evenly over the right answers of all the runs."""
    curves = [summary.right_within for summary in summaries]
    limits = sorted({point.tokens for curve in curves for point in curve})
    totals = {limit: sum(share_within(curve, limit) for curve in curves) for limit in limits}
    shown = {
        next(limit for limit in limits if totals[limit] >= totals[limits[-1]] * (step / LIMITS_SHOWN))
        for step in range(1, LIMITS_SHOWN + 1)
        if limits
    }
    rows = [
        percent_row(
            figures.plural(limit, "token"),
            [share_within(each.right_within, limit) if each.complete else None for each in summaries],
        )
        for limit in sorted(shown)
    ]
    return table_of("Right within, %", summaries, rows)
