"""Score an answer against gold whose type was inferred."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from wsb.protocol.questions import Gold, Inferred
from wsb.scoring.answers import TRUTH_VALUES, f1, score_answer
from wsb.scoring.written.match import Matcher
from wsb.scoring.written.text import folded, plain

MAX_PIECES_IN_ITEM = 4

_OPENS_WITH_TRUTH = re.compile(r"(?is)(yes|no|true|false)(?:[,.;:!] | - | \()(?!\d)(?!.*\b(?:yes|no)\W*$)")
_NUMBERING = re.compile(r"(?m)^[ \t]*\d{1,3}[.)][ \t]+")
_BETWEEN_ITEMS = re.compile(r"(?i)((?:[;\n、]|(?<!\d),|,(?!\d))\s*(?:and |& )?| and | & )")


def score_written(gold: Gold, inferred: Inferred, answer: object) -> float:
    matches = Matcher(inferred.asked, inferred.unit).matches
    items = _array(answer)
    text = _text(answer) if items is None else "; ".join(items)
    if gold.answer_type == "list":
        if items is not None and len(items) > 1:
            return _score_list(inferred.written, [[item] for item in items], matches)
        return _score_list(inferred.written, [_pieces(text)], matches)
    if gold.answer_type == "boolean":
        return float(truth_of(text) is gold.answer)
    (written,) = inferred.written
    if matches(written, text) or (isinstance(gold.answer, str) and matches(gold.answer, text)):
        return 1.0
    if gold.answer_type == "freeform":
        return score_answer("freeform", gold.answer, answer)
    # A bare "yes" passes for "Yes, since March".
    bare = TRUTH_VALUES.get(folded(plain(text)))
    return float(bare is not None and bool(_OPENS_WITH_TRUTH.match(written)) and truth_of(written) is bare)


def may_be_reworded(gold: Gold, inferred: Inferred, answer: object) -> bool:
    """Whether an answer that misses prose gold could still be right. A "no" for a "yes" cannot."""
    is_opposite = {truth_of(inferred.written[0]), truth_of(_text(answer))} == {True, False}
    return not is_opposite and score_written(gold, inferred, answer) < 1


def truth_of(text: str) -> bool | None:
    """Read "yes" or "no", alone or before a remark."""
    opening = _OPENS_WITH_TRUTH.match(text := plain(text))
    return TRUTH_VALUES.get(folded(opening[1] if opening else text))


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _array(answer: object) -> list[str] | None:
    if isinstance(answer, str) and (text := plain(answer)).startswith("["):
        with suppress(ValueError, RecursionError):
            answer = json.loads(text, parse_float=str)
    return [_text(item) for item in answer] if isinstance(answer, list | tuple) else None


def _pieces(text: str) -> list[str]:
    """Cut a text wherever an item may end. What stood between the pieces is at the odd places."""
    text = plain(_NUMBERING.sub("", text) if "\n" in text.strip() else text).strip("[]")
    pieces = _BETWEEN_ITEMS.split(text)
    return pieces if len(pieces) > 1 else re.split("(,)", text)


def _score_list(
    expected: Sequence[str], rows: Sequence[Sequence[str]], matches: Callable[[str, str], bool]
) -> float:
    """Give the F1 over items. Pieces in a row are one item if the gold has it, as in "March 3, 2024"."""
    given = [item for pieces in rows for item in _items(pieces, expected, matches)]
    candidates = [[at for at, gold in enumerate(expected) if matches(gold, item)] for item in given]
    unused = set(range(len(expected)))
    for choices in sorted(candidates, key=len):  # so that `30` does not take the match of `30 days`
        unused -= set([at for at in choices if at in unused][:1])
    return f1(len(expected) - len(unused), len(given), len(expected))


def _items(pieces: Sequence[str], expected: Sequence[str], matches: Callable[[str, str], bool]) -> list[str]:
    items, start = [], 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + 2 * MAX_PIECES_IN_ITEM - 1), start + 1, -2)
        runs = ((end, "".join(pieces[start:end])) for end in ends)
        end, item = next(
            (run for run in runs if any(matches(gold, run[1]) for gold in expected)),
            (start + 1, pieces[start]),
        )
        items += [item] if item.strip() else []
        start = end + 1
    return items
