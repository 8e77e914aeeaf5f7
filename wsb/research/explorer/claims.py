"""Cut a summary into claims, and find the rounds behind each by the figures and words that they share."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from wsb.research.explorer.checking import check_figures
from wsb.research.explorer.numbers import figures_in
from wsb.research.explorer.shown import Shown
from wsb.research.records import Claim

STEM_LETTERS = 5
# A round that shows none of a claim's figures is linked if its insight alone has this much of the wording.
FEWEST_WORDS, LEAST_SHARE = 2, 0.25

_SENTENCE_END = re.compile(
    r"""
    (?<=[.!?])(?=\s+[^\sa-z])
    (?<!\b[A-Z]\.)(?<!\.[a-z]\.)(?<!\b(?:vs|Mr|Ms|Dr|St|No|Co)\.)(?<!\b(?:Inc|Ltd)\.)(?<!^[0-9]\.)
    | (?<=[。\uff01\uff1f]) | (?<=\S)(?=[ ]*\n)
    """,
    re.VERBOSE | re.MULTILINE,
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[A-Z]?[^\W\d_A-Z\u3040-\u9fff]{2,}|[A-Z]{2,}(?![a-z])")
_FILLERS = re.compile(
    "a[nst]|b[ey]|i[nst]|o[fnr]|to|the(ir|re|se|y|n)?|and|are|but|for|from|ha[dsv]e?|its|not|that|than|this"
    "|was|were|with|wh(ich|ile|en|ere)|also|been|about|after|over|into|only|each|all|both|most|more"
)


@dataclass(frozen=True)
class Support:
    """One call's evidence, as a summary may use it."""

    shown: Shown
    text: str  # its query and its result
    insight: str
    position: int | None  # among the insights; None if it gave none


def claims_of(summary: str, supports: Sequence[Support], opening: Shown) -> tuple[Claim, ...]:
    """Joined, the claims are the summary. `opening` is what the explorer was told before round one."""
    rounds = _Rounds(supports)
    return tuple(rounds.claim(sentence, opening) for sentence in _SENTENCE_END.split(summary) if sentence)


class _Rounds:
    def __init__(self, supports: Sequence[Support]) -> None:
        self._supports = supports
        self._said = [_terms(each.insight) for each in supports]
        self._held = [said | _words(each.text) for said, each in zip(self._said, supports, strict=True)]
        self._figures = [_figures(each.insight) for each in supports]
        counts = Counter(term for terms in self._held for term in terms)
        self._weights = {term: math.log(1 + len(supports) / count) for term, count in counts.items()}

    def claim(self, sentence: str, opening: Shown) -> Claim:
        closest = self._closest(sentence)
        checked = check_figures(sentence, [*(self._supports[at].shown for at in closest), opening])
        linked = [closest[rank] for rank in checked.rests_on if rank < len(closest)]
        positions = (self._supports[at].position for at in linked + self._by_words(_words(sentence), linked))
        insights = tuple(sorted(position for position in positions if position is not None))
        return Claim(text=sentence, insights=insights, unsupported=checked.unsupported)

    def _closest(self, sentence: str) -> list[int]:
        """Choose the rounds that may vouch for a sentence. Together, all show nearly any short figure."""
        terms, figures = _terms(sentence), _figures(sentence)
        closeness = {
            at: (self._weight(terms & said) + self._weight(terms & held)) * (1 + len(figures & own))
            for at, (said, held, own) in enumerate(zip(self._said, self._held, self._figures, strict=True))
            if terms & held
        }
        return sorted(closeness, key=lambda at: -closeness[at])[: 1 + len(figures)]

    def _by_words(self, words: set[str], linked: Sequence[int]) -> list[int]:
        """Choose insights for what the rounds linked so far leave unexplained."""
        enough = max(FEWEST_WORDS, LEAST_SHARE * len(words))
        left = words.difference(*(self._said[at] for at in linked))
        chosen = []
        while fitting := [at for at, said in enumerate(self._said) if len(left & said) >= enough]:
            chosen.append(max(fitting, key=lambda at: self._weight(left & self._said[at])))
            left -= self._said[chosen[-1]]
        return chosen

    def _weight(self, terms: set[str]) -> float:
        return math.fsum(self._weights[term] for term in terms)  # exact, so a set's order breaks no tie


def _terms(text: str) -> set[str]:
    """Give the words, and the figures that say what a text is about: years and long ones."""
    telling = (figure for figure in figures_in(text) if figure.is_year or figure.is_telling)
    return _words(text) | {str(figure.digits.normalize()) for figure in telling}


def _figures(text: str) -> set[Decimal]:
    return {figure.value for figure in figures_in(text) if not figure.is_year}


def _words(text: str) -> set[str]:
    words = (word.casefold() for word in _WORD.findall(text))
    return {word.removesuffix("s")[:STEM_LETTERS] for word in words if not _FILLERS.fullmatch(word)}
