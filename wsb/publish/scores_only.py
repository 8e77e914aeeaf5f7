"""A bundle of figures alone. It holds no record, and no word that came from a question or a Builder."""

import math
from collections.abc import Sequence

from wsb.publish.records import Bundle, ScoresBundle, ScoresStatement, Standing, Subject
from wsb.publish.signing import expect
from wsb.publish.standings import DECIMALS
from wsb.scoring.summary import Summary


def scores_statement(whole: Bundle, standings: Sequence[Standing]) -> ScoresStatement:
    public = tuple(each.but(summary=_public(each.summary, each.sealed_set)) for each in standings)
    scores = ScoresBundle(wsb=whole.wsb, signer=whole.signer, standings=public, entry=whole.entry)
    return ScoresStatement(subject=_subjects(public), predicate=scores)


def read_scores(payload: bytes) -> ScoresBundle:
    """Check what can be checked with no records: that the marks add up to the figure that is ranked."""
    statement = ScoresStatement.model_validate_json(payload)
    standings = statement.predicate.standings
    expect(statement.subject == _subjects(standings), "its subjects are not its question sets")
    for standing in standings:
        expect(standing.summary.question_set == standing.sealed_set, "it names two question sets")
        expect(_adds_up(standing), f"the marks of {standing.summary.run} do not add up to its score")
    return statement.predicate


def _public(summary: Summary, sealed_set: str) -> Summary:
    """Drop every reason and label, and each slice that could be as small as one question."""
    lost = sum(summary.worker_failures.values())
    return summary.but(
        question_set=sealed_set,
        failures=tuple(failure.but(reason="") for failure in summary.failures),
        worker_failures={"": lost} if lost else {},
        unread=(),
        work=(),
        by_type={},
        by_persona={},
        by_workspace={},
        right_within=(),
        retrieval=summary.retrieval and summary.retrieval.but(by_type={}, by_workspace={}),
    )


def _subjects(standings: Sequence[Standing]) -> tuple[Subject, ...]:
    sets = dict.fromkeys((each.summary.track, each.sealed_set) for each in standings)
    return tuple(Subject(name=f"{track}/questions", digest={"sha256": digest}) for track, digest in sets)


def _adds_up(standing: Standing) -> bool:
    summary, paired = standing.summary, standing.paired
    if summary.headline is None or paired is None:
        return summary.headline is None and paired is None
    questions = summary.retrieval.over(summary.ranked_by) if summary.retrieval else summary.questions
    return (
        summary.complete
        and len(paired.totals) == len(paired.sizes)
        and sum(paired.sizes) == questions > 0
        and all(0 <= total <= size for total, size in zip(paired.totals, paired.sizes, strict=True))
        and abs(math.fsum(paired.totals) / questions - summary.headline) <= 10**-DECIMALS
    )
