"""Find the cause of a missed answer. A cause explains a score and never changes it."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from wsb.protocol.answers import Prediction
from wsb.protocol.outside import WORKER_FAILED
from wsb.protocol.questions import Gold, Inferred
from wsb.protocol.results import Cause
from wsb.scoring.answers import TRUTH_VALUES, is_unanswerable, parse_number, score_answer

# The right value inside a short sentence counts as the wrong form. Inside a longer text, it may be luck.
MAX_EXTRA_WORDS = 8

_TERM = re.compile(r"(?:(?<![\w.])-)?\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d_]+")
_NEGATIONS = {"no", "not", "non", "never"}

Term = float | str


def cause_of_miss(gold: Gold, prediction: Prediction, unread: Collection[str]) -> Cause:
    """Name the first thing that went wrong on the way from the raw file to the answer."""
    if prediction.status == "no_surface":
        return "no_surface"
    if prediction.status == "no_answer" and WORKER_FAILED in prediction.flags:
        return "worker_failed"
    if prediction.status == "answered" and is_wrong_form(gold, prediction.answer):
        return "wrong_form"
    shown = {source.file for step in prediction.trace for source in step.sources}
    unseen = set(gold.files) - shown - set(prediction.cited)
    if any(file in unread for file in unseen):
        return "unread"
    if prediction.status in ("out_of_steps", "overflow"):
        return "out_of_steps"
    return "not_retrieved" if unseen or not (shown or prediction.cited) else "wrong_answer"


def is_wrong_form(gold: Gold, answer: object) -> bool:
    """Whether a missed answer has the gold's value, but with other punctuation, units or words."""
    if answer is None or gold.answer_type == "freeform":
        return False
    expected, given = _terms(gold.answer), _terms(answer)
    if not expected or not given or len(given) > len(expected) + MAX_EXTRA_WORDS:
        return False
    if is_unanswerable(gold.answer_type, gold.answer):
        return _contains(given, expected)
    if gold.answer_type == "boolean":
        return given[0] in TRUTH_VALUES and score_answer("boolean", gold.answer, given[0]) == 1
    if gold.inferred:
        return _is_wrong_form_of_written(gold, gold.inferred, str(answer))
    if gold.answer_type == "number":
        return _holds_number(gold.answer, _numbers(given))
    if gold.answer_type == "list":
        return set(Counter(given) - Counter(expected)) <= {"and"} and not Counter(expected) - Counter(given)
    return _contains(given, expected) or _drops_only_units(given, expected)


def _is_wrong_form_of_written(gold: Gold, inferred: Inferred, answer: str) -> bool:
    """Units and punctuation are allowed for, which leaves a sentence, or a fraction for a percentage."""
    from wsb.scoring.written.match import Matcher
    from wsb.scoring.written.search import states

    if gold.answer_type == "list":
        return False
    (written,), number = inferred.written, parse_number(answer)
    if number is not None:
        return "%" in written and Matcher().matches(written, f"{100 * number:f}")
    expected, given = _terms(written), _terms(answer)
    adds_no_doubt = len(_numbers(given)) <= len(_numbers(expected)) and not _NEGATIONS & set(given)
    return adds_no_doubt and states(answer, written, inferred, strictly=True)


def _holds_number(gold: object, numbers: list[float]) -> bool:
    expected = parse_number(gold)
    if expected is None or len(numbers) != 1:
        return False
    # Allow a fraction written as a percentage, or the reverse, unless the gold is a whole number (a count).
    twins = [] if expected.is_integer() else [numbers[0] * 100, numbers[0] / 100]
    is_twin = any(math.isclose(twin, expected, rel_tol=1e-3) for twin in twins)
    return is_twin or score_answer("number", expected, numbers[0]) == 1


def _contains(given: list[Term], expected: list[Term]) -> bool:
    if _numbers(given) != _numbers(expected) or _NEGATIONS & (set(given) - set(expected)):
        return False
    return any(given[start : start + len(expected)] == expected for start in range(len(given)))


def _drops_only_units(given: list[Term], expected: list[Term]) -> bool:
    """Whether only the units are missing: `4; 20` for `4 files; 20 rows`, but not `529` for `a.csv: 529`."""
    return isinstance(expected[0], float) and given == _numbers(expected)


def _numbers(terms: list[Term]) -> list[float]:
    return [term for term in terms if isinstance(term, float)]


def _terms(value: object) -> list[Term]:
    text = unicodedata.normalize("NFKC", str(value)).casefold().replace("−", "-")
    return [float(term.replace(",", "")) if term[-1].isdecimal() else term for term in _TERM.findall(text)]
