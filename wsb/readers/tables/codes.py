"""Tell codes and versions from the numbers that they resemble: typing would make 1.1 of version 1.10."""

import re

from wsb.readers.tables.conversions import StaysTextError

_NAMES_VERSIONS = re.compile(
    r"(?:\b(?:versi[oó]ne?|vers?|wersja|версия|revision|firmware|(?<!cross )(?:sub)?section|clause|chapter"
    r"|paragraph|exhibit|abschnitt|kapitel|wbs)|^release|§|版本号?)(?: (?:no|nr|number|#))?\.?$"
)
_NAMES_CODES = re.compile(
    r"(?:\b(?:code|id|sku|ref|phone|tel|fax|ip|icd ?\d*|build|sdk|api|os|kernel)| no| nr|^no\.|编号|代码)\.?$"
)
_NAMES_MEASURES = re.compile(
    r"\b(?:price|cost|amount|total|sum|rate|ratio|fee|tax|value|sales|revenue|balance|weight|length|width"
    r"|height|score|hours|qty|quantity|mean|average|usd|eur|gbp|preis|betrag|prix|montant|precio|importe"
    r"|prezzo|prijs|cena)s?\b|[$€£%(价额]"
)
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_LIKE_EXPONENT = re.compile(r"\d+[eE]\d+")
_CHANGED_BY_TYPING = re.compile(r"\d+[eE][-+]?\d+|\+.*|\d+(?: \d+)+|\d+\.\d*[1-9]0+|\d+(?:\.\d+){2,}|\d+-")
_SECTION_NUMBER = re.compile(r"\d{1,4}(?:\.(?:0|[1-9]\d{0,2}))?")


def refuse_codes(name: str, texts: list[str]) -> None:
    """Raise `StaysTextError` if values that all read as numbers are really codes."""
    words = _WORD_BREAK.sub(" ", name).lower().partition(" per ")[0]
    if _NAMES_VERSIONS.search(words) and (dotted := next((text for text in texts if "." in text), None)):
        raise StaysTextError(f"{dotted} numbers a version or a section")
    if _NAMES_CODES.search(words) and (code := next(filter(_CHANGED_BY_TYPING.fullmatch, texts), None)):
        raise StaysTextError(f"{code} is a code")
    if _NAMES_MEASURES.search(words):
        return
    if all(text.isalnum() for text in texts) and (
        code := next(filter(_LIKE_EXPONENT.fullmatch, texts), None)
    ):
        raise StaysTextError(f"{code} may be a code")
    if all(map(_SECTION_NUMBER.fullmatch, texts)) and (pair := _counts_past_nine(texts)):
        raise StaysTextError(f"{pair} may number versions or sections")


def _counts_past_nine(texts: list[str]) -> str:
    """Find 1.10 beside 1.1, which typing would merge, or beside 1.9, which it would come before."""
    written = set(texts)
    for text in texts:
        whole, _, part = text.partition(".")
        if len(part) > 1 and part.endswith("0"):
            for other in (text[:-1], f"{whole}.{int(part) - 1}" if part == "10" else ""):
                if other in written:
                    return f"{other} and {text}"
    return ""
