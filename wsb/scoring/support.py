"""Measure how much of the text that was shown for a file is borne out by that file."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from wsb.scoring.shown_text import Piece
from wsb.surface.search.scripts import IDEOGRAPHS, MARKS
from wsb.surface.search.words import STOP_WORDS

STEM = 6  # letters, so that most forms of a word match
STRETCH = 30  # terms; a term's neighbour must be in its stretch of the file, or in one beside it
MAX_STRETCHES = 4_000  # a longer file has longer stretches
NEIGHBOURS = 2  # on each side

_TERM = re.compile(
    rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?![\d,])|\d+(?:\.\d+)?|[{IDEOGRAPHS}]|(?:[^\W\d_{IDEOGRAPHS}][{MARKS}]*)+"
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")

TermPlaces = Mapping[str, int]
"""For each term of a file, a bit for each stretch that has it."""


def terms_of(text: str) -> list[str]:
    """List a text's numbers and the stems of its words, without those that any text has."""
    words = _TERM.findall(_CAMEL_JOINT.sub(" ", unicodedata.normalize("NFKC", text)).casefold())
    terms = (
        _number(w) if w[0].isdigit() else w.removesuffix("s")[:STEM] for w in words if w not in STOP_WORDS
    )
    return [term for term in terms if len(term) > 1 or not term.isascii()]


def term_places(text: str) -> TermPlaces:
    terms, places = terms_of(text), dict[str, int]()
    stretch = max(STRETCH, len(terms) // MAX_STRETCHES + 1)
    for number, start in enumerate(range(0, len(terms), stretch)):
        bit = 1 << number
        for term in set(terms[start : start + stretch]):
            places[term] = places.get(term, 0) | bit
    return places


def supported_share(
    pieces: Sequence[Piece], cited: Collection[str], question: str, files: Mapping[str, TermPlaces | None]
) -> float | None:
    """Give the mean over the cited files. None if no piece can be checked, as when its file is unreadable."""
    asked = set(terms_of(question))
    counts: dict[str, list[tuple[int, int]]] = {}
    for piece in pieces:
        places = [files[file] for file in piece.files]
        echoed = asked.union(terms_of(" ".join([piece.asked, *piece.files])))
        terms = [
            t for t in terms_of(piece.text) if t not in echoed and not (piece.is_computed and t[0].isdigit())
        ]
        if None in places or (piece.is_rows and not terms):
            continue
        count = _count_supported(terms, [each for each in places if each], in_any_order=piece.is_rows)
        for file in set(piece.files).intersection(cited):
            counts.setdefault(file, []).append((count, len(terms)))
    # A file for which only its name and the question were shown has no support.
    shares = [sum(n for n, _ in own) / max(1, sum(total for _, total in own)) for own in counts.values()]
    return round(fmean(shares), 4) if shares else None


def _count_supported(terms: Sequence[str], files: Iterable[TermPlaces], *, in_any_order: bool) -> int:
    """A long file has most common words somewhere, so a term counts only near one of its neighbours."""
    supported = set[int]()
    for places in files:
        bits = [places.get(term, 0) for term in terms]
        for at, own in enumerate(bits):
            around = range(max(0, at - NEIGHBOURS), min(len(terms), at + NEIGHBOURS + 1))
            others = [bits[other] for other in around if terms[other] != terms[at]]
            near = own | own << 1 | own >> 1
            if own and (in_any_order or not others or any(near & other for other in others)):
                supported.add(at)
    return len(supported)


def _number(digits: str) -> str:
    plain = digits.replace(",", "")
    return plain.rstrip("0").rstrip(".") if "." in plain else plain
