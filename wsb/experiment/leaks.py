"""Find gold answers in text. This catches copying; only held-out units catch a hint in other words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wsb.protocol.questions import Gold, Question
from wsb.protocol.units import Unit
from wsb.scoring.answers import TRUTH_VALUES, is_unanswerable
from wsb.store.paths import Store
from wsb.store.sealed import open_gold, open_questions
from wsb.surface.tool_specs import CATALOGUE, PYTHON

MASK = "[gold]"
DISTINCTIVE_DIGITS = 3
DISTINCTIVE_LETTERS = 4
DISTINCTIVE_WORDS = 3
# A word is rare, and so helps to identify a question, if no more than this share of the questions use it.
RARE_SHARE = 0.25
MIN_RARE_WORDS = 2
# After one of these, even a small number is being given as an answer.
ANSWER_CUES = ("answer", "answer is", "result is", "say")

# Chinese and Japanese put no spaces between words, so each character counts as one.
_WORD = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_BETWEEN_ITEMS = re.compile(r"[;|\t\n]|(?<!\d),|,(?!\d{3}\b)")

Words = tuple[str, ...]


@dataclass(frozen=True)
class _GoldValues:
    distinctive: set[Words]  # values that would not occur in a text by chance
    common: set[Words]  # such as `3` or `yes`, which give something away only beside their question
    rare_words: set[str]  # of the question


class GoldGuard:
    """Finds gold answers that were copied into a text.

    A distinctive value counts wherever it is. A common one, such as `3`, counts only beside rare words of its
    question. A value that the baseline or a tool's description already has is treated as common.
    """

    def __init__(self, cases: Sequence[tuple[Question, Gold]], baseline: str) -> None:
        tools = (f"{tool.name} {tool.description}" for tool in (*CATALOGUE, PYTHON))
        known = _words(" ".join([baseline, *tools]))
        usual = _usual_words([question for question, _ in cases]) | set(known)
        self._answers = [_gold_values(question, gold, _joined(known), usual) for question, gold in cases]
        answerable = (gold for _, gold in cases if not is_unanswerable(gold.answer_type, gold.answer))
        wholes = [_words(_as_text(gold.answer)) for gold in answerable]
        self._numbers = {whole for whole in wholes if "".join(whole)[:1].isdecimal()}
        said = _joined(_words(baseline))
        self.in_baseline = sum(
            _is_distinctive(whole, is_whole=True) and _joined(whole) in said for whole in wholes
        )

    @classmethod
    def of(cls, store: Store, units: Sequence[Unit], baseline: str) -> "GoldGuard":
        cases = []
        for unit in units:
            gold = {item.id: item for item in open_gold(store, unit)}
            cases += [(question, gold[question.id]) for question in open_questions(store, unit)]
        return cls(cases, baseline)

    def found_in(self, text: str) -> set[Words]:
        words = _words(text)
        joined, vocabulary = _joined(words), set(words)
        found = {
            value for value in self._numbers for lead in ANSWER_CUES if f" {lead}{_joined(value)}" in joined
        }
        for answer in self._answers:
            found |= {value for value in answer.distinctive if _joined(value) in joined}
            for value in (value for value in answer.common if _joined(value) in joined):
                rare_words = answer.rare_words - set(value)
                if rare_words and len(rare_words & vocabulary) >= min(MIN_RARE_WORDS, len(rare_words)):
                    found.add(value)
        return found


def masked(text: str, values: set[Words]) -> str:
    matches, words = list(_WORD.finditer(text)), _words(text)
    hidden = {
        start + offset
        for value in values
        for start in range(len(words))
        if words[start : start + len(value)] == value
        for offset in range(len(value))
    }
    for match in (matches[index] for index in sorted(hidden, reverse=True)):
        text = text[: match.start()] + MASK + text[match.end() :]
    return re.sub(rf"{re.escape(MASK)}(?:[^\w\n]*{re.escape(MASK)})+", MASK, text)


def _usual_words(questions: Sequence[Question]) -> set[str]:
    """Find the words that identify no question: short ones, and those that many questions use."""
    uses = Counter(word for question in questions for word in set(_words(question.text)))
    short = {word for word in uses if word.isalpha() and _letters((word,)) < DISTINCTIVE_LETTERS}
    return short | {word for word, count in uses.items() if count > max(1, RARE_SHARE * len(questions))}


def _gold_values(question: Question, gold: Gold, known: str, usual: set[str]) -> _GoldValues:
    distinctive, common = _values(gold)
    old = {value for value in distinctive if _joined(value) in known}
    return _GoldValues(distinctive - old, common | old, set(_words(question.text)) - usual)


def _values(gold: Gold) -> tuple[set[Words], set[Words]]:
    """Split an answer, its items and its long numbers into the distinctive values and the common ones."""
    text = _as_text(gold.answer)
    whole = _words(text)
    items = [*gold.anchors, *([] if gold.answer_type == "freeform" else _BETWEEN_ITEMS.split(text))]
    values = {whole, *map(_words, items), *((word,) for word in whole if _is_long_number(word))} - {()}
    if is_unanswerable(gold.answer_type, gold.answer) or " ".join(whole) in TRUTH_VALUES:
        return set(), values | _synonyms(whole)
    distinctive = {value for value in values if _is_distinctive(value, is_whole=value == whole)}
    return distinctive, values - distinctive


def _synonyms(value: Words) -> set[Words]:
    truth = TRUTH_VALUES.get(" ".join(value)) if "".join(value).isalpha() else None
    return {(word,) for word, meaning in TRUTH_VALUES.items() if meaning is truth and len(word) > 1}


def _is_distinctive(value: Words, *, is_whole: bool) -> bool:
    """Whether a value is unlikely to occur by chance. One word of a longer answer, such as `name`, is not."""
    if " ".join(value) in TRUTH_VALUES:
        return False
    if any(map(_is_long_number, value)) or len(value) >= DISTINCTIVE_WORDS:
        return True
    return _letters(value) >= DISTINCTIVE_LETTERS and (is_whole or len(value) > 1)


def _is_long_number(word: str) -> bool:
    return word[0].isdecimal() and len(word.replace(".", "").strip("0")) >= DISTINCTIVE_DIGITS


def _letters(value: Words) -> int:
    """Count letters in bytes, since one Chinese character says as much as three Latin letters."""
    return sum(len(word.encode()) for word in value if word.isalpha())


def _as_text(answer: object) -> str:
    return "\n".join(_leaves(answer))


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)


def _words(text: str) -> Words:
    """Split text into lower-case words, with each number written in one standard way."""
    words = (unicodedata.normalize("NFKC", word).casefold().replace(",", "") for word in _WORD.findall(text))
    return tuple(word.rstrip("0").rstrip(".") if "." in word else word for word in words)


def _joined(words: Words) -> str:
    return f" {' '.join(words)} "
