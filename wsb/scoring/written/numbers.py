"""Read a number with what belongs to it: its sign, currency, scale and unit."""

import re
from decimal import Decimal
from typing import NamedTuple

from wsb.protocol.questions import Asked
from wsb.scoring.written.text import folded
from wsb.scoring.written.vocabulary import (
    BOUNDS_AFTER,
    CURRENCIES,
    NUMBER_WORDS,
    SCALES,
    SPELT_NUMBER,
    UNIT_PHRASES,
    UNITS,
    Bound,
    any_of,
)

MAX_NUMBER_CHARS = 40
MAX_UNIT_WORDS = 8
NEGATIONS = {"no", "not", "non", "never", "neither", "nor", "except", "excluding", "isn't", "wasn't"}

_GROUPED = r"[1-9]\d{0,2}(?:(?:[,'’\s]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d+)?"
_DECIMAL_COMMA = r"(?:[1-9]\d{0,2}(?:[.\s]\d{3})+|\d+),\d+|[1-9]\d{0,2}(?:\.\d{3}){2,}"
_PLAIN = r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]\d{1,2})?"
_VERSION = r"\d+(?:\.\d+){2,}"
_CURRENCY = any_of(CURRENCIES.keys() - {"dollar", "dollars", "sterling"})
_NUMBER = re.compile(
    r"(?P<label>(?:v\.?|ver\.?|version|#|no\.|nr\.|number) ?(?=\d))?"
    rf"(?P<sign>-|\+|minus |negative )?(?:(?P<currency>{_CURRENCY})\.? ?\$?)?(?P<inner_sign>-)?"
    rf"(?:(?P<digits>{_GROUPED}|{_DECIMAL_COMMA}|{_PLAIN}|{_VERSION})(?!\d|[.,]\d)(?P<ordinal>st|nd|rd|th)?"
    rf"|(?P<spelt>{SPELT_NUMBER})(?: hundred(?: and)?(?: (?P<rest>{SPELT_NUMBER}))?)?)"
    rf"(?: ?(?P<scale>{any_of(SCALES)})(?![\d/]))?",
    re.IGNORECASE,
)
_UNIT_PHRASE = re.compile(rf" ?(?:{'|'.join(UNIT_PHRASES)})", re.IGNORECASE)
_UNIT_WORD = re.compile(
    rf"(?P<gap> ?\(?|-)(?P<word>{_CURRENCY}|m[23]\b|[^\W\d_]+(?:'s|(?<=s)')?(?![\w@]|\.\w\w|-\d)"
    r"|[%‰°¢×]|/(?! ?\d))\)?",
    re.IGNORECASE,
)
BOUND_AFTER = re.compile(rf" ?({any_of(BOUNDS_AFTER)})(?! ?(?:of )?\d)", re.IGNORECASE)
_ENDS_UNIT = {"and", "or", "to", "but", "through", *NEGATIONS, *NUMBER_WORDS, *SCALES} - UNITS.keys()
_STARTS_DETAIL = {"per", "/", "of", "from", "after", "before", "in", "on", "at", "for", "with", "each", "ago"}
_SAYS_NOTHING = {"the", "a", "an", "per", "/", "of", "from", "in", "on", "at", "for", "with", "each", "total"}


class Number(NamedTuple):
    digits: str  # as written, but for separators: `007` is not `7`, and `3.10` is not `3.1`
    value: Decimal | None  # before its scale, with as many places as were written. A version has none
    scale: int = 0  # a power of ten
    unit: frozenset[str] = frozenset()  # "business days"
    detail: frozenset[str] = frozenset()  # "per year", "after delivery"
    is_measured: bool = False  # it has a scale, a currency or a known unit, so it is no code
    is_plain: bool = True  # bare digits, as a code would be written
    is_labelled: bool = False  # it follows a word, as in "Room 12"
    bound: Bound = Bound()


def decimal_of(digits: str) -> Decimal | None:
    """Read digits in any common notation. A comma before three digits groups thousands."""
    if len(digits) > MAX_NUMBER_CHARS:
        return None
    if re.fullmatch(_GROUPED, digits):
        digits = re.sub(r"[,'’\s]", "", digits)
    elif re.fullmatch(_DECIMAL_COMMA, digits):
        digits = re.sub(r"[.\s]", "", digits).replace(",", ".")
    return Decimal(digits) if re.fullmatch(_PLAIN, digits) else None


def number_at(text: str, position: int, asked: Asked) -> tuple[tuple[Number, ...], int] | None:
    """Give the readings of the number that starts here, and its end. None for a code such as `12B-7`."""
    found = _NUMBER.match(text, position)
    if not found or _is_code(found, asked):
        return None
    scale, end = (found["scale"] or "").lower(), found.end()
    number = _bare_number(found)._replace(scale=SCALES.get(scale, 0), is_labelled=bool(found["label"]))
    if found["currency"]:
        number = number._replace(unit=unit_names(folded(found["currency"])))
    number, end = _with_unit(number._replace(is_measured=bool(number.unit or scale)), text, end, asked)
    if re.match(r"[\w@]|[-/.:][^\W\d]|[/:]\d", text[end : end + 2]) and end == found.end():
        return None
    return _readings(number, found), end


def _is_code(found: re.Match[str], asked: Asked) -> bool:
    """Whether a letter straight after the digits is part of a name, as in seat 12B, and is no unit."""
    letter = re.match(r"[A-Za-z](?![A-Za-z])", found.string[found.end("digits") :][:2])
    if not letter or not found["digits"] or found["currency"] or asked == "amount":
        return False
    return asked == "name" or (letter[0] not in "KMkmshdwygtlx" and found["digits"].isdecimal())


def _bare_number(found: re.Match[str]) -> Number:
    written = found["digits"] or str(_spelt_value(found[0]))
    value = decimal_of(written)
    is_plain = written.isdecimal() and not (found["sign"] or found["inner_sign"])
    digits = written if value is None or "." in written or written.isdecimal() else str(value)
    if found["inner_sign"] or found["sign"] not in (None, "+"):
        return Number(f"-{digits}", value and value.copy_negate(), is_plain=False)
    return Number(digits, value, is_plain=is_plain)


def _spelt_value(text: str) -> int:
    value = 0
    for word in re.findall("[a-z]+", folded(text)):
        value = value * 100 if word == "hundred" else value + NUMBER_WORDS.get(word, 0)
    return value


def _readings(number: Number, found: re.Match[str]) -> tuple[Number, ...]:
    if found["scale"] in ("m", "M") and not number.unit:
        unscaled = [number._replace(scale=0, unit=frozenset({unit})) for unit in ("metre", "minute")]
        is_spaced = found[0].endswith(" m")
        return (number,) if found["scale"] == "M" else (unscaled[0],) if is_spaced else (number, *unscaled)
    if "euro" in number.unit and not number.scale and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", number.digits):
        return number, number._replace(value=Decimal(number.digits.replace(".", "")))
    return (number,)


def _with_unit(number: Number, text: str, end: int, asked: Asked) -> tuple[Number, int]:
    """Take in the words after a number, for as long as they can be saying what it counts."""
    in_detail = False
    for _ in range(MAX_UNIT_WORDS):
        if bound := BOUND_AFTER.match(text, end):
            number, end = number._replace(bound=BOUNDS_AFTER.get(folded(bound[1]), Bound())), bound.end()
            continue
        if phrase := _UNIT_PHRASE.match(text, end):
            words, end = _respelt(phrase[0].strip().lower()).split(), phrase.end()
        elif (found := _UNIT_WORD.match(text, end)) and _can_be_unit(found, number, asked):
            words, end = [folded(found["word"]).removesuffix("'s").rstrip("'")], found.end()
        else:
            break
        for word in words:
            in_detail = in_detail or word in _STARTS_DETAIL
            names = unit_names(word)
            if in_detail:
                number = number._replace(detail=number.detail | names)
            else:
                is_measured = number.is_measured or is_known_unit(word)
                number = number._replace(unit=number.unit | names, is_measured=is_measured)
    return number, end


def _respelt(phrase: str) -> str:
    matches = ((re.fullmatch(pattern, phrase, re.IGNORECASE), to) for pattern, to in UNIT_PHRASES.items())
    return next((found.expand(to) for found, to in matches if found), phrase)


def _can_be_unit(found: re.Match[str], number: Number, asked: Asked) -> bool:
    word = folded(found["word"])
    is_followed_by_number = re.match(r" ?\d", found.string[found.end() : found.end() + 2])
    if word in _ENDS_UNIT or (word in CURRENCIES and is_followed_by_number):
        return False
    if is_known_unit(word):
        is_name = found["word"].istitle() and asked == "name" and not number.is_measured
        return not is_name
    if found["gap"] in ("", "-") and word != "/" and not number.is_measured:
        return False
    # In "221 Baker Street" and "2023 budget", the words are part of a name.
    return number.is_measured or asked == "amount" or (asked != "name" and not found["word"][0].isupper())


def is_known_unit(word: str) -> bool:
    return word in UNITS or word in CURRENCIES


def unit_names(word: str) -> frozenset[str]:
    """Spell a word in one way, so that `hrs` is `hour` and `deliveries` is `delivery`."""
    if word in CURRENCIES:
        return CURRENCIES[word]
    if word in _SAYS_NOTHING:
        return frozenset()
    return frozenset({UNITS.get(word) or re.sub(r"(?<=..)(?:ies|e?s|e|y)$", "", word)})
