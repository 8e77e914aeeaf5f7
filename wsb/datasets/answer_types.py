"""Infer the type and value of an answer from how a person typed it."""

import json
import re
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from wsb.protocol.errors import InputError
from wsb.protocol.questions import ABSTAIN
from wsb.scoring.answers import TRUTH_VALUES

MAX_EXACT_WORDS = 10
MAX_NUMBER_CHARS = 40
TYPE_SPELLINGS = {
    "string": "string str text exact date",
    "number": "number numeric int integer float decimal",
    "boolean": "boolean bool yesno",
    "list": "list set",
    "freeform": "freeform freetext open",
    "abstain": "abstain unanswerable",
}
TRUTH_WORDS = ("true", "yes", "false", "no")

_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:(?:[,'’\s]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:[.\s]\d{3})+),\d+|-?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_PLAIN = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]\d{1,2})?")
_ASKS_AMOUNT = re.compile(
    r"(?i)\bhow (?:many|much|long|old|far)\b|\bnumber of\b|\b(?:total|sum|average)\b|多少"
)
_ASKS_FOR_SEVERAL = re.compile(
    r"(?i)^(?:list|name all|(?:what|who) are|(?:which|what) (?!does)\w{2,}[^\Wsu]s)\b"
)
_ASKS_LABEL = re.compile(r"(?i)\b(?:which|when|year|id|code|version|extension|number)\b")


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
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[,'’\s]", "", text)
    elif _DECIMAL_COMMA.fullmatch(text):
        text = re.sub(r"[.\s]", "", text).replace(",", ".")
    if not _PLAIN.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number == int(number) else float(number)


def infer_type(question: str, answer: JsonValue) -> str:
    text = str(answer).strip()
    if isinstance(answer, list) or _json_list(text) is not None or _are_short(text.splitlines()):
        return "list"
    if text.upper() == ABSTAIN:
        return "abstain"
    if text.casefold() in TRUTH_WORDS:
        return "boolean"
    if parse_written_number(text) is not None and not _is_label(question, text):
        return "number"
    if _ASKS_FOR_SEVERAL.search(question) and ", " in text and _are_short(text.split(",")):
        return "list"
    return "freeform" if len(text.split()) > MAX_EXACT_WORDS and ";" not in text else "string"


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


def _json_list(text: str) -> list[Any] | None:
    try:
        value = json.loads(text) if text.startswith("[") else None
    except (ValueError, RecursionError):
        return None
    return value


def _are_short(items: list[str]) -> bool:
    return len(items) > 1 and all(len(item.split()) <= MAX_EXACT_WORDS for item in items)


def _is_label(question: str, text: str) -> bool:
    """Whether digits are a year or an id, which must match exactly. As a number, 2024 would pass for 2023."""
    if re.fullmatch(r"0\d+|\d{12,}", text):
        return True
    if _ASKS_AMOUNT.search(question) or not text.isdecimal():
        return False
    asked = " ".join(question.split()[:6])
    return bool(re.fullmatch(r"(?:19|20)\d\d", text) or _ASKS_LABEL.search(asked))
