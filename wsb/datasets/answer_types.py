"""Infer the type and value of an answer from how a person typed it."""

import json
import re
from collections.abc import Callable
from typing import Any, Self

from pydantic import JsonValue

from wsb.datasets.asked import unit_asked, what_is_asked
from wsb.datasets.prose import is_prose
from wsb.protocol.errors import InputError
from wsb.protocol.questions import ABSTAIN, Asked, Inferred
from wsb.scoring.answers import TRUTH_VALUES
from wsb.scoring.written.match import Matcher
from wsb.scoring.written.numbers import MAX_NUMBER_CHARS, decimal_of
from wsb.scoring.written.terms import terms_of
from wsb.scoring.written.text import folded, plain

MAX_EXACT_WORDS = 10
MAX_NAME_WORDS = 7
TYPE_SPELLINGS = {
    "string": "string str text exact date",
    "number": "number numeric int integer float decimal",
    "boolean": "boolean bool yesno",
    "list": "list set",
    "freeform": "freeform freetext open",
    "abstain": "abstain unanswerable",
}
TRUTH_WORDS = ("true", "yes", "false", "no")

_ASKS_FOR_SEVERAL = re.compile(
    r"(?i)(?:^|[,.:] )(?:(?:in|on|to|for|from|at) )?"
    r"(?:list|name (?:all|every|the \w+s)|(?:what|who) (?:are|were)|"
    r"(?:which|what) (?!does)(?:two |three |four |five )?\w{2,}[^\Wsu]s)\b"
)
_OPENS_SENTENCE = re.compile(r"(?i)(.+?) (?:is|was|are|were):? (.+)")
_ASKS_TWO_THINGS = re.compile(r"(?i)\band (?:how|what|which|who|when|where|its|their)\b")
# A comma, but not that of 1,200 or of March 3, 2024.
_BETWEEN_ITEMS = re.compile(r"(?<!\d),|,(?!\d)(?<![a-z] \d,)(?<![a-z] \d\d,)|,(?= (?!\d{4}\b))")


class WrittenFloat(float):
    """A JSON number that remembers its digits: 7.50 says more than 7.5, and version 3.10 is not 3.1."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


def known_type(spelling: str) -> str | None:
    word = re.sub(r"[^a-z]", "", spelling.casefold())
    return next((name for name, spellings in TYPE_SPELLINGS.items() if word in spellings.split()), None)


def parse_written_number(text: str) -> int | float | None:
    """Parse a number in any common notation. A comma before three digits groups thousands, as in scoring."""
    if len(text) > MAX_NUMBER_CHARS:
        return None
    text = text.replace("−", "-").replace("%", "").strip()
    text = re.sub(r"\s*[$€£¥]\s*", "", text).removeprefix("+")
    text = re.sub(r"^\((.+)\)$", r"-\1", text)
    number = decimal_of(re.sub(r"(?<=\d)\.$", "", text.removeprefix("-")))
    if number is None:
        return None
    number = -number if text.startswith("-") else number
    return int(number) if number == int(number) else float(number)


def infer_gold(question: str, answer: JsonValue) -> tuple[JsonValue, str, Inferred]:
    """Give an answer's value, its type, and what else scoring must know of how it was written."""
    asked, unit = what_is_asked(question), unit_asked(question)
    if items := _list_items(question, answer):
        prose = any(is_prose(question, item) for item in items)
        return list(items), "list", Inferred(written=tuple(items), asked=asked, unit=unit, is_prose=prose)
    text = _as_written(answer)
    bare = plain(text)
    value: JsonValue = text
    if bare.casefold() in TRUTH_WORDS:
        value, answer_type = TRUTH_VALUES[bare.casefold()], "boolean"
    elif (number := parse_written_number(bare)) is None:
        answer_type = "freeform" if len(text.split()) > MAX_EXACT_WORDS and not _is_tuple(text) else "string"
    elif _is_name(bare, asked):
        value, answer_type, asked = bare, "string", "name"
    else:
        value, answer_type = number, "number"
        text = text if Matcher(asked).matches(text, str(number)) else str(number)  # as for `%5`
    written = _without_echo(text, question) if answer_type == "string" else text
    prose = answer_type == "string" and is_prose(question, written)
    return value, answer_type, Inferred(written=(written,), asked=asked, unit=unit, is_prose=prose)


def _as_written(value: object) -> str:
    return value.written if isinstance(value, WrittenFloat) else str(value).strip()


def _list_items(question: str, answer: JsonValue) -> list[str]:
    """Split an answer that is a list, by its form or by what the question asks. Empty if it is none."""
    text = _as_written(answer)
    if (array := answer if isinstance(answer, list) else _json_list(text, WrittenFloat)) is not None:
        if not (items := split_list([_as_written(item) for item in array if item is not None], "")):
            raise InputError("the answer is an empty list")
        return items
    if _are_short(text.splitlines()):
        return [re.sub(r"^\d{1,3}[.)]\s+", "", item) for item in split_list(text, "")]
    if not _ASKS_FOR_SEVERAL.search(question) or len(terms_of(text, "")) == 1:
        return []
    if ";" in text:
        items = [] if _ASKS_TWO_THINGS.search(question) else text.split(";")
    else:
        *items, last = _BETWEEN_ITEMS.split(plain(text))
        items += re.split(r"(?:^| )and ", last, maxsplit=1) if items or _is_pair(last) else [last]
    items = [item.strip() for item in items if item.strip()]
    is_sentence = len(text.split()) > MAX_EXACT_WORDS and any(
        len(item.split()) > MAX_NAME_WORDS for item in items
    )
    return items if _are_short(items) and not is_sentence else []


def _is_pair(text: str) -> bool:
    return text.count(" and ") == 1 and not text.lower().startswith("between ")


def _is_tuple(text: str) -> bool:
    return _are_short(text.split(";"))


def _without_echo(text: str, question: str) -> str:
    """Cut "The notice period is 30 days" to "30 days", if its opening only repeats the question."""
    sentence = _OPENS_SENTENCE.fullmatch(text)
    if not sentence:
        return text
    opening, known = (set(re.findall(r"\w+", folded(each))) for each in (sentence[1], f"the our {question}"))
    return sentence[2] if opening <= known else text


def typed_answer(answer: JsonValue, answer_type: str) -> JsonValue:
    """Convert an answer to its type, so that every file format gives the same value."""
    text = str(answer).strip()
    if answer_type == "abstain":
        return ABSTAIN
    if answer_type == "list":
        return list(split_list(answer, ",;"))
    if answer_type in ("number", "boolean"):
        value = parse_written_number(text) if answer_type == "number" else TRUTH_VALUES.get(text.casefold())
        if value is None:
            raise InputError(
                f"the answer {text!r} is not a {answer_type}. Change it, or make its type string"
            )
        return value
    return "; ".join(map(str, answer)) if isinstance(answer, list) else text


def split_list(value: Any, separators: str) -> list[str]:
    """Split a value into items: as a JSON array, else by line, else by the last of `separators` in it."""
    items = value if isinstance(value, list) else _json_list(str(value))
    if items is None:
        text = str(value).strip()
        separator = next((mark for mark in reversed(separators + "\n") if mark in text), "\n")
        items = [re.sub(r"^[-*•]\s+", "", item.strip()) for item in text.split(separator)]
    return [str(item).strip() for item in items if item is not None and str(item).strip()]


def _json_list(text: str, parse_float: Callable[[str], float] = float) -> list[Any] | None:
    try:
        value = json.loads(text, parse_float=parse_float) if text.startswith("[") else None
    except (ValueError, RecursionError):
        return None
    return value


def _are_short(items: list[str]) -> bool:
    return len(items) > 1 and all(len(item.split()) <= MAX_EXACT_WORDS for item in items)


def _is_name(text: str, asked: Asked) -> bool:
    """Whether digits are a year, a code or a version, which must match exactly."""
    if re.fullmatch(r"0\d+", text):
        return True
    if asked:
        return asked == "name" and bool(re.fullmatch(r"\+?\d[\d. ]*", text))
    return bool(re.fullmatch(r"(?:19|20)\d\d|\d{12,}", text))
