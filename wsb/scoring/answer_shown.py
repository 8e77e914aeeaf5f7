"""Whether the text that a search returned holds the gold answer."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from wsb.protocol.questions import Gold
from wsb.protocol.retrieval import DEPTH
from wsb.protocol.tools import Source
from wsb.scoring.answers import is_unanswerable
from wsb.scoring.written.vocabulary import NUMBER_WORDS, SPELT_NUMBER

_YES_OR_NO = {"yes", "no", "true", "false"}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_SCALES |= {"%": 0.01, "percent": 0.01, "per cent": 0.01}

_DIGITS = r"(?:\d+(?:[.,'’]\d+)*|\.\d+)(?:e[-+]?\d{1,2}(?!\d))?"
_SPACED_DIGITS = r"\d{1,3}(?: \d{3}){1,6}(?:[.,]\d+)?(?!\d)"
_SCALE = rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
# Digits after a letter are part of a name, as in Q3 and INC-3, unless the letters are a currency or FY.
_START = r"(?:(?<![a-z\d_])(?<![a-z]-)(?<!\d\.)|(?<=fy|rs)|(?<=usd|eur|gbp|chf))"
_NUMBERS = [re.compile(rf"{_START}(?P<digits>{digits}){_SCALE}") for digits in (_DIGITS, _SPACED_DIGITS)]
_NUMBER_WORD = re.compile(rf"\b{SPELT_NUMBER}")
_BARE_NUMBER = re.compile(rf"[-+($€£¥ ]*(?P<digits>{_SPACED_DIGITS}|{_DIGITS})[%)$€£¥ ]*")
_DATE_OR_TIME = re.compile(r"(?<!\d)(?:(\d{4})[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?/(\d{4})|\d\d?(?::\d\d)+)(?!\d)")
_GROUPED = re.compile(r"\d{1,3}(?:(?:,\d\d)*(?:[,'’ ]\d{3})+)(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d+|\d{1,3}(?:\.\d{3}){2,}")
# Chinese and Japanese have no spaces, so each of their characters is a term.
_TERM = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|[぀-鿿]|[^\W\d_぀-鿿]+")
_PAGE = re.compile(r"\b(?:page|p\.)[\"':= ]{0,4}(\d{1,9})\b")


def answer_parts(gold: Gold) -> list[str]:
    """List what a text must hold to show the answer. It is empty if no text could be said to."""
    if gold.validator or gold.answer_type == "boolean" or is_unanswerable(gold.answer_type, gold.answer):
        return []
    text = _folded(gold.answer)
    if gold.answer_type == "freeform":
        return [text] if _BARE_NUMBER.fullmatch(text) else []
    items = map(_folded, gold.answer) if isinstance(gold.answer, list) else text.split(";")
    parts = [item.strip() for item in items if _TERM.search(item)]
    return [part for part in parts if part.strip(".") not in _YES_OR_NO]


def shows(text: str, parts: Iterable[str], sources: Sequence[Source] = ()) -> bool:
    """Whether a search's text holds every part. Its sources' pages and names give no numbers."""
    pages = {source.page for source in sources}
    text = _folded(_before_later_hits(text, sources))
    text = _PAGE.sub(lambda page: "" if int(page[1]) in pages else page[0], text)
    files = [_folded(source.file) for source in sources[:DEPTH]]
    terms = _terms(" ".join([text, *files]))
    for name in [*files, *(file.rpartition("/")[2] for file in files)]:
        text = text.replace(name, " ") if "." in name else text
    numbers = set(_numbers(text))
    return all(_holds(part, numbers, terms) for part in parts)


def _before_later_hits(text: str, sources: Sequence[Source]) -> str:
    """Cut a text at the heading of its sixth hit, if it has headings such as `[a.pdf, page 3]`."""
    if len(sources) <= DEPTH:
        return text
    files = "|".join(map(re.escape, {source.file for source in sources}))
    starts = [heading.start() for heading in re.finditer(rf"(?m)^\[(?:{files})[],]", text)]
    return text[: starts[DEPTH]] if len(starts) > DEPTH else text


def _holds(part: str, numbers: set[float], terms: str) -> bool:
    bare = None if re.fullmatch(r"0\d+", part) else _BARE_NUMBER.fullmatch(part)  # 007 is a name
    if bare and (wanted := list(_readings(bare["digits"]))):
        return any(math.isclose(wanted[0], number, rel_tol=1e-12) for number in numbers)
    return _terms(part) in terms


def _folded(value: object) -> str:
    return unicodedata.normalize("NFKC", str(value)).casefold().replace("−", "-").strip()


def _terms(text: str) -> str:
    """Spell a text as its words and numbers, with a space round each, so that only whole ones match."""
    return f" {' '.join(term.replace(',', '') for term in _TERM.findall(text))} "


def _numbers(text: str) -> Iterator[float]:
    """Yield each number in a text, without its sign. `1.2 million` gives both 1.2 and 1200000."""
    text = _DATE_OR_TIME.sub(lambda found: f"({found[1] or found[2] or ''})", text)
    for pattern in _NUMBERS:
        for found in pattern.finditer(text):
            in_a_row = re.fullmatch(r"\S,", text[max(0, found.start() - 2) : found.start()]) or re.fullmatch(
                r",\S", text[found.end() : found.end() + 2]
            )
            for number in _readings(found["digits"], in_a_row=bool(in_a_row)):
                yield number
                yield number * _SCALES.get(found["scale"], 1)
    for tens, rest in _NUMBER_WORD.findall(text):
        yield NUMBER_WORDS.get(tens, 0) + NUMBER_WORDS[rest]


def _readings(digits: str, *, in_a_row: bool = False) -> Iterator[float]:
    """Yield what digits stand for. In a row of a CSV file, their commas may also be what parts the cells."""
    spellings = digits.split(",")
    if _GROUPED.fullmatch(digits):
        spellings = [re.sub("[,'’ ]", "", digits), *(spellings if in_a_row else ())]
    elif _DECIMAL_COMMA.fullmatch(digits):
        spellings = [re.sub("[. ]", "", digits).replace(",", "."), *(spellings if in_a_row else ())]
    for spelling in spellings:
        with suppress(ValueError):  # such as a version, 1.2.3
            yield float(spelling)
