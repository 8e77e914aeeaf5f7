"""WorkSurface-Bench's rules for an answer and for the tokens spent on it."""

import json
import math
import re
from collections.abc import Callable

from wsb.protocol.questions import ABSTAIN

TRUTH_VALUES = dict.fromkeys(("true", "yes", "1", "y"), True) | dict.fromkeys(
    ("false", "no", "0", "n"), False
)
MAX_EXACT_COUNT = 100
RELATIVE_TOLERANCE = 0.05
TUPLE_TOLERANCE = 1e-9

_NUMBER_DECORATION = re.compile(r"[,$%\s]")
_PLAIN_DECIMAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)")
_DIGIT_RUN = re.compile(r"\d+")


def score_answer(answer_type: str, gold: object, prediction: object) -> float:
    """Score a prediction from 0 to 1, with no judge.

    >>> score_answer("list", ["a.csv", "b.md"], "b.md, a.csv")
    1.0
    """
    if is_unanswerable(answer_type, gold):
        return float(is_abstention(prediction))
    return float(_RULES.get(answer_type, _score_string)(gold, prediction))


def score_efficiency(tokens: float, budget: float | None) -> float:
    """Score token use: 1 for none, 0.5 at the budget, 0 at twice the budget. With no budget it is 1."""
    if budget is None or budget <= 0:
        return 1.0
    return round(max(0.0, 1 - max(tokens, 0) / (2 * budget)), 4)


def is_abstention(value: object) -> bool:
    return normalise(value) == ABSTAIN.lower()


def is_unanswerable(answer_type: str, gold: object) -> bool:
    return answer_type == "abstain" or is_abstention(gold)


def normalise(value: object) -> str:
    return " ".join(str(value).lower().split())


def parse_number(value: object) -> float | None:
    """Read a value as a finite number, ignoring commas, `$` and `%`. None if it is not one."""
    try:
        number = float(_NUMBER_DECORATION.sub("", str(value)))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _score_number(gold: object, prediction: object) -> bool:
    expected, given = parse_number(gold), parse_number(prediction)
    if expected is None or given is None:
        return False
    if expected.is_integer() and abs(expected) <= MAX_EXACT_COUNT:
        return abs(given - expected) < 0.5
    return abs(given - expected) / abs(expected) <= RELATIVE_TOLERANCE


def _score_boolean(gold: object, prediction: object) -> bool:
    expected = TRUTH_VALUES.get(normalise(gold), bool(gold))
    return TRUTH_VALUES.get(normalise(prediction)) is expected


def _score_list(gold: object, prediction: object) -> float:
    expected = [normalise(item) for item in (gold if isinstance(gold, list | tuple) else [gold])]
    given = [normalise(item) for item in _list_items(prediction)]
    unused = list(expected)
    for item in given:
        match = next((candidate for candidate in unused if _items_match(candidate, item)), None)
        if match is not None:
            unused.remove(match)
    return f1(len(expected) - len(unused), len(given), len(expected))


def _list_items(prediction: object) -> list[object]:
    if (items := _as_array(prediction)) is not None:
        return items
    if prediction is None:
        return []
    if not isinstance(prediction, str):
        return [prediction]
    parts = (part.strip().strip("\"'[]") for part in re.split(r"[,;\n]", prediction))
    return [part for part in parts if part]


def _items_match(expected: str, given: str) -> bool:
    from rapidfuzz.distance import Levenshtein

    tolerance = min(2, 1 + max(len(expected), len(given)) // 8)
    if Levenshtein.distance(expected, given, score_cutoff=tolerance) > tolerance:
        return False
    return expected == given or _DIGIT_RUN.sub("0", expected) != _DIGIT_RUN.sub("0", given)


def _score_freeform(gold: object, prediction: object) -> float:
    expected, given = set(normalise(gold).split()), set(normalise(prediction).split())
    return f1(len(expected & given), len(given), len(expected))


def _score_string(gold: object, prediction: object) -> bool:
    if normalise(gold) == normalise(prediction):
        return True
    if not isinstance(gold, str) or ";" not in gold:
        return False
    expected, given = gold.split(";"), _as_array(prediction) or str(prediction).split(";")
    return len(expected) == len(given) and all(map(_parts_match, expected, given))


def _parts_match(gold_part: object, given_part: object) -> bool:
    expected, given = (normalise(part).strip("\"'") for part in (gold_part, given_part))
    if expected == given:
        return True
    if not (_PLAIN_DECIMAL.fullmatch(expected) and _PLAIN_DECIMAL.fullmatch(given)):
        return False
    return abs(float(expected) - float(given)) <= TUPLE_TOLERANCE


def _as_array(value: object) -> list[object] | None:
    """Read a value as a list, if it is one or is the JSON text of one."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return list(value) if isinstance(value, list | tuple) else None


def f1(matched: int, given: int, expected: int) -> float:
    if not matched:
        return 0.0
    precision, recall = matched / given, matched / expected
    return 2 * precision * recall / (precision + recall)


_RULES: dict[str, Callable[[object, object], float]] = {
    "number": _score_number,
    "boolean": _score_boolean,
    "list": _score_list,
    "freeform": _score_freeform,
}
