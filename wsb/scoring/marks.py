"""Score one prediction. Nothing here reads a file or calls a model, so anyone can repeat a score."""

from collections.abc import Collection, Sequence

from wsb.protocol.answers import Prediction
from wsb.protocol.questions import ABSTAIN, Gold, Question
from wsb.protocol.results import Score
from wsb.scoring.answers import is_abstention, is_unanswerable, score_answer, score_efficiency
from wsb.scoring.causes import cause_of_miss
from wsb.scoring.stage_uses import stage_uses

# Raised whenever a rule changes the score for gold that is already sealed, so that old and new results are
# never ranked together. Rules for a new field of `Gold` need no raise: the field changes the question set.
RULES_VERSION = 1

ANSWER_WEIGHT = 0.55
EVIDENCE_WEIGHT = 0.35
EFFICIENCY_WEIGHT = 0.10


def scorer_name(judge: str | None) -> str:
    rules = f"wsb-{RULES_VERSION}"
    return f"{rules}+judge:{judge}" if judge else rules


def judge_of(scorer: str) -> str:
    """Give the judge in a scorer's name, or nothing if it had none."""
    return scorer.split(", ")[-1].partition("+judge:")[2]


def needs_judge(gold: Gold, prediction: Prediction) -> bool:
    """Whether a judge's verdicts would decide this answer."""
    if gold.validator is not None or not is_attempt(gold, prediction):
        return False
    if gold.inferred and gold.inferred.is_prose:
        from wsb.scoring.written.score import may_be_reworded

        return may_be_reworded(gold, gold.inferred, prediction.answer)
    return gold.answer_type == "freeform" and not is_unanswerable(gold.answer_type, gold.answer)


def is_attempt(gold: Gold, prediction: Prediction) -> bool:
    """Whether the Worker gave an answer. Abstaining counts only if the question is unanswerable."""
    if prediction.status not in ("answered", "abstained"):
        return False
    return is_unanswerable(gold.answer_type, gold.answer) or not is_abstention(_answer_of(prediction))


def score_against(gold: Gold, answer: object) -> float:
    """Score an answer with no judge: by the benchmark's rules, unless the gold's type was inferred."""
    if gold.inferred is None:
        return score_answer(gold.answer_type, gold.answer, answer)
    from wsb.scoring.written.score import score_written

    return score_written(gold, gold.inferred, answer)


def score_prediction(
    question: Question,
    gold: Gold,
    prediction: Prediction,
    *,
    unread: Collection[str] = (),
    anchors_met: Sequence[bool] | None = None,
    passed: bool | None = None,
) -> Score:
    """Score one prediction. Without an attempt every mark is 0, so giving up early earns no efficiency.

    `unread` lists the files that the Builder reported unread. `anchors_met` comes from a judge, and `passed`
    from a validator.
    """
    attempted = is_attempt(gold, prediction)
    answer = _answer_mark(gold, prediction, anchors_met, passed) if attempted else 0.0
    evidence, recall = _evidence_marks(set(gold.files), set(prediction.cited if attempted else ()))
    efficiency = score_efficiency(prediction.usage.tokens, gold.budget_tokens) if attempted else 0.0
    flags = list(prediction.flags)
    if gold.generated:
        flags.append("generated")
    cause = cause_of_miss(gold, prediction, unread) if answer < 1 else None
    if needs_judge(gold, prediction) and not anchors_met and passed is None:
        flags.append("unjudged")
        # Few shared words do not make an answer wrong, so nothing is known to have gone wrong before it.
        cause = "unjudged" if answer < 1 else None
    return Score(
        question=question.id,
        trial=prediction.trial,
        workspace=question.workspace,
        task_type=gold.task_type,
        answer=answer,
        evidence=evidence,
        recall=recall,
        efficiency=efficiency,
        utility=utility(answer, evidence, efficiency),
        usage=prediction.usage,
        seconds=prediction.seconds,
        fallback=prediction.fallback,
        cause=cause,
        flags=tuple(flags),
        anchors_met=tuple(anchors_met) if anchors_met else None,
        token_split=prediction.token_split,
        budgeted=(gold.budget_tokens or 0) > 0,
        stages=stage_uses(prediction.trace),
    )


def utility(answer: float, evidence: float | None, efficiency: float) -> float:
    earned = ANSWER_WEIGHT * answer + EFFICIENCY_WEIGHT * efficiency
    possible = ANSWER_WEIGHT + EFFICIENCY_WEIGHT
    if evidence is None:
        return earned / possible
    return (earned + EVIDENCE_WEIGHT * evidence) / (possible + EVIDENCE_WEIGHT)


def _answer_of(prediction: Prediction) -> object:
    return ABSTAIN if prediction.status == "abstained" else prediction.answer


def _answer_mark(
    gold: Gold, prediction: Prediction, anchors_met: Sequence[bool] | None, passed: bool | None
) -> float:
    if passed is not None:
        return float(passed)
    if anchors_met and needs_judge(gold, prediction):
        return sum(anchors_met) / len(anchors_met)
    return score_against(gold, _answer_of(prediction))


def _evidence_marks(gold_files: set[str], cited: set[str]) -> tuple[float | None, float | None]:
    """Give the evidence mark and plain recall. Citing every file raises recall, but not the mark."""
    if not gold_files:
        return None, None
    found = len(gold_files & cited)
    return found / max(len(gold_files), len(cited)), found / len(gold_files)
