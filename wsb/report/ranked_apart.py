"""Say which of a Worker's runs are not ranked with its others, why, and what would bring them together."""

from collections import defaultdict
from collections.abc import Sequence

from wsb.report import figures
from wsb.report.remedies import judge_command
from wsb.report.tables import names
from wsb.scoring.marks import judge_of, scorer_name
from wsb.scoring.summary import Summary


def ranked_apart(together: Sequence[Summary], everything: Sequence[Summary]) -> list[str]:
    """Explain what a verdict on `together` leaves out of `everything` that is shown."""
    ranked = [each for each in together if each.headline is not None]
    if not ranked:
        return []
    first = ranked[0]
    peers = [e for e in everything if (e.track, e.worker_label) == (first.track, first.worker_label)]
    reasons: dict[str, list[tuple[str, Summary]]] = defaultdict(list)
    for name, each in zip(names(peers), peers, strict=True):
        if not any(each is member for member in ranked):
            reasons[_reason(each, first)].append((name, each))
    return [
        f"Not compared with {figures.listed([name for name, _ in left])}: {reason}."
        + _remedy(ranked, [each for _, each in left])
        for reason, left in reasons.items()
    ]


def _reason(other: Summary, first: Summary) -> str:
    if not other.complete:
        return "not all answers are scored"
    if other.question_set != first.question_set:
        return "the files, questions or gold differ"
    if other.fingerprint != first.fingerprint and other.worker_ran:
        own = "code or settings" if other.is_outside else "settings"
        return f"the Worker's {own}, or the model that its server named, differ"
    if other.scorer == first.scorer:
        return "there are no figures to rank"
    ours, theirs = (judge_of(each.scorer) for each in (first, other))
    if ours == theirs:
        return f"the scoring differs ({other.scorer} there, {first.scorer} here)"
    return f"the judges differ ({theirs or 'none'} there, {ours or 'none'} here)"


def _remedy(ranked: Sequence[Summary], left: Sequence[Summary]) -> str:
    first, other = ranked[0], left[0]
    differs_in_scorer = other.scorer != first.scorer and other.complete
    is_same_work = (other.question_set, other.fingerprint) == (first.question_set, first.fingerprint)
    judge = judge_of(first.scorer) or judge_of(other.scorer)
    if not (differs_in_scorer and is_same_work and judge):
        return ""
    behind = [each for each in (*ranked, *left) if each.scorer != scorer_name(judge)]
    return f" To rank them together: `{judge_command(behind, judge)}`"
