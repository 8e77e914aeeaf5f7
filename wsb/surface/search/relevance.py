"""Measure how much of a query a stretch of text holds."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from wsb.surface.search import scripts
from wsb.surface.search.words import MAX_QUERY_CHARACTERS, STOP_WORDS, split_words
from wsb.surface.text.numbers import NUMBER, Number

MAX_TERMS = 40
SHORTEST_STEM = 4
UNSPACED_PIECE = 4  # characters that stand for a word, in a script with no spaces
PHRASE_GAP = 6  # characters between two words of a phrase: room for "of", or for a comma
PHRASE_WEIGHT = 0.5

_ENDING = re.compile(r"(?:ations?|ities|ity|ies|ions?|ing|ed|es|ly|[sey])$")


class Occurrence(NamedTuple):
    start: int
    end: int
    term: int


class Relevance:
    """Weighs the query's terms by how few of `texts` hold them, as a rare word says most of the subject."""

    def __init__(self, query: str, texts: Sequence[str]) -> None:
        terms = list(dict.fromkeys(_terms(query[:MAX_QUERY_CHARACTERS])))[:MAX_TERMS]
        self._pattern = re.compile("|".join(f"({term})" for term in terms) or "$^.", re.IGNORECASE)
        self.in_texts = [self.occurrences(text) for text in texts]
        held = [{each.term for each in found} for found in self.in_texts]
        counts = [sum(term in each for each in held) for term in range(len(terms))]
        # A word that no text has is more often the asker's manner of speaking than the subject.
        self._weights = [math.log(2 + len(texts) / (count or len(texts) or 1)) for count in counts]

    def occurrences(self, text: str) -> list[Occurrence]:
        return [
            Occurrence(*found.span(), (found.lastindex or 1) - 1) for found in self._pattern.finditer(text)
        ]

    def share(self, found: Iterable[Occurrence]) -> float:
        """The share of the query's weight that was found, from 0 to 1."""
        return sum(self._weights[term] for term in {each.term for each in found}) / (sum(self._weights) or 1)

    def score(self, found: Sequence[Occurrence]) -> float:
        """The share, and more for terms that follow each other as they do in the query."""
        in_phrases = (
            second
            for first, second in pairwise(found)
            if second.term == first.term + 1 and second.start - first.end <= PHRASE_GAP
        )
        return self.share(found) + PHRASE_WEIGHT * self.share(in_phrases)


def _terms(query: str) -> Iterable[str]:
    """Yield a regular expression for each significant word, which matches its other forms too."""
    for position, piece in enumerate(re.split(f"({NUMBER.pattern})", query, flags=re.ASCII)):
        if position % 2 and (number := Number.read(piece)):
            yield number.pattern
            continue
        for word in split_words(piece):
            if scripts.is_unspaced(word):
                yield from (
                    word[at : at + UNSPACED_PIECE] for at in range(0, len(word) - 1 or 1, UNSPACED_PIECE)
                )
            elif scripts.non_latin_words(word):
                yield re.escape(scripts.stem(word))
            elif word.isdecimal():
                yield rf"(?<!\d){word}(?!\d)"
            elif word not in STOP_WORDS and len(word) > 1:
                stem = _ENDING.sub("", word)
                short = re.escape(word.removesuffix("s") if len(word) > 3 else word) + r"s?(?![^\W\d_])"
                yield r"(?<![^\W\d_])" + (
                    rf"{re.escape(stem)}[^\W\d_]*" if len(stem) >= SHORTEST_STEM else short
                )
