"""Tell from a question's words whether it asks for an amount or for a name, and in which unit."""

import re

from wsb.protocol.questions import Asked
from wsb.scoring.written.text import folded
from wsb.scoring.written.vocabulary import CURRENCIES, SCALES, UNITS, any_of

_NAMES = """which who whom whose where when year id identifier code zip zipcode postcode postal plz version
release build revision number no nr extension ext phone telephone mobile fax port pin sku isbn iban ean upc
barcode ref reference serial account invoice order po ticket room floor seat gate flight route section clause
article chapter page paragraph model key centre center address badge batch lot status firmware standard
postleitzahl nummer jahr 编号 邮编 年份 版本"""
_AMOUNTS = """total sum average mean median amount count quantity qty cost price fee charge spend spent
spending pay paid payment owe earn earned revenue sale turnover income profit loss margin budget balance
salary wage rent value worth expense expenditure tax debt cash asset ebitda capex premium deductible penalty
discount refund bonus limit cap threshold rate ratio share percentage percent growth change difference
increase decrease weight weigh volume capacity size length height width depth distance area duration age
temperature speed population headcount stock inventory output consumption usage mileage score forecast
umsatz kosten"""
_CUES: dict[str, Asked] = dict.fromkeys(_NAMES.split(), "name")
_CUES.update(dict.fromkeys(_AMOUNTS.split(), "amount"))

_HOW_MUCH = re.compile(
    r"\bhow (?:many|much|long|old|far|big|large|high|heavy|often)\b|wie ?viel|combien|cuant[oa]|多少"
)
_COUNT = re.compile(
    r"(?:^|\b(?:the|a|what|total|average|\w+est|m\w+mum) )number of (?!(?:the|our|my|this)\b)"
)
_QUESTION_WORD = re.compile(r"\b(?:what|which|who|whom|whose|where|when)\b")
_ENDS_SUBJECT = re.compile(
    r" (?:of|for|in|on|at|to|with|from|by|that|per|do|does|did|has|have|had|can|should|must)\b|[,?]"
    r"|(?<!what)(?<!which) (?:is|was|are|were)\b"
)
_UNIT = rf"{any_of(CURRENCIES)}|{any_of(word for word in [*UNITS, *SCALES] if len(word) > 1 or word == '%')}"
_SETS_UNIT = re.compile(
    rf"(?:\bhow many |\bin |\bwhat (?=percent)|\()((?:(?:{_UNIT}|(?<=[$€£])[km]\b)(?: of)? ?)+)(?! ?\d)"
)


def what_is_asked(question: str) -> Asked:
    """Go by the last telling word of the subject: an "invoice total" is an amount, a "cost code" is not."""
    text = _COUNT.sub(" count of ", " ".join(folded(question).split()))
    if _HOW_MUCH.search(text):
        return "amount"
    if start := _QUESTION_WORD.search(text):
        text = text[start.start() :]
    subject = _ENDS_SUBJECT.split(text, maxsplit=1)[0]
    if cues := _cues(subject):
        return cues[-1]
    # "What did we pay for order 7?" has no subject. Later words may as well describe something else.
    return "amount" if subject == "what" and _cues(text)[:1] == ["amount"] else ""


def _cues(text: str) -> list[Asked]:
    words = re.findall(r"编号|邮编|年份|版本|[a-z]+\b(?!'s|-| \d)", text)
    return [cue for word in words if (cue := asked_by_word(word))]


def asked_by_word(word: str) -> Asked:
    return _CUES.get(word) or _CUES.get(word.removesuffix("s"), "")


def unit_asked(question: str) -> str:
    """Give the unit that a question sets, such as `usd millions` or `days`."""
    found = _SETS_UNIT.search(folded(question).replace("percentage", "percent"))
    words = re.findall(rf"{_UNIT}|\b[km]\b", found[1]) if found else []
    return " ".join(word for word in words if UNITS.get(word) not in ("business", "calendar", "times"))
