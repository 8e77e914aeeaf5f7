"""Split a gold answer into the values that would give it away: its items, parts of names, and numbers."""

import ast
import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from itertools import pairwise

from wsb.experiment.mentions import dates_in, numbers_in, words_in
from wsb.protocol.questions import Gold
from wsb.scoring.answers import TRUTH_VALUES, is_unanswerable
from wsb.surface.search.words import STOP_WORDS

MIN_LETTERS = 4
MAX_KEY_CHARS = 80  # a longer value is found by its parts

# What advice on data work is made of. These words identify no answer and no question.
_ADVICE = """
about add after again against all also always among answer any assume average before best between both
calculate case category change check column common compare compute condition consider contain correct count
data database date day decimal description detail different distinct document duplicate each empty end entry
error every exact example field figure file filter final find first format from full give given group header
high higher highest hour id identify include including information into item join key large largest last
least less limit line list long look low lower lowest match matching mean method minimum maximum missing month
more most much name need never new next note null number once one only open order original other out over page
part per percent percentage place provide query question range rank ranked rate ratio read reason record
report result return round rounded row same score second select set sheet should show since small smallest
sort source specify start state step sum table than text then three time title top total two type unit unique
until use used using value week weekday where whether with within without word work write year
monday tuesday wednesday thursday friday saturday sunday
"""
ORDINARY_WORDS = frozenset({*STOP_WORDS, *_ADVICE.split()})

_BETWEEN_ITEMS = re.compile(r"""[;|\t\n()\[\]{}"]|(?<!\d),|,(?!\d{3}\b)|:\s|\s[-\u2013\u2014]\s""")
_NAME_IN_PROSE = re.compile(r"(?<=[\w,] )[A-Z][\w&'-]+(?: [A-Z][\w&'-]+)+")
_MAX_WORDS_OF_A_NAME = 12


class Weight(IntEnum):
    """How unlikely a value is to occur by chance."""

    FAINT = 0  # one word of a name, a `3` within a list
    WEAK = 1  # `3` or `yes` as the whole answer
    FAIR = 2  # `35`, an item of one word
    STRONG = 3  # `3.55`, a name


@dataclass(frozen=True)
class GoldText:
    key: str
    weight: Weight
    is_name: bool = False  # so it is strong where a text writes it as a name


@dataclass(frozen=True)
class GoldNumber:
    value: Decimal
    is_whole_answer: bool


def key_of_words(words: Sequence[str]) -> str:
    """Join words so that spacing, punctuation, `&` for `and` and a plural make no difference."""
    return stem("".join(word for word in words if word != "and"))


def stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > MIN_LETTERS else word


def is_ordinary(word: str) -> bool:
    return not ORDINARY_WORDS.isdisjoint((word, word.removesuffix("s")))


def is_telling(word: str) -> bool:
    """Whether a word can identify something. Bytes are counted, as a Chinese character says more."""
    return len(word.encode()) >= MIN_LETTERS and not is_ordinary(word)


def whole_answer(gold: Gold) -> str:
    return "\n".join(_leaves(gold.answer)).strip()


def gold_numbers(gold: Gold) -> set[GoldNumber]:
    whole = whole_answer(gold)
    is_alone = len(list(numbers_in(whole, every_reading=False))) == 1 and len(whole.split()) <= 2
    # In CSV, `7,120` may be two cells.
    text = "\n".join(
        [whole, *([] if is_alone else _cells(whole)), *gold.anchors, *_listed_in(gold.validator)]
    )
    return {
        GoldNumber(number.value.scaleb(power), is_alone)
        for number in numbers_in(text, every_reading=False)
        for power in {0, number.power}
    }


def gold_texts(gold: Gold) -> Iterator[GoldText]:
    whole = whole_answer(gold)
    truth = TRUTH_VALUES.get(whole.casefold().rstrip(".")) if not whole.isdecimal() else None
    if truth is not None or is_unanswerable(gold.answer_type, gold.answer):
        synonyms = (word for word, meaning in TRUTH_VALUES.items() if meaning is truth and len(word) > 1)
        yield from (GoldText(key_of_words(_words(each)), Weight.WEAK) for each in (whole, *synonyms))
        return
    yield from (GoldText(date, Weight.STRONG) for _, date in dates_in(whole))
    yield from _item(whole, is_whole=True)
    for anchor in gold.anchors:
        yield from _item(anchor)
    is_prose = gold.answer_type == "freeform" and gold.validator is None
    items = _NAME_IN_PROSE.findall(whole) if is_prose else _items(whole) + _listed_in(gold.validator)
    for item in dict.fromkeys(items):
        yield from _item(item)
        yield from _parts(item)


def _item(text: str, *, is_whole: bool = False) -> Iterator[GoldText]:
    words = _words(text)
    is_number = "".join(words).isdecimal() and len(words) <= 2
    if not words or is_number or len(key := key_of_words(words)) > MAX_KEY_CHARS:
        return
    letters = sum(len(word.encode()) for word in words if word.isalpha())
    if all(is_ordinary(word) or (word.isdecimal() and len(word) <= 2) for word in words):
        yield GoldText(key, Weight.FAIR if len(words) > 1 else Weight.WEAK if is_whole else Weight.FAINT)
    elif (is_whole or len(words) > 1) and (letters >= MIN_LETTERS or len(key) > MIN_LETTERS + 1):
        yield GoldText(key, Weight.STRONG)
    elif len(key) > 1:
        yield GoldText(key, Weight.FAIR, is_name=True)


def _parts(name: str) -> Iterator[GoldText]:
    """Yield what a shortened name keeps: a word, or two words that stand together."""
    words = [word for word in _words(name) if word.isalpha() and word not in STOP_WORDS]
    is_name = len(words) <= _MAX_WORDS_OF_A_NAME
    capitalised = {word.text for word in words_in(name) if name[word.span[0]].isupper()}
    for word in filter(is_telling, words):
        yield GoldText(stem(word), Weight.FAINT, is_name=is_name and word in capitalised)
    for pair in pairwise(_words(name)):
        if all(word.isalpha() and word not in STOP_WORDS for word in pair) and not all(
            map(is_ordinary, pair)
        ):
            is_strong = (
                is_name and min(len(word.encode()) for word in pair) > 2 and not any(map(is_ordinary, pair))
            )
            yield GoldText(
                key_of_words(pair), Weight.STRONG if is_strong else Weight.FAIR if is_name else Weight.FAINT
            )


def _items(text: str) -> list[str]:
    return [item.strip(" '") for item in (*_cells(text), *_BETWEEN_ITEMS.split(text))]


def _cells(text: str) -> list[str]:
    with suppress(csv.Error):
        return [cell for row in csv.reader(text.splitlines(), skipinitialspace=True) for cell in row]
    return []


def _listed_in(validator: str | None) -> list[str]:
    """Find the constants that a validator lists. They include other spellings that it accepts."""
    try:
        nodes = list(ast.walk(ast.parse(validator or "")))
    except (SyntaxError, ValueError, RecursionError):
        return []
    verdicts = {node.value for node in nodes if isinstance(node, ast.Return)}
    lists = (n for n in nodes if isinstance(n, ast.List | ast.Tuple | ast.Set) and n not in verdicts)
    values = (item.value for each in lists for item in each.elts if isinstance(item, ast.Constant))
    return [str(value) for value in values if isinstance(value, str | float)]


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        # A key is a name if it has a capital, and otherwise a label.
        value = [[key if key != key.lower() else None, item] for key, item in value.items()]
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)


def _words(text: str) -> list[str]:
    return [word.text for word in words_in(text)]
