"""Mend words that are broken at a line end."""

import re

from wsb.readers.formats.pdf.words import LINE_END_HYPHEN

_BREAK = re.compile(rf"{LINE_END_HYPHEN}\s*")
_WORD = re.compile(rf"[\w{LINE_END_HYPHEN}]+")
_WORD_START = re.compile(r"\w*")
_LONGEST_HEAD = 60


class Spellings:
    """Joins "infor-mation" and keeps "long-term", going by how the rest of the document spells them."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._words: set[str] = set()

    def mended(self, text: str) -> str:
        if LINE_END_HYPHEN not in text:
            return text
        pieces = _BREAK.split(text)
        hyphens = map(self._hyphen, pieces, pieces[1:])
        return pieces[0] + "".join(map(str.__add__, hyphens, pieces[1:]))

    def _hyphen(self, before: str, after: str) -> str:
        head, tail = _first_word(before[: -_LONGEST_HEAD - 1 : -1])[::-1], _first_word(after)
        if not self._words:
            tokens = {token for text in self._texts for token in _BREAK.sub(LINE_END_HYPHEN, text).split()}
            self._words = set(_WORD.findall(" ".join(tokens).lower()))
        is_compound = {head.lower(), tail.lower()} <= self._words or not (head.isalpha() and tail.islower())
        return "-" if not tail or (is_compound and (head + tail).lower() not in self._words) else ""


def _first_word(text: str) -> str:
    return next(_WORD_START.finditer(text))[0]
