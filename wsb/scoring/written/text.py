"""Remove what does not change the meaning of a short text: Markdown, quotes and the last punctuation."""

import re
import unicodedata
from functools import lru_cache

_TYPOGRAPHY = str.maketrans("−–—‐‑’‘“”„«»", '-----\'\'"""""', "\u200b\ufeff\xad")
_FENCE = re.compile(r"(?m)^[ \t]*```\w*[ \t]*$")
_LINE_MARK = re.compile(r"(?m)^[ \t]*(?:#{1,6}|[-*•]|>(?![ \t]*[$€£]?\d))[ \t]+")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)|<([\w.+-]+[@:][^<>\s]+)>")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3})(?=[^\s*_])(.{1,400}?)(?<=\S)\1(?![\w*])")
_ESCAPE = re.compile(r"\\([$%*_#.\[\]()-])")
_LABEL = re.compile(r"(?i)^(?:the )?(?:final )?answer(?: is:?|:)\s+")
_CLOSING = " \t\r\n.,;:!?。、"


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    text = _FENCE.sub("", unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
    text = _LINK.sub(r"\1\2", _LINE_MARK.sub("", text)).replace("`", "")
    text = _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", text)).replace("**", "")
    text = _LABEL.sub("", _ESCAPE.sub(r"\1", text).strip()).rstrip(_CLOSING) or text.strip()
    if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'" and text[0] not in text[1:-1]:
        return text[1:-1].strip().rstrip(_CLOSING)
    return text


def folded(word: str) -> str:
    """Drop case, and the accents of Latin letters."""
    if word.isascii():
        return word.lower()
    return re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", word.casefold()))
