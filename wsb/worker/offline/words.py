"""Text as comparable words, whatever its case or inflection."""

import re
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

NUMBER = r"(?:(?<![\w-])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"

_WORD = re.compile(rf"{NUMBER}(?![^\W_])|[^\W_]+?(?:(?<=[a-z])(?=[A-Z][a-z])|(?![^\W_]))|[<>!]=|[<>=%+*≤≥≠]")


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    is_quoted: bool = False  # then it is the whole quotation
    is_name: bool = False  # a capital inside a sentence sets `US` apart from `us`

    @property
    def lower(self) -> str:
        return self.text.lower()

    @property
    def plain(self) -> str:
        """What to look up in the vocabulary; empty for a quotation or a name."""
        return "" if self.is_quoted or self.is_name else self.lower

    @property
    def stem(self) -> str:
        return _stem(self.lower)

    @property
    def root(self) -> str:
        """The start that the word's forms share, for an exact search: `quantit`, not `quantiti`."""
        return self.stem if self.lower.startswith(self.stem) else self.stem[:-1]

    @property
    def number(self) -> float | None:
        return float(self.text.replace(",", "")) if re.fullmatch(NUMBER, self.text) else None


def words_of(text: str) -> list[Word]:
    """Split a text into words, numbers and signs. `unitPrice` and `unit_price` are two words each."""
    return [Word(match[0], *match.span()) for match in _WORD.finditer(text)]


def stems_of(text: str) -> list[str]:
    return [word.stem for word in words_of(text)]


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
