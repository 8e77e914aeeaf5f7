"""Find gold answers in text. This catches copying; only held-out units catch a hint in other words."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from wsb.experiment.gold_values import (
    MAX_KEY_CHARS,
    GoldText,
    Weight,
    gold_numbers,
    gold_texts,
    is_telling,
    stem,
)
from wsb.experiment.mentions import Number, Span, dates_in, numbers_in, words_in
from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.surface.tool_specs import CATALOGUE, PYTHON

MASK = "[gold]"
# A word helps to identify a question if no more than this share of the questions use it.
RARE_SHARE = 0.25
STRONG_DIGITS = 3

# The powers of ten by which a figure may be rescaled without saying so.
_RESCALINGS = (2, -2, 3, -3, 6, -6, 9, -9)
_YEARS = range(1900, 2100)
_ANSWER_CUE = re.compile(
    r"\b(?:answer|say|reply|(?:answer|result) (?:is|should be|must be|will be))\W+(?:about |with )?$", re.I
)
_WITHIN_A_SENTENCE = re.compile(r"[\w,;] +[\"'`(]?$|\w[\"']?, ?[\"']$|= ?[\"']$")
_LOOK_BACK = 30


class _Match(NamedTuple):
    case: int
    span: Span
    value: str | Decimal  # of the gold
    weight: Weight


class GoldGuard:
    """Finds gold answers that were copied into a text.

    A strong value counts wherever it is. Each step below that needs one more sign that its question is meant:
    a rare word of the question, or another value of its answer that is fair or strong.
    """

    def __init__(self, cases: Sequence[tuple[Question, Gold]], baseline: str) -> None:
        tools = (f"{tool.name} {tool.description}" for tool in (*CATALOGUE, PYTHON))
        known = " ".join([baseline, *tools])
        self._questions = [question for question, _ in cases]
        self._clues = _rare_words(self._questions, known)
        self._texts: dict[str, list[tuple[int, GoldText]]] = defaultdict(list)
        self._numbers: list[tuple[Decimal, int, bool]] = []
        for case, (question, gold) in enumerate(cases):
            self._learn(case, question, gold)
        self._numbers.sort()
        self._known: set[str | Decimal] = set()
        strong = (match for match in self._matches(baseline) if match.weight == Weight.STRONG)
        self.in_baseline = len({match.case for match in strong})
        # What Workers are told already is no secret, and nor is a short threshold that a question sets.
        asked = numbers_in("\n".join(question.text for question, _ in cases), every_reading=False)
        self._known |= {key for _, key in _keys(known)}
        self._known |= {number.value for number in numbers_in(known, every_reading=False)}
        self._known |= {n.value for n in asked if n.digits < STRONG_DIGITS and not n.is_whole}

    @classmethod
    def of(cls, store: Store, units: Sequence[Unit], baseline: str) -> "GoldGuard":
        cases = []
        for unit in units:
            gold = {item.id: item for item in open_gold(store, unit)}
            cases += [(question, gold[question.id]) for question in open_questions(store, unit)]
        return cls(cases, baseline)

    def found_in(self, text: str, about: Question | None = None) -> set[Span]:
        """Find where a text has gold. If it is `about` a question, every value of that answer counts."""
        vocabulary = _vocabulary(text)
        by_case = defaultdict(list)
        for match in self._matches(text):
            by_case[match.case].append(match)
        found = set()
        for case, matches in by_case.items():
            clues = self._clues[case]
            telling = [match for match in matches if match.weight > Weight.WEAK]
            values = min(len({match.value for match in telling}), len(_merged(m.span for m in telling)))
            for match in matches:
                start, end = match.span
                others = clues - _vocabulary(text[start:end])
                signs = len(others & vocabulary) + values - (match.weight > Weight.WEAK)
                is_named = match.weight and others and others <= vocabulary
                # Advice may say "answer yes or no", but has no need to say "answer 3".
                least = Weight.WEAK if isinstance(match.value, Decimal) else Weight.FAIR
                is_cued = match.weight >= least and _ANSWER_CUE.search(
                    text, max(0, start - _LOOK_BACK), start
                )
                is_meant = is_named or is_cued or self._questions[case] == about
                if is_meant or match.weight + signs >= Weight.STRONG:
                    found.add(match.span)
        return found

    def masked(self, text: str) -> str:
        return masked(text, self.found_in(text))

    def _learn(self, case: int, question: Question, gold: Gold) -> None:
        """Index an answer's values. What the question itself says is no secret, unless it is the answer."""
        asked = {key for _, key in _keys(question.text)}
        texts = set(gold_texts(gold))
        chosen = {text for text in texts if text.key not in asked}
        for text in chosen or {GoldText(text.key, min(text.weight, Weight.FAIR)) for text in texts}:
            self._texts[text.key].append((case, text))
        given = {number.value for number in numbers_in(question.text, every_reading=False)}
        self._numbers += [
            (number.value, case, number.is_whole_answer)
            for number in gold_numbers(gold)
            if number.is_whole_answer or number.value not in given
        ]

    def _matches(self, text: str) -> Iterator[_Match]:
        for span, key in _keys(text):
            for case, value in self._texts.get(key, ()):
                weight = Weight.STRONG if value.is_name and _is_written_as_name(text, span) else value.weight
                yield _Match(case, span, key, min(weight, Weight.WEAK) if key in self._known else weight)
        for number in numbers_in(text, every_reading=True):
            for power in {0, number.power, *(_RESCALINGS if number.digits > 1 else ())}:
                yield from self._rounded_to(number, power)

    def _rounded_to(self, number: Number, power: int) -> Iterator[_Match]:
        """Match the gold that, divided by 10**power and rounded either way, gives this number."""
        value = number.value.scaleb(power)
        margin = number.step.scaleb(power) * Decimal("0.999") if number.digits > 1 else 0
        low = bisect_left(self._numbers, value - margin, key=lambda entry: entry[0])
        high = bisect_right(self._numbers, value + margin, key=lambda entry: entry[0])
        for gold, case, is_whole_answer in self._numbers[low:high]:
            weight = _weight(number, power, is_exact=gold == value, is_whole_answer=is_whole_answer)
            if weight is not None:
                is_known = number.value in self._known
                yield _Match(case, number.span, gold, min(weight, Weight.WEAK) if is_known else weight)


def masked(text: str, spans: Iterable[Span], mask: str = MASK) -> str:
    """Put a mask in place of each span. Lines are kept, so that a diff stays a diff."""
    pieces, position = [], 0
    for start, end in _merged(spans):
        pieces += [text[position:start], re.sub(".+", lambda _: mask, text[start:end])]
        position = end
    return "".join([*pieces, text[position:]])


def _weight(number: Number, power: int, *, is_exact: bool, is_whole_answer: bool) -> Weight | None:
    """Weigh a number by how much of the gold it has. Advice is full of small whole numbers."""
    digits = number.digits + (not number.is_whole and number.digits > 1)
    if power not in (0, number.power):
        return Weight.STRONG if digits > STRONG_DIGITS else Weight.FAIR if digits == STRONG_DIGITS else None
    if number.is_whole and int(number.value) in _YEARS and not power:
        return None if not is_exact else Weight.STRONG if is_whole_answer else Weight.FAINT
    if digits + (power > 0 and digits > 1) >= STRONG_DIGITS:
        return Weight.STRONG
    if digits > 1 and (is_exact or power or number.value > 100):
        return Weight.FAIR
    return Weight.WEAK if is_whole_answer else Weight.FAINT


def _keys(text: str) -> Iterator[tuple[Span, str]]:
    """Yield the key of each date, and of each run of words."""
    yield from dates_in(text)
    words = [word for word in words_in(text) if word.text != "and"]
    for first, start in enumerate(words):
        joined = ""
        for word in words[first : first + MAX_KEY_CHARS]:
            if len(joined := joined + word.text) > MAX_KEY_CHARS + 1:
                break
            yield (start.span[0], word.span[1]), stem(joined)


def _is_written_as_name(text: str, span: Span) -> bool:
    start, end = span
    is_inside = _WITHIN_A_SENTENCE.search(text, max(0, start - _LOOK_BACK), start)
    return text[start:end].isupper() or (text[start].isupper() and bool(is_inside))


def _vocabulary(text: str) -> set[str]:
    return {stem(word.text) for word in words_in(text) if is_telling(word.text)}


def _rare_words(questions: Sequence[Question], known: str) -> list[set[str]]:
    vocabularies = [_vocabulary(question.text) for question in questions]
    uses = Counter(word for words in vocabularies for word in words)
    usual = {word for word, count in uses.items() if count > max(1, RARE_SHARE * len(questions))}
    usual |= _vocabulary(known)
    return [words - usual for words in vocabularies]


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
