"""Text as comparable words, whatever its case, inflection or script."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from wsb.worker.offline.language import cues

_WORD = re.compile(
    r"[\u3400-\u9fff]|(?<![A-Za-z])[A-Za-z]\d+|\d+(?:[.,]\d+)*|[A-Z]+s?(?![a-z])|[A-Z]?[^\W\d_A-Z\u3400-\u9fff]+"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|(?<!s)s)$")
_SHORT_FORMS = {"avg": "averag", "qty": "quantiti", "amt": "amount", "pct": "percent", "dept": "department"}
_GENERAL = (
    cues.COMMAND,
    cues.STOP,
    cues.QUESTION_WORD,
    cues.WORKSPACE,
    cues.FILE,
    cues.SHEET,
    cues.TABLE,
    cues.COLUMN,
    cues.ROW,
)


class Word(NamedTuple):
    stem: str
    start: int
    end: int


@lru_cache(maxsize=4096)
def words(text: str) -> Sequence[Word]:
    """`unitPrice` and `unit_prices` give the same two. Each Chinese character is a word."""
    return [Word(_stem(match[0]), *match.span()) for match in _WORD.finditer(text)]


def stems(text: str) -> list[str]:
    return [word.stem for word in words(text)]


@lru_cache(maxsize=4096)
def topic(text: str) -> Sequence[Word]:
    """The words that carry a subject."""
    return words(without(text, *_GENERAL))


@lru_cache(maxsize=4096)
def operands(text: str) -> Sequence[Word]:
    """The words that carry a subject and are no cue for an operation."""
    return topic(without(text, *cues.OPERATIONS))


def runs(wanted: Sequence[str], said: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Where these stems are said one after another."""
    for index in range(len(said) - len(wanted) + 1) if wanted else ():
        run = said[index : index + len(wanted)]
        if [word.stem for word in run] == wanted:
            yield run[0].start, run[-1].end


def akin(one: str, other: str) -> bool:
    """Whether two stems are forms of one word, as `suppli` and `supplier` are."""
    short, long = sorted((one, other), key=len)
    is_prefix = len(short) >= 4 and short.isalpha() and long.startswith(short)
    return one == other or (is_prefix and len(long) - len(short) <= 4)


def shared_length(one: str, other: str) -> int:
    """Of the start that two texts have in common."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def among(stem: str, others: Iterable[str]) -> bool:
    return any(akin(stem, other) for other in others)


def without(text: str, *patterns: re.Pattern[str]) -> str:
    """Matches become spaces, so that every other word keeps its position."""
    for pattern in patterns:
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text


def erase(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


def whole(value: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """Matches `value` unless it is only part of a longer word or number."""
    body = r"\s+".join(map(re.escape, value.split()))
    before = r"(?<!\d)(?<!\d[.,])" if value[:1].isdigit() else r"(?<![A-Za-z])" * _is_letter(value[:1])
    after = r"(?![.,]?\d)" if value[-1:].isdigit() else r"(?![A-Za-z])" * _is_letter(value[-1:])
    return re.compile(before + body + after, flags)


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalpha()


def _stem(word: str) -> str:
    word = word.casefold()
    if not word.isalpha():
        return word.replace(",", "")
    word = _SHORT_FORMS.get(word) or _ENDING.sub("", word)
    if len(word) > 3:
        word = re.sub(r"y$", "i", word.removesuffix("e"))
    return re.sub(r"(?<=\w\w)([bdgmnpt])\1$", r"\1", word)
